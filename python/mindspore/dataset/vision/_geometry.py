"""Resizing, cropping, padding, mirroring and warping. A size is a height and a width, or one length for both."""

from __future__ import annotations

from collections.abc import Sequence

from mindspore._native import vision as native
from mindspore.dataset.vision._base import Fill, ImageTensorOperation, Range, Sides
from mindspore.dataset.vision.utils import Border, Inter, SliceMode

__all__ = [
    "Affine", "CenterCrop", "Crop", "FiveCrop", "HorizontalFlip", "Pad", "PadToSize", "Perspective", "RandomAffine",
    "RandomCrop", "RandomCropDecodeResize", "RandomHorizontalFlip", "RandomPerspective", "RandomResize",
    "RandomResizedCrop", "RandomRotation", "RandomVerticalFlip", "Resize", "ResizedCrop", "Rotate", "SlicePatches",
    "TenCrop", "VerticalFlip",
]  # fmt: skip


class Resize(ImageTensorOperation):
    """Resamples to `size`: the height and width, or the length of the shorter side."""

    def __init__(self, size: Sides, interpolation: Inter = Inter.LINEAR) -> None:
        super().__init__(native.resize, size, interpolation)


class RandomResize(ImageTensorOperation):
    """Like `Resize`, with a random interpolation."""

    def __init__(self, size: Sides) -> None:
        super().__init__(native.random_resize, size)


class Crop(ImageTensorOperation):
    """Cuts out `size` pixels, from the top and left in `coordinates`."""

    def __init__(self, coordinates: Sequence[int], size: Sides) -> None:
        super().__init__(native.crop, coordinates, size)


class CenterCrop(ImageTensorOperation):
    """Cuts out the centre. A smaller image is padded with zeros."""

    def __init__(self, size: Sides) -> None:
        super().__init__(native.center_crop, size)


class ResizedCrop(ImageTensorOperation):
    """Cuts out a rectangle, and resizes it to `size`."""

    def __init__(
        self, top: int, left: int, height: int, width: int, size: Sides, interpolation: Inter = Inter.BILINEAR
    ) -> None:
        super().__init__(native.resized_crop, top, left, height, width, size, interpolation)


class RandomCrop(ImageTensorOperation):
    """Pads as `Pad` does, and cuts out `size` pixels at a random place, which is the same for all input columns."""

    def __init__(
        self,
        size: Sides,
        padding: Sides | None = None,
        pad_if_needed: bool = False,
        fill_value: Fill = 0,
        padding_mode: Border = Border.CONSTANT,
    ) -> None:
        super().__init__(
            native.random_crop, size, 0 if padding is None else padding, pad_if_needed, fill_value, padding_mode
        )


class RandomResizedCrop(ImageTensorOperation):
    """Cuts out a random share `scale` of the area, with a `ratio` of width to height, and resizes it to `size`."""

    def __init__(
        self,
        size: Sides,
        scale: Sequence[float] = (0.08, 1.0),
        ratio: Sequence[float] = (3.0 / 4.0, 4.0 / 3.0),
        interpolation: Inter = Inter.BILINEAR,
        max_attempts: int = 10,
    ) -> None:
        super().__init__(native.random_resized_crop, size, scale, ratio, interpolation, max_attempts)


class RandomCropDecodeResize(ImageTensorOperation):
    """`Decode` and then `RandomResizedCrop`."""

    def __init__(
        self,
        size: Sides,
        scale: Sequence[float] = (0.08, 1.0),
        ratio: Sequence[float] = (3.0 / 4.0, 4.0 / 3.0),
        interpolation: Inter = Inter.BILINEAR,
        max_attempts: int = 10,
    ) -> None:
        super().__init__(native.random_crop_decode_resize, size, scale, ratio, interpolation, max_attempts)


class FiveCrop(ImageTensorOperation):
    """Gives five crops: top left, top right, bottom left, bottom right and centre."""

    _makes_pictures = True

    def __init__(self, size: Sides) -> None:
        super().__init__(native.five_crop, size)


class TenCrop(ImageTensorOperation):
    """Gives the crops of `FiveCrop`, and then those of the mirror image."""

    _makes_pictures = True

    def __init__(self, size: Sides, use_vertical_flip: bool = False) -> None:
        super().__init__(native.ten_crop, size, use_vertical_flip)


