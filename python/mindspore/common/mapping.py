"""Mapping a function over an axis."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import Any

from mindspore._native import engine, shape
from mindspore.common._nested import sequence_like, snapshot
from mindspore.common.api import _call_in_mode
from mindspore.common.tensor import Tensor

__all__ = ["vmap"]

Axes = int | Sequence[Any] | None


def _names_an_axis(name: str, axes: Axes) -> bool:
    if isinstance(axes, tuple | list):
        return [_names_an_axis(name, item) for item in axes].count(True) > 0
    if axes is not None and type(axes) is not int:
        raise RuntimeError(f"vmap: '{name}' must hold ints and Nones, got {axes!r}")
    return axes is not None


def _one_each(name: str, axes: Axes, items: Sequence[Any]) -> Sequence[Axes]:
    if not isinstance(axes, tuple | list):
        return [axes] * len(items)
    if len(axes) != len(items):
        raise RuntimeError(f"vmap: '{name}' must have one item for each of {len(items)} values, got {axes!r}")
    return axes


def _only_axis(name: str, axes: Axes, value: Any, rank: int) -> int | None:
    (axis,) = _one_each(name, axes, [value])
    if axis is not None and not (isinstance(axis, int) and -rank <= axis < rank):
        raise RuntimeError(
            f"vmap: '{name}' must be in [{-rank}, {rank}) for a value of shape {value.shape}, got {axis}"
        )
    return axis


def _slicer(value: Any, axes: Axes, sizes: set[int]) -> Callable[[int], Any]:
    """A function that gives `value` at a position. The sizes of its mapped axes are added to `sizes`."""
    if axes is None:
        return lambda _: value
    if isinstance(value, tuple | list):
        slicers = [_slicer(*pair, sizes) for pair in zip(value, _one_each("in_axes", axes, value), strict=True)]
        return lambda position: sequence_like(value, [slicer(position) for slicer in slicers])
    if not isinstance(value, Tensor):
        raise RuntimeError(f"vmap: a mapped argument must be a Tensor, got {type(value).__name__}")
    axis = _only_axis("in_axes", axes, value, value.ndim)
    if axis is None:
        return lambda _: value
    sizes.add(value.shape[axis])
    return shape.unstack(value, axis).__getitem__


def _joined(results: Sequence[Any], axes: Axes) -> Any:
    first = results[0]
    if first is None:
        return None
    if isinstance(first, tuple | list):
        pairs = zip(zip(*results, strict=True), _one_each("out_axes", axes, first), strict=True)
        return sequence_like(first, [_joined(*pair) for pair in pairs])
    tensors = [result if isinstance(result, Tensor) else Tensor(result) for result in results]
    axis = _only_axis("out_axes", axes, tensors[0], tensors[0].ndim + 1)
    if axis is not None:
        return shape.stack(tensors, axis)
    if not all(engine.identical(tensor, tensors[0]) for tensor in tensors):
        raise RuntimeError("vmap: 'out_axes' may be None only for an output that is the same at every position")
    return first


def vmap(fn: Callable[..., Any], in_axes: Axes = 0, out_axes: Axes = 0) -> Callable[..., Any]:
    """A function that applies `fn` at each position of the arguments' `in_axes`, and stacks along `out_axes`.

    An axis of None passes a value whole. A CellList gives one cell for each position. `fn` is called once for each
    position, and its ops are planned together, so this is a convenience rather than a speed-up.
    """
    # Imported here, because cells are built on this package.
    from mindspore.nn.containers import CellList

    cells = list(fn) if isinstance(fn, CellList) else None
    if cells is None and not callable(fn):
        raise TypeError(f"vmap: 'fn' must be a function, a Cell or a CellList, got {type(fn).__name__}")

    def run(*args: Any, **kwargs: Any) -> Any:
        for name, axes in ("in_axes", in_axes), ("out_axes", out_axes):
            if not _names_an_axis(name, axes) and cells is None:
                raise RuntimeError(f"vmap: '{name}' must name at least one axis, got {axes!r}")
        sizes = set() if cells is None else {len(cells)}
        arguments = _slicer(args, in_axes, sizes)
        if len(sizes) != 1:
            raise RuntimeError(f"vmap: the mapped axes must all have one size, got {sorted(sizes)}")
        if 0 in sizes:
            raise NotImplementedError("vmap: an empty axis cannot be mapped")
        functions: list[Any] = cells or [fn] * sizes.pop()
        results = [snapshot(function(*arguments(i), **kwargs)) for i, function in enumerate(functions)]
        return _joined(results, out_axes)

    return lambda *args, **kwargs: _call_in_mode(run, args, kwargs)
