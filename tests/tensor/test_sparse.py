"""Sparse tensors against SciPy's, and their gradients against finite differences."""

import pickle

import numpy as np
import pytest
from scipy import sparse, special

import mindspore as ms
from mindspore import COOTensor, CSRTensor, RowTensor, SparseTensor, Tensor, nn, ops
from mindspore.ops.sparse import elementwise

rng = np.random.default_rng(0)
SHAPE = (5, 4)
# Out of order, with a repeated place and an empty row.
PLACES = np.array([[3, 1], [0, 2], [4, 0], [0, 0], [3, 1], [1, 3]], np.int32)
VALUES = rng.uniform(0.2, 0.8, len(PLACES))
OTHER = sparse.random(*SHAPE, 0.4, "csr", random_state=1)
DENSE, TALL = rng.uniform(1, 2, SHAPE), rng.standard_normal((4, 3))


def dense_of(values):
    return sparse.coo_matrix((values, PLACES.T), SHAPE).toarray()


def coo(values):
    return COOTensor(Tensor(PLACES), values, SHAPE)


def csr(values):
    return coo(values).coalesce().to_csr()


def other_csr():
    return CSRTensor(Tensor(OTHER.indptr), Tensor(OTHER.indices), Tensor(OTHER.data), SHAPE)


def row_softmax(a):
    powers = np.where(a != 0, np.exp(a), 0)
    return powers / np.maximum(powers.sum(1, keepdims=True), 1e-300)


B, D, T = OTHER.toarray(), Tensor(DENSE), Tensor(TALL)
USES = {
    "to_dense": (coo, lambda a: a),
    "to_csr": (lambda v: ops.csr_to_dense(coo(v).to_csr()), lambda a: a),
    "to_coo": (lambda v: ops.csr_to_coo(csr(v)), lambda a: a),
    "from dense": (lambda v: coo(v).to_dense().to_coo() + ops.dense_to_sparse_coo(D), lambda a: a + DENSE),
    "from dense rows": (lambda v: coo(v).to_dense().to_csr() - ops.dense_to_sparse_csr(D), lambda a: a - DENSE),
    "with dense": (lambda v: (D - coo(v)) * (csr(v) + D) * (coo(v) - D), lambda a: -((DENSE - a) ** 2) * (a + DENSE)),
    "scaled": (lambda v: D * coo(v) / D[0] * 3 * D[:, :1], lambda a: DENSE * a / DENSE[0] * 3 * DENSE[:, :1]),
    "abs": (lambda v: (-csr(v)).abs().astype(ms.float64), abs),
    "csr_mul": (lambda v: ops.csr_mul(csr(v), D) + ops.csr_div(csr(v), 2), lambda a: (a * DENSE + a / 2)[a != 0]),
    "coo_add": (lambda v: ops.coo_add(coo(v), other_csr().to_coo(), 0.6), lambda a: (a + B) * (a + B >= 0.6)),
    "csr_add": (lambda v: ops.csr_add(csr(v), other_csr(), Tensor(2.0), D), lambda a: 2 * a + DENSE * B),
    "concat": (lambda v: ops.coo_concat([coo(v), coo(v)], -1), lambda a: np.hstack([a, a])),
    "row sums": (lambda v: csr(v).sum(-1), lambda a: a.sum(1, keepdims=True)),
    "column sums": (lambda v: ops.csr_reduce_sum(csr(v), 0), lambda a: a.sum(0, keepdims=True)),
    "softmax": (lambda v: ops.csr_softmax(csr(v), ms.float64), row_softmax),
    "mv": (lambda v: ops.csr_mv(csr(v), T[:, :1]), lambda a: a @ TALL[:, :1]),
    "mm": (lambda v: csr(v).mm(T), lambda a: a @ TALL),
    "mm by its own values": (lambda v: ops.csr_mm(csr(v), csr(v).to_dense(), trans_b=True), lambda a: a @ a.T),
    "sparse mm": (lambda v: csr(v).mm(Tensor(B.T).to_csr()), lambda a: a @ B.T),
    "adjoint mm": (lambda v: ops.csr_mm(csr(v), csr(v), adjoint_a=True), lambda a: a.T @ a),
    "layer": (lambda v: nn.SparseToDense()(coo(v).coalesce()), lambda a: a),
    "matmul layer": (
        lambda v: nn.SparseTensorDenseMatmul(True, True)(Tensor(PLACES), v, Tensor(SHAPE), D.T),
        lambda a: a.T @ DENSE,
    ),
    "add operator": (lambda v: ops.SparseTensorDenseAdd()(Tensor(PLACES), v, SHAPE, D), lambda a: a + DENSE),
    "slice": (lambda v: COOTensor(*ops.SparseSlice()(Tensor(PLACES), v, SHAPE, (1, 1), (9, 2))), lambda a: a[1:, 1:3]),
}


