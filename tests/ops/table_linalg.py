"""Where a factor is unique only up to signs or phases, a record checks products in which those cancel."""

import numpy as np
import scipy.linalg
from op_cases import COMPLEX, FLOATS, Call, OpCase, Raises, as_real, randint, randn

import mindspore as ms
import mindspore.scipy.linalg as msl
from mindspore import Tensor, mint, ops

EXACT = FLOATS[:2] + COMPLEX
"""For records whose spellings do arithmetic of their own, which 16 bits would spoil."""
SQUARE, TALL, WIDE = randn(2, 4, 4), randn(2, 5, 3), randn(2, 3, 5)
REGULAR = (SQUARE / 2 + 2 * np.eye(4))[:, [2, 0, 3, 1]]
DOMINANT = SQUARE / 2 + 3 * np.eye(4)
SIDES, ONE = randn(2, 4, 3), REGULAR[0]
SHAPES = [Call(SQUARE), Call(TALL), Call(WIDE), Call(randn(1, 1))]
SQUARES = [Call(REGULAR), Call(ONE), Call(randn(1, 1)), Call(randn(19, 19) / 4 + 2 * np.eye(19)[::-1])]
PIVOTS = np.array([[3, 2, 4, 4], [1, 4, 3, 4]], np.int32)
NOT_SQUARE = [
    Raises(ValueError, "must hold square matrices", Call(TALL)),
    Raises(ValueError, "at least 2 axes", Call(randn(3))),
]
NOT_FLOAT = Raises(TypeError, "floating-point or complex", Call(randint(1, 5, 2, 2)))
SINGULAR = np.array([[1.0, 2.0], [2.0, 4.0]])


def case(name, spellings, reference, samples, dtypes=FLOATS + COMPLEX, result=None, errors=(), **skip):
    skip["special"] = "LAPACK refuses them or spreads them in its own way; see test_linalg.py"
    return OpCase(name, spellings, reference, samples, dtypes, result, errors, skip, 10)


def each(function):
    """Extends a function of single matrices to the one batch axis of its first argument."""

    def batched(a, *args):
        if a.ndim == 2:
            return function(a, *args)

        def item(x, i):
            if not isinstance(x, np.ndarray):
                return x
            return x[i] if len(x) else np.eye(*x.shape[1:]) if x.ndim == 3 else np.ones(x.shape[1:], x.dtype)

        results = [function(*(item(x, i) for x in (a, *args))) for i in range(max(len(a), 1))]
        if isinstance(results[0], tuple):
            return tuple(np.stack(parts)[: len(a)] for parts in zip(*results, strict=True))
        return np.stack(results)[: len(a)]

    return batched


def operator(cls, count=1):
    """The class as a function of `count` tensors and then its attributes."""
    return lambda *args: cls(*args[count:])(*args[:count])


def adjoint(x):
    return x.conj().swapaxes(-1, -2)


def definite(x):
    return x @ adjoint(x)


def of_definite(function):
    return lambda x, *args: function(definite(x), *args)


def triangle(a, lower, unit=False):
    part = np.tril(a, -unit) if lower else np.triu(a, +unit)
    return part + unit * np.eye(a.shape[-1])


def solve(a, b, trans=0):
    return np.linalg.inv([a, a.swapaxes(-1, -2), adjoint(a)][trans]) @ b


def cholesky(x, upper=False):
    factor = np.linalg.cholesky(definite(x))
    return adjoint(factor) if upper else factor


def from_cholesky(factor, upper):
    return definite(adjoint(np.triu(factor)) if upper else np.tril(factor))


def unpack_lu(lu, pivots):
    (m, n), k = lu.shape, len(pivots)
    p = np.eye(m)
    for row, pivot in enumerate(pivots):
        p[:, [row, pivot - 1]] = p[:, [pivot - 1, row]]
    return p, np.tril(lu[:, :k], -1) + np.eye(m, k), np.triu(lu[:k, :n])


def from_lu(lu, pivots):
    p, lower, upper = each(unpack_lu)(lu, pivots)
    return p @ lower @ upper


def lu_factor(a):
    return scipy.linalg.get_lapack_funcs("getrf", [a])(a)[:2]


def geqrf(a):
    return scipy.linalg.qr(a, mode="raw")[0]


