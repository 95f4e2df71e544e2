"""The ops that MindSpore exports without listing them in its documentation."""

import itertools

import numpy as np
from op_cases import COMPLEX, EVERY, FLOATS, NUMBERS, REALS, SIGNED, Call, OpCase, Raises, randint, randn
from table_arrangement import space_to_batch
from table_layout import configured, padded, scattered
from table_reduction import first_k

import mindspore as ms
from mindspore import mint, ops

X, M, V = randn(3, 4, 5), randn(3, 4), randn(5)
PLACES = randint(0, 4, 3, 2, 5)


def segments(operator, reduce, empty, dtypes=FLOATS + SIGNED):
    def reference(x, ids):
        results = np.full((ids.max(initial=-1) + 1, *x.shape[1:]), empty, float)
        for id in np.unique(ids):
            results[id] = reduce(x[ids == id], 0)
        return results

    samples = [Call(randn(5, 2), np.array([0, 0, 2, 2, 2])), Call(V, np.array([1, 1, 1, 2, 4], "i"))]
    errors = [
        Raises(ValueError, "must rise from at least 0, got 0 after 1", Call(M, np.array([1, 0, 2]))),
        Raises(ValueError, "got -1", Call(M, np.array([-1, 0, 2]))),
        Raises(ValueError, "'segment_ids' must have shape (3,)", Call(M, np.array([0]))),
        Raises(MemoryError, "at most 2**48", Call(M, np.array([0, 0, 2**63 - 1]))),
    ]
    return OpCase(operator.name, [operator()], reference, samples, dtypes, errors=errors, looseness=4)


def running_logs(x, axis, exclusive, reverse):
    turn = (lambda y: np.flip(y, axis)) if reverse else (lambda y: y)
    logs = np.logaddexp.accumulate(np.insert(turn(x), 0, -np.inf, axis), axis)
    return turn(np.delete(logs, -1 if exclusive else 0, axis))


def running_logs_case(exclusive, **options):
    return OpCase(
        f"CumulativeLogsumexp_{exclusive}",
        [lambda x, axis, *flags: ops.CumulativeLogsumexp(*flags)(x, axis)],
        running_logs,
        [Call(X, 1, exclusive, False), Call(X, -1, exclusive, True)],
        **options,
    )


def bound(operator, side):
    return OpCase(
        operator.name,
        [lambda x, values: operator()(x.sort()[0], values)],
        lambda x, values: np.reshape(
            [np.searchsorted(*row, side) for row in zip(np.sort(x), values, strict=True)], values.shape
        ),
        [Call(M, M[:, ::2])],
        REALS,
        ms.int32,
    )