@pytest.mark.parametrize(("ours", "reference"), USES.values(), ids=USES)
@pytest.mark.parametrize("wrap", [lambda f: f, ms.jit], ids=["eager", "jit"])
def test_values_and_gradients(ours, reference, wrap):
    def run(values):
        result = wrap(ours)(values)
        return result if isinstance(result, Tensor) else result.to_dense()

    expected = reference(dense_of(VALUES))
    np.testing.assert_allclose(run(Tensor(VALUES)).asnumpy(), expected, 1e-12, 1e-12)
    weights, step = rng.standard_normal(expected.shape), 1e-6 * rng.standard_normal(VALUES.shape)
    gradient = ms.grad(lambda values: run(values) * Tensor(weights))(Tensor(VALUES)).asnumpy()
    change = ((reference(dense_of(VALUES + step)) - reference(dense_of(VALUES - step))) * weights).sum() / 2
    assert (gradient * step).sum() == pytest.approx(change, rel=1e-5)


FUNCTIONS = {"inv": np.reciprocal, "neg": np.negative, "sigmoid": special.expit, "softsign": lambda x: x / (1 + x)}
FUNCTIONS |= {"relu": abs, "relu6": abs} | {
    f"a{name}": getattr(np, f"arc{name}") for name in ("cos", "cosh", "sin", "sinh", "tan", "tanh")
}


@pytest.mark.parametrize("name", elementwise.__all__)
def test_functions_of_the_values(name):
    kind, function = name.split("_")
    x = (coo if kind == "coo" else csr)(Tensor(VALUES / 2 + (function == "acosh")))
    result = getattr(ops, name)(x)
    assert (type(result), result.shape, result.indices.tolist()) == (type(x), SHAPE, x.indices.tolist())
    expected = (FUNCTIONS.get(function) or getattr(np, function))(x.values.asnumpy())
    np.testing.assert_allclose(result.values.asnumpy(), expected, 1e-12)
    with pytest.raises(TypeError, match=f"{name}: 'x' must be a {kind.upper()}Tensor"):
        getattr(ops, name)(x.values)


def test_parts_are_those_of_scipy():
    expected, x = sparse.csr_matrix(dense_of(VALUES)), csr(Tensor(VALUES))
    for got in x, Tensor(expected.toarray()).to_csr(), CSRTensor(csr_tensor=x), pickle.loads(pickle.dumps(x)):
        for name, part in ("indptr", expected.indptr), ("indices", expected.indices), ("values", expected.data):
            np.testing.assert_array_equal(getattr(got, name).asnumpy(), part, strict=True)
    assert (x.size, x.ndim, x.itemsize, ops.dtype(x), ops.shape(x)) == (expected.nnz, 2, 8, ms.float64, SHAPE)
    row = RowTensor(row_tensor=RowTensor(Tensor([2]), Tensor([[1, 2]]), (3, 2)))
    assert (row.dense_shape, row.indices.tolist()) == ((3, 2), [2])
    assert repr(row) == (
        "RowTensor(shape=[3, 2], dtype=Int64, indices=Tensor(shape=[1], dtype=Int64, value=[2]), "
        "values=Tensor(shape=[1, 2], dtype=Int64, value=\n[[1 2]]))"
    )
    assert SparseTensor(Tensor([[0, 1]]), Tensor([True]), (1, 2)).to_dense().tolist() == [[False, True]]
    assert ops.SparseToDense()(Tensor([[1], [1]]), Tensor([3, 4]), (2,)).tolist() == [0, 4]


def test_values_may_be_slices():
    x = CSRTensor(Tensor([0, 2, 2]), Tensor([2, 0]), Tensor([[1.0, 2.0], [3.0, 4.0]]), (2, 3, 2))
    dense = np.array([[[3, 4], [0, 0], [1, 2]], [[0, 0]] * 3])
    np.testing.assert_array_equal((x * Tensor([1.0, 2.0]) + x).to_dense().asnumpy(), dense * [2, 3])
    for axis in range(3):
        np.testing.assert_array_equal(x.sum(axis).asnumpy(), dense.sum(axis, keepdims=True))


def test_no_entries():
    x = ops.zeros((2, 3)).to_csr()
    assert (x.indptr.tolist(), x.size) == ([0, 0, 0], 0)
    for result in x + x, x * ops.ones(3), ops.csr_softmax(x, ms.float32), x.mm(ops.ones((3, 3)).to_csr()):
        assert result.to_dense().tolist() == [[0] * 3] * 2


