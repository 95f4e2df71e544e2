"""The transforms of any column, and their combinations, against NumPy."""

import operator

import numpy as np
import pytest

import mindspore as ms
import mindspore.dataset as ds
from mindspore.dataset import transforms as t

NUMBERS = np.arange(12).reshape(3, 4)
BOTH = pytest.mark.parametrize(
    "grid", [NUMBERS, NUMBERS.astype(str), NUMBERS.astype(bytes)], ids=["int", "str", "bytes"]
)


@BOTH
def test_slices_select_as_numpy_does(grid):
    ends = [None, -9, -2, 0, 2, 9]
    for part in [slice(start, stop, step) for start in ends for stop in ends for step in (None, 2, -1, -3)]:
        assert t.Slice(..., part)(grid).tolist() == grid[:, part].tolist()
    assert t.Slice(-1, [3, 0, 0])(grid).tolist() == grid[-1:, [3, 0, 0]].tolist()


@BOTH
def test_padding_filling_and_joining(grid):
    one, row = grid[0, 1].item(), grid[1].tolist()
    assert t.PadEnd([2, 5], one)(grid).tolist() == [[*line, one] for line in grid[:2].tolist()]
    assert t.PadEnd([None, 5])(grid)[1].tolist() == [*row, type(one)()]
    assert t.Fill(one)(grid).tolist() == [[one] * 4] * 3
    assert t.Concatenate(prepend=grid[0, 1:2])(grid[1], grid[1]).tolist() == [one, *row, *row]


@BOTH
@pytest.mark.parametrize("relation", t.Relational)
def test_masks_compare(grid, relation):
    expected = getattr(operator, relation.name.lower())(grid, grid[1, 1]).astype(np.int8)
    np.testing.assert_array_equal(t.Mask(relation, grid[1, 1].item(), ms.int8)(grid), expected, strict=True)


def test_unique_keeps_the_first_order():
    results = t.Unique()(np.array([[3.0, -0.0], [0.0, 3.0], [1.0, 3.0]]))
    assert [each.tolist() for each in results] == [[3, 0, 1], [0, 1, 1, 0, 2, 0], [3, 2, 1]]


def test_duplicates_are_independent():
    first, second = t.Duplicate()([1, 2])
    first[0] = 9
    assert second.tolist() == [1, 2]


def test_bytes_become_text():
    assert t.TypeCast(ms.string)(np.array(["é".encode()])).tolist() == ["é"]


def test_combinations_reach_each_outcome_and_follow_the_seed():
    def outcomes(transform):
        ds.config.set_seed(5)
        data = ds.NumpySlicesDataset(np.ones(60, np.int32), ["x"], shuffle=False).map(transform)
        return [row[0].item() for row in data.create_tuple_iterator(num_epochs=1, output_numpy=True)]

    steps = [t.Fill(5), t.Compose([lambda x: x * 2, t.TypeCast(ms.int32)])]
    for transform, expected in [(t.RandomApply, {1, 10}), (t.RandomChoice, {5, 2}), (t.RandomOrder, {5, 10})]:
        assert set(outcomes(transform(steps))) == expected
        assert outcomes(transform(steps)) == outcomes(transform(steps))


@pytest.mark.parametrize(
    ("call", "error", "message"),
    [
        (lambda: t.Slice(4)(NUMBERS), RuntimeError, "Slice: position 4 is outside"),
        (lambda: t.Slice(slice(0, 1, 0)), ValueError, "step"),
        (lambda: t.PadEnd([3])(NUMBERS), RuntimeError, "'pad_shape' has 1 axes"),
        (lambda: t.Fill("a")(NUMBERS), RuntimeError, "both be numbers or both strings"),
        (lambda: t.Concatenate(append=np.ones(1))([1]), RuntimeError, "one dtype"),
        (lambda: t.Duplicate()(1, 2), RuntimeError, "Duplicate: it takes 1 column, got 2"),
        (lambda: t.RandomChoice([]), ValueError, "at least one"),
        (lambda: t.RandomApply([t.OneHot(2)], 1.0)(5), RuntimeError, "OneHot: the labels must be in"),
        (lambda: t.Compose([t.Duplicate]), TypeError, "must be a transform or a function"),
    ],
)
def test_bad_input_is_named(call, error, message):
    with pytest.raises(error, match=message):
        call()
