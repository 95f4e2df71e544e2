"""Transforms of an image together with its boxes: rows that begin with left, top, width and height."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import Any

from mindspore._native import vision as native
from mindspore.dataset.transforms._base import Combination
from mindspore.dataset.vision._base import Fill, ImageTensorOperation, Sides
from mindspore.dataset.vision.utils import Border, Inter

__all__ = [
    "BoundingBoxAugment", "RandomCropWithBBox", "RandomHorizontalFlipWithBBox", "RandomResizeWithBBox",
    "RandomResizedCropWithBBox", "RandomVerticalFlipWithBBox", "ResizeWithBBox",
]  # fmt: skip


class BoundingBoxAugment(Combination):
    """Runs `transform` on the inside of each box, with probability `ratio`."""

    def __init__(self, transform: Callable[..., Any], ratio: float = 0.3) -> None:
        super().__init__(native.augment_boxes, [transform], ratio)


class ResizeWithBBox(ImageTensorOperation):
    """`Resize`, with boxes."""

    def __init__(self, size: Sides, interpolation: Inter = Inter.LINEAR) -> None:
        super().__init__(native.resize_with_boxes, size, interpolation)


class RandomResizeWithBBox(ImageTensorOperation):
    """`RandomResize`, with boxes."""

    def __init__(self, size: Sides) -> None:
        super().__init__(native.random_resize_with_boxes, size)


class RandomCropWithBBox(ImageTensorOperation):
    """`RandomCrop`, with boxes. They are cut to the crop, and dropped if nothing remains."""

    def __init__(
        self,
        size: Sides,
        padding: Sides | None = None,
        pad_if_needed: bool = False,
        fill_value: Fill = 0,
        padding_mode: Border = Border.CONSTANT,
    ) -> None:
        super().__init__(
            native.random_crop_with_boxes,
            size,
            0 if padding is None else padding,
            pad_if_needed,
            fill_value,
            padding_mode,
        )


class RandomResizedCropWithBBox(ImageTensorOperation):
    """`RandomResizedCrop`, with boxes. They are cut to the crop, and dropped if nothing remains."""

    def __init__(
        self,
        size: Sides,
        scale: Sequence[float] = (0.08, 1.0),
        ratio: Sequence[float] = (3.0 / 4.0, 4.0 / 3.0),
        interpolation: Inter = Inter.BILINEAR,
        max_attempts: int = 10,
    ) -> None:
        super().__init__(native.random_resized_crop_with_boxes, size, scale, ratio, interpolation, max_attempts)


class RandomHorizontalFlipWithBBox(ImageTensorOperation):
    """`RandomHorizontalFlip`, with boxes."""

    def __init__(self, prob: float = 0.5) -> None:
        super().__init__(native.random_horizontal_flip_with_boxes, prob)


class RandomVerticalFlipWithBBox(ImageTensorOperation):
    """`RandomVerticalFlip`, with boxes."""

    def __init__(self, prob: float = 0.5) -> None:
        super().__init__(native.random_vertical_flip_with_boxes, prob)
