"""Polynomials, convolutions, histograms, padding and coordinates of `mindspore.numpy`, against NumPy."""

import numpy as np
from op_cases import COMPLEX, EVERY, FLOATS, REALS, Call, OpCase, Raises, randint, randn, uniform

import mindspore as ms
import mindspore.numpy as mnp

X, M, V, W = randn(3, 4, 5), randn(3, 6), randn(7), randn(4)
WIDE = (ms.float64, ms.float32)
EXACT = (*FLOATS, *COMPLEX, ms.int32, ms.int64)
LENGTHS = [(7, 4), (4, 7), (3, 6), (6, 3), (4, 4), (1, 3)]
SLIDES = [Call(randn(n), randn(m, seed=1), mode) for n, m in LENGTHS for mode in ("full", "same", "valid")]
NOT_EMPTY = {"empty": "NumPy refuses an empty input"}
BINNED = {"special": "the range must be finite", "gradient": "counts are constant", **NOT_EMPTY}
POINTS, EDGES = uniform(0, 4, 40, 2), np.array([0.0, 1.0, 1.5, 3.0])
WIDTHS = ((2, 9), (0, 1))


def namesake(name, samples, dtypes=FLOATS, reference=None, spelling=None, **options):
    spellings = [spelling or getattr(mnp, name.split()[0])]
    return OpCase(f"numpy.{name}", spellings, reference or getattr(np, name.split()[0]), samples, dtypes, **options)


def flat(function):
    def flattened(*args, **kwargs):
        counts, edges = function(*args, **kwargs)
        return counts, *edges

    return flattened


def cross(a, b, axisa=-1, axisb=-1, axisc=-1, axis=None):
    """NumPy is giving up plane vectors."""
    axisa, axisb, axisc = (axisa, axisb, axisc) if axis is None else (axis,) * 3
    a, b = np.moveaxis(a, axisa, -1), np.moveaxis(b, axisb, -1)
    spatial = np.cross(*(np.pad(x, [(0, 0)] * (x.ndim - 1) + [(0, 3 - x.shape[-1])]) for x in (a, b)))
    return spatial[..., 2] if a.shape[-1] == b.shape[-1] == 2 else np.moveaxis(spatial, -1, axisc)


