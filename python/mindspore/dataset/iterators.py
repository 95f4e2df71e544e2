"""Iterators over the epochs of a dataset."""

from __future__ import annotations

from typing import Any, TypeVar

from mindspore._native import data
from mindspore.dataset import arguments

_Self = TypeVar("_Self", bound="_Iterator")


class _Iterator:
    """Stops at the end of each epoch, and goes on with the next one when it is used again."""

    def __init__(self, pipeline: Any, num_epochs: int, output_numpy: bool) -> None:
        call = type(self).__name__
        self._pipeline = pipeline
        self._names = data.column_names(pipeline)
        self._num_epochs = arguments.count_or_all(call, "num_epochs", num_epochs)
        self._output_numpy = arguments.flag(call, "output_numpy", output_numpy)
        self._epochs_begun = 0
        self._epoch: Any = None

    def __iter__(self: _Self) -> _Self:
        return self

    def get_col_names(self) -> list[str]:
        """The names of the columns."""
        return list(self._names)

    def _next_row(self) -> list[Any]:
        if self._epoch is None:
            if self._epochs_begun == self._num_epochs:
                raise RuntimeError(f"this iterator has given all of its {self._num_epochs} epochs ('num_epochs')")
            self._epoch = data.epoch(self._pipeline, self._epochs_begun)
            self._epochs_begun += 1
        row: list[Any] | None = data.next_row(self._epoch, self._output_numpy)
        if row is None:
            self._epoch = None
            raise StopIteration
        return row


class TupleIterator(_Iterator):
    """Gives each row as a list with one value for each column."""

    __next__ = _Iterator._next_row


class DictIterator(_Iterator):
    """Gives each row as a dict by column name."""

    def __next__(self) -> dict[str, Any]:
        return dict(zip(self._names, self._next_row(), strict=True))
