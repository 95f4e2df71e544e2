"""Gathers, scatters, assignment and sorting."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

from mindspore._native import arithmetic, indexing, shape, sorting

if TYPE_CHECKING:
    from mindspore._native import Ints, Operand, Tensor

__all__ = [
    "argsort", "argwhere", "assign", "assign_add", "assign_sub", "gather", "gather_d", "gather_elements", "gather_nd",
    "index_add", "index_select", "masked_select", "nonzero", "scatter", "sort", "strided_slice", "tensor_scatter_add",
    "tensor_scatter_elements", "tensor_scatter_update", "topk", "unique",
]  # fmt: skip


def gather(input_params: Tensor, input_indices: Tensor, axis: int, batch_dims: int = 0) -> Tensor:
    """The slices at `input_indices` along `axis`. The first `batch_dims` axes of both tensors are paired."""
    if batch_dims == 0:
        return indexing.gather(input_params, input_indices, axis)
    return indexing.gather_batched(input_params, input_indices, axis, batch_dims)


def index_select(input: Tensor, axis: int, index: Tensor) -> Tensor:
    """The slices along `axis` at the positions in the vector `index`."""
    return indexing.index_select(input, axis, index)


def gather_elements(input: Tensor, dim: int, index: Tensor) -> Tensor:
    """For each element of `index`, the element at the same place except along `dim`, where it gives the position."""
    return indexing.gather_elements(input, dim, index)


def gather_d(x: Tensor, dim: int, index: Tensor) -> Tensor:
    """The same as `gather_elements`."""
    return indexing.gather_elements(x, dim, index)


def gather_nd(input_x: Tensor, indices: Tensor) -> Tensor:
    """The slices at the coordinates in the last axis of `indices`."""
    return indexing.gather_nd(input_x, indices)


def masked_select(input: Tensor, mask: Tensor) -> Tensor:
    """The elements where `mask` holds, as a vector."""
    return indexing.masked_select(input, mask)


def nonzero(input: Tensor, *, as_tuple: bool = False) -> Any:
    """The int64 coordinates of the non-zero elements: one row for each, or else one vector for each axis."""
    rows = indexing.nonzero(input)
    return shape.unstack(rows, 1) if as_tuple else rows


def argwhere(input: Tensor) -> Tensor:
    """The int64 coordinates of the non-zero elements, one row for each."""
    return indexing.nonzero(input)


def strided_slice(
    input_x: Tensor,
    begin: Ints,
    end: Ints,
    strides: Ints,
    begin_mask: int = 0,
    end_mask: int = 0,
    ellipsis_mask: int = 0,
    new_axis_mask: int = 0,
    shrink_axis_mask: int = 0,
) -> Tensor:
    """The subscript whose item `i` is `begin[i]:end[i]:strides[i]`, unless bit `i` of a mask changes it."""
    masks = (begin_mask, end_mask, ellipsis_mask, new_axis_mask, shrink_axis_mask)
    return indexing.strided_slice(input_x, begin, end, strides, masks)


def scatter(input: Tensor, axis: int, index: Tensor, src: Operand) -> Tensor:
    """A copy with `src` stored where `gather_elements` would read. Of repeated stores, the last wins."""
    return indexing.scatter(input, axis, index, src)


def tensor_scatter_elements(
    input_x: Tensor, indices: Tensor, updates: Tensor, axis: int = 0, reduction: str = "none"
) -> Tensor:
    """Like `scatter`; the reduction "add" adds instead of storing."""
    if reduction not in ("none", "add"):
        raise ValueError(f"tensor_scatter_elements: 'reduction' must be 'none' or 'add', got {reduction!r}")
    return (indexing.scatter_add if reduction == "add" else indexing.scatter)(input_x, axis, indices, updates)


def tensor_scatter_update(input_x: Tensor, indices: Tensor, updates: Tensor) -> Tensor:
    """A copy with `updates` stored where `gather_nd` would read."""
    return indexing.scatter_nd(input_x, indices, updates, False)


def tensor_scatter_add(input_x: Tensor, indices: Tensor, updates: Tensor) -> Tensor:
    """A copy with `updates` added where `gather_nd` would read."""
    return indexing.scatter_nd(input_x, indices, updates, True)


def index_add(
    x: Tensor, indices: Tensor, y: Tensor, axis: int, use_lock: bool = True, check_index_bound: bool = True
) -> Tensor:
    """Adds `y` in place to the slices of `x` at `indices`. Updates never race, and indices are always checked."""
    return assign(x, indexing.index_add(x, axis, indices, y))


def assign(variable: Tensor, value: Operand) -> Tensor:
    """Writes `value` to `variable`, and gives that back."""
    indexing.assign_exactly(variable, value)
    return variable


def assign_add(variable: Tensor, value: Operand) -> Tensor:
    """Adds `value` to `variable` in place, and gives that back."""
    indexing.update(variable, arithmetic.add(variable, value))
    return variable


def assign_sub(variable: Tensor, value: Operand) -> Tensor:
    """Subtracts `value` from `variable` in place, and gives that back."""
    indexing.update(variable, arithmetic.sub(variable, value))
    return variable


def sort(input_x: Tensor, axis: int = -1, descending: bool = False) -> tuple[Tensor, Tensor]:
    """The sorted elements and their int32 positions. The sort is stable, and NaN is the greatest value."""
    return sorting.sort(input_x, axis, descending)


def argsort(input: Tensor, axis: int = -1, descending: bool = False) -> Tensor:
    """The int32 positions that `sort` gives."""
    return sorting.argsort(input, axis, descending)


def topk(
    input: Tensor, k: int, dim: int | None = None, largest: bool = True, sorted: bool = True
) -> tuple[Tensor, Tensor]:
    """The `k` greatest or least elements along `dim` and their int32 positions, always in order."""
    return sorting.topk(input, k, -1 if dim is None else dim, largest)


def unique(input: Tensor) -> tuple[Tensor, Tensor]:
    """The distinct elements in order of first appearance, and the position of each element among them."""
    return sorting.unique(input)
