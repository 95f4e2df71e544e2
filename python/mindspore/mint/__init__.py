"""The functions and layers that follow PyTorch's conventions."""

from mindspore._paths import limit_star_import as _limit_star_import
from mindspore.mint import distributed as distributed
from mindspore.mint import linalg as linalg
from mindspore.mint import nn as nn
from mindspore.mint import optim as optim
from mindspore.mint import special as special
from mindspore.mint._array import *
from mindspore.mint._math import *

_limit_star_import(__name__)
