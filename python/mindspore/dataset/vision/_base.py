"""What the transforms of images share."""

from collections.abc import Sequence
from typing import TypeAlias

import numpy as np

from mindspore._native import TensorBase
from mindspore.dataset.transforms._base import TensorOperation

Sides: TypeAlias = int | Sequence[int]
Range: TypeAlias = float | Sequence[float]
# One level for all channels, or red, green and blue.
Fill: TypeAlias = int | Sequence[int]


class ImageTensorOperation(TensorOperation):
    """A transform of arrays or PIL images."""

    _input_types = (np.ndarray, TensorBase, bytes)
