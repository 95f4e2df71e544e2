"""Sums, means, extremes and norms. A `dim` of None, or an empty tuple, means all axes."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

from mindspore._functions.reduction import argmax, logsumexp, sum
from mindspore._native import Int64, TensorBase, arithmetic, reduction

if TYPE_CHECKING:
    from mindspore._native import Ints, Tensor, Type

__all__ = [
    "all", "amax", "amin", "any", "argmax", "argmin", "count_nonzero", "cumsum", "logsumexp", "max", "mean", "min",
    "norm", "prod", "std", "std_mean", "sum", "var", "var_mean",
]  # fmt: skip


def mean(input: Tensor, dim: Ints | None = None, keepdim: bool = False, *, dtype: Type | None = None) -> Tensor:
    """The mean."""
    return reduction.mean(input if dtype is None else arithmetic.cast(input, dtype), dim, keepdim)


def prod(input: Tensor, dim: Ints | None = None, keepdim: bool = False, *, dtype: Type | None = None) -> Tensor:
    """The product. Without `dtype`, booleans and signed integers give int64."""
    return reduction.prod_as(input, dim, keepdim, dtype)


def all(input: Tensor, dim: Ints | None = None, keepdim: bool = False) -> Tensor:
    """Whether every element is non-zero."""
    return reduction.all(input, dim, keepdim)


def any(input: Tensor, dim: Ints | None = None, keepdim: bool = False) -> Tensor:
    """Whether any element is non-zero."""
    return reduction.any(input, dim, keepdim)


def count_nonzero(input: Tensor, dim: Ints | None = None) -> Tensor:
    """The number of non-zero elements, as int64."""
    return reduction.count_nonzero(input, dim, False, Int64)


def amax(input: Tensor, dim: Ints | None = (), keepdim: bool = False) -> Tensor:
    """The greatest element."""
    return reduction.amax(input, dim, keepdim)


def amin(input: Tensor, dim: Ints | None = (), keepdim: bool = False) -> Tensor:
    """The least element."""
    return reduction.amin(input, dim, keepdim)


def max(input: Tensor, dim: Any = None, keepdim: bool = False, *, other: Tensor | None = None) -> Any:
    """The greatest element; along `dim`, with its position; given another tensor, their `maximum`."""
    if other is not None or isinstance(dim, TensorBase):
        return arithmetic.maximum(input, dim if other is None else other)
    return reduction.amax(input, None, keepdim) if dim is None else reduction.max(input, dim, keepdim)


def min(input: Tensor, dim: Any = None, keepdim: bool = False, *, other: Tensor | None = None) -> Any:
    """The least element; along `dim`, with its position; given another tensor, their `minimum`."""
    if other is not None or isinstance(dim, TensorBase):
        return arithmetic.minimum(input, dim if other is None else other)
    return reduction.amin(input, None, keepdim) if dim is None else reduction.min(input, dim, keepdim)


def argmin(input: Tensor, dim: int | None = None, keepdim: bool = False) -> Tensor:
    """The int64 position of the first least element."""
    return reduction.argmin(input, dim, keepdim)


def var(input: Tensor, dim: Ints | None = None, *, correction: int = 1, keepdim: bool = False) -> Tensor:
    """The variance, with the count lessened by `correction`."""
    return reduction.var(input, dim, correction, keepdim)


def std(input: Tensor, dim: Ints | None = None, *, correction: int = 1, keepdim: bool = False) -> Tensor:
    """The square root of `var`."""
    return reduction.std_dev(input, dim, correction, keepdim)


def var_mean(
    input: Tensor, dim: Ints | None = None, *, correction: int = 1, keepdim: bool = False
) -> tuple[Tensor, Tensor]:
    """The variance and the mean."""
    return reduction.var(input, dim, correction, keepdim), reduction.mean(input, dim, keepdim)


def std_mean(
    input: Tensor, dim: Ints | None = None, *, correction: int = 1, keepdim: bool = False
) -> tuple[Tensor, Tensor]:
    """The standard deviation and the mean."""
    return reduction.std_dev(input, dim, correction, keepdim), reduction.mean(input, dim, keepdim)


def cumsum(input: Tensor, dim: int, dtype: Type | None = None) -> Tensor:
    """The running sums along `dim`. Without `dtype`, booleans and signed integers give int64."""
    return reduction.cumsum(reduction.accumulated(input, dtype), dim)


def norm(
    input: Tensor,
    p: float | str | None = "fro",
    dim: Ints | None = None,
    keepdim: bool = False,
    *,
    dtype: Type | None = None,
) -> Tensor:
    """The vector norm of order `p` of the elements along `dim`. "fro" is order 2; "nuc" is not supported."""
    x = input if dtype is None else arithmetic.cast(input, dtype)
    if p is None or isinstance(p, str):
        return reduction.norm(x, None if p == "fro" else p, dim, keepdim)
    return reduction.vector_norm(x, p, dim, keepdim)
