"""Running results, medians, histograms and distances."""

from __future__ import annotations

from typing import TYPE_CHECKING

from mindspore._functions import layout
from mindspore._native import Float32, Int32, arithmetic, reduction

if TYPE_CHECKING:
    from mindspore._native import Ints, Operand, Tensor, Type

__all__ = [
    "aminmax", "bincount", "cdist", "cosine_similarity", "cov", "cummax", "cummin", "cumprod", "diff", "dist", "histc",
    "is_nonzero", "logcumsumexp", "median", "nanmean", "nanmedian", "nanquantile", "nansum", "pdist", "quantile",
    "renorm", "trapz",
]  # fmt: skip


def cumprod(input: Tensor, dim: int, dtype: Type | None = None) -> Tensor:
    """The running products along `dim`. Without `dtype`, booleans and signed integers give int64."""
    return reduction.cumprod(reduction.accumulated(input, dtype), dim, False, False)


def cummax(input: Tensor, axis: int) -> tuple[Tensor, Tensor]:
    """The greatest element so far along `axis`, and its last position as int64."""
    return reduction.cummax(input, axis)


def cummin(input: Tensor, axis: int) -> tuple[Tensor, Tensor]:
    """The least element so far along `axis`, and its last position as int32."""
    values, positions = reduction.cummin(input, axis)
    return values, arithmetic.cast(positions, Int32)


def logcumsumexp(input: Tensor, axis: int) -> Tensor:
    """`log(cumsum(exp(input)))`, without overflow."""
    return reduction.logcumsumexp(input, axis)


def diff(x: Tensor, n: int = 1, axis: int = -1, prepend: Tensor | None = None, append: Tensor | None = None) -> Tensor:
    """The differences of neighbours, taken `n` times, after `prepend` and `append` have been joined on."""
    return reduction.diff(x, n, axis, prepend, append)


def trapz(y: Tensor, x: Tensor | None = None, *, dx: float = 1.0, dim: int = -1) -> Tensor:
    """The integral by the trapezoidal rule, over the points `x` or else points `dx` apart."""
    return reduction.trapz(y, x, dx, dim)


def nansum(input: Tensor, axis: Ints | None = None, keepdims: bool = False, *, dtype: Type | None = None) -> Tensor:
    """The sum of the elements that are not NaN."""
    return reduction.nansum(input, axis, keepdims, dtype)


def nanmean(input: Tensor, axis: Ints | None = None, keepdims: bool = False, *, dtype: Type | None = None) -> Tensor:
    """The mean of the elements that are not NaN."""
    mean = reduction.nanmean(input, axis, keepdims)
    return mean if dtype is None else arithmetic.cast(mean, dtype)


def aminmax(input: Tensor, *, axis: Ints | None = 0, keepdims: bool = False) -> tuple[Tensor, Tensor]:
    """The least element and the greatest."""
    return reduction.amin(input, axis, keepdims), reduction.amax(input, axis, keepdims)


def median(input: Tensor, axis: int = -1, keepdims: bool = False) -> tuple[Tensor, Tensor]:
    """The middle element, or the lesser of two, and its int64 position. Any NaN makes it NaN."""
    return reduction.median(input, axis, keepdims, False)


def nanmedian(input: Tensor, axis: int = -1, keepdims: bool = False) -> tuple[Tensor, Tensor]:
    """The `median` of the elements that are not NaN."""
    return reduction.median(input, axis, keepdims, True)


def quantile(input: Tensor, q: Operand, axis: int | None = None, keepdims: bool = False) -> Tensor:
    """The quantiles `q`, by linear interpolation. A vector of them adds a first axis."""
    return reduction.quantile(input, q, axis, keepdims, False)


def nanquantile(input: Tensor, q: Operand, axis: int | None = None, keepdims: bool = False) -> Tensor:
    """The `quantile` of the elements that are not NaN."""
    return reduction.quantile(input, q, axis, keepdims, True)


def bincount(input: Tensor, weights: Tensor | None = None, minlength: int = 0) -> Tensor:
    """How often each integer from zero occurs, or the sum of its weights: float32 unless those are floats."""
    sums = reduction.bincount(input, weights, minlength)
    return sums if sums.is_floating_point() else arithmetic.cast(sums, Float32)


def histc(input: Tensor, bins: int = 100, min: float = 0.0, max: float = 0.0) -> Tensor:
    """The counts in equal bins from `min` to `max`, or if those are equal over the range of the data."""
    return reduction.histc(input, bins, min, max)


def cov(
    input: Tensor, *, correction: int = 1, fweights: Tensor | None = None, aweights: Tensor | None = None
) -> Tensor:
    """The covariance matrix of the rows, whose columns are observations; of one row, its variance."""
    return reduction.cov(input, correction, fweights, aweights)


def cdist(x1: Tensor, x2: Tensor, p: float = 2.0) -> Tensor:
    """The `p`-norm distance from each row of `x1` to each row of `x2`. Leading axes broadcast."""
    return reduction.cdist(x1, x2, p)


def pdist(input: Tensor, p: float = 2.0) -> Tensor:
    """The `p`-norm distance from each row to each later row, as one vector."""
    return reduction.pdist(input, p)


def dist(input: Tensor, other: Tensor, p: float = 2) -> Tensor:
    """The `p`-norm of all the elements of `input - other`."""
    return reduction.dist(input, other, p)


def cosine_similarity(x1: Tensor, x2: Tensor, dim: int = 1, eps: float = 1e-08) -> Tensor:
    """The dot product along `dim`, over the product of the norms or at least `eps`."""
    return reduction.cosine_similarity(x1, x2, dim, eps)


def renorm(input: Tensor, p: float, axis: int, maxnorm: float) -> Tensor:
    """Scales down each slice of `axis` whose `p`-norm is above `maxnorm`, to that norm."""
    return reduction.renorm(input, p, axis, maxnorm)


def is_nonzero(input: Tensor) -> bool:
    """Whether the only element is not zero."""
    if layout.size(input) != 1:
        raise ValueError(f"is_nonzero: 'input' must have one element, got shape {input.shape}")
    return bool(input)
