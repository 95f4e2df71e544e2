"""Operator classes for element-wise, reduction, shape, creation, indexing and matrix ops."""

from mindspore.ops.primitives.array import *
from mindspore.ops.primitives.base import *
from mindspore.ops.primitives.plain import *
from mindspore.ops.primitives.reduction import *
