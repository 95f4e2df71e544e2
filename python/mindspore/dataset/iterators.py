"""Iterators over the epochs of a dataset."""

from __future__ import annotations

import dataclasses
from collections.abc import Callable
from typing import TYPE_CHECKING, Any, Protocol, TypeVar

from mindspore._native import data
from mindspore.dataset import arguments, config, workers

if TYPE_CHECKING:
    from mindspore.dataset.pipeline import Dataset

_Self = TypeVar("_Self", bound="Iterator")

HIDDEN_PREFIX = "_meta-"


class Observer(Protocol):
    def begin_epoch(self, epoch: int) -> None: ...

    def end_epoch(self) -> None: ...


@dataclasses.dataclass
class Setup:
    """What one native pipeline needs beside itself. A query only measures, so it has no callbacks and no workers."""

    is_query: bool = True
    observers: list[Observer] = dataclasses.field(default_factory=list)
    pools: list[workers.Threads | workers.Processes] = dataclasses.field(default_factory=list)

    def delegated(self, function: Callable[..., Any], count: int | None, in_processes: bool) -> Any | None:
        """The step that has workers run `function`, if any are to."""
        hired = None if self.is_query else workers.hire(function, count, in_processes)
        if hired is None:
            return None
        self.pools.append(hired[0])
        return data.delegated(*hired)


class Iterator:
    """Stops at the end of each epoch, and goes on with the next one when it is used again."""

    def __init__(self, dataset: Dataset, num_epochs: int, output_numpy: bool, is_query: bool = False) -> None:
        call = type(self).__name__
        self._num_epochs = arguments.count_or_all(call, "num_epochs", num_epochs)
        self._output_numpy = arguments.flag(call, "output_numpy", output_numpy)
        self._setup = Setup(is_query)
        self._names = [name for name in dataset.get_col_names() if not name.startswith(HIDDEN_PREFIX)]
        self._pipeline = dataset._build(self._setup)
        if self._names != dataset.get_col_names():
            self._pipeline = data.project(self._pipeline, self._names)
        self._report = dataset._autotune_report()
        self._epochs_begun = self._skipped = 0
        if not is_query and (step := dataset.get_init_step()):
            self._epochs_begun, self._skipped = divmod(step, max(len(dataset), 1))
        self._epoch: Any = None

    def __iter__(self: _Self) -> _Self:
        return self

    def get_col_names(self) -> list[str]:
        """The names of the columns."""
        return list(self._names)

    def stop(self) -> None:
        """Ends the current epoch, and the workers."""
        self._epoch = None
        self._dismiss_workers()

    release = stop

    def _dismiss_workers(self) -> None:
        for pool in self._setup.pools:
            pool.close()

    def _has_epochs_left(self) -> bool:
        return self._num_epochs is None or self._epochs_begun < self._num_epochs

    def _begin_epoch(self) -> None:
        if not self._has_epochs_left():
            raise RuntimeError(f"this iterator has given all of its {self._num_epochs} epochs ('num_epochs')")
        for observer in self._setup.observers:
            observer.begin_epoch(self._epochs_begun)
        pipeline = data.skip(self._pipeline, self._skipped) if self._skipped else self._pipeline
        if config.get_debug_mode():
            pipeline = data.lockstep(pipeline)
        self._epoch, self._skipped = data.epoch(pipeline, self._epochs_begun), 0
        self._epochs_begun += 1

    def _next_row(self) -> list[Any]:
        if self._epoch is None:
            self._begin_epoch()
        try:
            row: list[Any] | None = data.next_row(self._epoch, self._output_numpy)
        except BaseException:
            self._dismiss_workers()
            raise
        if row is not None:
            return row
        self._epoch = None
        if not self._has_epochs_left():
            self._dismiss_workers()
        for observer in self._setup.observers:
            observer.end_epoch()
        if self._report is not None:
            self._report()
        raise StopIteration


class TupleIterator(Iterator):
    """Gives each row as a list with one value for each column."""

    __next__ = Iterator._next_row


class DictIterator(Iterator):
    """Gives each row as a dict by column name."""

    def __next__(self) -> dict[str, Any]:
        return dict(zip(self._names, self._next_row(), strict=True))
