"""The table of Tensor's factorisations, solvers and Fourier transforms."""

from mindspore._functions.math_table import MathMethods


class LinalgMethods(MathMethods):
    """Binds them as methods."""
