"""Recording the kernels that run."""

from __future__ import annotations

import datetime
import enum
import json
import os
import time
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import Any, ClassVar

from mindspore._native import engine
from mindspore.profiler._report import Event, Report
from mindspore.profiler.schedule import ProfilerAction

_RECORDING = (ProfilerAction.RECORD, ProfilerAction.RECORD_AND_SAVE)


class ProfilerActivity(enum.Enum):
    """A kind of device to record."""

    NPU = "NPU"
    GPU = "GPU"
    CPU = "CPU"


class profile:
    """Times each kernel between `start` and `stop`, or within a `with` block. Fused ops count as one kernel.

    `schedule` chooses among the steps that `step` marks. `on_trace_ready` is called with the profiler whenever a
    recording ends. `table`, `plans` and `export_chrome_trace` show the last recording. With `record_shapes`, the
    table has a row for each set of input shapes. With `start_profile=False`, `with` does not call `start`.
    """

    _running: ClassVar[profile | None] = None

    def __init__(
        self,
        activities: Iterable[ProfilerActivity] | None = None,
        with_stack: bool = False,
        profile_memory: bool = False,
        data_process: bool = False,
        parallel_strategy: bool = False,
        start_profile: bool = True,
        hbm_ddr: bool = False,
        pcie: bool = False,
        sync_enable: bool = True,
        record_shapes: bool = False,
        schedule: Callable[[int], ProfilerAction] | None = None,
        on_trace_ready: Callable[[profile], Any] | None = None,
        experimental_config: None = None,
    ) -> None:
        unsupported = {
            "with_stack": with_stack,
            "profile_memory": profile_memory,
            "data_process": data_process,
            "parallel_strategy": parallel_strategy,
            "hbm_ddr": hbm_ddr,
            "pcie": pcie,
            "experimental_config": experimental_config,
        }
        for name, value in unsupported.items():
            if value:
                raise NotImplementedError(f"profile: '{name}' is not supported; only kernel times are recorded")
        if activities is not None and ProfilerActivity.CPU not in activities:
            raise ValueError(f"profile: 'activities' must include ProfilerActivity.CPU, got {activities!r}")
        self._starts_itself, self._record_shapes = start_profile, record_shapes
        self._schedule = schedule or (lambda step: ProfilerAction.RECORD)
        self._on_trace_ready = on_trace_ready
        self._report, self._is_report_closed = Report(), False
        self._metadata: dict[str, Any] = {}
        self._action = ProfilerAction.NONE
        self._origin = self._step_began = time.perf_counter()
        self.step_num = 0

    def __enter__(self) -> profile:
        if self._starts_itself and profile._running is not self:
            self.start()
        return self

    def __exit__(self, *exception: object) -> None:
        if profile._running is self:
            self.stop()

    def start(self) -> None:
        """Begins profiling. One profiler can run at a time."""
        if profile._running is not None:
            raise RuntimeError("profile.start: a profiler is already running")
        self._begin_step()
        profile._running = self

    def step(self) -> None:
        """Marks the end of one step and the beginning of the next."""
        if profile._running is self:
            self._end_step(is_last=False)
            self.step_num += 1
            self._begin_step()

    def stop(self) -> None:
        """Ends profiling."""
        if profile._running is not self:
            raise RuntimeError("profile.stop: this profiler is not running")
        profile._running = None
        self._end_step(is_last=True)

    def _begin_step(self) -> None:
        self._action = self._schedule(self.step_num)
        if self._action in _RECORDING:
            engine.flush()
            self._step_began = time.perf_counter()
            engine.start_profile()

    def _end_step(self, is_last: bool) -> None:
        if self._action not in _RECORDING:
            return
        try:
            engine.flush()
        finally:
            events, plans, dropped = engine.stop_profile()
        if self._is_report_closed and events:
            self._report, self._is_report_closed = Report(), False
        report, offset = self._report, self._step_began - self._origin
        for name, inputs, start, duration, thread in events:
            described = ", ".join(f"{dtype}{list(shape)}" for dtype, shape in inputs)
            report.events.append(Event(name, described, offset + start, duration, thread, self.step_num))
        report.plans = list(dict.fromkeys([*report.plans, *plans]))
        report.dropped += dropped
        if (is_last or self._action is ProfilerAction.RECORD_AND_SAVE) and not self._is_report_closed:
            self._close_report()

    def _close_report(self) -> None:
        self._is_report_closed = True
        if self._on_trace_ready is not None:
            self._on_trace_ready(self)

    def add_metadata(self, key: str, value: str) -> None:
        """Adds a note to the trace file."""
        self._metadata[key] = value

    def add_metadata_json(self, key: str, value: str) -> None:
        """Adds a note, given as JSON, to the trace file."""
        self._metadata[key] = json.loads(value)

    def table(self, row_limit: int | None = None) -> str:
        """The time of each kernel, largest first."""
        return self._report.table(self._record_shapes, row_limit)

    def plans(self) -> str:
        """The listing of each fused plan that ran."""
        return "\n".join(self._report.plans)

    def export_chrome_trace(self, path: str | os.PathLike[str]) -> None:
        """Writes a timeline for Perfetto or chrome://tracing."""
        self._report.write_trace(path, self._metadata)


