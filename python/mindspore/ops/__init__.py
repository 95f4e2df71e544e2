"""Operations on tensors, as functions and as operator classes."""

from mindspore.ops.composite import *
from mindspore.ops.function import *
from mindspore.ops.neural import *
from mindspore.ops.primitives import *
