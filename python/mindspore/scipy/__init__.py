"""SciPy's interface over tensors: linear algebra, cosine transforms and optimisation."""

from mindspore.scipy import fft, linalg, optimize

__all__ = ["fft", "linalg", "optimize"]
