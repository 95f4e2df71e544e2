"""The table of Tensor's mathematical methods, and those whose signatures are their own."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

from mindspore._functions import elementwise, in_place, matrix, reduction, special, statistics
from mindspore._native import TensorBase
from mindspore._native import reduction as _reduction

if TYPE_CHECKING:
    from mindspore._native import Ints, Operand, Tensor, Type


def addr(self: Tensor, vec1: Tensor, vec2: Tensor, beta: Operand = 1, alpha: Operand = 1) -> Tensor:
    """`beta * self + alpha * outer(vec1, vec2)`."""
    return matrix.addr(self, vec1, vec2, beta=beta, alpha=alpha)


def approximate_equal(self: Tensor, other: Tensor, tolerance: float = 1e-05) -> Tensor:
    """Where `abs(self - other) < tolerance`."""
    return special.approximate_equal(self, other, tolerance)


def argmax_with_value(self: Tensor, axis: int | None = 0, keep_dims: bool = False) -> tuple[Tensor, Tensor]:
    """The greatest element and its position."""
    return reduction.max(self, axis, keep_dims)


def argmin_with_value(self: Tensor, axis: int | None = 0, keep_dims: bool = False) -> tuple[Tensor, Tensor]:
    """The least element and its position."""
    return reduction.min(self, axis, keep_dims)


def float_power(self: Tensor, other: Operand) -> Tensor:
    """The power in float64, or for complex numbers in complex128."""
    return special.float_power(self, other)


def median(
    self: Tensor, axis: int = -1, keepdims: bool = False, *, dim: int | None = None, keepdim: bool = False
) -> tuple[Tensor, Tensor]:
    """The middle element along an axis, or the lesser of two, and its int64 position."""
    return statistics.median(self, axis if dim is None else dim, keepdim or keepdims)


def nansum(
    self: Tensor,
    dim: Ints | None = None,
    keepdim: bool = False,
    *,
    dtype: Type | None = None,
    axis: Ints | None = None,
    keepdims: bool = False,
) -> Tensor:
    """The sum of the elements that are not NaN."""
    return _reduction.nansum(self, dim if axis is None else axis, keepdim or keepdims, dtype)


def ptp(self: Tensor, axis: Ints | None = None, keepdims: bool = False) -> Tensor:
    """The greatest element minus the least."""
    return _reduction.ptp(self, axis, keepdims)


def sum_to_size(self: Tensor, *size: Any) -> Tensor:
    """Undoes a broadcast from a shape, given as sizes or as one tuple, by summing."""
    return _reduction.sum_to_size(self, size[0] if len(size) == 1 else size)


def trace(self: Tensor, offset: int = 0, axis1: int = 0, axis2: int = 1, dtype: Type | None = None) -> Tensor:
    """The sum along a diagonal of two axes. Without `dtype`, booleans and signed integers give int64."""
    return reduction.sum(matrix.diagonal(self, offset, axis1, axis2), -1, dtype=dtype)


def _matrix_adjoint(self: Tensor) -> Tensor:
    """The conjugate transpose of a matrix."""
    if self.ndim != 2:
        raise ValueError(f"H: the tensor must have 2 axes, got shape {self.shape}; use mH for a batch of matrices")
    return matrix.adjoint(self)


class MathMethods(TensorBase):
    """Binds the element-wise, reduction and matrix functions as methods."""

    sgn = elementwise.sign

    angle = special.angle
    bitwise_left_shift = special.bitwise_left_shift
    bitwise_right_shift = special.bitwise_right_shift
    copysign = special.copysign
    deg2rad = special.deg2rad
    digamma = special.digamma
    erfinv = special.erfinv
    fmax = special.fmax
    fmin = special.fmin
    gcd = special.gcd
    heaviside = special.heaviside
    hypot = special.hypot
    i0 = special.i0
    igamma = special.igamma
    igammac = special.igammac
    isneginf = special.isneginf
    isposinf = special.isposinf
    isreal = special.isreal
    lcm = special.lcm
    ldexp = special.ldexp
    lgamma = special.lgamma
    logaddexp2 = special.logaddexp2
    logit = special.logit
    mvlgamma = special.mvlgamma
    nextafter = special.nextafter
    positive = special.positive
    rad2deg = special.rad2deg
    signbit = special.signbit
    sinc = special.sinc
    xdivy = special.xdivy

    aminmax = statistics.aminmax
    bincount = statistics.bincount
    cov = statistics.cov
    cummax = statistics.cummax
    cummin = statistics.cummin
    cumprod = statistics.cumprod
    diff = statistics.diff
    histc = statistics.histc
    logcumsumexp = statistics.logcumsumexp
    nanmean = statistics.nanmean
    nanmedian = statistics.nanmedian
    nanquantile = statistics.nanquantile
    quantile = statistics.quantile
    renorm = statistics.renorm

    addbmm = matrix.addbmm
    addmv = matrix.addmv
    adjoint = matrix.adjoint
    cross = matrix.cross
    dot = matrix.dot
    inner = matrix.inner

    addmm_ = in_place.addmm_

    addr = addr
    approximate_equal = approximate_equal
    argmax_with_value = argmax_with_value
    argmin_with_value = argmin_with_value
    float_power = float_power
    median = median
    nansum = nansum
    ptp = ptp
    sum_to_size = sum_to_size
    trace = trace

    H = property(_matrix_adjoint)
    mH = property(matrix.adjoint)
