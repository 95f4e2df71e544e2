"""Changes of colour and sharpness. A factor of 1 leaves the image as it is."""

from __future__ import annotations

from collections.abc import Sequence

from mindspore._native import vision as native
from mindspore.dataset.vision._base import ImageTensorOperation, Range, Sides

__all__ = [
    "AdjustBrightness", "AdjustContrast", "AdjustGamma", "AdjustHue", "AdjustSaturation", "AdjustSharpness",
    "AutoContrast", "Equalize", "GaussianBlur", "Invert", "Posterize", "RandomAdjustSharpness", "RandomAutoContrast",
    "RandomColor", "RandomColorAdjust", "RandomEqualize", "RandomInvert", "RandomLighting", "RandomPosterize",
    "RandomSharpness", "RandomSolarize", "Solarize",
]  # fmt: skip


class AdjustBrightness(ImageTensorOperation):
    """Multiplies each level."""

    def __init__(self, brightness_factor: float) -> None:
        super().__init__(native.adjust_brightness, brightness_factor)


class AdjustContrast(ImageTensorOperation):
    """Scales each level's distance from the mean grey."""

    def __init__(self, contrast_factor: float) -> None:
        super().__init__(native.adjust_contrast, contrast_factor)


class AdjustGamma(ImageTensorOperation):
    """`gain * image ** gamma`, where white is 255 for integers and 1 for floats."""

    def __init__(self, gamma: float, gain: float = 1) -> None:
        super().__init__(native.adjust_gamma, gamma, gain)


class AdjustHue(ImageTensorOperation):
    """Turns the colour wheel by a share of a full turn, from -0.5 to 0.5."""

    def __init__(self, hue_factor: float) -> None:
        super().__init__(native.adjust_hue, hue_factor)


class AdjustSaturation(ImageTensorOperation):
    """Scales each pixel's distance from its own grey."""

    def __init__(self, saturation_factor: float) -> None:
        super().__init__(native.adjust_saturation, saturation_factor)


class AdjustSharpness(ImageTensorOperation):
    """Scales the image's distance from a smoothed copy."""

    def __init__(self, sharpness_factor: float) -> None:
        super().__init__(native.adjust_sharpness, sharpness_factor)


class AutoContrast(ImageTensorOperation):
    """Stretches each channel to [0, 255], leaving out the levels `ignore` and `cutoff` percent at each end."""

    def __init__(self, cutoff: float = 0.0, ignore: Sides | None = None) -> None:
        super().__init__(native.auto_contrast, cutoff, ignore)


class Equalize(ImageTensorOperation):
    """Flattens the histogram of each channel."""

    def __init__(self) -> None:
        super().__init__(native.equalize)


class Invert(ImageTensorOperation):
    """`255 - image`."""

    def __init__(self) -> None:
        super().__init__(native.invert)


class Posterize(ImageTensorOperation):
    """Keeps the highest `bits` of each level."""

    def __init__(self, bits: int) -> None:
        super().__init__(native.posterize, bits)


class Solarize(ImageTensorOperation):
    """Inverts the levels in a range, or all from one number upwards."""

    def __init__(self, threshold: Range) -> None:
        super().__init__(native.solarize, threshold)


class GaussianBlur(ImageTensorOperation):
    """Blurs. Pairs are horizontal first, and without `sigma` that follows from the size."""

    def __init__(self, kernel_size: Sides, sigma: Range | None = None) -> None:
        super().__init__(native.gaussian_blur, kernel_size, sigma)


class RandomAdjustSharpness(ImageTensorOperation):
    """`AdjustSharpness` with probability `prob`."""

    def __init__(self, degree: float, prob: float = 0.5) -> None:
        super().__init__(native.random_adjust_sharpness, degree, prob)


class RandomAutoContrast(ImageTensorOperation):
    """`AutoContrast` with probability `prob`."""

    def __init__(self, cutoff: float = 0.0, ignore: Sides | None = None, prob: float = 0.5) -> None:
        super().__init__(native.random_auto_contrast, cutoff, ignore, prob)


class RandomEqualize(ImageTensorOperation):
    """`Equalize` with probability `prob`."""

    def __init__(self, prob: float = 0.5) -> None:
        super().__init__(native.random_equalize, prob)


class RandomInvert(ImageTensorOperation):
    """`Invert` with probability `prob`."""

    def __init__(self, prob: float = 0.5) -> None:
        super().__init__(native.random_invert, prob)


class RandomColor(ImageTensorOperation):
    """`AdjustSaturation` by a factor from a range."""

    def __init__(self, degrees: Sequence[float] = (0.1, 1.9)) -> None:
        super().__init__(native.random_color, degrees)


class RandomSharpness(ImageTensorOperation):
    """`AdjustSharpness` by a factor from a range."""

    def __init__(self, degrees: Sequence[float] = (0.1, 1.9)) -> None:
        super().__init__(native.random_sharpness, degrees)


class RandomColorAdjust(ImageTensorOperation):
    """Makes four adjustments in a random order, each from a range. One number is the greatest change either way."""

    def __init__(
        self, brightness: Range = (1, 1), contrast: Range = (1, 1), saturation: Range = (1, 1), hue: Range = (0, 0)
    ) -> None:
        super().__init__(native.random_color_adjust, brightness, contrast, saturation, hue)


class RandomLighting(ImageTensorOperation):
    """Adds AlexNet's noise along the principal components of ImageNet's colours, with deviation `alpha`."""

    def __init__(self, alpha: float = 0.05) -> None:
        super().__init__(native.random_lighting, alpha)


class RandomPosterize(ImageTensorOperation):
    """`Posterize` to a number of bits from a range."""

    def __init__(self, bits: Sides = (8, 8)) -> None:
        super().__init__(native.random_posterize, bits)


class RandomSolarize(ImageTensorOperation):
    """Inverts the levels in a random part of a range."""

    def __init__(self, threshold: Sequence[int] = (0, 255)) -> None:
        super().__init__(native.random_solarize, threshold)