def reflections(a, scales):
    q = np.eye(len(a))
    for v, scale in zip((np.tril(a, -1) + np.eye(*a.shape)).T, scales, strict=False):
        q = q - scale * np.outer(q @ v, v.conj())
    return q


def ormqr(a, scales, other, left=True, transpose=False):
    q = each(reflections)(a, scales)
    q = adjoint(q) if transpose else q
    return q @ other if left else other @ q


def real(x):
    return x.real() if isinstance(x, Tensor) else x.real


def moduli(x):
    return real(x * x.conj())


def without_phases(svd):
    def invariants(x, full=False):
        s, u, v = svd(x, full)
        count = s.shape[-1]
        spans = [moduli(definite(vectors[..., count:])) for vectors in (u, v)]
        return s, real(u[..., :count] @ adjoint(v[..., :count])), moduli(u[..., :count]), moduli(v[..., :count]), *spans

    return invariants


def svd(x, full):
    u, s, vh = np.linalg.svd(x, full)
    return s, u, adjoint(vh)


def values_and_moduli(solver):
    def invariants(*args):
        values, vectors = solver(*args)
        return real(values), moduli(vectors)

    return invariants


def eigh(a, lower=True):
    return np.linalg.eigh(a, "L" if lower else "U")


def spectral_sums(eig):
    """Sums over the eigenpairs, whose order is open where moduli are equal."""

    def invariants(a):
        values, vectors = eig(a)
        return real((values**3).sum(-1)), (moduli(vectors) * moduli(values)[..., None, :]).sum(-1)

    return invariants


def ridge(a, b, penalty):
    return solve(adjoint(a) @ a + penalty * np.eye(a.shape[-1]), adjoint(a) @ b)


def lstsq(a, b):
    x, _, rank, s = np.linalg.lstsq(a, b, rcond=None)
    return x, moduli(a @ x - b).sum(0), rank, s


def tridiagonal(diagonals):
    return np.diag(diagonals[0, :-1], 1) + np.diag(diagonals[1]) + np.diag(diagonals[2, 1:], -1)


def complex_result(dtype):
    return ms.complex128 if dtype in (ms.float64, ms.complex128) else ms.complex64


