import numpy as np
from op_cases import COMPLEX, FLOATS, SIGNED, Call, OpCase, Raises, randn

import mindspore as ms
import mindspore.numpy as mnp
from mindspore import Tensor, mint, ops

DTYPES = (*FLOATS, *COMPLEX, ms.int32, ms.int64)
M, V, W, X = randn(3, 4), randn(4), randn(3), randn(2, 3, 4)
SCALES = {"beta": 2, "alpha": -3}


def product(name, reference, samples, *others, homes=(ops, Tensor, mnp), **options):
    spellings = [getattr(home, name) for home in homes if hasattr(home, name)]
    return OpCase(name, [*spellings, *others], reference, samples, DTYPES, looseness=8, **options)


def added(multiply):
    return lambda x, a, b, beta=1, alpha=1: beta * x + alpha * multiply(a, b)


def batch_dot(a, b, axes=(-1, -2)):
    own, other = np.broadcast_to(axes, 2) % (a.ndim, b.ndim)
    return np.stack([np.atleast_1d(np.tensordot(x, y, (own - 1, other - 1))) for x, y in zip(a, b, strict=True)])


CASES = [
    product("mv", np.matmul, [Call(M, V)], mint.mv, errors=[Raises(ValueError, "'vec' must have 1", Call(M, M))]),
    product("addmv", added(np.matmul), [Call(W, M, V), Call(randn(1), M, V, **SCALES)], mint.addmv),
    product("addr", added(np.outer), [Call(M, W, V), Call(V, W, V, **SCALES)]),
    product(
        "addbmm",
        added(lambda a, b: (a @ b).sum(0)),
        [Call(randn(3, 5), X, randn(2, 4, 5), **SCALES)],
        mint.addbmm,
        skip={"empty": "the first axes differ"},
    ),
    product(
        "dot",
        np.dot,
        [Call(X, randn(5, 4, 2)), Call(M, M.T), Call(V, V + 1), Call(X, V)],
        errors=[Raises(ValueError, "cannot pair", Call(M, M))],
    ),
    OpCase(
        "mint.dot", [mint.dot], np.dot, [Call(V, V + 1)], errors=[Raises(ValueError, "must have 1 axes", Call(M, V))]
    ),
    product("inner", np.inner, [Call(X, M), Call(V, V + 1), Call(M, randn())]),
    product(
        "vecdot",
        lambda a, b, axis=-1: (a.conj() * b).sum(axis),
        [Call(X, M), Call(X, M, axis=1)],
        result=lambda dtype: ms.int64 if dtype in SIGNED else dtype,
    ),
    product(
        "tensor_dot",
        np.tensordot,
        [Call(X, M, 2), Call(W, V, 0), Call(X, randn(4, 5, 2), ((2, 0), (0, 2))), Call(X, M, (1, 0))],
        mnp.tensordot,
        errors=[Raises(ValueError, "'axes' must be in [0, 2]", Call(X, M, 3))],
    ),
    product(
        "batch_dot",
        batch_dot,
        [Call(X, randn(2, 4, 5)), Call(M, M + 1, 1), Call(X, randn(2, 5, 3), (1, 2))],
        errors=[Raises(ValueError, "batch axis", Call(X, X, 0))],
        skip={"empty": "the reference cannot stack nothing"},
    ),
    product(
        "cross",
        lambda a, b, dim=1: np.cross(a, b, axis=dim),
        [Call(X, randn(2, 3, 4, seed=1)), Call(M, randn(3, 1), 0)],
        mint.cross,
        lambda a, b, *dim: ops.Cross(*dim)(a, b),
        homes=(ops, Tensor),
        errors=[Raises(ValueError, "size 3", Call(V, V))],
    ),
    product("kron", np.kron, [Call(M, randn(2, 2)), Call(W, X)]),
    product(
        "vander",
        np.vander,
        [Call(V), Call(V, 2), Call(np.array([0.0, 2]), 3)],
        result=lambda dtype: ms.int64 if dtype in SIGNED else dtype,
    ),
    product("adjoint", lambda x: x.conj().swapaxes(-1, -2), [Call(X), Call(M)], lambda x: x.mH),
    OpCase(
        "H", [lambda x: x.H], lambda x: x.conj().T, [Call(M)], DTYPES, errors=[Raises(ValueError, "2 axes", Call(X))]
    ),
    product("trace", np.trace, [Call(M)], ops.Trace(), mint.trace, errors=[Raises(ValueError, "2 axes", Call(X))]),
    OpCase("Tensor.trace", [Tensor.trace, mnp.trace], np.trace, [Call(X), Call(X, 1, 1, 2)]),
    OpCase(
        "einsum with lists",
        [ops.einsum, mint.einsum],
        np.einsum,
        [
            Call(X, [..., 0, 1], M, [30, 1], [..., 30, 0]),
            Call(M, [1, 0], V, [0]),
            Call(M, [27, 3]),
            Call(M, [0, 1], []),
        ],
        errors=[Raises(ValueError, "in [0, 51]", Call(V, [52])), Raises(TypeError, "must follow each", Call(V, V))],
        skip={"empty": "the first axes differ"},
    ),
    OpCase("Ger", [ops.Ger()], np.outer, [Call(W, V)]),
    OpCase(
        "addmm_",
        [lambda x, a, b: x.copy().addmm_(a, b, **SCALES)],
        lambda x, a, b: 2 * x - 3 * a @ b,
        [Call(M, randn(3, 2), randn(2, 4))],
        looseness=8,
    ),
]
