"""Each path of the sort, top-k and unique kernels, at sizes on both sides of where the paths change."""

import numpy as np
import pytest

import mindspore as ms
from mindspore import Tensor, ops
from mindspore._native import engine

RNG = np.random.default_rng(0)


def special_floats(size):
    return RNG.choice([np.nan, -np.nan, np.inf, -np.inf, 0.0, -0.0, 1e-40, -1.0, 1.0], size).astype(np.float32)


DATA = {
    "float32": lambda size: RNG.standard_normal(size, np.float32),
    "float16": lambda size: RNG.standard_normal(size).astype(np.float16),
    "special": special_floats,
    "close float64": lambda size: RNG.choice([-1e300, 1, 2], size) + RNG.random(size) * 1e-12,
    "wide int64": lambda size: RNG.integers(-(2**63), 2**63, size),
    "narrow int64": lambda size: RNG.integers(-500, 500, size),
    "int64 with outliers": lambda size: RNG.integers(0, 99, size) + RNG.choice([0, 0, 0, 2**62], size),
    "uint8": lambda size: RNG.integers(0, 256, size).astype(np.uint8),
    "rising": lambda size: np.arange(size, dtype=np.int32),
    "constant": lambda size: np.ones(size, np.float32),
}


@pytest.fixture(autouse=True, params=[1, 3], ids="{} threads".format)
def threads(request):
    before = engine.thread_count()
    engine.set_thread_count(request.param)
    yield
    engine.set_thread_count(before)


@pytest.mark.parametrize("kind", DATA)
def test_sort_and_topk(kind):
    for rows, size in (1, 1), (3, 31), (2, 33), (40, 128), (2, 129), (5, 4095), (1, 4096), (1, 70_001):
        array = DATA[kind](rows * size).reshape(rows, size)
        ranks = np.unique(array, return_inverse=True)[1].reshape(array.shape)
        for descending in False, True:
            order = np.argsort(-ranks if descending else ranks, kind="stable")
            results = [ops.topk(Tensor(array), k, -1, descending) for k in {1, size // 70, size // 8, size // 2}]
            for values, positions in [ops.sort(Tensor(array), -1, descending), *results]:
                expected = order[:, : positions.shape[1]]
                np.testing.assert_array_equal(positions.asnumpy(), expected)
                assert values.asnumpy().tobytes() == np.take_along_axis(array, expected, 1).tobytes()


@pytest.mark.parametrize("kind", DATA)
def test_unique(kind):
    for size in 0, 1, 17, 5000, 70_001:
        array = DATA[kind](size)
        _, firsts, numbers = np.unique(array, True, True, equal_nan=False)
        values, positions = ops.Unique()(Tensor(array))
        assert values.asnumpy().tobytes() == array[np.sort(firsts)].tobytes()
        np.testing.assert_array_equal(positions.asnumpy(), np.argsort(np.argsort(firsts))[numbers])


@pytest.mark.parametrize("dim", [None, 0, 1, -1])
def test_the_unique_method(dim):
    array = RNG.integers(0, 2, (40, 3, 1))
    expected = np.unique(array, False, True, True, dim)
    for got, wanted in zip(Tensor(array).unique(True, True, True, dim), expected, strict=True):
        np.testing.assert_array_equal(got.asnumpy().ravel(), wanted.ravel())
    assert Tensor(array).unique(dim=dim).shape == expected[0].shape


def test_unique_unsorted_and_of_a_matrix():
    assert Tensor([3, 1, 3, 2], ms.int8).unique(sorted=False).tolist() == [3, 1, 2]
    with pytest.raises(ValueError, match="must have 1 axis"):
        ops.Unique()(Tensor([[1]]))
