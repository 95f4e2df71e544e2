"""The parts of `mindspore.numpy` that take functions or slices, and the gradients of its spellings."""

import numpy as np
import pytest

import mindspore as ms
import mindspore.numpy as mnp
from mindspore import Tensor

X = np.random.default_rng(0).uniform(-1, 1, (2, 3, 4))


def first_and_sum(vector, widths, axis, kwargs):
    vector[: widths[0]] = vector.sum() * kwargs["scale"]
    return vector


USES = {
    "along, to a number": lambda xp, x: xp.apply_along_axis(lambda v, k: (v * v).sum() * k, 1, x, 2),
    "along, to a matrix": lambda xp, x: xp.apply_along_axis(xp.diag, -2, x),
    "along a vector": lambda xp, x: xp.apply_along_axis(xp.flip, 0, x[0, 0]),
    "over axes": lambda xp, x: xp.apply_over_axes(xp.sum, x, [0, -1]),
    "piecewise": lambda xp, x: xp.piecewise(x, [x < -0.5, x > 0], [xp.sin, 3, lambda v: v * v]),
    "piecewise, one condition": lambda xp, x: xp.piecewise(x, [x > 0], [lambda v, k: xp.log(v) * k], 2),
    "pad by a function": lambda xp, x: xp.pad(x, (1, 2), first_and_sum, scale=2),
    "joining": lambda xp, x: xp.hstack([xp.roll(x[0], 1, 0), xp.tile(x[1], 2), xp.rot90(x[1].T)]),
    "selecting": lambda xp, x: xp.where(x > 0, xp.take(x, [2, 0, 0], 1), xp.clip(x, -0.5, None)),
    "reducing": lambda xp, x: xp.std(x, 0) * xp.max(x, 0) + xp.cumprod(x, 1)[0] + xp.trace(x[0]) + xp.ptp(x),
    "products": lambda xp, x: xp.kron(xp.dot(x[0], x[1].T), xp.outer(x[0, 0], x[1, 1])),
    "element-wise": lambda xp, x: xp.hypot(xp.arccos(x), xp.fabs(x)) + xp.logaddexp(xp.negative(x), xp.tanh(x)),
    "a list of tensors": lambda xp, x: xp.array([0.5, x[0, 0, 0], x[1, 1, 1]]),
}


@pytest.mark.parametrize("use", USES.values(), ids=USES)
def test_values_and_gradients(use):
    expected = use(np, X)
    np.testing.assert_allclose(use(mnp, Tensor(X)).asnumpy(), expected, 1e-9, 1e-12)
    rng = np.random.default_rng(1)
    weights, step = rng.standard_normal(expected.shape), 1e-6 * rng.standard_normal(X.shape)
    gradient = ms.grad(lambda x: use(mnp, x) * Tensor(weights))(Tensor(X)).asnumpy()
    change = ((use(np, X + step) - use(np, X - step)) * weights).sum() / 2
    assert (gradient * step).sum() == pytest.approx(change, rel=1e-5)


@pytest.mark.parametrize("keys", [np.s_[1:5], np.s_[:2, -1:1:3j], np.s_[0:1:0.25, 2:8:3]], ids=str)
def test_grids(keys):
    np.testing.assert_allclose(mnp.mgrid[keys].asnumpy(), np.mgrid[keys])
    for got, expected in zip(mnp.ogrid[keys], np.ogrid[keys], strict=True):
        assert got.shape == expected.shape
        np.testing.assert_allclose(got.asnumpy(), expected)


def test_edges_of_the_interface():
    assert [grid.shape for grid in mnp.ix_([], [])] == [(0, 1), (1, 0)]
    assert mnp.geomspace(1, 1000, 4, dtype=int).tolist() == [1, 10, 100, 1000]
    assert mnp.bincount([-1, 0, 2, 7], length=3).tolist() == [2, 0, 1]
    assert [axis.tolist() for axis in mnp.unravel_index([1, 20], (3, 3))] == [[0, 2], [1, 2]]
    assert mnp.histogram(Tensor([0, 2**24 + 1]), 2)[0].tolist() == [1, 1]
    assert mnp.convolve([1.0, 2.0, 3.0], [np.inf, 1.0]).tolist() == [np.inf, np.inf, np.inf, 3]


@pytest.mark.parametrize(
    ("call", "error", "words"),
    [
        (lambda: mnp.apply_along_axis(mnp.sum, 3, X), ValueError, "must be in"),
        (lambda: mnp.apply_over_axes(lambda x, axis: x.sum(), X, 0), ValueError, "only one axis"),
        (lambda: mnp.piecewise(X, [X > 0], [1, 2, 3]), ValueError, "1 or one more"),
        (lambda: mnp.pad(X, 1, "mirror"), ValueError, "'mode' must be"),
        (lambda: mnp.pad(X, -1), ValueError, "must not be negative"),
        (lambda: mnp.pad(X[:0], 1, "edge"), ValueError, "empty axis"),
        (lambda: mnp.mgrid[3], TypeError, "must hold slices"),
    ],
)
def test_bad_calls(call, error, words):
    with pytest.raises(error, match=words):
        call()
