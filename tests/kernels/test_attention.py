import numpy as np
import pytest
from kernel_checks import assert_differentiates_twice, assert_within, normal, wide, with_gradients

import mindspore as ms
from mindspore import Tensor, ops


def reference(q, k, v, dy, bias, factors=1.0):
    """The result and its three gradients. `bias` is added to the scores, and `factors` multiply the weights."""
    q, k, v, dy = wide(q, k, v, dy)
    scale = q.shape[-1] ** -0.5
    scores = q @ k.swapaxes(-1, -2) * scale + bias
    powers = np.exp(scores - scores.max(-1, keepdims=True))
    p = powers / powers.sum(-1, keepdims=True)
    dp = dy @ v.swapaxes(-1, -2) * factors
    ds = p * (dp - (dp * p).sum(-1, keepdims=True)) * scale
    gradients = ds @ k, ds.swapaxes(-1, -2) @ q, (p * factors).swapaxes(-1, -2) @ dy
    shared = [tuple(np.flatnonzero(np.array(x.shape) == 1)) for x in (q, k, v)]
    return (p * factors) @ v, *(g.sum(axes, keepdims=True) for g, axes in zip(gradients, shared, strict=True))


def attend(mask=lambda scores: scores, weigh=lambda weights: weights):
    return lambda q, k, v: weigh(ops.softmax(mask(q @ k.swapaxes(-1, -2) / q.shape[-1] ** 0.5), -1)) @ v


def operands(batch, queries, keys, width, value_width):
    shapes = (queries, width), (keys, width), (keys, value_width), (queries, value_width)
    return [normal(*batch, *shape, seed=seed) for seed, shape in enumerate(shapes)]


def run(function, q, k, v, dy):
    """The result and the gradients, and the names of the kernels that computed them."""
    with ms.profiler.profile() as profile:
        y, gradients = with_gradients(function, [q, k, v], dy)
    return [y, *gradients], profile.table()


def check(function, arrays, *masks):
    results, kernels = run(function, *arrays)
    assert "AttentionGrad" in kernels
    assert "Softmax" not in kernels
    for ours, exact in zip(results, reference(*arrays, *masks), strict=True):
        assert_within(ours, exact, 40)


def band(queries, keys, before):
    """Where a query may see a key: at its own place, counted from the end, and so many before it."""
    distance = np.arange(queries)[:, None] + keys - queries - np.arange(keys)
    return (distance >= 0) & (distance <= before)


SIZES = [((2, 3), 50, 77, 20, 9), ((1,), 210, 333, 70, 65), ((37,), 16, 16, 1, 1), ((1, 5), 131, 131, 16, 130)]


@pytest.mark.parametrize("sizes", SIZES, ids=str)
def test_without_a_mask(sizes):
    check(attend(), operands(*sizes), 0.0)


@pytest.mark.parametrize("sizes", SIZES, ids=str)
@pytest.mark.parametrize(("before", "hidden"), [(999, -np.inf), (30, -1e4)])
def test_with_an_added_mask(sizes, before, hidden):
    bias = np.where(band(*sizes[1:3], before), normal(*sizes[1:3]), hidden).astype(np.float32)
    check(attend(lambda scores: Tensor(bias) + scores), operands(*sizes), bias)


def test_with_padding_a_causal_mask_and_dropout():
    causal, padding = ~band(100, 150, 999), np.arange(150) >= np.array([150, 20, 70]).reshape(3, 1, 1, 1)
    kept = normal(3, 2, 100, 150) > -1
    function = attend(
        lambda scores: scores.masked_fill(Tensor(causal), -np.inf).masked_fill(Tensor(padding), -1e9),
        lambda weights: ops.where(Tensor(kept), weights * 1.25, 0),
    )
    check(function, operands((3, 2), 100, 150, 24, 24), np.where(causal | padding, -np.inf, 0), 1.25 * kept)


def test_heads_that_are_views_and_share_their_keys():
    q, k, v, dy = operands((2, 4), 60, 70, 12, 12)
    arrays, function = (q, k[:, :1], v[:, :1], dy), attend()
    check(lambda q, k, v: function(q.swapaxes(1, 2).copy().swapaxes(1, 2), k.flip([-1]).flip([-1]), v), arrays, 0.0)


def test_a_score_may_outweigh_a_finite_mask():
    q, k, v, _ = operands((2,), 100, 100, 4, 4)
    q[..., 0], k[:, -1, 0] = 1, 1e5
    bias = np.where(band(100, 100, 999), 0, -1e4).astype(np.float32)
    y = ms.jit(attend(lambda scores: scores + Tensor(bias)))(*map(Tensor, (q, k, v)))
    np.testing.assert_array_equal(y.asnumpy(), np.broadcast_to(v[:, -1:], y.shape))


@pytest.mark.parametrize("spoilt", range(4))
def test_a_hidden_nan_spreads_as_in_separate_ops(spoilt):
    arrays = operands((2,), 150, 150, 8, 8)
    arrays[spoilt][0, -1 if spoilt in (1, 2) else 0, 0] = np.nan
    bias = np.where(band(150, 150, 999), 0, -np.inf).astype(np.float32)
    results, _ = run(attend(lambda scores: scores + Tensor(bias)), *arrays)
    for ours, exact in zip(results, reference(*arrays, bias), strict=True):
        np.testing.assert_array_equal(np.isnan(ours.asnumpy()), np.isnan(exact))


def test_weights_that_are_also_used_elsewhere_are_kept():
    q, k, v, dy = operands((2,), 20, 20, 20, 20)
    seen = []
    results, _ = run(attend(weigh=lambda weights: seen.append(weights) or weights), q, k, v, dy)
    np.testing.assert_allclose(seen[0].asnumpy().sum(-1), 1, 1e-5)
    for ours, exact in zip(results, reference(q, k, v, dy, 0.0), strict=True):
        assert_within(ours, exact, 40)


def test_second_derivatives():
    assert_differentiates_twice(attend(), operands((2,), 17, 18, 3, 4)[:3])


def test_keys_that_the_product_transposes():
    def function(q, k, v):
        return ops.softmax(ops.BatchMatMul(transpose_b=True)(q, k) * q.shape[-1] ** -0.5, -1) @ v

    check(function, operands((2, 3), 50, 77, 20, 9), 0.0)


def test_mixed_precision():
    def function(*operands):
        q, k, v = (x.astype(ms.bfloat16) for x in operands)
        scores = (q @ k.swapaxes(-1, -2)).float() / q.shape[-1] ** 0.5
        return (ops.softmax(scores, -1).astype(ms.bfloat16) @ v).float()

    arrays = [Tensor(x).astype(ms.bfloat16).float().asnumpy() for x in operands((2, 3), 50, 77, 20, 9)]
    results, kernels = run(function, *arrays)
    assert "AttentionGrad" in kernels
    for ours, exact in zip(results, reference(*arrays, 0.0), strict=True):
        np.testing.assert_allclose(ours.asnumpy(), exact, 2**-8, 1e-5)
