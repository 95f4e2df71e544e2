"""The datasets that pipelines start from."""

from __future__ import annotations

import copy
import functools
import itertools
import os
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence, Sized
from typing import Any

import numpy as np

from mindspore._native import TensorBase, Type, arrays, data
from mindspore.common.dtype import dtype_to_nptype
from mindspore.dataset import arguments
from mindspore.dataset.pipeline import Columns, Dataset


def _restarter(source: Iterable[Any]) -> Callable[[], Iterable[Any]]:
    """A function that starts `source` afresh. The rows of a generator, which runs only once, are remembered."""
    if isinstance(source, Iterator) and type(source).__module__ in ("builtins", "itertools"):
        (remembered,) = itertools.tee(map(copy.deepcopy, source), 1)
        return functools.partial(copy.copy, remembered)
    return functools.partial(iter, source)


class _Source(Dataset):
    """Reads `source`, which is a native source with numbered rows or a function that starts an iterable."""

    def __init__(
        self,
        source: Any,
        column_names: list[str],
        num_samples: int | None,
        num_parallel_workers: int | None,
        shuffle: bool | None,
        sampler: Iterable[int] | None,
        num_shards: int | None,
        shard_id: int | None,
    ) -> None:
        call = type(self).__name__
        arguments.workers(call, num_parallel_workers)
        if sampler is not None:
            if (shuffle, num_shards, shard_id) != (None, None, None):
                raise RuntimeError(f"{call}: 'sampler' cannot be given with 'shuffle', 'num_shards' or 'shard_id'")
            if not isinstance(sampler, Iterable):
                raise TypeError(f"{call}: 'sampler' must be an iterable of row numbers, got {sampler!r}")
        if (num_shards is None) != (shard_id is None):
            raise RuntimeError(f"{call}: 'num_shards' and 'shard_id' must be given together")
        self._shard = None
        if num_shards is not None:
            count = arguments.integer(call, "num_shards", num_shards, 1)
            self._shard = [arguments.integer(call, "shard_id", shard_id, 0), count]
        self._source, self.column_names = source, column_names
        self._num_samples = 0 if num_samples is None else arguments.integer(call, "num_samples", num_samples, 0)
        self._shuffle = shuffle is None or arguments.flag(call, "shuffle", shuffle)
        self._sampler = None if sampler is None else _restarter(sampler)
        super().__init__()

    def _read(self, source: Any) -> Any:
        return data.sampled(source, self.column_names, self._shuffle, self._shard, self._sampler)

    def _all_rows(self) -> Any:
        return self._read(self._source)

    def _build(self) -> Any:
        return data.take(self._all_rows(), self._num_samples) if self._num_samples else self._all_rows()


class MnistDataset(_Source):
    """MNIST's files, plain or .gz, as the columns `image` (uint8, 28 x 28 x 1) and `label` (uint32).

    `usage` is "train", "test" or "all". Rows are shuffled unless `shuffle` is False.
    """

    def __init__(
        self,
        dataset_dir: str | os.PathLike[str],
        usage: str | None = None,
        num_samples: int | None = None,
        num_parallel_workers: int | None = None,
        shuffle: bool | None = None,
        sampler: Iterable[int] | None = None,
        num_shards: int | None = None,
        shard_id: int | None = None,
        cache: None = None,
    ) -> None:
        arguments.unsupported(type(self).__name__, cache=cache)
        self.dataset_dir, self.usage = os.fspath(dataset_dir), usage
        table, names = data.mnist(os.path.expanduser(self.dataset_dir), usage), ["image", "label"]
        super().__init__(table, names, num_samples, num_parallel_workers, shuffle, sampler, num_shards, shard_id)


class FashionMnistDataset(MnistDataset):
    """Fashion-MNIST, whose files and columns are those of `MnistDataset`."""


class _Slices:
    """The rows of columns that are not all numeric arrays."""

    def __init__(self, columns: Sequence[Any]) -> None:
        lengths = [len(column) for column in columns]
        if len(set(lengths)) > 1:
            raise ValueError(f"NumpySlicesDataset: the columns must have equally many rows, got {lengths}")
        self._columns = [list(column) for column in columns]

    def __len__(self) -> int:
        return len(self._columns[0])

    def __getitem__(self, index: int) -> tuple[Any, ...]:
        return tuple(column[index] for column in self._columns)


def _table(columns: Sequence[Any]) -> Any:
    """A native table of `columns`, or None if they hold strings, dicts or rows of differing shapes."""
    try:
        tensors: list[Any] = [c if isinstance(c, TensorBase) else arrays.copy_numpy(np.asarray(c)) for c in columns]
    except (TypeError, ValueError):
        return None
    return data.table(tensors)


