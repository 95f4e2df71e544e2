"""Decoding, and changes of type, scale, layout and colour space."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

import numpy as np

from mindspore._native import transforms as general
from mindspore._native import vision as native
from mindspore.dataset.transforms._base import native_dtype
from mindspore.dataset.transforms.transforms import TypeCast
from mindspore.dataset.vision._base import ImageTensorOperation
from mindspore.dataset.vision.utils import ConvertMode

__all__ = [
    "HWC2CHW",
    "ConvertColor",
    "Decode",
    "Grayscale",
    "HsvToRgb",
    "LinearTransformation",
    "Normalize",
    "NormalizePad",
    "RandomGrayscale",
    "Rescale",
    "RgbToHsv",
    "ToNumpy",
    "ToPIL",
    "ToTensor",
    "ToType",
]  # fmt: skip


class Decode(ImageTensorOperation):
    """Decodes the bytes of a JPEG, PNG, BMP, GIF, TIFF or WebP file to RGB, as an array or a PIL image."""

    def __init__(self, to_pil: bool = False) -> None:
        self._makes_pictures = to_pil
        super().__init__(native.decode, to_pil)


class ToPIL(ImageTensorOperation):
    """Makes a PIL image of an array."""

    _makes_pictures = True

    def __init__(self) -> None:
        super().__init__(native.to_picture)


class ToNumpy(ImageTensorOperation):
    """Makes an array of a PIL image."""

    def __init__(self) -> None:
        super().__init__(general.to_array)


class ToTensor(ImageTensorOperation):
    """Scales pixels from [0, 255] to [0, 1], and puts the channels in front."""

    def __init__(self, output_type: Any = np.float32) -> None:
        super().__init__(native.to_tensor, native_dtype("ToTensor", "output_type", output_type))


class HWC2CHW(ImageTensorOperation):
    """Moves the channels to the front. An image without that axis stays as it is."""

    def __init__(self) -> None:
        super().__init__(native.hwc_to_chw)


class Rescale(ImageTensorOperation):
    """`image * rescale + shift`, as float32."""

    def __init__(self, rescale: float, shift: float) -> None:
        super().__init__(native.rescale, rescale, shift)


class Normalize(ImageTensorOperation):
    """`(image - mean) / std` as float32, with one mean and deviation for each channel or one for all."""

    def __init__(self, mean: Sequence[float], std: Sequence[float], is_hwc: bool = True) -> None:
        super().__init__(native.normalize, mean, std, is_hwc)


class NormalizePad(ImageTensorOperation):
    """Normalises, and adds a channel of zeros. `dtype` is "float32" or "float16"."""

    def __init__(
        self, mean: Sequence[float], std: Sequence[float], dtype: str = "float32", is_hwc: bool = True
    ) -> None:
        super().__init__(native.normalize_pad, mean, std, dtype, is_hwc)


class ConvertColor(ImageTensorOperation):
    """Reorders the channels, adds or drops alpha, or converts to or from grey."""

    def __init__(self, convert_mode: ConvertMode) -> None:
        super().__init__(native.convert_color, convert_mode)


class Grayscale(ImageTensorOperation):
    """Makes the image grey, in one channel or three equal ones."""

    _makes_pictures = True

    def __init__(self, num_output_channels: int = 1) -> None:
        super().__init__(native.grayscale, num_output_channels)


class RandomGrayscale(ImageTensorOperation):
    """With probability `prob`, makes the image grey in as many channels as it has."""

    _makes_pictures = True

    def __init__(self, prob: float = 0.1) -> None:
        super().__init__(native.random_grayscale, prob)


class RgbToHsv(ImageTensorOperation):
    """Gives hue and saturation in [0, 1], and the value on the input's scale, as float64."""

    def __init__(self, is_hwc: bool = False) -> None:
        super().__init__(native.rgb_to_hsv, is_hwc)


class HsvToRgb(ImageTensorOperation):
    """The inverse of `RgbToHsv`."""

    def __init__(self, is_hwc: bool = False) -> None:
        super().__init__(native.hsv_to_rgb, is_hwc)


class LinearTransformation(ImageTensorOperation):
    """`(image.ravel() - mean_vector) @ transformation_matrix`, in the image's shape."""

    def __init__(self, transformation_matrix: Any, mean_vector: Any) -> None:
        super().__init__(native.linear_transformation, transformation_matrix, mean_vector)


class ToType(TypeCast):
    """Converts to `data_type`."""
