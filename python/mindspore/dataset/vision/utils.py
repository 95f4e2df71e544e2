"""The options of the image transforms, and reading and writing image files."""

from __future__ import annotations

import enum
import os
import pathlib
from typing import Any

import numpy as np
from numpy.typing import NDArray

from mindspore._native import TensorBase
from mindspore._native import vision as native
from mindspore.dataset.transforms._pictures import is_picture
from mindspore.dataset.vision._video import VideoDecoder, read_video, read_video_timestamps

__all__ = [
    "AutoAugmentPolicy", "Border", "ConvertMode", "ImageBatchFormat", "ImageReadMode", "Inter", "SliceMode",
    "VideoDecoder", "encode_jpeg", "encode_png", "get_image_num_channels", "get_image_size", "read_file", "read_image",
    "read_video", "read_video_timestamps", "write_file", "write_jpeg", "write_png",
]  # fmt: skip


class Inter(enum.IntEnum):
    """How to interpolate. ANTIALIAS and PILCUBIC are Pillow's Lanczos and cubic filters, and serve only to resize."""

    NEAREST = 0
    ANTIALIAS = 1
    BILINEAR = LINEAR = 2
    BICUBIC = CUBIC = 3
    AREA = 4
    PILCUBIC = 5


class Border(str, enum.Enum):
    """How to pad: with a colour, the last pixel, or a mirror image without or with the last pixel."""

    CONSTANT = "constant"
    EDGE = "edge"
    REFLECT = "reflect"
    SYMMETRIC = "symmetric"


class AutoAugmentPolicy(str, enum.Enum):
    """The data set on which a policy of `AutoAugment` was learned."""

    IMAGENET = "imagenet"
    CIFAR10 = "cifar10"
    SVHN = "svhn"


class ConvertMode(enum.IntEnum):
    """What `ConvertColor` converts from and to."""

    COLOR_BGR2BGRA = COLOR_RGB2RGBA = 0
    COLOR_BGRA2BGR = COLOR_RGBA2RGB = 1
    COLOR_BGR2RGBA = COLOR_RGB2BGRA = 2
    COLOR_RGBA2BGR = COLOR_BGRA2RGB = 3
    COLOR_BGR2RGB = COLOR_RGB2BGR = 4
    COLOR_BGRA2RGBA = COLOR_RGBA2BGRA = 5
    COLOR_BGR2GRAY = 6
    COLOR_RGB2GRAY = 7
    COLOR_GRAY2BGR = COLOR_GRAY2RGB = 8
    COLOR_GRAY2BGRA = COLOR_GRAY2RGBA = 9
    COLOR_BGRA2GRAY = 10
    COLOR_RGBA2GRAY = 11


class ImageBatchFormat(enum.IntEnum):
    """The order of a batch's axes."""

    NHWC = 0
    NCHW = 1


class ImageReadMode(enum.IntEnum):
    """The channels that `read_image` gives: grey or colour as stored, one, or three."""

    UNCHANGED = 0
    GRAYSCALE = 1
    COLOR = 2


class SliceMode(enum.IntEnum):
    """What `SlicePatches` does with pixels that do not fill a patch."""

    PAD = 0
    DROP = 1


def _array(call: str, name: str, value: Any) -> Any:
    if not isinstance(value, np.ndarray | TensorBase):
        raise TypeError(f"{call}: '{name}' must be a NumPy array or a Tensor, got {type(value).__name__}")
    return value


def _path(call: str, filename: Any) -> pathlib.Path:
    if not isinstance(filename, str | os.PathLike):
        raise TypeError(f"{call}: 'filename' must be a str, got {filename!r}")
    return pathlib.Path(filename)


def _read(call: str, filename: Any) -> NDArray[np.uint8]:
    path = _path(call, filename)
    if not path.is_file():
        raise RuntimeError(f"{call}: '{path}' {'is not a regular file' if path.exists() else 'does not exist'}")
    try:
        return np.fromfile(path, np.uint8)
    except OSError as error:
        raise RuntimeError(f"{call}: cannot read '{path}': {error.strerror}") from error


def _write(call: str, filename: Any, contents: NDArray[Any]) -> None:
    path = _path(call, filename)
    if path.exists() and not path.is_file():
        raise RuntimeError(f"{call}: '{path}' is not a regular file")
    try:
        path.write_bytes(contents.tobytes())
    except OSError as error:
        raise RuntimeError(f"{call}: cannot write '{path}': {error.strerror}") from error


def _shape(call: str, image: Any) -> tuple[int, ...]:
    """The height, the width and the channels."""
    if is_picture(image):
        return image.height, image.width, len(image.getbands())
    if not isinstance(image, np.ndarray):
        raise TypeError(f"{call}: 'image' must be a NumPy array or a PIL image, got {type(image).__name__}")
    if image.ndim < 2:
        raise RuntimeError(f"{call}: the image must have at least 2 axes, got shape {image.shape}")
    return (*image.shape, 1) if image.ndim == 2 else tuple(image.shape[-3:])


def get_image_size(image: Any) -> list[int]:
    """The height and the width."""
    return list(_shape("get_image_size", image)[:2])


def get_image_num_channels(image: Any) -> int:
    """The number of channels."""
    return _shape("get_image_num_channels", image)[2]


def encode_jpeg(image: Any, quality: int = 75) -> NDArray[np.uint8]:
    """The bytes of a JPEG file for a grey or RGB image of uint8. `quality` runs from 1 to 100."""
    return native.encode_jpeg(_array("encode_jpeg", "image", image), quality)


def encode_png(image: Any, compression_level: int = 6) -> NDArray[np.uint8]:
    """The bytes of a PNG file for a grey or RGB image of uint8. `compression_level` runs from 0 to 9."""
    return native.encode_png(_array("encode_png", "image", image), compression_level)


def read_file(filename: str) -> NDArray[np.uint8]:
    """The bytes of a file."""
    return _read("read_file", filename)


def read_image(filename: str, mode: ImageReadMode = ImageReadMode.UNCHANGED) -> NDArray[Any]:
    """An image file as height x width x channels. In the modes that convert, it is turned as its EXIF says."""
    contents = _read("read_image", filename)
    try:
        return native.read_image(contents, mode)
    except RuntimeError as error:
        raise RuntimeError(f"{error} (in '{filename}')") from None


def write_file(filename: str, data: Any) -> None:
    """Writes a vector of uint8 to a file."""
    contents = np.asarray(_array("write_file", "data", data))
    if contents.dtype != np.uint8 or contents.ndim != 1:
        raise RuntimeError(f"write_file: 'data' must be a uint8 vector, got {contents.dtype} of shape {contents.shape}")
    _write("write_file", filename, contents)


def write_jpeg(filename: str, image: Any, quality: int = 75) -> None:
    """Writes what `encode_jpeg` gives to a file."""
    _write("write_jpeg", filename, encode_jpeg(image, quality))


def write_png(filename: str, image: Any, compression_level: int = 6) -> None:
    """Writes what `encode_png` gives to a file."""
    _write("write_png", filename, encode_png(image, compression_level))