class SlicePatches(ImageTensorOperation):
    """Cuts the image into a grid, and gives the patches line by line."""

    def __init__(
        self, num_height: int = 1, num_width: int = 1, slice_mode: SliceMode = SliceMode.PAD, fill_value: int = 0
    ) -> None:
        super().__init__(native.slice_patches, num_height, num_width, slice_mode, fill_value)


class Pad(ImageTensorOperation):
    """Adds margins: one width, (left and right, top and bottom), or (left, top, right, bottom)."""

    def __init__(self, padding: Sides, fill_value: Fill = 0, padding_mode: Border = Border.CONSTANT) -> None:
        super().__init__(native.pad, padding, fill_value, padding_mode)


class PadToSize(ImageTensorOperation):
    """Pads to `size`, with the image at the top and left in `offset`, or else in the centre."""

    def __init__(
        self, size: Sides, offset: Sides | None = None, fill_value: Fill = 0, padding_mode: Border = Border.CONSTANT
    ) -> None:
        super().__init__(native.pad_to_size, size, offset, fill_value, padding_mode)


class HorizontalFlip(ImageTensorOperation):
    """Swaps left and right."""

    def __init__(self) -> None:
        super().__init__(native.horizontal_flip)


class VerticalFlip(ImageTensorOperation):
    """Swaps top and bottom."""

    def __init__(self) -> None:
        super().__init__(native.vertical_flip)


class RandomHorizontalFlip(ImageTensorOperation):
    """Swaps left and right with probability `prob`, in all input columns or none."""

    def __init__(self, prob: float = 0.5) -> None:
        super().__init__(native.random_horizontal_flip, prob)


class RandomVerticalFlip(ImageTensorOperation):
    """Swaps top and bottom with probability `prob`, in all input columns or none."""

    def __init__(self, prob: float = 0.5) -> None:
        super().__init__(native.random_vertical_flip, prob)


class Rotate(ImageTensorOperation):
    """Turns anticlockwise around `center`, which is (x, y). With `expand`, the result holds the whole image."""

    def __init__(
        self,
        degrees: float,
        resample: Inter = Inter.NEAREST,
        expand: bool = False,
        center: Sequence[float] | None = None,
        fill_value: Fill = 0,
    ) -> None:
        super().__init__(native.rotate, degrees, resample, expand, center, fill_value)


class RandomRotation(ImageTensorOperation):
    """Like `Rotate`, by an angle from a range. One number is the greatest angle either way."""

    def __init__(
        self,
        degrees: Range,
        resample: Inter = Inter.NEAREST,
        expand: bool = False,
        center: Sequence[float] | None = None,
        fill_value: Fill = 0,
    ) -> None:
        super().__init__(native.random_rotation, degrees, resample, expand, center, fill_value)


class Affine(ImageTensorOperation):
    """Shears, turns clockwise and scales around the centre, and then moves by shares of the width and height."""

    def __init__(
        self,
        degrees: float,
        translate: Sequence[float],
        scale: float,
        shear: Range,
        resample: Inter = Inter.NEAREST,
        fill_value: Fill = 0,
    ) -> None:
        super().__init__(native.affine, degrees, translate, scale, shear, resample, fill_value)


class RandomAffine(ImageTensorOperation):
    """Like `Affine`, with each part from a range. `translate` and `shear` hold a range for x, and maybe one for y."""

    def __init__(
        self,
        degrees: Range,
        translate: Sequence[float] | None = None,
        scale: Sequence[float] | None = None,
        shear: Range | None = None,
        resample: Inter = Inter.NEAREST,
        fill_value: Fill = 0,
    ) -> None:
        super().__init__(native.random_affine, degrees, translate, scale, shear, resample, fill_value)


class Perspective(ImageTensorOperation):
    """Warps the image so that four points, each (x, y), move to four others."""

    def __init__(
        self,
        start_points: Sequence[Sequence[int]],
        end_points: Sequence[Sequence[int]],
        interpolation: Inter = Inter.BILINEAR,
    ) -> None:
        super().__init__(native.perspective, start_points, end_points, interpolation)


class RandomPerspective(ImageTensorOperation):
    """With probability `prob`, moves each corner up to `distortion_scale` of the way to the centre."""

    _makes_pictures = True

    def __init__(self, distortion_scale: float = 0.5, prob: float = 0.5, interpolation: Inter = Inter.BICUBIC) -> None:
        super().__init__(native.random_perspective, distortion_scale, prob, interpolation)
