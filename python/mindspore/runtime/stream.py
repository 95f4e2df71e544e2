"""Streams and events. A thread's ops run in order whatever the stream, so to wait is only to run the pending ones."""

from __future__ import annotations

import itertools
import threading
import time
from typing import Any

from mindspore._native import engine

__all__ = [
    "Event", "Stream", "StreamCtx", "communication_stream", "current_stream", "default_stream", "set_cur_stream",
    "synchronize",
]  # fmt: skip


def _check(call: str, name: str, value: object, kind: type, optional: bool = False) -> None:
    if not isinstance(value, kind) and not (optional and value is None):
        wanted = f"{kind.__name__} or None" if optional else kind.__name__
        raise TypeError(f"{call}: '{name}' must be of type {wanted}, got {type(value).__name__}")


def synchronize() -> None:
    """Runs this thread's pending ops."""
    engine.flush()


class Event:
    """A point in the run of ops. With `enable_timing`, it can tell the time to another."""

    def __init__(self, enable_timing: bool = False, blocking: bool = False) -> None:
        _check("Event", "enable_timing", enable_timing, bool)
        _check("Event", "blocking", blocking, bool)
        self._is_timed = enable_timing
        self._time: float | None = None

    def record(self, stream: Stream | None = None) -> None:
        """Marks the point at which all earlier ops have run."""
        _check("Event.record", "stream", stream, Stream, optional=True)
        synchronize()
        self._time = time.perf_counter()

    def wait(self, stream: Stream | None = None) -> None:
        """Makes later ops follow the event, which they always do."""
        _check("Event.wait", "stream", stream, Stream, optional=True)

    def synchronize(self) -> None:
        """Returns at once, as `record` has run the ops."""

    def query(self) -> bool:
        """Whether the ops before the event have run, which `record` sees to."""
        return True

    def elapsed_time(self, end_event: Event) -> float:
        """The milliseconds from this event to `end_event`."""
        _check("Event.elapsed_time", "end_event", end_event, Event)
        if self._time is None or end_event._time is None or not (self._is_timed and end_event._is_timed):
            raise RuntimeError("Event.elapsed_time: both events must have 'enable_timing', and have been recorded")
        return 1e3 * (end_event._time - self._time)


class Stream:
    """A queue of ops. `stream=` makes another handle to the one given."""

    _ids = itertools.count()
    device_name = "CPU"
    device_id = 0

    def __init__(self, priority: int = 0, **kwargs: Any) -> None:
        _check("Stream", "priority", priority, int)
        same = kwargs.get("stream")
        _check("Stream", "stream", same, Stream, optional=True)
        self.id: int = next(self._ids) if same is None else same.id

    def stream_id(self) -> int:
        """The stream's number."""
        return self.id

    def record_event(self, event: Event | None = None) -> Event:
        """Records `event`, or a new one, and gives it."""
        _check("Stream.record_event", "event", event, Event, optional=True)
        event = event or Event()
        event.record(self)
        return event

    def wait_event(self, event: Event) -> None:
        """See `Event.wait`."""
        _check("Stream.wait_event", "event", event, Event)

    def wait_stream(self, stream: Stream) -> None:
        """Makes later ops follow those of `stream`, which they always do."""
        _check("Stream.wait_stream", "stream", stream, Stream)

    def synchronize(self) -> None:
        """Runs this thread's pending ops."""
        synchronize()

    def query(self) -> bool:
        """Runs the pending ops, and so can tell that none is left."""
        synchronize()
        return True

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Stream) and self.id == other.id

    def __hash__(self) -> int:
        return self.id

    def __repr__(self) -> str:
        return f"Stream(device_name={self.device_name}, device_id:{self.device_id}, stream id:{self.id})"


_DEFAULT, _COMMUNICATION = Stream(), Stream()


class _Thread(threading.local):
    stream = _DEFAULT


_thread = _Thread()


def default_stream() -> Stream:
    """The stream that each thread starts with."""
    return _DEFAULT


def communication_stream() -> Stream:
    """The stream of collective ops."""
    return _COMMUNICATION


def current_stream() -> Stream:
    """This thread's stream."""
    return _thread.stream


def set_cur_stream(stream: Stream | None) -> None:
    """Makes `stream`, unless it is None, this thread's."""
    _check("set_cur_stream", "stream", stream, Stream, optional=True)
    _thread.stream = stream or _thread.stream


class StreamCtx:
    """Makes `ctx_stream`, unless it is None, this thread's stream within a `with` block."""

    def __init__(self, ctx_stream: Stream | None) -> None:
        _check("StreamCtx", "ctx_stream", ctx_stream, Stream, optional=True)
        self.stream = ctx_stream
        self._outer: list[Stream] = []

    def __enter__(self) -> None:
        self._outer.append(current_stream())
        set_cur_stream(self.stream)

    def __exit__(self, *exception: object) -> None:
        set_cur_stream(self._outer.pop())
