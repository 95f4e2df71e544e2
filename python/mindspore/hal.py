"""The older home of the streams and memory figures of `mindspore.runtime`, and questions about devices."""

from __future__ import annotations

from mindspore.runtime.memory import *  # noqa: F403
from mindspore.runtime.stream import *  # noqa: F403


def is_available(device_target: str) -> bool:
    """Whether ops can run on "CPU", "GPU" or "Ascend"."""
    if device_target not in ("CPU", "GPU", "Ascend"):
        raise ValueError(f"hal: 'device_target' must be 'CPU', 'GPU' or 'Ascend', got {device_target!r}")
    return device_target == "CPU"


def is_initialized(device_target: str) -> bool:
    """Whether that kind of device is ready. The CPU needs no setting up."""
    return is_available(device_target)


def device_count(device_target: str | None = None) -> int:
    """The number of devices of that kind, by default the one in use."""
    return int(device_target is None or is_available(device_target))
