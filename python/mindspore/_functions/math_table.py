"""The table of Tensor's mathematical methods."""

from mindspore._native import TensorBase


class MathMethods(TensorBase):
    """Binds the element-wise, reduction and matrix functions as methods."""