FACTORS = [
    case(
        "cholesky",
        [
            *map(of_definite, [ops.cholesky, Tensor.cholesky, operator(ops.Cholesky)]),
            lambda x, upper=False: msl.cholesky(definite(x), not upper),
            lambda x, upper=False: msl.cho_factor(definite(x), not upper)[0],
        ],
        cholesky,
        [*SQUARES, Call(REGULAR, True)],
        EXACT,
        errors=[Raises(RuntimeError, "must be positive definite", Call(np.zeros((2, 2))))],
    ),
    case("lu_factor", [msl.lu_factor], each(lu_factor), [*SHAPES, Call(randn(21, 19))], result=(None, ms.int32)),
    case(
        "lu",
        [msl.lu],
        each(scipy.linalg.lu),
        [*SHAPES, Call(TALL, True)],
    ),
    case(
        "Lu",
        [operator(ops.Lu)],
        each(lambda a: (lu_factor(a)[0], scipy.linalg.lu(a)[0].real.argmax(0))),
        SHAPES,
        result=(None, ms.int32),
    ),
    case(
        "lu_unpack",
        [ops.lu_unpack, operator(ops.LuUnpack, 2)],
        each(unpack_lu),
        [Call(SQUARE, PIVOTS), Call(TALL, PIVOTS[:, :3]), Call(WIDE[0], np.array([2, 3, 3]))],
        errors=[
            Raises(ValueError, "pivots must be in [1, 4], got 0", Call(SQUARE, PIVOTS - 1)),
            Raises(ValueError, "'LU_pivots'", Call(SQUARE, PIVOTS[0])),
        ],
    ),
    case(
        "qr",
        [
            ops.qr,
            mint.linalg.qr,
            lambda x, mode="reduced": x.qr(mode == "reduced"),
            lambda x, mode="reduced": ops.Qr(mode == "complete")(x),
        ],
        np.linalg.qr,
        [*SHAPES, Call(TALL, "complete"), Call(WIDE, "complete")],
        errors=[Raises(ValueError, "'mode' must be", Call(TALL, "raw")), NOT_FLOAT],
    ),
    case("qr_r", [lambda x: ops.qr(x, "r")[1]], lambda x: np.linalg.qr(x, "r"), SHAPES),
    case("geqrf", [ops.geqrf, Tensor.geqrf, operator(ops.Geqrf)], each(geqrf), SHAPES),
    case(
        "orgqr",
        [ops.orgqr, Tensor.orgqr, operator(ops.Orgqr, 2)],
        lambda a, scales: each(reflections)(a, scales)[..., : a.shape[-1]],
        [Call(TALL / 2, randn(2, 3)), Call(SQUARE[0] / 2, randn(2))],
        errors=[
            Raises(ValueError, "more columns than rows", Call(WIDE, randn(2, 3))),
            Raises(ValueError, "at most 3 scales", Call(TALL, randn(2, 4))),
        ],
    ),
    case(
        "ormqr",
        [ops.ormqr, Tensor.ormqr, operator(ops.Ormqr, 3)],
        ormqr,
        [Call(TALL / 2, randn(2, 3), randn(2, 5, 4), True, transpose) for transpose in (False, True)]
        + [Call(TALL / 2, randn(2, 3), WIDE, False, transpose) for transpose in (False, True)],
        errors=[Raises(ValueError, "'other'", Call(TALL, randn(2, 3), WIDE))],
    ),
    case(
        "svd",
        [*map(without_phases, [ops.svd, Tensor.svd, operator(ops.Svd)])],
        without_phases(svd),
        [*SHAPES, Call(TALL, True), Call(WIDE, True), Call(randn(5, 4), True)],
        EXACT,
        as_real,
        [NOT_FLOAT],
    ),
    case(
        "singular_values",
        [lambda x: ops.svd(x, compute_uv=False), lambda x: ops.Svd(compute_uv=False)(x)[0]],
        lambda x: np.linalg.svd(x, compute_uv=False),
        SHAPES,
        result=as_real,
    ),
    case(
        "eigh",
        [
            values_and_moduli(lambda a, lower=True: msl.eigh(a, lower=lower)),
            values_and_moduli(lambda a, lower=True: ops.Eigh(True, lower)(a)),
            values_and_moduli(lambda a, lower=True: ops.SelfAdjointEig()(a if lower else a.mT)),
        ],
        values_and_moduli(eigh),
        [Call(SQUARE), Call(SQUARE, False), Call(randn(1, 1))],
        EXACT,
        as_real,
        NOT_SQUARE,
    ),
    case(
        "eigh_values",
        [lambda a: msl.eigh(a, eigvals_only=True, eigvals=(1, 2))],
        lambda a: np.linalg.eigvalsh(a)[..., 1:3],
        [Call(SQUARE)],
        result=as_real,
    ),
    case(
        "eigh_generalised",
        [values_and_moduli(lambda a, b, kind: msl.eigh(a, definite(b), type=kind))],
        values_and_moduli(each(lambda a, b, kind: scipy.linalg.eigh(a, definite(b), type=kind))),
        [Call(SQUARE, REGULAR, kind) for kind in (1, 2, 3)],
        EXACT,
        as_real,
        [Raises(ValueError, "'type' must be", Call(SQUARE, REGULAR, 4))],
    ),
    case(
        "eig",
        [spectral_sums(ops.eig), spectral_sums(lambda a: ops.Eig(True)(a))],
        spectral_sums(np.linalg.eig),
        [Call(SQUARE), Call(randn(1, 1)), Call(randn(7, 7) / 2)],
        EXACT,
        as_real,
        NOT_SQUARE,
    ),
    case(
        "eigvals",
        [lambda a: abs(ops.eigvals(a)), lambda a: abs(a.eigvals())],
        lambda a: np.sort(abs(np.linalg.eigvals(a))),
        [Call(SQUARE)],
        result=lambda dtype: as_real(complex_result(dtype)),
    ),
]

