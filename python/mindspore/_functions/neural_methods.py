"""The methods of Tensor that are functions of `ops.neural`, which needs Tensor and so is imported late."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

from mindspore._native import Int64, Type

if TYPE_CHECKING:
    from mindspore._native import Tensor


def col2im(self: Tensor, output_size: Any, kernel_size: Any, dilation: Any, padding_value: Any, stride: Any) -> Tensor:
    """See `ops.col2im`."""
    from mindspore.ops import neural

    return neural.col2im(self, output_size, kernel_size, dilation, padding_value, stride)


def fold(
    self: Tensor, output_size: Any, kernel_size: Any, dilation: Any = 1, padding: Any = 0, stride: Any = 1
) -> Tensor:
    """See `ops.fold`."""
    from mindspore.ops import neural

    return neural.fold(self, output_size, kernel_size, dilation, padding, stride)


def unfold(self: Tensor, kernel_size: Any, dilation: Any = 1, padding: Any = 0, stride: Any = 1) -> Tensor:
    """See `ops.unfold`."""
    from mindspore.ops import neural

    return neural.unfold(self, kernel_size, dilation, padding, stride)


def hardshrink(self: Tensor, lambd: float = 0.5) -> Tensor:
    """See `ops.hardshrink`."""
    from mindspore.ops import neural

    return neural.hardshrink(self, lambd)


def soft_shrink(self: Tensor, lambd: float = 0.5) -> Tensor:
    """See `ops.softshrink`."""
    from mindspore.ops import neural

    return neural.softshrink(self, lambd)


def log_softmax(self: Tensor, axis: int = -1) -> Tensor:
    """See `ops.log_softmax`."""
    from mindspore.ops import neural

    return neural.log_softmax(self, axis)


def random_categorical(self: Tensor, num_sample: int, seed: int = 0, dtype: Type = Int64) -> Tensor:
    """See `ops.random_categorical`."""
    from mindspore.ops import neural

    return neural.random_categorical(self, num_sample, seed, dtype)