CASES = [
    segments(ops.SegmentSum, np.sum, 0),
    segments(ops.SegmentProd, np.prod, 1),
    segments(ops.SegmentMax, np.max, 0),
    segments(ops.SegmentMin, np.min, 0),
    segments(ops.SegmentMean, np.mean, 0),
    running_logs_case(False),
    running_logs_case(True, skip={"gradient": "the first result is infinite"}),
    bound(ops.LowerBound, "left"),
    bound(ops.UpperBound, "right"),
    OpCase(
        "TensorToTuple", [lambda x: ops.TupleToTensor()(ops.TensorToTuple()(x), x.dtype)], np.copy, [Call(V)], SIGNED
    ),
    OpCase("IdentityN", [ops.IdentityN()], list, [Call([M, X])], EVERY),
    OpCase("Fills", [ops.Fills(), ops.fills], np.full_like, [Call(M, 3)], EVERY),
    OpCase(
        "expand",
        [ops.expand, ops.Expand()],
        np.broadcast_to,
        [Call(randn(4, 1), (2, 4, 3)), Call(V, np.array([2, 5]))],
        EVERY,
        skip={"empty": "the shape is given"},
    ),
    OpCase("reverse", [ops.reverse], np.flip, [Call(X, (0, 2))], EVERY),
    OpCase("Roll", [configured(ops.Roll)], np.roll, [Call(X, (1, -2), (0, 2)), Call(X, 3)], EVERY),
    OpCase(
        "PadV3",
        [
            lambda x, widths, mode: ops.PadV3(mode)(x, widths),
            lambda x, widths, mode: ops.PadV3(mode, False)(x, widths[::2] + widths[1::2]),
        ],
        padded,
        [Call(X, (1, 2, 0, 3), mode) for mode in ("constant", "reflect", "edge", "circular")],
        errors=[Raises(ValueError, "'mode' must be", Call(X, (1, 1), "replicate"))],
    ),
    OpCase(
        "SpaceToBatch",
        [configured(ops.SpaceToBatch)],
        lambda x, size, paddings: space_to_batch(x, (size, size), paddings),
        [Call(randn(2, 3, 3, 4), 2, [[1, 0], [0, 2]])],
    ),
    OpCase(
        "BatchToSpaceNDV2",
        [
            lambda x, blocks, crops: ops.BatchToSpaceNDV2()(
                ops.space_to_batch_nd(x, blocks, crops.tolist()), blocks, crops
            )
        ],
        lambda x, *_: x,
        [Call(randn(3, 3, 3, 4), np.array([2, 3]), np.array([[1, 0], [0, 2]]))],
    ),
    OpCase(
        "UnravelIndex",
        [ops.UnravelIndex()],
        lambda places, dims: np.stack(np.unravel_index(places, dims)),
        [Call(np.array([0, 7, 11], "i"), np.array([3, 4], "i"))],
        (ms.int32,),
    ),
    OpCase("mint.take", [mint.take], np.take, [Call(X, np.array([[0, -1], [7, 7]]))], skip={"empty": "none to take"}),
    OpCase("top_k", [ops.top_k], first_k, [Call(X, 2)], result=(None, ms.int32)),
    OpCase(
        "mirror_pad",
        [lambda x, widths, mode: ops.mirror_pad(x, widths, mode.upper())],
        np.pad,
        [Call(M, np.array([[0, 0], [3, 1]]), "reflect")],
    ),
    OpCase(
        "cartesian_prod",
        [ops.cartesian_prod],
        lambda *xs: np.reshape(list(itertools.product(*xs)), (-1, len(xs))),
        [Call(V, randn(2), randn(3)), Call(V)],
        NUMBERS,
    ),
    OpCase(
        "ConjugateTranspose",
        [ops.ConjugateTranspose()],
        lambda x, order: x.conj().transpose(order),
        [Call(X, (2, 0, 1))],
        FLOATS + COMPLEX,
    ),
    OpCase(
        "DiagPart",
        [ops.DiagPart()],
        lambda x: np.einsum("ijij->ij", x),
        [Call(randn(2, 3, 2, 3))],
        NUMBERS,
        errors=[Raises(ValueError, "DiagPart: the shape must have two equal halves", Call(M))],
        skip={"empty": "the halves would differ"},
    ),
    OpCase(
        "SplitV",
        [configured(ops.SplitV)],
        lambda x, *_: np.split(x, [1, 3], 2),
        [Call(X, [1, -1, 2], 2, 3), Call(X, (1, 2, 2), -1, 3)],
        EVERY,
        errors=[Raises(ValueError, "at most one -1", Call(X, [-1, -1], 0, 2))],
    ),
    OpCase(
        "TensorScatterElements",
        [lambda x, axis, *rest: ops.TensorScatterElements(axis)(x, *rest)],
        scattered(False),
        [Call(X, 1, PLACES, randn(3, 2, 5))],
    ),
    OpCase(
        "ScatterAddWithAxis",
        [lambda x, axis, *rest: ops.ScatterAddWithAxis(axis)(x, *rest)],
        scattered(True),
        [Call(X, 1, PLACES, randn(3, 2, 5))],
    ),
    OpCase(
        "CountNonZero", [configured(ops.CountNonZero)], np.count_nonzero, [Call(X, 1), Call(X)], EVERY[::-1], ms.int64
    ),
    OpCase(
        "EuclideanNorm",
        [ops.EuclideanNorm()],
        lambda x, axes: np.sqrt((np.abs(x) ** 2.0).sum(tuple(axes))),
        [Call(X, np.array([0, 2]))],
        FLOATS + COMPLEX + SIGNED,
    ),
    OpCase(
        "Histogram",
        [configured(ops.Histogram)],
        lambda x, bins, *ends: np.histogram(x, bins, ends)[0],
        [Call(X, 4, -1.0, 1.0)],
        (ms.float32, ms.int32),
    ),
    OpCase(
        "Quantile",
        [lambda x, q, axis: ops.Quantile(axis)(x, q)],
        np.quantile,
        [Call(X, 0.3, 1)],
        skip={"special": "NumPy interpolates infinities to NaN"},
    ),
    OpCase(
        "NthElement",
        [lambda x, n, reverse: ops.NthElement(reverse)(x, n)],
        lambda x, n, reverse: np.sort(x)[..., -1 - n if reverse else n],
        [Call(X, 1, False), Call(X, 0, True)],
        REALS,
    ),
    OpCase(
        "kthvalue",
        [mint.kthvalue],
        lambda x, k, axis=-1: [result.take(-1, axis) for result in first_k(x, k, axis, False)],
        [Call(X, 2), Call(X, 3, 0)],
        REALS,
        (None, ms.int64),
        [Raises(ValueError, "'k' must be in [1, 5], got 0", Call(X, 0))],
    ),
    OpCase(
        "Bucketize",
        [configured(ops.Bucketize)],
        np.digitize,
        [Call(M, [-1.0, 1.0, 2.0])],
        FLOATS + SIGNED,
        ms.int32,
    ),
]
