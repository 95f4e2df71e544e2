"""Settings for the CPU."""

from mindspore.device_context.cpu import op_tuning as op_tuning

__all__ = ["device_count", "is_available"]


def device_count() -> int:
    """The number of devices: all processors together count as one."""
    return 1


def is_available() -> bool:
    """Whether ops can run on the CPU, which they always can."""
    return True