def _new_folder(parent: str | None, worker_name: str | None) -> str:
    name = f"{worker_name or os.getpid()}_{datetime.datetime.now():%Y%m%d%H%M%S%f}"
    return os.path.join(parent or "data", name)


def tensorboard_trace_handler(
    dir_name: str | None = None, worker_name: str | None = None, analyse_flag: bool = True, async_mode: bool = False
) -> Callable[[profile], None]:
    """An `on_trace_ready` that writes trace_view.json, op_statistic.csv and plans.txt to a new folder in `dir_name`.

    The files are written at once, whatever `analyse_flag` and `async_mode` are.
    """

    def write(profiler: profile) -> None:
        profiler._report.write_folder(_new_folder(dir_name, worker_name), profiler._record_shapes, profiler._metadata)

    return write


class Profiler(profile):
    """A `profile` that starts when it is made, unless `start_profile` is False, and writes files in `analyse`."""

    def __init__(self, output_path: str = "./data", **kwargs: Any) -> None:
        super().__init__(**kwargs)
        self._output_path = output_path
        if self._starts_itself:
            self.start()

    def _close_report(self) -> None:
        # Without a handler, the stretches between `start` and `stop` add up until `analyse`.
        if self._on_trace_ready is not None:
            super()._close_report()

    def analyse(
        self, offline_path: None = None, pretty: bool = False, step_list: list[int] | None = None, mode: str = "sync"
    ) -> None:
        """Stops, and writes what `tensorboard_trace_handler` does under `output_path`, for the steps listed."""
        if offline_path is not None:
            raise NotImplementedError("Profiler.analyse: 'offline_path' is not supported; use profiler.analyse")
        if profile._running is self:
            self.stop()
        report = self._report.of_steps(step_list)
        report.write_folder(_new_folder(self._output_path, None), self._record_shapes, self._metadata, pretty)


def analyse(
    profiler_path: str,
    max_process_number: int | None = None,
    pretty: bool = False,
    step_list: list[int] | None = None,
    data_simplification: bool = True,
) -> None:
    """Writes op_statistic.csv anew beside each trace in or just below a folder, for the steps listed.

    The rows are by input shapes. The traces keep all their steps. With `pretty`, they are indented.
    """
    paths = [path for pattern in ("trace_view.json", "*/trace_view.json") for path in Path(profiler_path).glob(pattern)]
    if not paths:
        raise ValueError(f"analyse: 'profiler_path' must be a folder that a profiler wrote to, got {profiler_path!r}")
    for path in paths:
        try:
            trace = json.loads(path.read_bytes())
            report = Report.from_trace(trace)
        except (ValueError, KeyError, TypeError) as error:
            raise ValueError(f"analyse: {path} is not a trace that this profiler wrote: {error!r}") from error
        report.of_steps(step_list).write_statistics(path.parent, by_shape=True)
        if pretty:
            indented = path.with_suffix(".tmp")
            indented.write_text(json.dumps(trace, indent=2), "utf-8")
            indented.replace(path)