SOLVERS = [
    case(
        "inverse",
        [ops.inverse, Tensor.inverse, mint.inverse, mint.linalg.inv, msl.inv, operator(ops.MatrixInverse)],
        np.linalg.inv,
        SQUARES,
        errors=[*NOT_SQUARE, NOT_FLOAT, Raises(RuntimeError, "is singular", Call(SINGULAR))],
    ),
    case("inverse_adjoint", [lambda a: ops.MatrixInverse(True)(a)], lambda a: adjoint(np.linalg.inv(a)), SQUARES),
    case(
        "matrix_solve",
        [ops.matrix_solve, operator(ops.MatrixSolve, 2)],
        lambda a, b, is_adjoint=False: solve(a, b, 2 * is_adjoint),
        [Call(REGULAR, SIDES), Call(REGULAR, SIDES, True), Call(ONE, SIDES), Call(REGULAR, randn(3, 1, 4, 1))],
        errors=[
            Raises(
                ValueError,
                "matrix 1 of the batch must be invertible",
                Call(np.stack([np.eye(2), SINGULAR]), randn(2, 1)),
            ),
            Raises(ValueError, "'rhs' must have the rows", Call(REGULAR, TALL)),
        ],
    ),
    case(
        "solve_triangular",
        [msl.solve_triangular],
        lambda a, b, trans=0, lower=False, unit=False: solve(triangle(a, lower, unit), b, trans),
        [Call(DOMINANT, SIDES, trans, lower, trans == 1) for trans in (0, 1, 2) for lower in (False, True)]
        + [Call(DOMINANT[0], randn(4))],
        errors=[Raises(ValueError, "'trans' must be", Call(DOMINANT, SIDES, 3))],
    ),
    case(
        "triangular_solve",
        [mint.triangular_solve, Tensor.triangular_solve],
        lambda b, a, upper=True, transpose=False, unit=False: (solve(triangle(a, not upper, unit), b, transpose), a),
        [Call(SIDES, DOMINANT), Call(SIDES, DOMINANT[0], False, True), Call(SIDES[0], DOMINANT, True, False, True)],
    ),
    case(
        "MatrixTriangularSolve",
        [operator(ops.MatrixTriangularSolve, 2)],
        lambda a, b, lower=True, is_adjoint=False: solve(triangle(a, lower), b, 2 * is_adjoint),
        [Call(DOMINANT, SIDES), Call(DOMINANT, SIDES, False, True)],
    ),
    case(
        "cholesky_solve",
        [
            ops.cholesky_solve,
            Tensor.cholesky_solve,
            operator(ops.CholeskySolve, 2),
            lambda b, factor, upper=False: msl.cho_solve((factor, not upper), b),
        ],
        lambda b, factor, upper=False: solve(from_cholesky(factor, upper), b),
        [Call(SIDES, DOMINANT), Call(SIDES, DOMINANT[0], True)],
    ),
    case(
        "cholesky_inverse",
        [ops.cholesky_inverse, Tensor.cholesky_inverse, operator(ops.CholeskyInverse)],
        lambda factor, upper=False: np.linalg.inv(from_cholesky(factor, upper)),
        [Call(DOMINANT), Call(DOMINANT[0], True)],
    ),
    case(
        "lu_solve",
        [ops.lu_solve, Tensor.lu_solve, operator(ops.LuSolve, 3)],
        lambda b, lu, pivots: solve(from_lu(lu, pivots), b),
        [Call(SIDES, DOMINANT, PIVOTS), Call(SIDES, DOMINANT[0], PIVOTS[0])],
        errors=[Raises(ValueError, "pivots must be in [1, 4], got 5", Call(SIDES, DOMINANT, PIVOTS + 1))],
    ),
    case(
        "scipy_lu_solve",
        [lambda a, b, trans: msl.lu_solve(msl.lu_factor(a), b, trans)],
        solve,
        [Call(REGULAR, SIDES, 0), Call(REGULAR, SIDES, 1), Call(ONE, randn(4), 2)],
        EXACT,
    ),
    case(
        "TridiagonalSolve",
        [operator(ops.TridiagonalSolve, 2)],
        lambda diagonals, b: solve(each(tridiagonal)(diagonals) + (0 if len(b) else np.eye(4)), b),
        [Call(randn(2, 3, 4) / 2 + [[2], [1], [-2]], SIDES), Call(randn(3, 1), randn(1, 2))],
        errors=[Raises(ValueError, "is singular", Call(np.zeros((3, 4)), SIDES[0]))],
    ),
    case(
        "TridiagonalMatMul",
        [operator(ops.TridiagonalMatMul, 4)],
        lambda above, main, below, b: each(tridiagonal)(np.concatenate([above, main, below], -2)) @ b,
        [Call(*(randn(2, 1, 4, seed=seed) for seed in range(3)), SIDES)],
    ),
    case("pinv", [ops.pinv], np.linalg.pinv, [Call(TALL), Call(WIDE), Call(REGULAR)], EXACT),
    case(
        "pinv_hermitian",
        [lambda x: ops.pinv(x + adjoint(x), hermitian=True)],
        lambda x: np.linalg.inv(x + adjoint(x)),
        [Call(DOMINANT)],
        EXACT,
    ),
    case(
        "lstsq",
        [ops.lstsq, Tensor.lstsq, operator(ops.Lstsq, 2), lambda a, b: msl.lstsq(a, b)[0]],
        lambda a, b: np.linalg.pinv(a) @ b,
        [Call(TALL, randn(2, 5, 2)), Call(WIDE, randn(2, 3, 2)), Call(ONE, SIDES)],
        EXACT,
    ),
    case(
        "lstsq_details",
        [lambda a, b: msl.lstsq(a, b, driver="gelsd")],
        each(lstsq),
        [Call(TALL, randn(2, 5, 2))],
        EXACT,
        (None, as_real, ms.int64, as_real),
    ),
    case(
        "ridge",
        [
            lambda a, b, penalty: ops.MatrixSolveLs()(a, b, Tensor(penalty)),
            lambda a, b, penalty: ops.Lstsq(True, penalty)(a, b),
        ],
        ridge,
        [Call(TALL, randn(2, 5, 2), 0.5), Call(WIDE, randn(2, 3, 2), 2.0)],
        errors=[Raises(ValueError, "must not be negative", Call(TALL, TALL, -1.0))],
    ),
]

