"""Settings for each kind of device."""

from mindspore.device_context import cpu as cpu
