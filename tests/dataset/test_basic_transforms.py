"""The pipeline's transforms, called directly and mapped, against NumPy and MindSpore's recorded pixels."""

import pickle

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import mindspore as ms
import mindspore.dataset as ds
from mindspore.dataset.transforms import Compose, OneHot, TypeCast
from mindspore.dataset.vision import HWC2CHW, Inter, Normalize, Rescale, Resize, ToTensor

COLOUR = np.random.default_rng(0).integers(0, 256, (5, 4, 6, 3), np.uint8)
GREY = COLOUR[..., 0]
LABELS = np.array([2, 0, 1, 1, 2], np.uint32)


def f32(values):
    return np.asarray(values, np.float32)


def mapped(rows, operations):
    """The result of a pipeline that transforms several rows at once."""
    dataset = ds.NumpySlicesDataset(rows, shuffle=False).map(operations).batch(3)
    return np.concatenate([batch for (batch,) in dataset.create_tuple_iterator(output_numpy=True)])


@pytest.mark.parametrize(
    ("transform", "rows", "reference"),
    [
        (Rescale(0.5, -3), COLOUR, lambda x: f32(x * 0.5 - 3)),
        (Normalize([1, 2, 3], [2, 4, 5]), COLOUR, lambda x: f32((f32(x) - [1, 2, 3]) / [2, 4, 5])),
        (Normalize([7], [2]), COLOUR, lambda x: (f32(x) - 7) / 2),
        (Normalize([7], [2]), GREY, lambda x: (f32(x) - 7) / 2),
        (Normalize([0, 1, 2, 3], [2] * 4, False), COLOUR, lambda x: f32((x - np.arange(4)[:, None, None]) / 2)),
        (HWC2CHW(), COLOUR, lambda x: x.transpose(2, 0, 1)),
        (HWC2CHW(), GREY, lambda x: x),
        (ToTensor(), COLOUR, lambda x: f32(x.transpose(2, 0, 1) / 255)),
        (ToTensor(np.float64), GREY, lambda x: x[None] / 255),
        (TypeCast(ms.int32), f32([[1.7, -1.7]] * 4), lambda x: x.astype(np.int32)),
        (TypeCast(np.float16), LABELS, np.float16),
        (OneHot(3), LABELS, lambda x: np.eye(3, dtype=np.uint32)[x]),
        (OneHot(3), LABELS[:, None], lambda x: np.eye(3, dtype=np.uint32)[x[0]]),
        (OneHot(3, 0.3), LABELS[:4].reshape(2, 2), lambda x: np.eye(3)[x] * 0.7 + 0.1),
        (Resize((8, 12), Inter.NEAREST), COLOUR, lambda x: x.repeat(2, 0).repeat(2, 1)),
        (Resize(2), f32(COLOUR), lambda x: x.reshape(2, 2, 3, 2, 3).mean((1, 3))),
        (Resize((1, 2), Inter.AREA), GREY / 3, lambda x: x.reshape(1, 4, 2, 3).mean((1, 3))),
        (
            Compose([HWC2CHW(), Compose([np.flipud, Rescale(2, 0)])]),
            COLOUR,
            lambda x: f32(x).transpose(2, 0, 1)[::-1] * 2,
        ),
    ],
)
def test_values_and_dtypes(transform, rows, reference):
    expected = np.stack([reference(row) for row in rows])
    for result in (np.stack([transform(row) for row in rows]), mapped(rows, pickle.loads(pickle.dumps(transform)))):
        assert (result.dtype, result.shape) == (expected.dtype, expected.shape)
        assert_allclose(result, expected, rtol=1e-6)


