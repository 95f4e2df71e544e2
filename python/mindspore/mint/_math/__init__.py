"""Element-wise, reduction and matrix functions."""

from mindspore.mint._math.elementwise import *
from mindspore.mint._math.matrix import *
from mindspore.mint._math.reduction import *
