import numpy as np
import pytest
from kernel_checks import assert_differentiates_twice, assert_within, normal, wide, with_gradients

import mindspore as ms
from mindspore import Tensor
from mindspore._native import arithmetic, layers


def reference(x, w, dy, stride, dilation, padding, groups):
    """The result and both gradients, tap by tap."""
    x, w = wide(x, w)
    padded = np.pad(x, [(0, 0), (0, 0), *padding])
    sizes = [(padded.shape[2 + a] - (w.shape[2 + a] - 1) * dilation[a] - 1) // stride[a] + 1 for a in (0, 1)]
    batch, y = len(x), np.zeros((len(x), len(w), *sizes))
    dy = normal(*y.shape, seed=3) if dy is None else dy
    dpadded, dw = np.zeros_like(padded), np.zeros_like(w)
    grouped_dy = dy.astype(np.float64).reshape(batch, groups, len(w) // groups, -1)
    for tap in np.ndindex(w.shape[2:]):
        spans = (slice(tap[a] * dilation[a], tap[a] * dilation[a] + sizes[a] * stride[a], stride[a]) for a in (0, 1))
        window = (..., *spans)
        seen = padded[window].reshape(batch, groups, w.shape[1], -1)
        matrix = w[(..., *tap)].reshape(groups, -1, w.shape[1])
        y += (matrix @ seen).reshape(y.shape)
        dpadded[window] += (matrix.swapaxes(1, 2) @ grouped_dy).reshape(batch, -1, *sizes)
        dw[(..., *tap)] = (grouped_dy @ seen.swapaxes(2, 3)).sum(0).reshape(w.shape[:2])
    (top, _), (left, _) = padding
    return dy, y, dpadded[..., top : top + x.shape[2], left : left + x.shape[3]], dw


def case(shape, outputs, kernel, stride=(1, 1), dilation=(1, 1), padding=((1, 1), (1, 1)), groups=1):
    return shape, (outputs, shape[1] // groups, *kernel), stride, dilation, padding, groups


NONE = ((0, 0), (0, 0))
CASES = {
    "one channel": case((5, 1, 13, 11), 6, (5, 5), padding=NONE),
    "stem": case((2, 3, 31, 29), 37, (7, 7), stride=(2, 2), padding=((3, 3), (3, 2))),
    "pointwise": case((3, 37, 9, 7), 83, (1, 1), padding=NONE),
    "padded pointwise": case((2, 5, 4, 3), 7, (1, 1), padding=((2, 0), (0, 1))),
    "strided pointwise": case((3, 70, 9, 8), 130, (1, 1), stride=(2, 2), padding=NONE),
    "strided": case((9, 67, 11, 12), 131, (3, 3), stride=(2, 2), padding=((0, 1), (1, 1))),
    "large image": case((1, 5, 70, 67), 9, (3, 2), stride=(1, 2)),
    "dilated": case((2, 19, 14, 15), 21, (3, 2), dilation=(2, 3)),
    "sparse stride": case((2, 4, 17, 16), 5, (2, 2), stride=(3, 5), padding=((3, 0), (0, 4))),
    "single pixel": case((1, 1, 1, 1), 1, (1, 1), padding=NONE),
    "batch-last": case((37, 1, 9, 11), 6, (5, 4), padding=NONE),
    "batch-last, padded": case((80, 6, 7, 6), 19, (3, 2), padding=((2, 1), (1, 4))),
    "groups": case((3, 18, 8, 9), 39, (3, 3), groups=3),
    "many groups": case((2, 32, 8, 9), 48, (3, 3), stride=(2, 1), groups=16),
    "narrow groups": case((3, 48, 8, 9), 48, (3, 3), groups=12),
    "grouped pointwise": case((2, 12, 5, 6), 20, (1, 1), padding=NONE, groups=4),
    "depth multiplier": case((2, 5, 8, 9), 10, (3, 3), groups=5),
    "depthwise": case((5, 37, 13, 21), 37, (3, 3), groups=37),
    "depthwise, banded": case((2, 50, 47, 45), 50, (3, 3), stride=(2, 2), padding=((0, 1), (0, 1)), groups=50),
    "depthwise, wide": case((3, 20, 5, 6), 20, (7, 5), padding=((3, 3), (6, 2)), groups=20),
    "depthwise, sparse": case((2, 3, 19, 18), 3, (3, 2), stride=(2, 3), dilation=(2, 2), groups=3),
    "winograd": case((5, 35, 19, 22), 71, (3, 3)),
    "winograd, many tiles": case((9, 32, 31, 33), 48, (3, 3), padding=((2, 0), (0, 2))),
    "winograd, few tiles": case((3, 290, 7, 8), 270, (3, 3)),
    "winograd, narrow": case((3, 45, 20, 21), 9, (3, 3)),
    "winograd, unpadded": case((2, 70, 18, 14), 33, (3, 3), padding=NONE),
    "winograd, overpadded": case((2, 33, 14, 14), 40, (3, 3), padding=((1, 5), (2, 7))),
}


@pytest.mark.parametrize("name", CASES)
def test_result_and_gradients(name):
    x_shape, w_shape, stride, dilation, padding, groups = CASES[name]
    x, w = normal(*x_shape), normal(*w_shape, seed=1)
    dy, *expected = reference(x, w, None, stride, dilation, padding, groups)

    def convolve(x, w):
        return layers.conv2d(x, w, None, (stride, dilation, padding, False), groups)

    y, gradients = with_gradients(convolve, [x, w], dy)
    for ours, exact in zip([y, *gradients], expected, strict=True):
        assert_within(ours, exact, 100 if "winograd" in name else 30)


@pytest.mark.parametrize(
    "name", ["stem", "batch-last", "pointwise", "groups", "depthwise", "winograd", "winograd, few tiles"]
)
def test_fused_epilogue_and_kept_weights(name):
    x_shape, w_shape, stride, dilation, padding, groups = CASES[name]
    x, w, bias = normal(*x_shape), normal(*w_shape, seed=1), normal(w_shape[0], 1, 1)
    addend, y, *_ = reference(x, w, None, stride, dilation, padding, groups)
    weight = Tensor(w)

    @ms.jit
    def block(x):
        y = layers.conv2d(x, weight, None, (stride, dilation, padding, False), groups)
        return arithmetic.relu(y * Tensor(bias) + Tensor(bias) + Tensor(addend))

    for factor in (1, 1, 1, 2, 2, 2):
        if factor == 2:
            weight[...] = Tensor(2 * w)
        assert_within(block(Tensor(x)), np.maximum(factor * y * bias + bias + addend, 0), 150)


@pytest.mark.parametrize("name", ["pointwise", "batch-last", "strided", "groups", "depthwise", "winograd"])
def test_input_gradient_adds_that_of_a_shortcut(name):
    x_shape, w_shape, stride, dilation, padding, groups = CASES[name]
    x, w, other = normal(*x_shape), normal(*w_shape, seed=1), normal(*x_shape, seed=5)
    dy, _, dx, _ = reference(x, w, None, stride, dilation, padding, groups)

    def loss(x):
        y = layers.conv2d(x, Tensor(w), None, (stride, dilation, padding, False), groups)
        return (y * Tensor(dy)).sum() + (x * Tensor(other)).sum()

    assert_within(ms.grad(loss)(Tensor(x)), dx + other, 100)


def test_a_batch_last_block_with_bias_and_pooling():
    x_shape, w_shape, *settings = case((48, 2, 10, 8), 5, (3, 3))
    x, w, bias = normal(*x_shape), normal(*w_shape, seed=1), normal(5)
    y = np.maximum(reference(x, w, None, *settings)[1] + bias[:, None, None], 0)
    pooled = y.reshape(48, 5, 5, 2, 4, 2).max((3, 5))
    dpooled = normal(*pooled.shape)
    dy = np.kron(dpooled, np.ones((2, 2))) * (y == np.kron(pooled, np.ones((2, 2)))) * (y > 0)

    def block(x, w, bias):
        y = arithmetic.relu(layers.conv2d(x, w, bias, (*settings[:3], False), 1))
        return layers.max_pool2d(y, (2, 2), ((2, 2), (1, 1), NONE, False))

    result, gradients = with_gradients(block, [x, w, bias], dpooled)
    expected = [pooled, *reference(x, w, dy, *settings)[2:], dy.sum((0, 2, 3))]
    for ours, exact in zip([result, *gradients], expected, strict=True):
        assert_within(ours, exact, 30)


@pytest.mark.parametrize("name", ["winograd", "narrow groups"])
@pytest.mark.parametrize("poison", [np.nan, np.inf])
@pytest.mark.filterwarnings("ignore:invalid value")
def test_a_value_that_is_not_finite_stays_in_its_windows(name, poison):
    x_shape, w_shape, *settings = CASES[name]
    x, w = normal(*x_shape), normal(*w_shape, seed=1)
    dy = reference(x, w, None, *settings)[0]
    x[1, 2, 0, 6] = dy[2, 4, 7, 5] = poison
    _, *expected = reference(x, w, dy, *settings)
    y, gradients = with_gradients(
        lambda x, w: layers.conv2d(x, w, None, (*settings[:3], False), settings[3]), [x, w], dy
    )
    for ours, exact in zip([y, *gradients], expected, strict=True):
        np.testing.assert_array_equal(np.isfinite(ours.asnumpy()), np.isfinite(exact))


@pytest.mark.parametrize("groups", [1, 4])
def test_second_derivatives(groups):
    sliding = ((2, 1), (1, 1), ((1, 0), (1, 1)), False)
    arrays = [normal(2, 4, 5, 6), normal(4, 4 // groups, 3, 2)]
    assert_differentiates_twice(lambda x, w: layers.conv2d(x, w, None, sliding, groups), arrays)


@pytest.mark.parametrize("seed", range(60))
def test_random_settings(seed):
    generator = np.random.default_rng(seed)

    def pick(*choices):
        return choices[generator.integers(len(choices))]

    groups, kernel = pick(1, 1, 1, 2, 17), pick((3, 3), (3, 3), (1, 1), (2, 5), (4, 1))
    inputs, outputs = (pick(1, 3, 8, 21, 66) if groups < 17 else pick(1, 1, 2) for _ in range(2))
    stride, dilation = pick((1, 1), (1, 1), (2, 2), (1, 3)), pick((1, 1), (1, 1), (1, 1), (2, 1))
    padding = tuple(tuple(pick(0, 1, 1, 2, 4) for _ in range(2)) for _ in range(2))
    x = normal(pick(1, 2, 5, 16, 35), inputs * groups, pick(7, 8, 13), pick(5, 12, 17))
    w = normal(outputs * groups, inputs, *kernel, seed=1)
    dy, *expected = reference(x, w, None, stride, dilation, padding, groups)
    sliding = (stride, dilation, padding, False)
    y, gradients = with_gradients(lambda x, w: layers.conv2d(x, w, None, sliding, groups), [x, w], dy)
    for ours, exact in zip([y, *gradients], expected, strict=True):
        assert_within(ours, exact, 100)