# MindSpore 2.10's results for `SMALL`.
SMALL = np.array([172, 47, 117, 192, 67, 251, 195, 103, 9, 211, 21, 242, 36, 87, 70], np.uint8).reshape(3, 5, 1)
RESIZED = {
    (Inter.NEAREST, (4, 3)): "172 47 192 172 47 192 251 195 9 21 242 87",
    (Inter.LINEAR, (4, 3)): "130 117 109 194 108 131 181 78 118 95 36 75",
    (Inter.LINEAR, (2, 2)): "111 135 192 77",
    (Inter.CUBIC, (2, 2)): "102 141 220 74",
    (Inter.CUBIC, (4, 6)): "173 57 66 173 181 49 254 164 121 85 86 180 174 232 149 25 47 184 0 213 130 36 92 58",
    (Inter.AREA, (2, 2)): "140 121 141 83",
    (Inter.AREA, (4, 3)): "122 103 117 193 115 126 189 107 112 109 77 77",
    (Inter.AREA, (4, 6)): "172 72 89 147 167 67 225 161 123 93 88 163 174 203 132 62 61 164 21 198 118 56 84 70",
}


@pytest.mark.parametrize(("interpolation", "size"), RESIZED)
def test_resized_pixels_are_within_one_level_of_mindspores(interpolation, size):
    result = Resize(size, interpolation)(SMALL)
    assert (result.dtype, result.shape) == (np.uint8, (*size, 1))
    assert_allclose(result.ravel(), np.array(RESIZED[interpolation, size].split(), int), atol=1, rtol=0)


def test_one_size_is_that_of_the_shorter_side():
    shapes = [(4, 7), (7, 6, 3), (2, 4, 6, 3)]
    assert [Resize(3)(np.zeros(shape, np.uint8)).shape for shape in shapes] == [(3, 5), (3, 3, 3), (2, 3, 4, 3)]


def test_images_of_different_sizes_can_be_resized_into_one_batch():
    images = [np.full((side, side + 1), side, np.uint8) for side in (2, 5, 3, 3)]
    assert_array_equal(mapped(images, Resize((1, 2))), [[[2, 2]], [[5, 5]], [[3, 3]], [[3, 3]]])


def test_a_subclass_keeps_its_own_call():
    class Negated(Rescale):
        def __call__(self, image):
            return -super().__call__(image)

    assert mapped(LABELS, Negated(2, 0)).tolist() == [-4, 0, -2, -2, -4]


@pytest.mark.parametrize(
    ("call", "error", "text"),
    [
        (lambda: Rescale("2", 0), TypeError, "rescale"),
        (lambda: Rescale(2, 0)("text"), TypeError, "must be an array"),
        (lambda: Normalize(1, 2), TypeError, "mean"),
        (lambda: Normalize([1], [0]), ValueError, "std"),
        (lambda: Normalize([1, 2], [1]), ValueError, "each channel"),
        (lambda: Normalize([1, 2], [1, 2])(COLOUR[0]), RuntimeError, r"Normalize.*\(4, 6, 3\).*3 channels"),
        (lambda: HWC2CHW()(COLOUR), RuntimeError, "2 or 3 axes"),
        (lambda: Resize(0), ValueError, "size"),
        (lambda: Resize((1, 2, 3)), TypeError, "size"),
        (lambda: Resize(2)(LABELS), RuntimeError, "2 axes"),
        (lambda: Resize(2)(GREY[0, :0]), RuntimeError, "empty"),
        (lambda: Resize(2**24)(GREY[0, :, :4]), RuntimeError, "Resize: an image must have between"),
        (lambda: TypeCast(3), TypeError, "data_type"),
        (lambda: OneHot(3, 1.5), ValueError, "smoothing_rate"),
        (lambda: OneHot(3)(3), RuntimeError, r"\[0, 2\], got 3"),
        (lambda: OneHot(3)(-1), RuntimeError, "got -1"),
        (lambda: OneHot(3)(1.0), RuntimeError, "integer"),
        (lambda: Compose([]), ValueError, "at least one"),
    ],
)
def test_bad_arguments(call, error, text):
    with pytest.raises(error, match=text):
        call()
