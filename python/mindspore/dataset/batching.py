"""The user's functions that make batches."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from typing import Any

import numpy as np

from mindspore.dataset import arguments, values

__all__ = ["BatchInfo"]

# The column that the native batch adds beside those that it lists.
INFO_COLUMN = "_meta-batch"

PadInfo = Mapping[str, Any]


class BatchInfo:
    """Tells `batch_size` and `per_batch_map` functions which batch is being made."""

    def __init__(self, epoch_num: int, batch_num: int) -> None:
        self._epoch_num, self._batch_num = epoch_num, batch_num

    def get_batch_num(self) -> int:
        """The number of the batch in its epoch, from 0."""
        return self._batch_num

    def get_epoch_num(self) -> int:
        """The number of the epoch, from 0."""
        return self._epoch_num


def ask_size(function: Callable[[BatchInfo], int], epoch: int, batch: int) -> int:
    return function(BatchInfo(epoch, batch))


def _as_batch(column: Any) -> Any:
    if not isinstance(column, list | tuple):
        return column
    if any(isinstance(row, dict) for row in column):
        return values.by_key(list(column))
    return values.stack([values.to_arrays(row) for row in column])


def map_batch(function: Callable[..., Any], *columns: Any) -> tuple[Any, ...]:
    """Calls a `per_batch_map` on lists of rows, and stacks the lists that it returns."""
    made = function(*columns[:-1], BatchInfo(*map(int, columns[-1])))
    return tuple(map(_as_batch, made if isinstance(made, tuple) else (made,)))


def native_padding(call: str, pad_info: PadInfo | None) -> list[tuple[str, Any, Any]] | None:
    if pad_info is None:
        return None
    columns = []
    for name, how in arguments.instance(call, "pad_info", pad_info, Mapping).items():
        arguments.instance(call, "each key of pad_info", name, str)
        if how is not None and len(arguments.instance(call, "each value of pad_info", how, tuple, list)) != 2:
            raise ValueError(f"{call}: 'pad_info' must give column '{name}' a shape and a value, got {how!r}")
        shape, fill = how or (None, None)
        if shape is not None:
            lengths = arguments.instance(call, "a shape in pad_info", shape, list, tuple)
            shape = [None if size is None else arguments.count(call, "each length", size, 1) for size in lengths]
        if fill is not None:
            arguments.instance(call, "a value in pad_info", fill, int, float, str, bytes, np.generic)
        columns.append((name, shape, fill))
    return columns
