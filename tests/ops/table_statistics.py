import numpy as np
from op_cases import COMPLEX, FLOATS, ORDERED, REALS, SIGNED, Call, OpCase, Raises, randint, randn, uniform
from scipy import integrate
from scipy.spatial import distance

import mindspore as ms
import mindspore.numpy as mnp
from mindspore import Tensor, mint, ops

X = randn(3, 4, 5)
ALONG = [Call(X, 1), Call(X, -1), Call(randn(7), 0)]
HOLES = np.where(randn(3, 4, 5, seed=1) > 0.8, np.nan, X)
ZEROS = np.array([[2.0, 0, 3, 4], [0, 1.5, 0, 2]])
BAD_AXIS = [Raises(ValueError, "must be in [-3, 2]", Call(X, 3))]
INEXACT = FLOATS + COMPLEX
COUNTS = {"gradient": "counts have none"}
ORDERS = (2.0, 1.0, 3.0, 0.5, np.inf)


def wide(dtype):
    return ms.int64 if dtype in SIGNED else dtype


def running(accumulate):
    def reference(x, axis):
        values = accumulate(x, axis)
        positions = np.indices(x.shape)[axis]
        return values, np.maximum.accumulate(np.where((x == values) | (x != x), positions, 0), axis)

    return reference


def median(x, axis, skip_nan=False):
    count = (x == x).sum(axis, keepdims=True)
    rank = np.where(skip_nan | (count == x.shape[axis]), np.maximum(count - 1, 0) // 2, count)
    positions = np.take_along_axis(np.argsort(x, axis, kind="stable"), rank, axis)
    return np.take_along_axis(x, positions, axis).squeeze(axis), positions.squeeze(axis)


def exclusive_reversed_product(x, axis):
    return np.flip(np.delete(np.cumprod(np.insert(np.flip(x, axis), 0, 1, axis), axis), -1, axis), axis)


def renorm(x, p, axis, limit):
    others = tuple(other for other in range(x.ndim) if other != axis % x.ndim)
    norms = (np.abs(x) ** p).sum(others, keepdims=True) ** (1 / p)
    return x * np.where(norms > limit, limit / norms, 1)


def cosine(a, b, dim=1):
    return (a * b).sum(dim) / (np.linalg.norm(a, axis=dim) * np.linalg.norm(b, axis=dim))


def by_torch_names(reference, **defaults):
    """A NumPy reduction, with `dim`, `keepdim` and `correction`."""
    names = {"dim": "axis", "keepdim": "keepdims", "correction": "ddof"}
    return lambda x, **given: reference(x, **{names[name]: value for name, value in (defaults | given).items()})


def mint_reduction(name, reference, **options):
    samples = [Call(X, dim=1), Call(X), Call(X, dim=-1, keepdim=True)]
    return OpCase(f"mint.{name}", [getattr(mint, name)], reference, samples, **options)


CASES = [
    OpCase(
        "cumprod",
        [ops.cumprod, Tensor.cumprod, mint.cumprod, ops.CumProd(), mnp.cumprod],
        np.cumprod,
        [*ALONG, Call(ZEROS, 1)],
        INEXACT + SIGNED,
        wide,
        BAD_AXIS,
    ),
    OpCase("CumProd", [ops.CumProd(True, True)], exclusive_reversed_product, ALONG),
    OpCase("mint.cumsum", [mint.cumsum], np.cumsum, ALONG, INEXACT + SIGNED, wide),
    OpCase(
        "cummax",
        [ops.cummax, Tensor.cummax, mint.cummax, lambda x, axis: ops.Cummax(axis)(x)],
        running(np.maximum.accumulate),
        ALONG,
        ORDERED,
        (None, ms.int64),
        BAD_AXIS,
    ),
    OpCase(
        "cummin",
        [ops.cummin, Tensor.cummin, lambda x, axis: ops.Cummin(axis)(x)],
        running(np.minimum.accumulate),
        ALONG,
        ORDERED,
        (None, ms.int32),
    ),
    OpCase("mint.cummin", [mint.cummin], running(np.minimum.accumulate), ALONG, result=(None, ms.int64)),
    OpCase("logcumsumexp", [ops.logcumsumexp, Tensor.logcumsumexp], np.logaddexp.accumulate, ALONG, errors=BAD_AXIS),
    OpCase(
        "logcumsumexp over a wide range",
        [ops.logcumsumexp],
        np.logaddexp.accumulate,
        [Call(np.array([-np.inf, -2000, -1999, 0, 3000, 1]), 0)],
        skip={"gradient": "the sample is infinite"},
    ),
    OpCase(
        "diff",
        [ops.diff, Tensor.diff, mint.diff, mnp.diff],
        np.diff,
        [Call(X), Call(X, 2, 1), Call(X, 0), Call(X, 9), Call(X, 1, 0, randn(1, 4, 5), randn(2, 4, 5))],
        INEXACT + SIGNED + (ms.bool_,),
        looseness=3,
    ),
    OpCase(
        "trapz",
        [ops.trapz, lambda y, x=None, dx=1.0, dim=-1: mnp.trapz(y, x, dx, dim)],
        lambda y, x=None, dx=1.0, dim=-1: integrate.trapezoid(y, x, dx, dim),
        [
            Call(X, dx=0.5),
            Call(X[..., :2]),
            Call(X[..., :1]),
            Call(X, randn(4), dim=1),
            Call(X, randn(3, 4, 5, seed=1), dim=0),
        ],
        errors=[Raises(ValueError, "must have 5 positions", Call(X, randn(2)))],
    ),
    OpCase("nansum", [ops.nansum, Tensor.nansum, mint.nansum, mnp.nansum], np.nansum, [Call(HOLES, 1), Call(HOLES)]),
    OpCase("nanmean", [ops.nanmean, Tensor.nanmean, mnp.nanmean], np.nanmean, [Call(HOLES, 2), Call(HOLES, (0, 1))]),
    OpCase("ptp", [Tensor.ptp, mnp.ptp], np.ptp, [*ALONG, Call(X)], FLOATS + SIGNED),
    OpCase(
        "aminmax",
        [ops.aminmax, Tensor.aminmax],
        lambda x, axis=0: (x.min(axis), x.max(axis)),
        [Call(X, axis=1), Call(X), Call(X, axis=None)],
        REALS,
    ),
    OpCase(
        "argmax_with_value",
        [Tensor.argmax_with_value],
        lambda x, axis: (x.max(axis), x.argmax(axis)),
        ALONG,
        result=(None, ms.int64),
    ),
    OpCase(
        "argmin_with_value",
        [Tensor.argmin_with_value],
        lambda x, axis: (x.min(axis), x.argmin(axis)),
        ALONG,
        result=(None, ms.int64),
    ),
    OpCase(
        "sum_to_size",
        [Tensor.sum_to_size],
        lambda x, *_: x.sum((0, 2))[:, None],
        [Call(X, 4, 1), Call(X, (4, 1))],
        errors=[Raises(ValueError, "must broadcast to shape", Call(X, 2))],
    ),
    OpCase(
        "median",
        [ops.median, Tensor.median, mint.median, lambda x, axis: ops.Median(axis=axis)(x)],
        median,
        ALONG,
        REALS,
        (None, ms.int64),
        [*BAD_AXIS, Raises(ValueError, "empty", Call(randn(0), 0))],
    ),
    OpCase("mint.median of all", [mint.median], np.median, [Call(randn(3, 5))], skip={"empty": "it is an error"}),
    OpCase(
        "nanmedian",
        [ops.nanmedian, Tensor.nanmedian, lambda x, axis: ops.Median(axis=axis, ignore_nan=True)(x)],
        lambda x, axis: median(x, axis, True),
        [Call(HOLES, 2)],
        result=(None, ms.int64),
    ),
    OpCase(
        "quantile",
        [lambda x, q, **options: ops.quantile(x, Tensor(q, ms.float64), **options)],
        np.quantile,
        [Call(X, 0.3, axis=1), Call(X, [0, 0.45, 1], axis=-1, keepdims=True), Call(X, [0.2, 0.9])],
        errors=[Raises(ValueError, "'q' must be in [0, 1]", Call(X, 1.5))],
        skip={"special": "NumPy interpolates infinities to NaN"},
    ),
    OpCase(
        "nanquantile",
        [ops.nanquantile, Tensor.nanquantile],
        np.nanquantile,
        [Call(HOLES, 0.3, 2)],
        skip={"special": "as for quantile"},
    ),
    OpCase(
        "bincount",
        [ops.bincount, Tensor.bincount],
        np.bincount,
        [Call(randint(0, 6, 20)), Call(randint(0, 3, 5), minlength=7)],
        result=ms.float32,
    ),
    OpCase(
        "mint.bincount",
        [mint.bincount],
        np.bincount,
        [Call(randint(0, 6, 20))],
        result=ms.int64,
        errors=[
            Raises(ValueError, "must not be negative", Call(np.array([1, -1]))),
            Raises(TypeError, "integer", Call(randn(3))),
        ],
    ),
    OpCase(
        "bincount with weights",
        [ops.bincount, mint.bincount, lambda x, weights: ops.Bincount()(x, x.max() + 1, weights)],
        np.bincount,
        [Call(randint(0, 6, 20), randn(20))],
        (ms.float32, ms.float64),
    ),
    OpCase(
        "histc",
        [ops.histc, Tensor.histc, mint.histc],
        lambda x, bins, *ends: np.histogram(x, bins, ends or None)[0],
        [Call(X, 4, -1, 1), Call(X, 7), Call(np.ones(3), 3)],
        (ms.float32, ms.float64, ms.int32),
        errors=[Raises(ValueError, "finite and rising", Call(X, 4, 1, -1))],
        skip=COUNTS | {"special": "the range of the data is not finite"},
    ),
    OpCase(
        "HistogramFixedWidth",
        [ops.HistogramFixedWidth(5)],
        lambda x, ends: np.histogram(np.clip(x, *ends), 5, ends)[0],
        [Call(X, np.array([-1.0, 1.5]))],
        result=ms.int32,
    ),
    OpCase(
        "cov",
        [ops.cov, Tensor.cov],
        lambda x, correction=1, **weights: np.cov(x, ddof=correction, **weights),
        [
            Call(randn(3, 6)),
            Call(randn(6), correction=0),
            Call(randn(3, 6), fweights=randint(1, 4, 6), aweights=uniform(0.5, 1, 6)),
        ],
        errors=[Raises(ValueError, "'fweights' must have shape", Call(randn(3, 6), fweights=randint(1, 4, 5)))],
    ),
    OpCase(
        "cdist",
        [ops.cdist, mint.cdist, lambda a, b, p: ops.Cdist(p)(a, b)],
        lambda a, b, p: np.linalg.norm(a[..., None, :] - b[..., None, :, :], p, -1),
        [*(Call(X, np.array([[4.0] * 5, [-4, 5, -5, 4, -4]]), p) for p in ORDERS), Call(X, randn(3, 6, 5), 0.0)],
        errors=[Raises(ValueError, "rows of one length", Call(X, randn(2, 4), 2.0))],
    ),
    OpCase(
        "pdist",
        [ops.pdist, lambda x, p: ops.Pdist(p)(x)],
        lambda x, p: distance.pdist(x, "minkowski", p=p),
        [Call(randn(5, 3), p) for p in ORDERS[:3]],
    ),
    OpCase(
        "dist",
        [ops.dist],
        lambda a, b, p: np.linalg.norm((a - b).ravel(), p),
        [Call(X, randn(5), p) for p in ORDERS],
        looseness=2,
    ),
    OpCase(
        "cosine_similarity", [ops.cosine_similarity], cosine, [Call(X, randn(3, 4, 5, seed=1)), Call(X, randn(5), -1)]
    ),
    OpCase(
        "renorm",
        [ops.renorm, Tensor.renorm, lambda x, *settings: ops.Renorm(*settings)(x)],
        renorm,
        [Call(X, 2, 1, 3.5), Call(X, 1, -1, 9.0), Call(randn(6), 2, 0, 0.5)],
    ),
    OpCase("LpNorm", [ops.LpNorm([0, 2], 3)], lambda x: (np.abs(x) ** 3).sum((0, 2)) ** (1 / 3), [Call(X)]),
    OpCase("L2Loss", [ops.L2Loss()], lambda x: (x * x).sum() / 2, [Call(X)]),
    OpCase("SquareSumAll", [ops.SquareSumAll()], lambda x, y: ((x * x).sum(), (y * y).sum()), [Call(X, X + 1)]),
    OpCase("ReduceStd", [ops.ReduceStd(1)], lambda x: (x.std(1, ddof=1), x.mean(1)), [Call(X)]),
    OpCase("EqualCount", [ops.EqualCount()], lambda a, b: [[(a == b).sum()]], [Call(X, np.abs(X))], REALS, skip=COUNTS),
    OpCase("FloatStatus", [ops.FloatStatus()], lambda x: [[not np.isfinite(x).all()]], [Call(X)], result=ms.float32),
    OpCase("var with a negative ddof", [ops.var], lambda x, axis, ddof: x.var(axis, ddof=ddof), [Call(X, 1, -1)]),
    mint_reduction("mean", by_torch_names(np.mean)),
    mint_reduction("prod", by_torch_names(np.prod)),
    mint_reduction("amax", by_torch_names(np.max)),
    mint_reduction("amin", by_torch_names(np.min)),
    mint_reduction("argmin", by_torch_names(np.argmin), result=ms.int64),
    mint_reduction("all", by_torch_names(np.all), dtypes=[ms.bool_]),
    mint_reduction("any", by_torch_names(np.any), dtypes=[ms.bool_]),
    mint_reduction("var", by_torch_names(np.var, correction=1)),
    mint_reduction("std", by_torch_names(np.std, correction=1)),
    mint_reduction("var_mean", by_torch_names(lambda x, **how: (x.var(ddof=1, **how), x.mean(**how)))),
    mint_reduction("std_mean", by_torch_names(lambda x, **how: (x.std(ddof=1, **how), x.mean(**how)))),
    mint_reduction("norm", by_torch_names(np.linalg.norm)),
    OpCase(
        "mint.count_nonzero", [mint.count_nonzero], np.count_nonzero, [Call(ZEROS, 1), Call(ZEROS)], result=ms.int64
    ),
    OpCase(
        "vector_norm",
        [ops.vector_norm, mint.linalg.vector_norm, mint.norm],
        lambda x, p, axis=None: np.linalg.norm(x if axis else x.ravel(), p, axis),
        [Call(X, 3, 1), Call(randn(3, 4), 1), Call(X, -np.inf)],
    ),
    OpCase(
        "matrix_norm",
        [ops.matrix_norm, mint.linalg.matrix_norm],
        lambda x, order="fro", axes=(-2, -1): np.linalg.norm(x, order, axes),
        [Call(X), Call(X, 1), Call(X, -np.inf, (2, 0))],
        errors=[Raises(ValueError, "must have 2 axes", Call(X, 1, (0,)))],
    ),
]
