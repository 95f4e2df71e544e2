"""Image transforms, with how many levels their pixels may differ from MindSpore's."""

import io

import numpy as np
from PIL import Image
from recording import Calls

from mindspore.dataset import vision as v
from mindspore.dataset.vision import Border, Inter

CALLS = Calls("vision")
NOISE = np.random.RandomState(0).randint(0, 256, (13, 18, 3)).astype(np.uint8)
IMAGES = {
    "rgb": NOISE,
    "grey": NOISE[..., 0].copy(),
    "float": (NOISE[:, :, :1] / 255).astype(np.float32),
    "floats": (NOISE[:6, :7] / 255).astype(np.float32),
    "pil": Image.fromarray(NOISE),
    "dim": NOISE // 3 + 20,
    "dim_pil": Image.fromarray(np.tile(NOISE // 3 + 20, (2, 1, 1))),
}
BOXES = np.array([[1, 2, 6, 4, 7], [0, 0, 18, 13, 8]], np.float32)
CORNERS = [[0, 0], [17, 0], [17, 12], [0, 12]], [[2, 1], [16, 0], [14, 11], [1, 9]]


def add(inputs, name, *options, levels=0, share=0.0):
    for kind in inputs.split():
        label = f"{name}{[getattr(option, 'name', option) for option in options]}-{kind}"
        distance = 2e-6 if kind.startswith("float") else levels
        CALLS.add(label, lambda kind=kind: getattr(v, name)(*options)(IMAGES[kind]), distance, share)


for size in (7, (20, 23), (9, 25)):
    add("rgb float pil", "Resize", size, Inter.NEAREST)
    add("rgb grey float", "Resize", size, Inter.LINEAR)
    add("rgb float", "Resize", size, Inter.CUBIC, levels=1)
    add("rgb float", "Resize", size, Inter.AREA, levels=1)
    add("rgb", "Resize", size, Inter.PILCUBIC, levels=1)
    for how in (Inter.LINEAR, Inter.CUBIC, Inter.ANTIALIAS):
        # Pillow may take the axes in the other order, and so clip the overshoots of noise elsewhere.
        add("pil", "Resize", size, how, levels=1, share=0.07 if size == (9, 25) and how != Inter.LINEAR else 0)
add("rgb pil", "CenterCrop", (6, 7))
add("rgb pil", "CenterCrop", (16, 19))
add("rgb", "Crop", (2, 3), (4, 5))
add("rgb", "ResizedCrop", 1, 2, 9, 11, 5)
add("rgb", "RandomResizedCrop", (6, 5), (2, 2), (0.5, 0.5))
add("pil", "TenCrop", (4, 5))
add("rgb", "SlicePatches", 2, 4, v.SliceMode.PAD, 9)
add("grey", "SlicePatches", 2, 4, v.SliceMode.DROP)
add("rgb", "PadToSize", (16, 21))
add("grey", "PadToSize", (16, 21), (1, 0), 5)
for border in Border:
    add("rgb float pil", "Pad", (1, 2, 3, 0), (1, 2, 3), border)
add("rgb grey", "HorizontalFlip")
add("rgb", "VerticalFlip")
for how in (Inter.NEAREST, Inter.LINEAR, Inter.CUBIC):
    add("rgb float", "Rotate", 30, how, levels=1)
    add("rgb", "Rotate", -100, how, True, None, 9, levels=1)
    add("rgb", "Affine", 20, (0.1, -0.2), 1.2, (10, 5), how, (1, 2, 3), levels=1)
    add("rgb pil", "Perspective", *CORNERS, how, levels=1, share=0.01)
    add("pil", "RandomRotation", (30, 30), how, True, levels=1, share=0.01)
add("rgb pil", "RandomRotation", (40, 40), Inter.LINEAR, False, (3, 9), levels=1, share=0.01)
add("rgb", "RandomAffine", (20, 20), (0.1, 0.1, 0.2, 0.2), (1.1, 1.1), None, Inter.LINEAR, levels=1, share=0.01)
for factor in (0.4, 1.7):
    for name in ("AdjustBrightness", "AdjustContrast", "AdjustSaturation", "AdjustSharpness"):
        add("rgb floats pil", name, factor, levels=1)
    add("rgb floats pil", "AdjustGamma", factor, levels=1)
    add("rgb pil", "RandomSharpness", (factor, factor), levels=1)
    add("rgb pil", "RandomColor", (factor, factor), levels=2)
# MindSpore rounds the hue to 256 steps.
add("rgb pil", "AdjustHue", 0.2, levels=12)
add("dim dim_pil grey", "AutoContrast", 5.0, [30], levels=1)
add("dim dim_pil grey", "Equalize")
add("rgb pil", "Invert")
add("rgb", "Posterize", 3)
add("rgb", "Solarize", 100)
add("rgb", "Solarize", (50, 150))
add("rgb float", "GaussianBlur", (3, 5), (1.0, 2.0), levels=1)
add("grey", "GaussianBlur", 5, levels=1)
add("rgb", "Erase", 1, 2, 3, 4, (5, 6, 7))
add("pil", "Grayscale", 1)
add("pil", "Grayscale", 3)
for mode in (0, 2, 4, 6, 7):
    add("rgb floats", "ConvertColor", v.ConvertMode(mode))
add("grey", "ConvertColor", v.ConvertMode.COLOR_GRAY2RGBA)
add("floats", "RgbToHsv", True)
add("floats", "HsvToRgb", True)
CALLS.add("resized boxes", lambda: v.ResizeWithBBox((26, 9))(NOISE, BOXES.copy()), 1e-6)
CALLS.add("mirrored boxes", lambda: v.RandomHorizontalFlipWithBBox(1)(NOISE, BOXES.copy()))
CALLS.add("upturned boxes", lambda: v.RandomVerticalFlipWithBBox(1)(NOISE, BOXES.copy()))
CALLS.add("padded boxes", lambda: v.RandomCropWithBBox((17, 20), (1, 2))(NOISE, BOXES.copy()))
CALLS.add("inverted box", lambda: v.BoundingBoxAugment(v.Invert(), 1.0)(NOISE, BOXES[:1]))


def encoded(image, format, **options):
    file = io.BytesIO()
    image.save(file, format, **options)
    return np.frombuffer(file.getvalue(), np.uint8)
