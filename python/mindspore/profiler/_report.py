"""Recorded kernel runs as a table, a trace and files."""

from __future__ import annotations

import collections
import csv
import dataclasses
import json
import os
from typing import Any, NamedTuple


class Event(NamedTuple):
    """One run of a kernel. Times are in seconds since the profiler was made."""

    name: str
    inputs: str
    start: float
    duration: float
    thread: int
    step: int


class Row(NamedTuple):
    """All runs of one kernel."""

    op: str
    inputs: str
    calls: int
    total_ms: float
    mean_us: float
    percent: float


@dataclasses.dataclass
class Report:
    events: list[Event] = dataclasses.field(default_factory=list)
    plans: list[str] = dataclasses.field(default_factory=list)
    dropped: int = 0

    @classmethod
    def from_trace(cls, trace: dict[str, Any]) -> Report:
        """The inverse of `write_trace`."""
        return cls(
            [
                Event(
                    run["name"],
                    run["args"]["inputs"],
                    run["ts"] / 1e6,
                    run["dur"] / 1e6,
                    run["tid"],
                    run["args"]["step"],
                )
                for run in trace["traceEvents"]
            ]
        )

    def of_steps(self, steps: list[int] | None) -> Report:
        return dataclasses.replace(
            self, events=[event for event in self.events if steps is None or event.step in steps]
        )

    def rows(self, by_shape: bool) -> list[Row]:
        groups = collections.defaultdict(list)
        for event in self.events:
            groups[event.name, event.inputs if by_shape else ""].append(event.duration)
        whole = sum(event.duration for event in self.events) or 1.0
        totals = [(key, len(times), sum(times)) for key, times in groups.items()]
        rows = [Row(*key, calls, 1e3 * time, 1e6 * time / calls, 100 * time / whole) for key, calls, time in totals]
        return sorted(rows, key=lambda row: -row.total_ms)

    def table(self, by_shape: bool, row_limit: int | None) -> str:
        lines = [f"{'%':>6} {'total ms':>10} {'mean us':>10} {'calls':>8}  op"]
        lines += [
            f"{row.percent:6.1f} {row.total_ms:10.3f} {row.mean_us:10.1f} {row.calls:8}  {row.op} {row.inputs}".rstrip()
            for row in self.rows(by_shape)[:row_limit]
        ]
        if self.dropped:
            lines.append(f"The recording was full, so {self.dropped} later runs are missing.")
        return "\n".join(lines)

    def write_trace(self, path: str | os.PathLike[str], metadata: dict[str, Any], pretty: bool = False) -> None:
        process = os.getpid()
        events = [
            {
                "name": event.name,
                "ph": "X",
                "ts": 1e6 * event.start,
                "dur": 1e6 * event.duration,
                "pid": process,
                "tid": event.thread,
                "args": {"inputs": event.inputs, "step": event.step},
            }
            for event in self.events
        ]
        with open(path, "w", encoding="utf-8") as file:
            json.dump({"traceEvents": events, "otherData": metadata}, file, indent=2 if pretty else None)

    def write_statistics(self, folder: str | os.PathLike[str], by_shape: bool) -> None:
        with open(os.path.join(folder, "op_statistic.csv"), "w", encoding="utf-8", newline="") as file:
            csv.writer(file).writerows([Row._fields, *self.rows(by_shape)])

    def write_folder(self, folder: str, by_shape: bool, metadata: dict[str, Any], pretty: bool = False) -> None:
        os.makedirs(folder, exist_ok=True)
        self.write_trace(os.path.join(folder, "trace_view.json"), metadata, pretty)
        self.write_statistics(folder, by_shape)
        with open(os.path.join(folder, "plans.txt"), "w", encoding="utf-8") as file:
            file.write("\n".join(self.plans))
