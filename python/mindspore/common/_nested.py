"""Tensors inside tuples, lists and dicts. A sparse tensor holds one: its values."""

from __future__ import annotations

from collections.abc import Callable, Iterable
from typing import Any

from mindspore._native import creation
from mindspore.common.parameter import ParameterTuple
from mindspore.common.sparse_tensor import SparseBase
from mindspore.common.tensor import Tensor


def tensors_in(value: Any) -> list[Tensor]:
    """The tensors in `value`, depth first."""
    if isinstance(value, Tensor):
        return [value]
    if isinstance(value, dict):
        value = value.values()
    elif not isinstance(value, (tuple, list)):
        return [value.values] if isinstance(value, SparseBase) else []
    return [tensor for item in value for tensor in tensors_in(item)]


def as_tuple(value: Any) -> tuple[Any, ...]:
    """The items of a tuple or a list, or else the value alone."""
    return tuple(value) if isinstance(value, (tuple, list)) else (value,)


def sequence_like(model: Any, items: list[Any]) -> Any:
    """`items` in a sequence of the class of `model`."""
    if hasattr(model, "_fields"):
        return type(model)(*items)
    return tuple(items) if isinstance(model, ParameterTuple) else type(model)(items)


def map_tensors(function: Callable[[Tensor], Any], value: Any) -> Any:
    """`value` with `function` applied to each tensor. Containers in which nothing changes are not copied."""
    if isinstance(value, Tensor):
        return function(value)
    if not isinstance(value, (tuple, list, dict)):
        return value._with_values(function(value.values)) if isinstance(value, SparseBase) else value
    old = value.values() if isinstance(value, dict) else value
    new = [map_tensors(function, item) for item in old]
    if all(a is b for a, b in zip(old, new, strict=True)):
        return value
    if not isinstance(value, dict):
        return sequence_like(value, new)
    mapped = value.copy()
    mapped.update(zip(value, new, strict=True))
    return mapped


def with_tensors(value: Any, tensors: Iterable[Tensor]) -> Any:
    """`value` with its tensors replaced by `tensors`, in the order of `tensors_in`."""
    supply = iter(tensors)
    return map_tensors(lambda _: next(supply), value)


def snapshot(value: Any) -> Any:
    """`value` as it is now, safe from later writes to its tensors. Gradients still flow through it."""
    return map_tensors(creation.copy, value)
