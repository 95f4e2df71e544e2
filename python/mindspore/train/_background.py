"""The one checkpoint that may be being written while the program goes on."""

from __future__ import annotations

import atexit
import contextlib
import os
import sys
import threading
from collections.abc import Callable, Iterator

from mindspore._native import engine

_thread: threading.Thread | None = None
_failures: list[Exception] = []


def is_busy() -> bool:
    return _thread is not None and _thread.is_alive()


def start(work: Callable[[], object]) -> None:
    """Does `work` in a thread, after what was started before it and only if that succeeded."""
    global _thread

    def run(previous: threading.Thread | None) -> None:
        if previous is not None:
            previous.join()
        try:
            if not _failures:
                work()
        except Exception as failure:
            _failures.append(failure)
            print(f"A background save failed: {failure}", file=sys.stderr)

    _thread = threading.Thread(target=run, args=(_thread,), name="save_checkpoint", daemon=False)
    _thread.start()


def _unreported_failure() -> Exception | None:
    if _thread is not None:
        _thread.join()
    return _failures.pop() if _failures else None


def finish() -> None:
    """Waits for the work, so that files change in program order, and raises its failure."""
    if failure := _unreported_failure():
        raise failure


@contextlib.contextmanager
def finished() -> Iterator[None]:
    """Like `finish`, but the failure is raised after the block, so that one lost file does not cost another."""
    failure = _unreported_failure()
    try:
        yield
    finally:
        if failure:
            raise failure


@atexit.register
def _fail_if_unreported() -> None:
    if failure := _unreported_failure():
        print(f"Exiting with status 1, because a checkpoint was not saved: {failure}", file=sys.stderr)
        engine.exit_with_failure()


if sys.platform != "win32":
    os.register_at_fork(after_in_child=_failures.clear)