class NumpySlicesDataset(_Source):
    """The slices of `data` along its first axis. A tuple or a dict has one column for each item; anything else is
    one column. Rows are shuffled unless `shuffle` is False."""

    def __init__(
        self,
        data: Any,
        column_names: Columns | None = None,
        num_samples: int | None = None,
        num_parallel_workers: int | None = 1,
        shuffle: bool | None = None,
        sampler: Iterable[int] | None = None,
        num_shards: int | None = None,
        shard_id: int | None = None,
    ) -> None:
        call = type(self).__name__
        columns = (
            list(data.values()) if isinstance(data, Mapping) else list(data) if isinstance(data, tuple) else [data]
        )
        if not all(isinstance(column, Sized) and not isinstance(column, str) for column in columns):
            raise TypeError(f"{call}: 'data' must be an array or a list, or a tuple or dict of them, got {data!r:.100}")
        if not any(len(column) for column in columns):
            raise ValueError(f"{call}: 'data' must not be empty")
        if column_names is None:
            column_names = list(data) if isinstance(data, Mapping) else [f"column_{i}" for i in range(len(columns))]
        names = arguments.names(call, "column_names", column_names)
        if len(names) != len(columns):
            raise ValueError(f"{call}: 'column_names' must name each of {len(columns)} columns, got {names}")
        source = _table(columns) or _Slices(columns)
        super().__init__(source, names, num_samples, num_parallel_workers, shuffle, sampler, num_shards, shard_id)

    def _all_rows(self) -> Any:
        source = self._source
        return self._read(data.indexed(source, len(source)) if isinstance(source, _Slices) else source)


def _checked_types(names: list[str], types: list[Any], *row: Any) -> tuple[Any, ...]:
    for name, expected, value in zip(names, types, row, strict=True):
        if value.dtype != expected:
            raise TypeError(f"'column_types' gives column '{name}' the type {expected}, got {value.dtype}")
    return row


class GeneratorDataset(_Source):
    """Rows from Python: each is a tuple with one value for each column, and is copied at once.

    `source` has `__getitem__` and `__len__`, and is then shuffled unless `shuffle` is False; or it is an iterable, or
    a function that returns one, and is read in order.
    """

    def __init__(
        self,
        source: Any,
        column_names: Columns | None = None,
        column_types: Sequence[Type] | None = None,
        schema: None = None,
        num_samples: int | None = None,
        num_parallel_workers: int | None = 1,
        shuffle: bool | None = None,
        sampler: Iterable[int] | None = None,
        num_shards: int | None = None,
        shard_id: int | None = None,
        python_multiprocessing: bool = True,
        max_rowsize: int | None = None,
        batch_sampler: None = None,
        collate_fn: None = None,
    ) -> None:
        call = type(self).__name__
        arguments.unsupported(call, schema=schema, batch_sampler=batch_sampler, collate_fn=collate_fn)
        arguments.flag(call, "python_multiprocessing", python_multiprocessing)
        if column_names is None:
            raise ValueError(f"{call}: 'column_names' must be given")
        names = arguments.names(call, "column_names", column_names)
        self.source = source
        self._types = None if column_types is None else [np.dtype(dtype_to_nptype(dtype)) for dtype in column_types]
        if self._types is not None and len(self._types) != len(names):
            raise ValueError(f"{call}: 'column_types' must have one type for each of {names}, got {column_types}")
        self._is_indexed = hasattr(source, "__getitem__") and isinstance(source, Sized)
        if not self._is_indexed:
            if sampler is not None or num_shards is not None:
                raise ValueError(f"{call}: 'sampler' and 'num_shards' need a source with __getitem__ and __len__")
            if isinstance(source, Iterable) or hasattr(source, "__getitem__"):
                source = _restarter(source)
            elif not callable(source):
                raise TypeError(f"{call}: 'source' must be indexable, iterable or callable, got {source!r:.100}")
        super().__init__(source, names, num_samples, num_parallel_workers, shuffle, sampler, num_shards, shard_id)

    def _all_rows(self) -> Any:
        names = self.column_names
        if self._is_indexed:
            rows = self._read(data.indexed(self.source, len(self.source)))
        else:
            rows = data.generated(self._source, names, len(self.source) if isinstance(self.source, Sized) else None)
        if self._types is None:
            return rows
        return data.map(rows, [functools.partial(_checked_types, names, self._types)], names, names)