CASES = [
    namesake(
        "convolve",
        SLIDES,
        EXACT,
        skip=NOT_EMPTY,
        errors=[Raises(ValueError, "'mode' must be", Call(V, W, "all")), Raises(ValueError, "'v' must", Call(V, M))],
    ),
    namesake("correlate", SLIDES, FLOATS + COMPLEX, skip=NOT_EMPTY),
    namesake("polymul", [Call(V, W)], EXACT, skip=NOT_EMPTY),
    namesake("polyadd", [Call(V, W), Call(W, V)], EXACT, errors=[Raises(ValueError, "at most one axis", Call(M, V))]),
    namesake("polysub", [Call(V, W), Call(W, V)], EXACT),
    namesake("polyder", [Call(V), Call(V, 3), Call(W, 9)], EXACT, looseness=2),
    namesake(
        "polyint",
        [Call(V), Call(W, 2, [3, 5]), Call(W, 3, 2), Call(W, 0)],
        errors=[Raises(ValueError, "1 or 3 constants", Call(V, 3, [1, 2]))],
    ),
    namesake("ediff1d", [Call(M), Call(V, 2, [3, 4])], EXACT),
    namesake(
        "gradient",
        [Call(X), Call(V, 0.5), Call(M, 2.0, 0.25), Call(X, axis=(2, 0), edge_order=2), Call(M[:2], axis=0)],
        looseness=4,
        skip=NOT_EMPTY,
        errors=[Raises(ValueError, "more than 1 positions", Call(M[:1])), Raises(TypeError, "spacings", Call(X, 1, 2))],
    ),
    namesake("unwrap", [Call(5 * V), Call(5 * M, 4.5, 0), Call(5 * M, 1.0)], skip={"special": "no phase is infinite"}),
    namesake(
        "geomspace",
        [Call(uniform(1, 2, 3), uniform(5, 9, 2, 1), 4, axis=-1), Call(-uniform(1, 2), -8, 3, False)],
        (ms.float32,),
        skip={"special": "the bounds are finite"},
        errors=[Raises(ValueError, "must not be zero", Call(0, 4))],
    ),
    namesake(
        "cross",
        [Call(randn(4, a), randn(b, seed=1)) for a in (3, 2) for b in (3, 2)]
        + [Call(X, X + 1, axis=0), Call(M, M.T + 1, 0, 1, 0)],
        EXACT,
        cross,
        looseness=8,
        skip={"special": "the reference multiplies by the missing component"},
        errors=[Raises(ValueError, "2 or 3 components", Call(W, W))],
    ),
    namesake(
        "multi_dot",
        [Call([randn(5, 2), randn(2, 6), M.T, randn(3, 1)]), Call([W, randn(4, 6), M.T]), Call([W, randn(4, 7), V])],
        WIDE,
        np.linalg.multi_dot,
        looseness=8,
        errors=[Raises(ValueError, "must hold matrices", Call([W, W, W]))],
    ),
    namesake(
        "cov",
        [
            Call(M),
            Call(V, V * V),
            Call(V),
            Call(M.T, None, False, True),
            Call(M, 2 * M[:2, ::-1], ddof=2),
            Call(M, fweights=randint(1, 4, 6), aweights=uniform(1, 2, 6)),
        ],
        WIDE,
        skip=NOT_EMPTY,
    ),
    namesake("corrcoef", [Call(M), Call(V, V * V), Call(M.T, rowvar=False), Call(V)], WIDE, skip=NOT_EMPTY),
    namesake(
        "histogram",
        [
            Call(POINTS),
            Call(POINTS, EDGES),
            Call(POINTS, 3, (1, 3), weights=POINTS + 1, density=True),
            Call(np.ones(3), 3),
        ],
        WIDE,
        skip=BINNED,
        errors=[
            Raises(ValueError, "rising order", Call(V, EDGES[::-1].copy())),
            Raises(ValueError, "must be positive", Call(V, 0)),
            Raises(ValueError, "finite and rising", Call(V, 3, (2, 1))),
        ],
    ),
    namesake("histogram_bin_edges", [Call(POINTS), Call(POINTS, 4, (1, 3)), Call(POINTS, EDGES)], WIDE, skip=BINNED),
    namesake(
        "histogram2d",
        [Call(*POINTS.T, 3), Call(*POINTS.T, EDGES), Call(*POINTS.T, [2, EDGES], density=True)],
        WIDE,
        skip=BINNED,
    ),
    namesake(
        "histogramdd",
        [Call(POINTS, (2, 3), [None, (1, 3)], weights=POINTS[:, 0]), Call(list(POINTS.T), 2), Call(POINTS[:, 0], 3)],
        WIDE,
        flat(np.histogramdd),
        flat(mnp.histogramdd),
        skip=BINNED,
    ),
    namesake("bincount", [Call(randint(0, 6, 7)), Call(randint(0, 6, 7), minlength=9)], result=ms.float32),
    namesake("bincount with weights", [Call(randint(0, 6, 7), V)], WIDE),
    namesake(
        "digitize",
        [Call(np.append(POINTS, EDGES), edges, right) for edges in (EDGES, EDGES[::-1]) for right in (False, True)],
        result=ms.int32,
        errors=[Raises(ValueError, "rise or fall", Call(V, np.array([1.0, 3.0, 2.0])))],
    ),
    *(
        namesake(
            f"pad {mode} {options}",
            [Call(M, WIDTHS, mode, **options), Call(V, 3, mode, **options)],
            dtypes,
            skip=NOT_EMPTY,
        )
        for mode, options, dtypes in [
            ("constant", {"constant_values": (0.1, 2)}, FLOATS),
            ("constant", {}, EVERY),
            ("edge", {}, EVERY),
            ("wrap", {}, EVERY),
            ("reflect", {}, EVERY),
            ("symmetric", {}, EVERY),
            ("maximum", {"stat_length": (2, 9)}, REALS),
            ("minimum", {}, REALS),
            ("mean", {"stat_length": 3}, (*WIDE, ms.int32)),
            ("median", {}, (*WIDE, ms.int32)),
        ]
    ),
    *(
        namesake(
            f"pad {mode} {options}",
            [Call(M, WIDTHS, mode, **options), Call(V, 3, mode, **options)],
            (*WIDE, ms.int32),
            looseness=4,
            skip={"special": "infinities cancel", **NOT_EMPTY},
        )
        for mode, options in [
            ("linear_ramp", {"end_values": (5, -3)}),
            ("reflect", {"reflect_type": "odd"}),
            ("symmetric", {"reflect_type": "odd"}),
        ]
    ),
    namesake(
        "ravel_multi_index",
        [Call([randint(-4, 9, 5), randint(-4, 9, 5, seed=1)], (3, 4), *rest) for rest in (["clip"], ["wrap", "F"])],
        result=ms.int32,
        errors=[Raises(ValueError, "must have 2 items", Call([[1]], (3, 4)))],
    ),
    namesake(
        "unravel_index",
        [Call(randint(0, 24, 2, 5), (2, 3, 4), order) for order in "CF"],
        result=ms.int32,
        errors=[Raises(ValueError, "'order' must be", Call(1, (3, 4), "K"))],
    ),
    namesake(
        "intersect1d",
        [Call(randint(0, 9, 3, 4), randint(3, 14, 9), return_indices=True)],
        result=(ms.int64, ms.int32, ms.int32),
    ),
    namesake("array_equiv", [Call(W, np.stack([W, W])), Call(W, W + 3), Call(W, V)], result=ms.bool_),
]
