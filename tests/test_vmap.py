import numpy as np
import pytest

import mindspore as ms
from mindspore import Tensor, nn, ops

X = np.random.default_rng(0).standard_normal((2, 3, 4)).astype(np.float32)


def test_axes_in_and_out():
    def function(pair, weight):
        return pair[0] * pair[1] @ weight, (weight, 1.5)

    mapped = ms.vmap(function, ((1, -1), None), (-1, (None, 0)))
    product, (weight, constant) = mapped((Tensor(X), Tensor(X.swapaxes(1, 2))), Tensor(X[0, 0]))
    np.testing.assert_allclose(product.asnumpy(), (X * X) @ X[0, 0], rtol=1e-5)
    np.testing.assert_array_equal(weight.asnumpy(), X[0, 0])
    assert constant.tolist() == [1.5] * 3


def test_it_nests_with_itself_and_with_gradients():
    per_row = ms.vmap(ms.vmap(ms.grad(lambda x: (x**3).sum())), 1, 1)
    np.testing.assert_allclose(per_row(Tensor(X)).asnumpy(), 3 * X**2, rtol=1e-5)
    np.testing.assert_allclose(ms.grad(per_row)(Tensor(X)).asnumpy(), 6 * X, rtol=1e-5)


def test_writes_reach_a_mapped_parameter():
    weight = ms.Parameter(Tensor(X))
    ms.vmap(ops.assign_add, (1, 0))(weight, ops.arange(3, dtype=ms.float32))
    np.testing.assert_allclose(weight.asnumpy(), X + np.arange(3)[:, None], rtol=1e-6)


def test_a_cell_list_is_an_ensemble():
    cells = nn.CellList([nn.Dense(4, 2, has_bias=False) for _ in range(3)])
    expected = [X @ cell.weight.asnumpy().T for cell in cells]
    np.testing.assert_allclose(ms.vmap(cells, None)(Tensor(X)).asnumpy(), expected, atol=1e-6)


@pytest.mark.parametrize(
    ("in_axes", "out_axes", "message"),
    [
        (None, 0, "'in_axes' must name at least one axis"),
        ((0, 1), 0, r"one size, got \[2, 3\]"),
        ((0, 0, 0), 0, "one item for each of 2 values"),
        (3, 0, r"'in_axes' must be in \[-3, 3\)"),
        (0, (3, 0), r"'out_axes' must be in \[-3, 3\)"),
        (0, (0, None), "the same at every position"),
        ("0", 0, "ints and Nones"),
    ],
)
def test_bad_axes(in_axes, out_axes, message):
    with pytest.raises(RuntimeError, match=message):
        ms.vmap(lambda a, b: (a, b), in_axes, out_axes)(Tensor(X), Tensor(X))
