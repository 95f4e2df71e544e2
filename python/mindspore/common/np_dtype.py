"""The NumPy types that NumPy itself lacks."""

from mindspore.common import dtype

__all__ = ["bfloat16"]

bfloat16 = dtype.dtype_to_nptype(dtype.bfloat16)
