"""Masks, positions and copies, at sizes that threads and blocks share unevenly."""

import numpy as np
import pytest
from kernel_checks import normal, with_gradients

import mindspore as ms
from mindspore import Tensor, mint, ops


def assert_equal(actual, expected):
    np.testing.assert_array_equal(actual.asnumpy(), expected)


@pytest.mark.parametrize("shape", [(63,), (64,), (3, 43), (200_003,), (37, 1, 59, 61)], ids=str)
@pytest.mark.parametrize("share", [0, 0.001, 0.5, 0.999, 1])
def test_masks(shape, share):
    x, mask = normal(*shape), np.random.default_rng(0).random(shape) < share
    assert_equal(ops.nonzero(Tensor(mask)), np.argwhere(mask))
    for values in x, x.astype(np.float16), x.astype(np.complex128):
        assert_equal(ops.masked_select(Tensor(values), Tensor(mask)), values[mask])
    runs = np.cumsum(mask)
    assert_equal(mint.unique_consecutive(Tensor(runs)), np.unique(runs))


@pytest.mark.parametrize(("rows", "len_", "count"), [(1, 5, 7), (3, 16, 8), (301, 250, 203), (40, 1000, 19)])
def test_elements_along_rows(rows, len_, count):
    x, updates = normal(rows, len_), normal(rows, count, seed=1)
    index = np.random.default_rng(0).integers(0, len_, (rows, count))
    assert_equal(ops.gather_elements(Tensor(x), 1, Tensor(index)), np.take_along_axis(x, index, 1))
    assert_equal(ops.gather(Tensor(x), Tensor(index[0] - len_), 1), x[:, index[0]])
    stored, last = x.copy(), np.full(x.shape, -1)
    for column in range(count):
        stored[range(rows), index[:, column]], last[range(rows), index[:, column]] = updates[:, column], column
    y, (of_x, of_updates) = with_gradients(lambda x, new: ops.scatter(x, 1, Tensor(index), new), [x, updates], x)
    assert_equal(y, stored)
    assert_equal(of_x, np.where(last < 0, x, 0))
    survives = np.take_along_axis(last, index, 1) == np.arange(count)
    assert_equal(of_updates, np.where(survives, np.take_along_axis(x, index, 1), 0))
    index[-1, 0] = len_
    with pytest.raises(IndexError, match="must be in"):
        ops.gather_elements(Tensor(x), 1, Tensor(index))


@pytest.mark.parametrize("shape", [(700, 515), (3, 50, 300)], ids=str)
def test_positions_of_extremes_across_wide_rows(shape):
    x = normal(*shape).round(1)
    x[..., 7, 299] = np.nan
    assert_equal(ops.argmax(Tensor(x), -2), x.argmax(-2))


@pytest.mark.parametrize("shape", [(2, 3), (2, 4099), (5, 131, 2, 67), (3, 70, 131)], ids=str)
@pytest.mark.parametrize("dtype", [np.uint8, np.float32, np.float64])
def test_interleaving_and_reversing(shape, dtype):
    x = abs(50 * normal(*shape)).astype(dtype)
    assert_equal(Tensor(x).swapaxes(-1, -2).reshape(-1), x.swapaxes(-1, -2).ravel())
    assert_equal(ops.flip(Tensor(x), (-1,)).reshape(-1), x[..., ::-1].ravel())


def test_adaptive_maxima_take_the_first_of_ties_and_nan():
    x = normal(2, 3, 11, 9).round()
    x[0, 0, 1:3, 1] = np.nan
    values, positions = ops.adaptive_max_pool2d(Tensor(x), (4, 5), True)
    places, counts = np.arange(99).reshape(11, 9), np.zeros((2, 3, 99))
    for image, channel, row, column in np.ndindex(values.shape):
        box = slice(row * 11 // 4, -(-(row + 1) * 11 // 4)), slice(column * 9 // 5, -(-(column + 1) * 9 // 5))
        winner = places[box].flat[x[image, channel][box].argmax()]
        assert positions.asnumpy()[image, channel, row, column] == winner
        counts[image, channel, winner] += 1
    assert_equal(
        values, np.take_along_axis(x.reshape(2, 3, 99), positions.asnumpy().reshape(2, 3, 20), 2).reshape(values.shape)
    )
    assert_equal(ms.grad(lambda x: ops.adaptive_max_pool2d(x, (4, 5)))(Tensor(x)), counts.reshape(x.shape))


@pytest.mark.parametrize("shape", [(9, 5), (40_001, 3), (4, 7, 5)])
@pytest.mark.parametrize("axis", [0, -1])
def test_one_position_in_each_row(shape, axis):
    generator = np.random.default_rng(0)
    x, index = generator.standard_normal(shape), generator.integers(0, shape[axis], (*shape[:-1], 1))
    places = list(np.indices(index.shape))
    places[axis], expected = index, x.copy()
    np.add.at(expected, tuple(places), index)
    np.testing.assert_array_equal(ops.gather_elements(Tensor(x), axis, Tensor(index)).asnumpy(), x[tuple(places)])
    added = ops.tensor_scatter_elements(Tensor(x), Tensor(index), Tensor(index.astype(float)), axis, "add")
    np.testing.assert_allclose(added.asnumpy(), expected)
