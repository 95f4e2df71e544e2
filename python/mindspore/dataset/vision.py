"""Transforms of images: arrays of height x width, or height x width x channels."""

from __future__ import annotations

import enum
from collections.abc import Sequence
from typing import Any

import numpy as np

from mindspore._native import transforms as native
from mindspore.dataset.transforms import TensorOperation, native_dtype

__all__ = ["HWC2CHW", "Inter", "Normalize", "Rescale", "Resize", "ToTensor"]


class Inter(enum.IntEnum):
    """How `Resize` interpolates. ANTIALIAS and PILCUBIC are not supported."""

    NEAREST = 0
    ANTIALIAS = 1
    BILINEAR = LINEAR = 2
    BICUBIC = CUBIC = 3
    AREA = 4
    PILCUBIC = 5


class Rescale(TensorOperation):
    """`image * rescale + shift`, as float32."""

    def __init__(self, rescale: float, shift: float) -> None:
        super().__init__(native.rescale, rescale, shift)


class Normalize(TensorOperation):
    """`(image - mean) / std` as float32, with one mean and deviation for each channel or one for all."""

    def __init__(self, mean: Sequence[float], std: Sequence[float], is_hwc: bool = True) -> None:
        super().__init__(native.normalize, mean, std, is_hwc)


class HWC2CHW(TensorOperation):
    """Moves the channels to the front. An image without that axis stays as it is."""

    def __init__(self) -> None:
        super().__init__(native.hwc_to_chw)


class ToTensor(TensorOperation):
    """Scales pixels from [0, 255] to [0, 1], and puts the channels in front."""

    def __init__(self, output_type: Any = np.float32) -> None:
        super().__init__(native.to_tensor, native_dtype("ToTensor", "output_type", output_type))


class Resize(TensorOperation):
    """Resamples to `size`: the height and width, or the length of the shorter side."""

    def __init__(self, size: int | Sequence[int], interpolation: Inter = Inter.LINEAR) -> None:
        if not isinstance(interpolation, Inter):
            raise TypeError(f"Resize: 'interpolation' must be a member of Inter, got {interpolation!r}")
        super().__init__(native.resize, size, interpolation.name)
