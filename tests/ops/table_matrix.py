import operator

import numpy as np
from op_cases import COMPLEX, FLOATS, NUMBERS, Call, OpCase, Raises, randn

import mindspore as ms
import mindspore.numpy as mnp
from mindspore import Tensor, mint, ops

A, B = randn(3, 4), randn(4, 5)
FLAGS = [(False, False), (False, True), (True, False), (True, True)]


def with_flags(operator_class):
    return lambda a, b, *flags: operator_class(*flags)(a, b)


def flagged(a, b, transpose_a, transpose_b):
    return (a.swapaxes(-1, -2) if transpose_a else a) @ (b.swapaxes(-1, -2) if transpose_b else b)


def flagged_samples(batch_a, batch_b):
    return [
        Call(randn(*batch_a, *((4, 3) if ta else (3, 4))), randn(*batch_b, *((5, 4) if tb else (4, 5))), ta, tb)
        for ta, tb in FLAGS
    ]


def scaled_sum(x, a, b, beta=1, alpha=1):
    return alpha * (a @ b) + (beta * x if beta else 0)


def equation(text, *shapes):
    return Call(text, *(randn(*shape, seed=index) for index, shape in enumerate(shapes)))


CASES = [
    OpCase(
        "matmul",
        [ops.matmul, Tensor.matmul, operator.matmul, mnp.matmul],
        np.matmul,
        [
            Call(A, B),
            Call(randn(4), B),
            Call(A, randn(4)),
            Call(randn(4), randn(4)),
            Call(randn(2, 1, 3, 4), randn(3, 4, 2)),
            Call(randn(2, 0), randn(0, 3)),
            Call(randn(2, 19, 33), randn(33, 17)),
        ],
        NUMBERS,
        errors=[
            Raises(ValueError, "4 columns against 3 rows", Call(A, A)),
            Raises(TypeError, "dtypes must be equal", Call(A, B.astype(int))),
        ],
    ),
    OpCase(
        "mm",
        [ops.mm, Tensor.mm],
        np.matmul,
        [Call(A, B)],
        errors=[Raises(ValueError, "2 axes", Call(randn(2, 3, 4), B))],
    ),
    OpCase("bmm", [ops.bmm, Tensor.bmm, mint.bmm], np.matmul, [Call(randn(2, 3, 4), randn(2, 4, 5))]),
    OpCase(
        "MatMul",
        [with_flags(ops.MatMul)],
        flagged,
        flagged_samples((), ()),
        errors=[Raises(ValueError, "(3, 4) transposed by shape (4, 5)", Call(A, B, True))],
    ),
    OpCase(
        "BatchMatMul",
        [with_flags(ops.BatchMatMul)],
        flagged,
        flagged_samples((2,), (2,)) + flagged_samples((2,), ()) + flagged_samples((1,), (2, 3)),
    ),
    OpCase(
        "addmm",
        [ops.addmm, Tensor.addmm],
        scaled_sum,
        [Call(randn(3, 5), A, B), Call(randn(5), A, B, beta=0.5, alpha=2), Call(randn(5), A, B, beta=0)],
        looseness=2,
    ),
    OpCase(
        "baddbmm",
        [ops.baddbmm, Tensor.baddbmm, mint.baddbmm],
        scaled_sum,
        [Call(randn(2, 3, 5), randn(2, 3, 4), randn(2, 4, 5), beta=2, alpha=0.5)],
        looseness=2,
    ),
    OpCase("outer", [ops.outer, ops.ger, Tensor.outer, mnp.outer], np.outer, [Call(randn(3), randn(4))], NUMBERS),
    OpCase(
        "einsum",
        [ops.einsum, lambda text, *operands: ops.Einsum(text)(operands)],
        np.einsum,
        [
            equation("bqd,bkd->bqk", (2, 3, 4), (2, 5, 4)),
            equation("ij, jk", (3, 4), (4, 5)),
            equation("ii", (4, 4)),
            equation("iij->ji", (3, 3, 2)),
            equation("ba", (2, 3)),
            equation("i,j->ij", (3,), (4,)),
            equation("ij,kl->", (2, 3), (4, 2)),
            equation("ij,ij->i", (3, 1), (3, 4)),
            equation("...ij,...jk->...ik", (2, 1, 3, 4), (3, 4, 2)),
            equation("i...,i", (3, 2, 2), (3,)),
            equation("ab,bc,cd,b->da", (2, 3), (3, 4), (4, 2), (3,)),
            equation(",i->i", (), (3,)),
        ],
        (*FLOATS[:2], *COMPLEX, ms.int32),
        errors=[
            Raises(ValueError, "has 2 terms, got 1", equation("i,j", (2,))),
            Raises(ValueError, "does not fit shape", equation("ij", (2,))),
            Raises(ValueError, "got 'k'", equation("i->k", (2,))),
            Raises(ValueError, "must broadcast", equation("i,i", (2,), (3,))),
            Raises(ValueError, "letters", equation("i1", (2, 2))),
        ],
        skip={"special": "the order of the sums decides between an infinity and NaN"},
    ),
]
