"""Settings for each kind of device."""

from mindspore.device_context import cpu as cpu
from mindspore.device_context import gpu as gpu
