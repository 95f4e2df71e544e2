"""Convolution layers."""

from __future__ import annotations

from mindspore._native import Type, layers, neural
from mindspore.common.dtype import float32
from mindspore.common.initializer import Init
from mindspore.common.parameter import Parameter
from mindspore.common.tensor import Tensor
from mindspore.nn.cell import Cell
from mindspore.nn.layer.basic import _bias, _weight
from mindspore.ops.neural import _settings
from mindspore.ops.neural._settings import Sizes
from mindspore.ops.neural.linear import _conv2d_nhwc

__all__ = ["Conv1d", "Conv2d"]


class _Conv(Cell):
    _axes: int

    def __init__(
        self,
        in_channels: int,
        out_channels: int,
        kernel_size: Sizes,
        stride: Sizes = 1,
        pad_mode: str = "same",
        padding: Sizes = 0,
        dilation: Sizes = 1,
        group: int = 1,
        has_bias: bool = False,
        weight_init: Init | None = None,
        bias_init: Init | None = None,
        data_format: str = "NCHW",
        dtype: Type = float32,
    ) -> None:
        super().__init__()
        self.in_channels = _settings.integer(self, "in_channels", in_channels, 1)
        self.out_channels = _settings.integer(self, "out_channels", out_channels, 1)
        self.group = _settings.integer(self, "group", group, 1)
        divides = in_channels % group == out_channels % group == 0
        _settings.require(divides, self, "group", f"a divisor of {in_channels} and {out_channels} channels", group)
        self._sliding = _settings.sliding(self, stride, pad_mode, padding, dilation, axes=self._axes)
        self.kernel_size = _settings.window(self, "kernel_size", kernel_size, self._axes)
        self.stride, self.dilation = self._sliding[:2]
        self.pad_mode = pad_mode
        self.padding = padding if self._axes == 2 else _settings.margins(self, padding, 1)
        self.has_bias = _settings.flag(self, "has_bias", has_bias)
        self.data_format = _settings.image_format(self, data_format)
        self.weight_init, self.bias_init = weight_init, bias_init

        sizes = (self.out_channels, self.in_channels // self.group, *self.kernel_size)
        if data_format == "NCHW":
            weight = _weight(weight_init, sizes, dtype)
        elif isinstance(weight_init, Tensor):
            weight = _weight(weight_init, (sizes[0], *sizes[2:], sizes[1]), dtype)
        else:
            weight = _settings.channels_last(_weight(weight_init, sizes, dtype))
        self.weight = Parameter(weight, name="weight")
        self.bias = Parameter(_bias(bias_init, sizes, dtype), name="bias") if has_bias else None

    def extend_repr(self) -> str:
        return (
            f"input_channels={self.in_channels}, output_channels={self.out_channels}, kernel_size={self.kernel_size}, "
            f"stride={self.stride}, pad_mode={self.pad_mode}, padding={self.padding}, dilation={self.dilation}, "
            f"group={self.group}, has_bias={self.has_bias}, format={self.data_format}"
        )


class Conv2d(_Conv):
    """A convolution over images. By default it has no bias, and pads so that the size is only divided by the stride.

    With `pad_mode="pad"`, `padding` is one width, or (top, bottom, left, right).
    """

    _axes = 2

    def construct(self, x: Tensor) -> Tensor:
        if self.data_format == "NCHW":
            return layers.conv2d(x, self.weight, self.bias, self._sliding, self.group)
        return _conv2d_nhwc(x, self.weight, self.bias, self._sliding, self.group)


class Conv1d(_Conv):
    """Like Conv2d, over (batch, channels, length). The weight has shape (outputs, channels / group, 1, length)."""

    _axes = 1

    def __init__(
        self,
        in_channels: int,
        out_channels: int,
        kernel_size: Sizes,
        stride: Sizes = 1,
        pad_mode: str = "same",
        padding: Sizes = 0,
        dilation: Sizes = 1,
        group: int = 1,
        has_bias: bool = False,
        weight_init: Init | None = None,
        bias_init: Init | None = None,
        dtype: Type = float32,
    ) -> None:
        if isinstance(weight_init, Tensor) and weight_init.ndim == 3:
            weight_init = weight_init[:, :, None]
        super().__init__(
            in_channels, out_channels, kernel_size, stride, pad_mode, padding, dilation, group, has_bias, weight_init,
            bias_init, dtype=dtype,
        )  # fmt: skip

    def construct(self, x: Tensor) -> Tensor:
        return neural.conv1d(x, self.weight, self.bias, self._sliding, self.group)
