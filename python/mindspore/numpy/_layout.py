"""Shapes, joining, cutting, selecting and searching."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

from mindspore._functions import indexing as _indexing
from mindspore._functions import methods
from mindspore._native import arithmetic, indexing, matrix, numeric, shape, sorting
from mindspore.numpy._dtypes import asarray, operand

if TYPE_CHECKING:
    from mindspore._native import Tensor

__all__ = [
    "append", "argwhere", "array_split", "atleast_1d", "atleast_2d", "atleast_3d", "broadcast_arrays", "broadcast_to",
    "choose", "column_stack", "concatenate", "diagonal", "dsplit", "dstack", "expand_dims", "flip", "fliplr", "flipud",
    "hsplit", "hstack", "in1d", "intersect1d", "isin", "moveaxis", "ravel", "ravel_multi_index", "repeat", "reshape",
    "roll", "rollaxis", "rot90", "searchsorted", "select", "setdiff1d", "size", "split", "squeeze", "stack", "swapaxes",
    "take", "take_along_axis", "tile", "transpose", "unique", "unravel_index", "vsplit", "vstack", "where",
]  # fmt: skip


def _each(arrays: Any) -> list[Tensor]:
    """The items as tensors."""
    return [asarray(item) for item in arrays]


def size(a: Any, axis: Any = None) -> int:
    """The number of elements, or of positions along `axis`."""
    return asarray(a).size if axis is None else asarray(a).shape[axis]


def reshape(x: Any, new_shape: Any) -> Tensor:
    """The same elements under another shape, in which one size may be -1."""
    return shape.reshape(asarray(x), new_shape)


def ravel(x: Any) -> Tensor:
    """The elements along one axis."""
    return shape.reshape(asarray(x), -1)


def transpose(a: Any, axes: Any = None) -> Tensor:
    """Reorders the axes, by default in reverse."""
    return shape.t(asarray(a)) if axes is None else shape.permute(asarray(a), axes)


def swapaxes(x: Any, axis1: int, axis2: int) -> Tensor:
    """Exchanges two axes."""
    return shape.swapaxes(asarray(x), axis1, axis2)


def moveaxis(a: Any, source: Any, destination: Any) -> Tensor:
    """Moves axes to new positions; the others keep their order."""
    return shape.movedim(asarray(a), source, destination)


def rollaxis(x: Any, axis: Any, start: Any = 0) -> Tensor:
    """Moves `axis` to just before the axis that is at `start`."""
    x = asarray(x)
    place = start + x.ndim if start < 0 else start
    return shape.movedim(x, axis, place - 1 if axis % max(x.ndim, 1) < place else place)


def expand_dims(a: Any, axis: Any) -> Tensor:
    """Inserts an axis of size one at each given position of the result."""
    x, axes = asarray(a), axis if isinstance(axis, tuple | list) else (axis,)
    return shape.movedim(shape.with_leading_axes(x, x.ndim + len(axes)), tuple(range(len(axes))), axes)


def squeeze(a: Any, axis: Any = None) -> Tensor:
    """Removes the axes of size one, among `axis` if that is given."""
    return shape.squeeze(asarray(a), axis)


def _at_least(arrays: Any, rank: Any) -> Any:
    """The only array, or a list of all, with at least `rank` axes."""
    results = [shape.at_least(x, rank) for x in _each(arrays)]
    return results[0] if len(results) == 1 else results


def atleast_1d(*arys: Any) -> Any:
    """The arrays, with scalars as vectors."""
    return _at_least(arys, 1)


def atleast_2d(*arys: Any) -> Any:
    """The arrays, with leading axes added to reach two."""
    return _at_least(arys, 2)


def atleast_3d(*arys: Any) -> Any:
    """Like `atleast_2d`, and then with a last axis added to reach three."""
    return _at_least(arys, 3)


def broadcast_to(array: Any, shape: Any) -> Tensor:
    """Repeats axes of size one to reach `shape`."""
    return methods.broadcast_to(asarray(array), shape)


def broadcast_arrays(*args: Any) -> list[Tensor]:
    """Each array repeated to the shape that all broadcast to."""
    return list(shape.broadcast_arrays(_each(args)))


def concatenate(arrays: Any, axis: Any = 0) -> Tensor:
    """Joins along `axis`, or with None all the elements."""
    return shape.concat([ravel(x) for x in arrays], 0) if axis is None else shape.concat(_each(arrays), axis)


def append(arr: Any, values: Any, axis: Any = None) -> Tensor:
    """`concatenate` of two arrays."""
    return concatenate((arr, values), axis)


def stack(arrays: Any, axis: Any = 0) -> Tensor:
    """Joins arrays of one shape along a new axis."""
    return shape.stack(_each(arrays), axis)


def hstack(tup: Any) -> Tensor:
    """Joins along the second axis, or vectors end to end."""
    return shape.concat_at_least(_each(tup), 1, 1)


def vstack(tup: Any) -> Tensor:
    """Joins along the first axis, with vectors as rows."""
    return shape.concat_at_least(_each(tup), 2, 0)


def dstack(tup: Any) -> Tensor:
    """Joins along the third axis, after `atleast_3d`."""
    return shape.concat_at_least(_each(tup), 3, 2)


def column_stack(tup: Any) -> Tensor:
    """Joins along the second axis, with vectors as columns."""
    return shape.column_stack(_each(tup))


def array_split(x: Any, indices_or_sections: Any, axis: Any = 0) -> list[Tensor]:
    """Cuts `axis` at the listed positions, or into that many pieces whose sizes differ by at most one."""
    return list(shape.tensor_split(asarray(x), indices_or_sections, axis))


def split(x: Any, indices_or_sections: Any, axis: Any = 0) -> list[Tensor]:
    """`array_split`, where a number of pieces must divide the axis."""
    if isinstance(indices_or_sections, int):
        return list(shape.split_evenly(asarray(x), indices_or_sections, axis))
    return array_split(x, indices_or_sections, axis)


def vsplit(x: Any, indices_or_sections: Any) -> list[Tensor]:
    """`split` along the first axis."""
    return split(x, indices_or_sections, 0)


def hsplit(x: Any, indices_or_sections: Any) -> list[Tensor]:
    """`split` along the second axis, or the only one."""
    return split(x, indices_or_sections, int(asarray(x).ndim > 1))


def dsplit(x: Any, indices_or_sections: Any) -> list[Tensor]:
    """`split` along the third axis."""
    return split(x, indices_or_sections, 2)


def tile(a: Any, reps: Any) -> Tensor:
    """Repeats the whole array along each axis."""
    return shape.tile(asarray(a), reps)


def repeat(a: Any, repeats: Any, axis: Any = None) -> Tensor:
    """Repeats each slice along `axis`, or else each element."""
    return shape.repeat_interleave(asarray(a), repeats, axis)


def flip(m: Any, axis: Any = None) -> Tensor:
    """Reverses the order along the axes, by default all."""
    return shape.flip(asarray(m), tuple(range(asarray(m).ndim)) if axis is None else axis)


def flipud(m: Any) -> Tensor:
    """Reverses the order along the first axis."""
    return flip(m, 0)


def fliplr(m: Any) -> Tensor:
    """Reverses the order along the second axis."""
    return flip(m, 1)


def roll(a: Any, shift: Any, axis: Any = None) -> Tensor:
    """Shifts the elements cyclically along the axes, or else in row-major order."""
    shifts = (shift,) * len(axis) if isinstance(shift, int) and isinstance(axis, tuple | list) else shift
    return shape.roll(asarray(a), shifts, axis)


def rot90(a: Any, k: int = 1, axes: Any = (0, 1)) -> Tensor:
    """Rotates by `k` right angles, from the first of `axes` towards the second."""
    return shape.rot90(asarray(a), k, axes)


def diagonal(a: Any, offset: int = 0, axis1: int = 0, axis2: int = 1) -> Tensor:
    """A diagonal of two axes, as the last axis."""
    return matrix.diagonal(asarray(a), offset, axis1, axis2)


def take(a: Any, indices: Any, axis: Any = None, mode: str = "clip") -> Tensor:
    """The slices at `indices` along `axis`, or else the elements."""
    return indexing.take(asarray(a), asarray(indices), axis, mode)


def take_along_axis(arr: Any, indices: Any, axis: Any) -> Tensor:
    """For each index, the element at the same place except along `axis`, where it gives the position."""
    return indexing.take_along_axis(ravel(arr) if axis is None else asarray(arr), asarray(indices), axis or 0)


def choose(a: Any, choices: Any, mode: str = "clip") -> Tensor:
    """For each index, the element at its place in the choice that it names."""
    return indexing.choose(asarray(a), _each(choices), mode)


def where(condition: Any, x: Any = None, y: Any = None) -> Any:
    """`x` where `condition` holds and `y` elsewhere; without them, the coordinates where it holds."""
    if x is None and y is None:
        return _indexing.nonzero(asarray(condition), as_tuple=True)
    return arithmetic.select(asarray(condition, bool), operand(x), operand(y))


def select(condlist: Any, choicelist: Any, default: Any = 0) -> Tensor:
    """For each element, that of the first choice whose condition holds, or else `default`."""
    return numeric.select(_each(condlist), _each(choicelist), operand(default))


def argwhere(a: Any) -> Tensor:
    """The coordinates of the non-zero elements, one row for each."""
    return indexing.nonzero(asarray(a))


def unique(x: Any, return_inverse: bool = False) -> Any:
    """The distinct elements in order of first appearance; if asked, also where each element is among them."""
    results = sorting.unique(ravel(x))
    return results if return_inverse else results[0]


def searchsorted(a: Any, v: Any, side: str = "left", sorter: Any = None) -> Tensor:
    """Where each of `v` would go in the sorted vector."""
    return _indexing.searchsorted(
        asarray(a), operand(v), out_int32=True, side=side, sorter=None if sorter is None else asarray(sorter)
    )


def isin(element: Any, test_elements: Any, invert: bool = False) -> Tensor:
    """Whether each element is among `test_elements`, or with `invert` is not."""
    found = numeric.isin(asarray(element), asarray(test_elements))
    return arithmetic.logical_not(found) if invert else found


def in1d(ar1: Any, ar2: Any, invert: bool = False) -> Tensor:
    """`isin`, as a vector."""
    return isin(ravel(ar1), ar2, invert)


def setdiff1d(ar1: Any, ar2: Any, assume_unique: bool = False) -> Tensor:
    """The sorted distinct elements of `ar1` that are not in `ar2`. With `assume_unique`, they keep their order."""
    x = ravel(ar1) if assume_unique else sorting.distinct(ravel(ar1), True, False, False, None)[0]
    return indexing.masked_select(x, isin(x, ar2, True))


def intersect1d(ar1: Any, ar2: Any, assume_unique: bool = False, return_indices: bool = False) -> Any:
    """The sorted distinct elements that both have; if asked, also the position of the first in each."""
    if not isinstance(assume_unique, bool) or not isinstance(return_indices, bool):
        raise TypeError(f"intersect1d: the flags must be bool, got {assume_unique!r} and {return_indices!r}")
    results = numeric.intersect1d(asarray(ar1), asarray(ar2))
    return results if return_indices else results[0]


def ravel_multi_index(multi_index: Any, dims: Any, mode: str = "clip", order: str = "C") -> Tensor:
    """The flat positions of coordinates in the shape `dims`. The mode is "clip", "wrap" or "raise"."""
    return numeric.ravel_multi_index(_each(multi_index), dims, mode, order)


def unravel_index(indices: Any, shape: Any, order: str = "C") -> tuple[Tensor, ...]:
    """The coordinates of flat positions, which are clipped to `shape`."""
    return numeric.unravel_index(asarray(indices), shape, order)
