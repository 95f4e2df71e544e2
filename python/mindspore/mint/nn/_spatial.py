"""Layers without weights that change the spatial axes."""

from __future__ import annotations

from mindspore._native import neural
from mindspore.common.tensor import Tensor
from mindspore.nn.cell import Cell
from mindspore.nn.layer import pooling
from mindspore.nn.layer.pooling import AdaptiveAvgPool2d
from mindspore.ops.neural import _settings
from mindspore.ops.neural._settings import Sizes

__all__ = ["AdaptiveAvgPool1d", "AdaptiveAvgPool2d", "AvgPool2d"]


class AdaptiveAvgPool1d(Cell):
    """The means of `output_size` windows that cover the last axis."""

    def __init__(self, output_size: Sizes) -> None:
        super().__init__()
        self.output_size = _settings.per_axis(self, "output_size", output_size, 1)

    def construct(self, input: Tensor) -> Tensor:
        return neural.adaptive_avg_pool(input, self.output_size)


class AvgPool2d(pooling.AvgPool2d):
    """The mean of each window of an image. Windows abut by default."""

    def __init__(
        self,
        kernel_size: Sizes,
        stride: Sizes | None = None,
        padding: Sizes = 0,
        ceil_mode: bool = False,
        count_include_pad: bool = True,
        divisor_override: int | None = None,
    ) -> None:
        stride = kernel_size if stride is None else stride
        super().__init__(kernel_size, stride, "pad", padding, ceil_mode, count_include_pad, divisor_override)
