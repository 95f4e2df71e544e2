"""Transforms of any column, and ways to combine transforms."""

from __future__ import annotations

import enum
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from mindspore._native import Bool
from mindspore._native import transforms as native
from mindspore.common import dtype as mstype
from mindspore.dataset.transforms._base import Combination, Compose, TensorOperation, native_dtype

__all__ = [
    "Compose", "Concatenate", "Duplicate", "Fill", "Mask", "OneHot", "PadEnd", "RandomApply", "RandomChoice",
    "RandomOrder", "Relational", "Slice", "TypeCast", "Unique",
]  # fmt: skip


class Relational(enum.IntEnum):
    """How `Mask` compares."""

    EQ = 0
    NE = 1
    GT = 2
    GE = 3
    LT = 4
    LE = 5


class RandomApply(Combination):
    """Runs all of `transforms` with probability `prob`, and otherwise none."""

    def __init__(self, transforms: Sequence[Callable[..., Any]], prob: float = 0.5) -> None:
        super().__init__(native.random_apply, transforms, prob)


class RandomChoice(Combination):
    """Runs one of `transforms`."""

    def __init__(self, transforms: Sequence[Callable[..., Any]]) -> None:
        super().__init__(native.random_choice, transforms)


class RandomOrder(Combination):
    """Runs all of `transforms`, in a random order."""

    def __init__(self, transforms: Sequence[Callable[..., Any]]) -> None:
        super().__init__(native.random_order, transforms)


class TypeCast(TensorOperation):
    """Converts to `data_type`: a MindSpore or NumPy dtype, or NumPy's name for one."""

    def __init__(self, data_type: Any) -> None:
        if isinstance(data_type, str):
            data_type = np.dtype(data_type).type
        is_text = any(data_type is kind for kind in (mstype.string, str, np.str_))
        super().__init__(native.type_cast, None if is_text else native_dtype("TypeCast", "data_type", data_type))


class OneHot(TensorOperation):
    """Turns each label into `num_classes` numbers, of which `smoothing_rate` is spread evenly over all."""

    def __init__(self, num_classes: int, smoothing_rate: float = 0.0) -> None:
        super().__init__(native.one_hot, num_classes, smoothing_rate)


class Concatenate(TensorOperation):
    """Joins `prepend`, the input columns and `append`, which are vectors of one dtype."""

    def __init__(self, axis: int = 0, prepend: Any = None, append: Any = None) -> None:
        for name, value in (("prepend", prepend), ("append", append)):
            if value is not None and not isinstance(value, np.ndarray):
                raise TypeError(f"Concatenate: '{name}' must be a NumPy array, got {value!r}")
        super().__init__(native.concatenate, axis, prepend, append)


class Duplicate(TensorOperation):
    """Makes two columns of one."""

    def __init__(self) -> None:
        super().__init__(native.duplicate)


class Fill(TensorOperation):
    """Replaces every element with `fill_value`, cast to the input's dtype."""

    def __init__(self, fill_value: str | bytes | float) -> None:
        super().__init__(native.fill, fill_value)


class Mask(TensorOperation):
    """Compares each element with `constant`, which is first cast to the input's dtype."""

    def __init__(self, operator: Relational, constant: str | bytes | float, dtype: Any = Bool) -> None:
        super().__init__(native.mask, operator, constant, native_dtype("Mask", "dtype", dtype))


class PadEnd(TensorOperation):
    """Pads or cuts the end of each axis to its length in `pad_shape`, where None leaves an axis alone."""

    def __init__(self, pad_shape: Sequence[int | None], pad_value: str | bytes | float | None = None) -> None:
        super().__init__(native.pad_end, pad_shape, pad_value)


class Slice(TensorOperation):
    """Keeps, along each of the first axes, a position, a list of them, a slice, or with None or `...` all."""

    def __init__(self, *slices: Any) -> None:
        everything = (None, Ellipsis, True)
        super().__init__(native.select, [slice(None) if any(s is e for e in everything) else s for s in slices])


class Unique(TensorOperation):
    """Gives the distinct elements in their first order, each element's place among them, and their counts."""

    def __init__(self) -> None:
        super().__init__(native.unique)
