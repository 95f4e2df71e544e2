"""Erasing, learned and random policies, and the mixing of batches."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import Any

from mindspore._native import transforms as general
from mindspore._native import vision as native
from mindspore.dataset.arguments import flag
from mindspore.dataset.transforms._base import Combination, Compose
from mindspore.dataset.transforms.transforms import RandomApply
from mindspore.dataset.vision._base import Fill, ImageTensorOperation, Range
from mindspore.dataset.vision.utils import AutoAugmentPolicy, ImageBatchFormat, Inter

__all__ = [
    "AutoAugment", "CutMixBatch", "CutOut", "Erase", "MixUp", "MixUpBatch", "RandAugment", "RandomErasing",
    "RandomSelectSubpolicy", "TrivialAugmentWide", "UniformAugment",
]  # fmt: skip


class Erase(ImageTensorOperation):
    """Sets a rectangle to one level or colour. The input is never written to."""

    def __init__(self, top: int, left: int, height: int, width: int, value: Range = 0.0, inplace: bool = False) -> None:
        flag("Erase", "inplace", inplace)
        super().__init__(native.erase, top, left, height, width, value)


class CutOut(ImageTensorOperation):
    """Zeroes squares of side `length`, whose centres lie anywhere in the image."""

    def __init__(self, length: int, num_patches: int = 1, is_hwc: bool = True) -> None:
        super().__init__(native.cut_out, length, num_patches, is_hwc)


class RandomErasing(ImageTensorOperation):
    """With probability `prob`, sets a rectangle of a channels-first image to `value`, or to noise for "random"."""

    def __init__(
        self,
        prob: float = 0.5,
        scale: Sequence[float] = (0.02, 0.33),
        ratio: Sequence[float] = (0.3, 3.3),
        value: Range | str = 0,
        inplace: bool = False,
        max_attempts: int = 10,
    ) -> None:
        flag("RandomErasing", "inplace", inplace)
        if isinstance(value, str) and value != "random":
            raise ValueError(f"RandomErasing: 'value' must be a level, three of them or 'random', got {value!r}")
        super().__init__(
            native.random_erasing, prob, scale, ratio, None if isinstance(value, str) else value, max_attempts
        )


class AutoAugment(ImageTensorOperation):
    """Applies one of the 25 pairs of changes that were learned on a data set (Cubuk et al., 2018)."""

    def __init__(
        self,
        policy: AutoAugmentPolicy = AutoAugmentPolicy.IMAGENET,
        interpolation: Inter = Inter.NEAREST,
        fill_value: Fill = 0,
    ) -> None:
        super().__init__(native.auto_augment, policy, interpolation, fill_value)


class RandAugment(ImageTensorOperation):
    """Applies `num_ops` random changes of one magnitude (Cubuk et al., 2019)."""

    def __init__(
        self,
        num_ops: int = 2,
        magnitude: int = 9,
        num_magnitude_bins: int = 31,
        interpolation: Inter = Inter.NEAREST,
        fill_value: Fill = 0,
    ) -> None:
        super().__init__(native.rand_augment, num_ops, magnitude, num_magnitude_bins, interpolation, fill_value)


class TrivialAugmentWide(ImageTensorOperation):
    """Applies one random change of a random magnitude (Müller and Hutter, 2021)."""

    def __init__(
        self, num_magnitude_bins: int = 31, interpolation: Inter = Inter.NEAREST, fill_value: Fill = 0
    ) -> None:
        super().__init__(native.trivial_augment_wide, num_magnitude_bins, interpolation, fill_value)


class UniformAugment(Combination):
    """Picks `num_ops` of `transforms`, and runs each with probability one half."""

    def __init__(self, transforms: Sequence[Callable[..., Any]], num_ops: int = 2) -> None:
        super().__init__(native.uniform_augment, transforms, num_ops)


class MixUp(ImageTensorOperation):
    """Blends images and one-hot labels with the next of the batch, or unless `is_single` with the batch before."""

    def __init__(self, batch_size: int, alpha: float, is_single: bool = True) -> None:
        super().__init__(native.mix_up, batch_size, alpha, is_single)


class MixUpBatch(ImageTensorOperation):
    """Blends images and one-hot labels with random ones of the batch, in a share from Beta(alpha, alpha)."""

    def __init__(self, alpha: float = 1.0) -> None:
        super().__init__(native.mix_up_batch, alpha)


class CutMixBatch(ImageTensorOperation):
    """Pastes a rectangle of a random image of the batch into each, and mixes the one-hot labels by area."""

    def __init__(self, image_batch_format: ImageBatchFormat, alpha: float = 1.0, prob: float = 1.0) -> None:
        super().__init__(native.cut_mix_batch, image_batch_format, alpha, prob)


class RandomSelectSubpolicy(Combination):
    """Picks one list of (transform, probability) pairs from `policy`, and runs each transform with its probability."""

    def __init__(self, policy: Sequence[Sequence[tuple[Callable[..., Any], float]]]) -> None:
        if not isinstance(policy, list | tuple) or not all(isinstance(pairs, list | tuple) for pairs in policy):
            raise TypeError(f"RandomSelectSubpolicy: 'policy' must be a list of lists, got {policy!r}")
        for pairs in policy:
            if not pairs or not all(isinstance(pair, list | tuple) and len(pair) == 2 for pair in pairs):
                raise ValueError(f"RandomSelectSubpolicy: each list must hold (transform, prob) pairs, got {pairs!r}")
        choices = [Compose([RandomApply([transform], prob) for transform, prob in pairs]) for pairs in policy]
        super().__init__(general.random_choice, choices)
