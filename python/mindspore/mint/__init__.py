"""The functions and layers that follow PyTorch's conventions."""

from mindspore.mint import distributed as distributed
from mindspore.mint import linalg as linalg
from mindspore.mint import nn as nn
from mindspore.mint import optim as optim
from mindspore.mint import special as special
from mindspore.mint._array import *
from mindspore.mint._math import *
