"""Indexing, assignment and views, against NumPy."""

import numpy as np
import pytest

import mindspore as ms
from mindspore import Tensor, _native

SHAPE = (3, 4, 2, 5)


def random_subscript(rng):
    """Items that take up the first axes, and perhaps after an ellipsis the last ones."""
    items, axis, has_ellipsis = [], 0, False
    while axis < len(SHAPE) and rng.random() < 0.85:
        size, kind = SHAPE[axis], rng.integers(9)
        if kind == 0:
            items.append(None)
            continue
        if kind == 1 and not has_ellipsis:
            items.append(...)
            axis, has_ellipsis = rng.integers(axis, len(SHAPE) + 1), True
            continue
        if kind == 2:
            items.append(int(rng.integers(-size, size)))
        elif kind == 3:
            items.append(rng.integers(-size, size, [(2,), (1,), (3, 1)][rng.integers(3)]))
        elif kind == 4:
            items.append(rng.integers(-size, size, 2).tolist())
        elif kind == 5:
            mask = rng.random(SHAPE[axis : axis + rng.integers(1, 3)]) < 0.5
            items.append(mask)
            axis += mask.ndim - 1
        else:
            start, stop = (None if rng.random() < 0.4 else int(rng.integers(-6, 7)) for _ in range(2))
            items.append(slice(start, stop, [None, 1, 2, -1, -3][rng.integers(5)]))
        axis += 1
    return tuple(items)


def with_tensors(subscript):
    return tuple(Tensor(item) if isinstance(item, np.ndarray) else item for item in subscript)


@pytest.mark.parametrize("captured", [False, True])
@pytest.mark.parametrize("seed", range(4))
def test_random_subscripts(seed, captured):
    rng = np.random.default_rng(seed)

    def run(function, *args):
        return _native.captured(function, args, {}) if captured else function(*args)

    def write(x, subscript, value):
        x = x * 1
        x[subscript] = value
        return x

    for _ in range(200):
        array, subscript = rng.standard_normal(SHAPE), random_subscript(rng)
        x, ours = Tensor(array), with_tensors(subscript)
        try:
            expected = array[subscript]
        except IndexError:
            with pytest.raises(IndexError):
                run(x.__getitem__, ours)
            continue
        np.testing.assert_array_equal(run(x.__getitem__, ours).asnumpy(), expected, str(subscript), strict=True)

        weights, gradient = rng.standard_normal(expected.shape), np.zeros(array.size)
        np.add.at(gradient, np.arange(array.size).reshape(SHAPE)[subscript], weights)
        got = ms.grad(lambda x, at=ours, weights=weights: x[at] * Tensor(weights))(x)
        np.testing.assert_allclose(got.asnumpy().ravel(), gradient, atol=1e-12, err_msg=str(subscript))

        value = rng.standard_normal(expected.shape[rng.integers(expected.ndim + 1) :])
        array[subscript] = value
        np.testing.assert_array_equal(run(write, x, ours, Tensor(value)).asnumpy(), array, str(subscript))


@pytest.mark.parametrize(
    "subscript",
    [True, False, [], [True, False, True], np.int32(1), (0, True), -1, range(2), slice(-(2**70), 2**70)],
    ids=str,
)
def test_unusual_subscripts(subscript):
    array = np.arange(12).reshape(3, 4)
    np.testing.assert_array_equal(Tensor(array)[subscript].asnumpy(), array[subscript], strict=True)


@pytest.mark.parametrize(
    ("subscript", "words"),
    [
        (3, "index 3 is out of range for axis 0 of shape"),
        (2**70, "out of range"),
        ((0, 0, 0), "too many indices"),
        ((..., ...), "one ellipsis"),
        (1.5, "got 1.5"),
        ([0, 7], "got 7"),
        ([True], "a mask must have the shape"),
        (([0, 1], [0, 1, 2]), "broadcast together"),
        (slice(0.5), "bounds of a slice"),
    ],
    ids=str,
)
def test_a_bad_subscript_changes_nothing(subscript, words):
    x = Tensor(np.zeros((3, 4)))
    with pytest.raises(IndexError, match=words):
        x[subscript]
    with pytest.raises(IndexError, match=words):
        x[subscript] = 1
    assert not x.any()


def test_assigned_values_are_cast_and_checked():
    x = Tensor(np.zeros((2, 2), np.int32))
    x[0], x[1, 0], x[1, 1:] = [1.9, 2], True, np.array([[4.5]])
    x[0] += 1
    assert x.tolist() == [[2, 3], [1, 4]]
    with pytest.raises(ValueError, match="must broadcast"):
        x[0] = [1, 2, 3]
    with pytest.raises(TypeError, match="the value must be"):
        x[0] = "text"


def test_overlapping_assignment_reads_the_old_values():
    for x in Tensor(np.arange(5)), ms.from_numpy(np.arange(5)):
        x[1:] = x[:-1]
        x[::-1] = x
        assert x.tolist() == [3, 2, 1, 0, 0]


def test_a_full_subscript_is_a_view_and_advanced_ones_are_copies():
    x = Tensor([1, 2, 3])
    view, gathered, diagonal = x[:], x[[0, 1]], x.reshape(1, 3).diagonal(1)
    x[1] = 9
    diagonal += 0
    assert (view.tolist(), gathered.tolist(), diagonal.tolist()) == ([1, 9, 3], [1, 2], [9])


@pytest.mark.parametrize(
    "items",
    [[np.array([True, False, True]), 0], [np.array(1), 2], [[0, 1], [1, 0]], [slice(None), 1], [None, ...], [[2, 0]]],
    ids=str,
)
def test_a_list_of_more_than_numbers_is_a_tuple(items):
    array = np.arange(12.0).reshape(3, 4)
    x, ours = Tensor(array), [Tensor(item) if isinstance(item, np.ndarray) else item for item in items]
    np.testing.assert_array_equal(x[ours].asnumpy(), array[tuple(items)], strict=True)
    x[ours] = array[tuple(items)] = -1
    np.testing.assert_array_equal(x.asnumpy(), array)


def test_tensors_within_lists_keep_their_gradients():
    def filled(a):
        x = ms.ops.zeros((2, 2))
        x[:] = [[a, 0.5], (3, a * a)]
        return x[0, [0, Tensor(1)]].sum() + (x[1] * [1, a]).sum()

    value, slope = ms.value_and_grad(filled)(Tensor(2.0))
    assert (value.item(), slope.item()) == (13.5, 13)
    endless = []
    endless += [endless, endless]
    with pytest.raises(ValueError, match="nested at most"):
        Tensor([1, 2])[0, endless]