def test_the_dense_size_costs_nothing():
    side = 2**40
    x = COOTensor(Tensor([[side - 1, 5], [7, side - 2], [side - 1, 5]]), Tensor([1.0, 2.0, 3.0]), (side, side))
    result = ops.coo_concat([x + x * Tensor([2.0]), x], 1).coalesce()
    assert result.indices.tolist() == [[7, side - 2], [7, 2 * side - 2], [side - 1, 5], [side - 1, side + 5]]
    assert result.values.tolist() == [6, 2, 12, 4]
    small = COOTensor(Tensor([[0, 29999]], ms.int16), Tensor([1.0]), (1, 30000))
    assert ops.coo_concat([small, small], 1).indices.tolist() == [[0, 29999], [0, 59999]]


@pytest.mark.parametrize("mode", [ms.GRAPH_MODE, ms.PYNATIVE_MODE])
def test_through_cells_and_gradients(mode):
    class Squared(nn.Cell):
        def __init__(self):
            super().__init__()
            self.weight = ms.Parameter(Tensor(VALUES))
            self.held = coo(self.weight)

        def construct(self, x):
            return ops.coo_square(x) * self.held.to_dense()

    ms.set_context(mode=mode)
    try:
        net, x = Squared(), coo(Tensor(VALUES))
        of_input, (of_weight,) = ms.grad(net, 0, net.trainable_params())(x)
        (seeded,) = ops.GradOperation(get_all=True, sens_param=True)(net)(x, x)
    finally:
        ms.set_context(mode=ms.PYNATIVE_MODE)
    expected = 2 * VALUES * dense_of(VALUES)[tuple(PLACES.T)]
    assert isinstance(of_input, COOTensor) and of_input.indices.tolist() == PLACES.tolist()
    np.testing.assert_allclose(of_input.values.asnumpy(), expected)
    np.testing.assert_allclose(seeded.values.asnumpy(), expected * VALUES)
    np.testing.assert_allclose(of_weight.asnumpy(), dense_of(VALUES**2)[tuple(PLACES.T)])


ONE = Tensor([1.0])


@pytest.mark.parametrize(
    ("call", "error", "words"),
    [
        (lambda: COOTensor(), TypeError, "COOTensor: 'indices' must be Tensor"),
        (lambda: COOTensor(Tensor([[0.0, 1.0]]), ONE, SHAPE), TypeError, "integer dtype"),
        (lambda: COOTensor(Tensor(PLACES), ONE, SHAPE), ValueError, "'values' must have shape"),
        (lambda: COOTensor(Tensor([[0]]), ONE, SHAPE), ValueError, "'values' must have shape"),
        (lambda: COOTensor(Tensor([[0, 0]]), ONE, (2, 2, 2)), ValueError, "must have 2 sizes"),
        (lambda: COOTensor(ONE, coo_tensor=coo(Tensor(VALUES))), TypeError, "must be None"),
        (lambda: COOTensor(Tensor([[0, -1]]), ONE, SHAPE).to_dense(), ValueError, r"must be in \[0, 4\), got -1"),
        (lambda: COOTensor(Tensor([[5, 0]]), ONE, SHAPE).to_csr(), ValueError, r"must be in \[0, 5\), got 5"),
        (lambda: CSRTensor(Tensor([0, 1]), Tensor([0]), ONE, SHAPE), ValueError, "'indptr' must have shape"),
        (lambda: CSRTensor(Tensor([0, 2]), Tensor([0]), ONE, (1, 1)).to_coo(), ValueError, "from 0 to 1"),
        (lambda: CSRTensor(Tensor([0, 9, 1]), Tensor([0]), ONE, (2, 1)).sum(0), ValueError, "must not fall"),
        (lambda: other_csr().mm(D), ValueError, "cannot multiply"),
        (lambda: ops.csr_mm(other_csr(), D, trans_b=True, adjoint_b=True), ValueError, "cannot both be True"),
        (lambda: other_csr() * T, ValueError, "must broadcast"),
        (lambda: other_csr() + T.to_csr(), ValueError, "shapes must be equal"),
        (lambda: other_csr() + 1, TypeError, "unsupported operand"),
        (lambda: ops.coo_concat([D.to_coo(), T.to_coo()]), RuntimeError, "equal except along axis 0"),
        (lambda: ops.coo_concat([D.to_coo()] * 2, 2), IndexError, "'concat_dim' must be in"),
        (lambda: ONE.to_coo(), ValueError, "must have 2 axes"),
    ],
)
def test_bad_calls(call, error, words):
    with pytest.raises(error, match=words):
        call()
