"""Pooling."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

from mindspore._native import layers, neural
from mindspore.common.tensor import Tensor
from mindspore.ops.neural import _settings
from mindspore.ops.neural._settings import Sizes, channels_first, channels_last
from mindspore.ops.primitives.base import Primitive

__all__ = [
    "AdaptiveAvgPool2D", "AvgPool", "MaxPool", "adaptive_avg_pool1d", "adaptive_avg_pool2d", "avg_pool1d",
    "avg_pool2d", "max_pool2d",
]  # fmt: skip

OutputSize = int | Sequence[int | None]


def max_pool2d(
    x: Tensor,
    kernel_size: Sizes,
    stride: Sizes | None = None,
    padding: Sizes = 0,
    dilation: Sizes = 1,
    return_indices: bool = False,
    ceil_mode: bool = False,
) -> Any:
    """The greatest element of each window, and if asked its position in the image. Windows abut by default."""
    kernel = _settings.window("max_pool2d", "kernel_size", kernel_size)
    sliding = _settings.sliding("max_pool2d", kernel if stride is None else stride, "pad", padding, dilation, ceil_mode)
    with_indices = _settings.flag("max_pool2d", "return_indices", return_indices)
    return (neural.max_pool_with_indices if with_indices else neural.max_pool)(x, 2, kernel, sliding)


def avg_pool1d(
    input_x: Tensor,
    kernel_size: Sizes = 1,
    stride: Sizes = 1,
    padding: Sizes = 0,
    ceil_mode: bool = False,
    count_include_pad: bool = True,
) -> Tensor:
    """The mean of each window along the last axis."""
    kernel = _settings.window("avg_pool1d", "kernel_size", kernel_size, 1)
    sliding = _settings.sliding("avg_pool1d", stride, "pad", padding, 1, ceil_mode, 1)
    return neural.avg_pool(input_x, 1, kernel, sliding, count_include_pad, None)


def avg_pool2d(
    input_x: Tensor,
    kernel_size: Sizes = 1,
    stride: Sizes = 1,
    padding: Sizes = 0,
    ceil_mode: bool = False,
    count_include_pad: bool = True,
    divisor_override: int | None = 0,
) -> Tensor:
    """The mean of each window, or its sum over `divisor_override` unless that is zero."""
    kernel = _settings.window("avg_pool2d", "kernel_size", kernel_size)
    sliding = _settings.sliding("avg_pool2d", stride, "pad", padding, 1, ceil_mode)
    return neural.avg_pool(input_x, 2, kernel, sliding, count_include_pad, divisor_override or None)


def _output_size(owner: object, value: OutputSize) -> tuple[int | None, ...]:
    sizes = value if isinstance(value, tuple | list) else (value, value)
    _settings.require(len(sizes) == 2, owner, "output_size", "an int or a tuple of 2", value)
    return tuple(None if size is None else _settings.integer(owner, "output_size", size, 1) for size in sizes)


def adaptive_avg_pool1d(input: Tensor, output_size: int) -> Tensor:
    """The means of `output_size` windows that cover the last axis."""
    return neural.adaptive_avg_pool(input, (_settings.integer("adaptive_avg_pool1d", "output_size", output_size, 1),))


def adaptive_avg_pool2d(input: Tensor, output_size: OutputSize) -> Tensor:
    """The means of windows that cover the last two axes and give them `output_size`. None keeps a size."""
    return neural.adaptive_avg_pool(input, _output_size("adaptive_avg_pool2d", output_size))


class _Pool(Primitive):
    def __init__(
        self, kernel_size: Sizes = 1, strides: Sizes = 1, pad_mode: str = "valid", data_format: str = "NCHW"
    ) -> None:
        self._sliding = _settings.sliding(self, strides, _settings.pad_mode(self, pad_mode, ("same", "valid")), 0)
        self.kernel_size, self.strides = _settings.window(self, "kernel_size", kernel_size), self._sliding[0]
        self.pad_mode, self.data_format = pad_mode.upper(), _settings.image_format(self, data_format)

    def _pool(self, x: Tensor) -> Tensor:
        raise NotImplementedError

    def __call__(self, x: Tensor) -> Tensor:
        return self._pool(x) if self.data_format == "NCHW" else channels_last(self._pool(channels_first(x)))


class MaxPool(_Pool):
    """The greatest element of each window."""

    def _pool(self, x: Tensor) -> Tensor:
        return layers.max_pool2d(x, self.kernel_size, self._sliding)


class AvgPool(_Pool):
    """The mean of each window, without its padding."""

    def _pool(self, x: Tensor) -> Tensor:
        return layers.avg_pool2d(x, self.kernel_size, self._sliding, False, None)


class AdaptiveAvgPool2D(Primitive):
    """The operator for `adaptive_avg_pool2d`."""

    def __init__(self, output_size: OutputSize) -> None:
        self.output_size = _output_size(self, output_size)

    def __call__(self, input_x: Tensor) -> Tensor:
        return neural.adaptive_avg_pool(input_x, self.output_size)
