"""Linear algebra."""

from mindspore._functions.reduction import matrix_norm, norm, vector_norm

__all__ = ["matrix_norm", "norm", "vector_norm"]
