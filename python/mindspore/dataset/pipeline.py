"""The Dataset class and its operations."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from mindspore._native import data
from mindspore.dataset import arguments, transforms
from mindspore.dataset.iterators import DictIterator, TupleIterator

Columns = str | Sequence[str]

_PROCESS_HINTS = ("python_multiprocessing", "max_rowsize")


class Dataset:
    """Rows with named columns. Each operation returns a new dataset, and leaves this one as it is."""

    def __init__(self) -> None:
        self._names = data.column_names(self._build())
        self._size: int | None = None
        self._first_row: list[Any] | None = None
        self._batch_size = self._repeat_count = 1

    def _build(self) -> Any:
        """The native pipeline. It is not kept, because the garbage collector cannot see the functions in it."""
        raise TypeError("Dataset is a base class; make a source, such as GeneratorDataset")

    def map(
        self,
        operations: Callable[..., Any] | Sequence[Callable[..., Any]],
        input_columns: Columns | None = None,
        output_columns: Columns | None = None,
        num_parallel_workers: int | None = None,
        **kwargs: Any,
    ) -> Dataset:
        """Runs transforms and functions, in turn, on each row's `input_columns` (by default the first column)."""
        arguments.workers("map", num_parallel_workers)
        arguments.keywords("map", kwargs, hints=(*_PROCESS_HINTS, "offload"), refused=("cache", "callbacks"))
        inputs = self._names[:1] if input_columns is None else arguments.names("map", "input_columns", input_columns)
        outputs = inputs if output_columns is None else arguments.names("map", "output_columns", output_columns)
        listed = operations if isinstance(operations, list | tuple) else [operations]
        return _Derived(self, data.map, transforms.native_steps("map", listed), inputs, outputs)

    def batch(
        self, batch_size: int, drop_remainder: bool = False, num_parallel_workers: int | None = None, **kwargs: Any
    ) -> Dataset:
        """Stacks each `batch_size` rows into one. `drop_remainder` leaves out a last batch that is short."""
        arguments.workers("batch", num_parallel_workers)
        arguments.keywords("batch", kwargs, _PROCESS_HINTS, ("per_batch_map", "input_columns", "output_columns"))
        if callable(batch_size):
            raise NotImplementedError("batch: a function as 'batch_size' is not supported")
        batched = _Derived(self, data.batch, batch_size, drop_remainder)
        batched._batch_size = int(batch_size)
        return batched

    def shuffle(self, buffer_size: int) -> Dataset:
        """Draws each row at random from the next `buffer_size`."""
        return _Derived(self, data.shuffle, buffer_size)

    def repeat(self, count: int | None = None) -> Dataset:
        """All rows `count` times, or without end for None or -1."""
        times = None if count is None else arguments.count_or_all("repeat", "count", count)
        repeated = _Derived(self, data.repeat, times)
        repeated._repeat_count = times or -1
        return repeated

    def take(self, count: int = -1) -> Dataset:
        """The first `count` rows, or all for -1."""
        rows = arguments.count_or_all("take", "count", count)
        return self if rows is None else _Derived(self, data.take, rows)

    def skip(self, count: int) -> Dataset:
        """All but the first `count` rows."""
        return _Derived(self, data.skip, count)

    def project(self, columns: Columns) -> Dataset:
        """Only `columns`, in that order."""
        return _Derived(self, data.project, arguments.names("project", "columns", columns))

    def rename(self, input_columns: Columns, output_columns: Columns) -> Dataset:
        """Gives `input_columns` the names `output_columns`."""
        old = arguments.names("rename", "input_columns", input_columns)
        return _Derived(self, data.rename, old, arguments.names("rename", "output_columns", output_columns))

    def create_tuple_iterator(
        self, columns: Columns | None = None, num_epochs: int = -1, output_numpy: bool = False, do_copy: bool = False
    ) -> TupleIterator:
        """An iterator of lists, which can be looped over `num_epochs` times. Rows never share memory."""
        arguments.flag("create_tuple_iterator", "do_copy", do_copy)
        return TupleIterator((self if columns is None else self.project(columns))._build(), num_epochs, output_numpy)

    def create_dict_iterator(
        self, num_epochs: int = -1, output_numpy: bool = False, do_copy: bool = False
    ) -> DictIterator:
        """Like `create_tuple_iterator`, with each row as a dict by column name."""
        arguments.flag("create_dict_iterator", "do_copy", do_copy)
        return DictIterator(self._build(), num_epochs, output_numpy)

    def __iter__(self) -> TupleIterator:
        return self.create_tuple_iterator(num_epochs=1)

    def __len__(self) -> int:
        return self.get_dataset_size()

    def get_dataset_size(self) -> int:
        """The number of rows, or of batches, in an epoch. An endless repeat counts once."""
        if self._size is None:
            self._size = data.size(self._build())
        return self._size

    def get_col_names(self) -> list[str]:
        """The names of the columns."""
        return list(self._names)

    def get_batch_size(self) -> int:
        """The size given to the last `batch`, or 1."""
        return self._batch_size

    def get_repeat_count(self) -> int:
        """The count given to the last `repeat`, or 1."""
        return self._repeat_count

    def num_classes(self) -> int | None:
        """The number of classes, for a source that lists them, and otherwise None."""
        return None

    def _sample(self) -> list[Any]:
        if self._first_row is None:
            row: list[Any] = next(self.create_tuple_iterator(output_numpy=True), [])
            self._first_row = [np.asarray(value) for value in row]
        return self._first_row

    def output_types(self) -> list[np.dtype[Any]]:
        """The NumPy dtype of each column in the first row."""
        return [value.dtype for value in self._sample()]

    def output_shapes(self, estimate: bool = False) -> list[list[int | None]]:
        """The shape of each column in the first row. `estimate` reads all rows, and gives None where they differ."""
        shapes: list[list[int | None]] = [list(value.shape) for value in self._sample()]
        if arguments.flag("output_shapes", "estimate", estimate):
            for row in self.create_tuple_iterator(output_numpy=True):
                for name, known, shape in zip(self._names, shapes, map(np.shape, row), strict=True):
                    if len(shape) != len(known):
                        raise RuntimeError(f"output_shapes: the rows of column '{name}' differ in rank")
                    known[:] = [size if size == other else None for size, other in zip(known, shape, strict=True)]
        return shapes


class _Derived(Dataset):
    """The result of a native `operation` on another dataset."""

    def __init__(self, parent: Dataset, operation: Callable[..., Any], *options: Any) -> None:
        self._parent, self._operation, self._options = parent, operation, options
        super().__init__()
        self._batch_size, self._repeat_count = parent._batch_size, parent._repeat_count

    def _build(self) -> Any:
        return self._operation(self._parent._build(), *self._options)
