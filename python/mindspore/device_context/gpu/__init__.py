"""Settings for GPUs, of which this build uses none. A program can make them, and go on with the CPU."""

from mindspore.device_context.gpu import op_precision as op_precision
from mindspore.device_context.gpu import op_tuning as op_tuning

__all__ = ["device_count", "is_available"]


def device_count() -> int:
    """The number of GPUs that ops can run on."""
    return 0


def is_available() -> bool:
    """Whether ops can run on a GPU."""
    return device_count() > 0
