"""Operator classes for element-wise, reduction, shape, creation, indexing and matrix ops."""

from mindspore.ops.primitives.base import *