FUNCTIONS = [
    case(
        "det",
        [ops.det, Tensor.det, Tensor.matrix_determinant, msl.det, operator(ops.MatrixDeterminant)],
        np.linalg.det,
        [*SQUARES[:3], Call(randn(2, 0, 0))],
        errors=[*NOT_SQUARE, NOT_FLOAT],
    ),
    case(
        "slogdet",
        [ops.slogdet, Tensor.slogdet, Tensor.log_matrix_determinant, operator(ops.LogMatrixDeterminant)],
        np.linalg.slogdet,
        SQUARES,
    ),
    case("logdet", [ops.logdet, Tensor.logdet], lambda a: np.log(np.linalg.det(a)), [Call(DOMINANT)]),
    case(
        "ops.matrix_power",
        [ops.matrix_power, Tensor.matrix_power, operator(ops.MatrixPower)],
        np.linalg.matrix_power,
        [Call(REGULAR / 2, n) for n in (3, 0, -2)],
        errors=[Raises(ValueError, "must not be negative", Call(randint(1, 5, 2, 2), -1))],
    ),
    case(
        "matrix_exp",
        [ops.matrix_exp, operator(ops.MatrixExp)],
        each(scipy.linalg.expm),
        [Call(SQUARE * [[[0.1]], [[1.0]]]), Call(np.zeros((2, 2)))],
        errors=[*NOT_SQUARE, NOT_FLOAT],
    ),
    case(
        "MatrixLogarithm",
        [operator(ops.MatrixLogarithm)],
        each(scipy.linalg.logm),
        [Call(REGULAR), Call(DOMINANT[0])],
        COMPLEX,
        errors=[Raises(TypeError, "complex dtype", Call(REGULAR))],
    ),
    case(
        "cond",
        [ops.cond],
        lambda a, p=None: real(np.linalg.cond(a, p)),
        [Call(TALL), Call(WIDE, -2)] + [Call(REGULAR, p) for p in ("fro", "nuc", 1, -np.inf)],
        result=as_real,
        errors=[Raises(ValueError, "square matrices", Call(TALL, 1))],
    ),
    case(
        "spectral_norm",
        [ops.norm, ops.matrix_norm, mint.linalg.matrix_norm, mint.linalg.norm],
        np.linalg.norm,
        [Call(TALL, 2, (1, 2)), Call(TALL, -2, (2, 0), True), Call(WIDE, "nuc", (0, 1))],
        result=as_real,
    ),
    case(
        "scipy_block_diag",
        [msl.block_diag],
        scipy.linalg.block_diag,
        [Call(randn(2, 3), randn(4), randn(1, 1))],
        empty="the blocks have no batch axis",
    ),
]

CASES = FACTORS + SOLVERS + FUNCTIONS
