"""Callbacks that follow the rows through a `map`."""

from __future__ import annotations

import dataclasses
from collections.abc import Sequence
from typing import Any

from mindspore.dataset import arguments
from mindspore.train.callback import Callback

__all__ = ["DSCallback", "WaitedDSCallback"]


@dataclasses.dataclass
class DSRunContext:
    """How far a `map` has come. Epochs and rows count from 1."""

    cur_epoch_num: int = 0
    cur_step_num_in_epoch: int = 0
    cur_step_num: int = 0


class DSCallback:
    """Override the events that matter. The step events come for every `step_size`-th row, from the first."""

    def __init__(self, step_size: int = 1) -> None:
        self.step_size = arguments.count(type(self).__name__, "step_size", step_size, 1)

    def ds_begin(self, ds_run_context: DSRunContext) -> None:
        """Called before an iterator's first row."""

    def ds_epoch_begin(self, ds_run_context: DSRunContext) -> None:
        """Called before each epoch."""

    def ds_epoch_end(self, ds_run_context: DSRunContext) -> None:
        """Called after each epoch."""

    def ds_step_begin(self, ds_run_context: DSRunContext) -> None:
        """Called before a row is mapped."""

    def ds_step_end(self, ds_run_context: DSRunContext) -> None:
        """Called after a row is mapped."""


class WaitedDSCallback(Callback, DSCallback):
    """Adapts a `map` to the training so far. Give it both to `map` and to `Model.train`.

    Such a pipeline never reads ahead, so each call comes after the training step or epoch before it has ended.
    """

    def __init__(self, step_size: int = 1) -> None:
        DSCallback.__init__(self, step_size)
        self._step_context: Any = None
        self._epoch_context: Any = None

    def sync_epoch_begin(self, train_run_context: Any, ds_run_context: DSRunContext) -> None:
        """Called before each epoch but the first."""

    def sync_step_begin(self, train_run_context: Any, ds_run_context: DSRunContext) -> None:
        """Called before each step but the first."""

    def epoch_end(self, run_context: Any) -> None:
        self._epoch_context = run_context

    def step_end(self, run_context: Any) -> None:
        self._step_context = run_context

    def ds_epoch_begin(self, ds_run_context: DSRunContext) -> None:
        if ds_run_context.cur_epoch_num > 1:
            self.sync_epoch_begin(self._epoch_context, ds_run_context)

    def ds_step_begin(self, ds_run_context: DSRunContext) -> None:
        if ds_run_context.cur_step_num > self.step_size:
            self.sync_step_begin(self._step_context, ds_run_context)


class Progress:
    """Counts the rows that enter and leave one `map` for one iterator, and tells its callbacks."""

    def __init__(self, callbacks: Sequence[DSCallback]) -> None:
        self._callbacks, self._entered, self._left = callbacks, DSRunContext(), DSRunContext()

    def begin_epoch(self, epoch: int) -> None:
        for callback in self._callbacks if self._entered.cur_epoch_num == 0 else ():
            callback.ds_begin(DSRunContext())
        self._entered = DSRunContext(epoch + 1, 0, self._entered.cur_step_num)
        self._left = dataclasses.replace(self._entered)
        for callback in self._callbacks:
            callback.ds_epoch_begin(dataclasses.replace(self._entered))

    def end_epoch(self) -> None:
        for callback in self._callbacks:
            callback.ds_epoch_end(dataclasses.replace(self._left))

    def _step(self, context: DSRunContext, event: str) -> None:
        context.cur_step_num += 1
        context.cur_step_num_in_epoch += 1
        for callback in self._callbacks:
            if (context.cur_step_num_in_epoch - 1) % callback.step_size == 0:
                getattr(callback, event)(dataclasses.replace(context))

    def enter(self, *values: Any) -> tuple[Any, ...]:
        self._step(self._entered, "ds_step_begin")
        return values

    def leave(self, *values: Any) -> tuple[Any, ...]:
        self._step(self._left, "ds_step_end")
        return values
