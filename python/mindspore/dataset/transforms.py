"""Transforms of any column. Each can be given to `Dataset.map`, or called on an array."""

from __future__ import annotations

import functools
import itertools
from collections.abc import Callable, Iterator, Sequence
from typing import Any

import numpy as np

from mindspore._native import Type
from mindspore._native import transforms as native
from mindspore.common.dtype import pytype_to_dtype

__all__ = ["Compose", "OneHot", "TypeCast"]


class TensorOperation:
    """A transform that runs in Rust. `make(*options)` gives its native form."""

    def __init__(self, make: Callable[..., Any], *options: Any) -> None:
        self._recipe = (make, options)
        self._native = make(*options)

    def __call__(self, *inputs: Any) -> Any:
        return native.apply([self._native], inputs)[0]

    def __getstate__(self) -> dict[str, Any]:
        return {name: value for name, value in vars(self).items() if name != "_native"}

    def __setstate__(self, state: dict[str, Any]) -> None:
        make, options = state["_recipe"]
        vars(self).update(state, _native=make(*options))


def _call_in_turn(functions: Sequence[Callable[..., Any]], *inputs: Any) -> Any:
    for function in functions:
        result = function(*inputs)
        inputs = result if isinstance(result, tuple) else (result,)
    return result


def _flattened(call: str, operations: Sequence[Any]) -> Iterator[Any]:
    if not operations:
        raise ValueError(f"{call}: there must be at least one operation")
    for operation in operations:
        if not callable(operation):
            raise TypeError(f"{call}: each operation must be a transform or a function, got {operation!r}")
        yield from _flattened(call, operation.transforms) if type(operation) is Compose else [operation]


def _is_native(operation: Any) -> bool:
    """A subclass with a `__call__` of its own is a function like any other."""
    return type(operation).__call__ is TensorOperation.__call__


def native_steps(call: str, operations: Sequence[Any]) -> list[Any]:
    """The steps that the native `map` takes. Functions in a row become one, so they can pass each other any object."""
    steps: list[Any] = []
    for is_native, group in itertools.groupby(_flattened(call, operations), _is_native):
        if is_native:
            steps.extend(operation._native for operation in group)
        else:
            steps.append(functools.partial(_call_in_turn, list(group)))
    return steps


def native_dtype(call: str, name: str, dtype: Any) -> Type:
    """The dtype that a MindSpore, NumPy or Python type stands for."""
    if not isinstance(dtype, Type | type | np.dtype):
        raise TypeError(f"{call}: '{name}' must be a MindSpore or NumPy dtype, got {dtype!r}")
    return pytype_to_dtype(dtype)


class Compose:
    """Runs transforms and functions in turn."""

    def __init__(self, transforms: Sequence[Callable[..., Any]]) -> None:
        if not isinstance(transforms, list | tuple):
            raise TypeError(f"Compose: 'transforms' must be a list, got {transforms!r}")
        self.transforms = list(_flattened("Compose", transforms))

    def __call__(self, *inputs: Any) -> Any:
        return _call_in_turn(self.transforms, *inputs)


class TypeCast(TensorOperation):
    """Converts to `data_type`."""

    def __init__(self, data_type: Any) -> None:
        super().__init__(native.type_cast, native_dtype("TypeCast", "data_type", data_type))


class OneHot(TensorOperation):
    """Turns each label into `num_classes` numbers, of which `smoothing_rate` is spread evenly over all."""

    def __init__(self, num_classes: int, smoothing_rate: float = 0.0) -> None:
        super().__init__(native.one_hot, num_classes, smoothing_rate)
