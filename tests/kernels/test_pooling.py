import numpy as np
import pytest
from kernel_checks import assert_differentiates_twice, assert_within, normal, with_gradients

from mindspore import Tensor
from mindspore._native import arithmetic, layers

# The input's shape, the window, the stride, the dilation and the padding.
CASES = [
    ((3, 6, 12, 10), (2, 2), (2, 2), (1, 1), ((0, 0), (0, 0))),
    ((3, 19, 13, 11), (2, 2), (2, 2), (1, 1), ((0, 0), (0, 0))),
    ((2, 37, 15, 14), (3, 3), (2, 2), (1, 1), ((1, 1), (1, 1))),
    ((2, 5, 11, 12), (2, 3), (3, 1), (2, 2), ((1, 0), (0, 1))),
    ((2, 1, 7, 5), (7, 5), (1, 1), (1, 1), ((0, 0), (0, 0))),
]


def windows(shape, kernel, stride, dilation, padding):
    """For each window, the flat positions of its taps in one channel of the image. Padding is -1."""
    places = np.pad(np.arange(shape[2] * shape[3]).reshape(shape[2:]), padding, constant_values=-1)
    spans = [(size - 1) * gap + 1 for size, gap in zip(kernel, dilation, strict=True)]
    view = np.lib.stride_tricks.sliding_window_view(places, spans)[
        :: stride[0], :: stride[1], :: dilation[0], :: dilation[1]
    ]
    return view.reshape(*view.shape[:2], -1)


def gathered(x, taps, padding):
    return np.where(taps < 0, padding, x.reshape(*x.shape[:2], -1)[..., taps])


def scattered(shape, taps, shares):
    total = np.zeros((*shape[:2], shape[2] * shape[3] + 1))
    np.add.at(total, (..., taps), shares)
    return total[..., :-1].reshape(shape)


@pytest.mark.parametrize("rectified", [False, True])
@pytest.mark.parametrize("case", CASES, ids=str)
def test_max_pool_sends_the_gradient_to_the_first_winner(case, rectified):
    (shape, kernel, *sliding), taps = case, windows(*case)
    x = np.round(2 * normal(*shape))
    x[0, 0, 1, 2] = np.nan
    seen = gathered(np.maximum(x, 0) if rectified else x, taps, -np.inf)
    dy = normal(*seen.shape[:-1])
    wins = np.arange(taps.shape[-1]) == seen.argmax(-1)[..., None]
    dx = scattered(shape, taps, wins * dy[..., None]) * (~(x <= 0) if rectified else 1)

    def pool(x):
        return layers.max_pool2d(arithmetic.relu(x) if rectified else x, kernel, (*sliding, False))

    y, (gradient,) = with_gradients(pool, [x], dy)
    np.testing.assert_array_equal(y.asnumpy(), seen.max(-1))
    assert_within(gradient, dx, 4)


@pytest.mark.parametrize("case", CASES, ids=str)
def test_average_pool(case):
    (shape, kernel, *sliding), taps = case, windows(*case)
    x, counts = normal(*shape), (taps >= 0).sum(-1)
    expected = gathered(x.astype(np.float64), taps, 0).sum(-1) / counts
    dy = normal(*expected.shape)
    y, (gradient,) = with_gradients(lambda x: layers.avg_pool2d(x, kernel, (*sliding, False), False, None), [x], dy)
    assert_within(y, expected, 4, np.abs(x).max())
    assert_within(gradient, scattered(shape, taps, (dy / counts)[..., None] * (taps >= 0)), 4)


def test_a_window_of_minus_infinity_has_a_winner():
    x = np.full((1, 1, 2, 2), -np.inf, np.float32)
    sliding = ((2, 2), (1, 1), ((0, 0), (0, 0)), False)
    y, (gradient,) = with_gradients(lambda x: layers.max_pool2d(x, (2, 2), sliding), [x], np.float32([3]))
    assert y.item() == -np.inf
    assert gradient.asnumpy().ravel().tolist() == [3, 0, 0, 0]
    assert layers.max_pool2d_with_indices(Tensor(x), (2, 2), sliding)[1].item() == 0


def test_second_derivatives():
    _, kernel, *sliding = CASES[2]
    assert_differentiates_twice(lambda x: layers.max_pool2d(x, kernel, (*sliding, False)), [normal(2, 3, 6, 5)])
