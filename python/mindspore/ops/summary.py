"""Operators that hand a value to the open `SummaryRecord` or `SummaryCollector`, and otherwise do nothing."""

from __future__ import annotations

import weakref

from mindspore._native import creation, summaries
from mindspore.common.tensor import Tensor
from mindspore.ops.primitives.base import Primitive

__all__ = ["HistogramSummary", "ImageSummary", "ScalarSummary", "TensorSummary"]

_Tagged = tuple[str, str, Tensor]
_inboxes: weakref.WeakSet[Inbox] = weakref.WeakSet()


class Inbox:
    """The latest value that the operators have had under each tag."""

    def __init__(self) -> None:
        self.values: dict[tuple[str, str], _Tagged] = {}
        _inboxes.add(self)

    def take(self) -> list[_Tagged]:
        values, self.values = self.values, {}
        return list(values.values())

    def close(self) -> None:
        _inboxes.discard(self)


def checked(call: str, plugin: str, name: str, value: Tensor) -> _Tagged:
    """A value as it is now, with its plugin and tag."""
    if not isinstance(name, str) or not isinstance(value, Tensor):
        raise TypeError(f"{call}: 'name' must be a str and 'value' a Tensor, got {name!r} and {type(value).__name__}")
    if not name:
        raise ValueError(f"{call}: 'name' must not be empty")
    summaries.check((plugin, name, value))
    return plugin, name, creation.stop_gradient(value)


class _Summary(Primitive):
    _plugin: str

    def __call__(self, name: str, value: Tensor) -> None:
        tagged = checked(self.name, self._plugin, name, value)
        for inbox in _inboxes:
            inbox.values[self._plugin, name] = tagged


class ScalarSummary(_Summary):
    """Records a tensor with one element."""

    _plugin = "scalar"


class HistogramSummary(_Summary):
    """Records the distribution of a tensor's finite elements."""

    _plugin = "histogram"


class ImageSummary(_Summary):
    """Records a batch of images of shape (N, 1 or 3, H, W)."""

    _plugin = "image"


class TensorSummary(_Summary):
    """Records all elements of a tensor."""

    _plugin = "tensor"
