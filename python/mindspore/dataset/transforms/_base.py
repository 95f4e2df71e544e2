"""What all transforms share: being called, copied, and given to `Dataset.map`."""

from __future__ import annotations

import functools
import itertools
from collections.abc import Callable, Iterator, Sequence
from typing import Any, ClassVar, TypeVar

import numpy as np

from mindspore._native import Type
from mindspore._native import transforms as native
from mindspore.common.dtype import pytype_to_dtype
from mindspore.dataset.recording import Recorded
from mindspore.dataset.transforms import _pictures

_Self = TypeVar("_Self")


class NativeObject:
    """Holds what `make(*options)` builds in Rust, and builds it again for a copy."""

    def __init__(self, make: Callable[..., Any], *options: Any) -> None:
        self._recipe = (make, options)
        self._native = make(*options)

    def __getstate__(self) -> dict[str, Any]:
        return {name: value for name, value in vars(self).items() if name != "_native"}

    def __setstate__(self, state: dict[str, Any]) -> None:
        make, options = state["_recipe"]
        vars(self).update(state, _native=make(*options))


class TensorOperation(NativeObject, Recorded):
    """A transform that runs in Rust."""

    # Whether PIL images may come out of it in a pipeline.
    _makes_pictures = False
    # What it can be called on, besides PIL images. None allows whatever a column can hold.
    _input_types: ClassVar[tuple[type, ...] | None] = None

    def __call__(self, *inputs: Any) -> Any:
        if not inputs:
            raise RuntimeError(f"{type(self).__name__}: there must be an input")
        for value in inputs:
            if self._input_types and not isinstance(value, self._input_types) and not _pictures.is_picture(value):
                raise TypeError(f"{type(self).__name__}: the input must be an array, got {type(value).__name__}")
        results = _pictures.from_native(native.apply(self._native, _pictures.to_native(inputs)), inputs)
        return results[0] if len(results) == 1 else results

    def device(self: _Self, device_target: str = "CPU") -> _Self:
        """Chooses where the transform runs, which can only be the CPU."""
        call = f"{type(self).__name__}.device"
        if not isinstance(device_target, str):
            raise TypeError(f"{call}: 'device_target' must be a str, got {device_target!r}")
        if device_target == "Ascend":
            raise NotImplementedError(f"{call}: transforms run only on the CPU")
        if device_target != "CPU":
            raise ValueError(f"{call}: 'device_target' must be 'CPU' or 'Ascend', got {device_target!r}")
        return self


class Combination(TensorOperation):
    """A transform that runs others, and functions. `make` gets their native forms first."""

    def __init__(self, make: Callable[..., Any], transforms: Sequence[Any], *options: Any) -> None:
        self.transforms = _checked(type(self).__name__, transforms)
        self._makes_pictures = any(not _is_native(each) or each._makes_pictures for each in self.transforms)
        super().__init__(_combined, make, self.transforms, *options)


class Compose(Recorded):
    """Runs transforms and functions in turn."""

    def __init__(self, transforms: Sequence[Callable[..., Any]]) -> None:
        self.transforms = list(_flattened("Compose", transforms))

    def __call__(self, *inputs: Any) -> Any:
        return _call_in_turn(self.transforms, *inputs)


def _checked(call: str, operations: Any) -> list[Any]:
    if not isinstance(operations, list | tuple):
        raise TypeError(f"{call}: 'transforms' must be a list, got {operations!r}")
    if not operations:
        raise ValueError(f"{call}: there must be at least one operation")
    for operation in operations:
        if not callable(operation) or (isinstance(operation, type) and issubclass(operation, TensorOperation)):
            raise TypeError(f"{call}: each operation must be a transform or a function, got {operation!r}")
    return list(operations)


def _flattened(call: str, operations: Any) -> Iterator[Any]:
    for operation in _checked(call, operations):
        yield from _flattened(call, operation.transforms) if type(operation) is Compose else [operation]


def _is_native(operation: Any) -> bool:
    """A subclass with a `__call__` of its own is a function like any other."""
    return type(operation).__call__ is TensorOperation.__call__


def _call_in_turn(functions: Sequence[Callable[..., Any]], *inputs: Any) -> Any:
    for function in functions:
        result = function(*inputs)
        inputs = result if isinstance(result, tuple) else (result,)
    return result


def _call_on_pictures(function: Callable[..., Any], inputs: Sequence[tuple[Any, bool]]) -> list[Any]:
    result = function(*_pictures.from_native(inputs))
    return _pictures.to_native(result if isinstance(result, tuple) else (result,))


def _steps(operations: Sequence[Any], with_pictures: bool) -> Iterator[Any]:
    """Functions in a row become one, so they can pass each other any object."""
    for is_native, group in itertools.groupby(operations, _is_native):
        if is_native:
            yield from (operation._native for operation in group)
        else:
            function = functools.partial(_call_in_turn, list(group))
            yield native.function(functools.partial(_call_on_pictures, function)) if with_pictures else function


def _combined(make: Callable[..., Any], operations: Sequence[Any], *options: Any) -> Any:
    return make([native.compose(list(_steps(list(_flattened("", [each])), True))) for each in operations], *options)


def native_steps(call: str, operations: Sequence[Any]) -> list[Any]:
    """The steps that the native `map` takes: transforms, and functions from arrays to arrays."""
    flat = list(_flattened(call, list(operations)))
    if any(_is_native(operation) and operation._makes_pictures for operation in flat):
        return [*_steps(flat, True), native.to_array()]
    return list(_steps(flat, False))


def native_dtype(call: str, name: str, dtype: Any) -> Type:
    """The dtype that a MindSpore, NumPy or Python type stands for."""
    if not isinstance(dtype, Type | type | np.dtype):
        raise TypeError(f"{call}: '{name}' must be a MindSpore or NumPy dtype, got {dtype!r}")
    return pytype_to_dtype(dtype)
