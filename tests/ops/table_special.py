import numpy as np
from op_cases import (
    COMPLEX,
    FLOATS,
    INTEGERS,
    NUMBERS,
    REALS,
    SIGNED,
    Call,
    OpCase,
    Raises,
    as_float,
    as_real,
    randn,
    uniform,
)
from scipy import special
from table_elementwise import POSITIVE, UNIT, binary, unary

import mindspore as ms
import mindspore.numpy as mnp
from mindspore import Tensor, mint, ops

WIDE = (ms.float32, ms.float64)
EDGES = np.array([0.0, -0.0, 1.0, -2.0, np.inf, -np.inf, np.nan])
EDGE_PAIRS = Call(EDGES[:, None], EDGES)
PIECEWISE = {"gradient": "the samples lie on jumps"}


def bessel(kind, domain):
    def reference(x):
        # Unlike SciPy, we take the limits at infinity of the functions that have one.
        limit = {"j": 0, "y": np.where(x > 0, 0, np.nan)}.get(kind[0])
        values = getattr(special, kind)(x)
        return values if limit is None else np.where(np.isinf(x), limit, values)

    skip = {"special": "SciPy gives NaN at infinity"} if kind in ("i0", "i1") else {}
    others = [ops.i0, Tensor.i0] if kind == "i0" else []
    return unary(
        f"bessel_{kind}", getattr(ops, f"Bessel{kind.capitalize()}"), reference, domain, FLOATS, others, skip=skip
    )


def on_edges(name, function, reference, **options):
    return OpCase(f"{name} at the edges", [function], reference, [EDGE_PAIRS], skip=PIECEWISE, **options)


def shift(name, operator_class, reference):
    samples = [Call(randn(3, 4), uniform(0, 2, 4)), Call(randn(5), 2)]
    return OpCase(name, [getattr(ops, name), getattr(Tensor, name), operator_class()], reference, samples, INTEGERS)


CASES = [
    *(bessel(kind, (-4, 4)) for kind in ("j0", "j1", "i0", "i0e", "i1", "i1e")),
    *(bessel(kind, POSITIVE) for kind in ("y0", "y1", "k0", "k0e", "k1", "k1e")),
    unary("lgamma", ops.Lgamma, lambda x: np.where(np.isinf(x), np.inf, special.gammaln(x)), POSITIVE, FLOATS),
    unary("digamma", ops.Digamma, special.digamma, POSITIVE, FLOATS),
    unary("erfinv", ops.Erfinv, special.erfinv, UNIT, FLOATS),
    unary(
        "sinc",
        ops.Sinc,
        np.sinc,
        dtypes=FLOATS + COMPLEX + SIGNED,
        result=as_float,
    ),
    OpCase("sinc near zero", [ops.sinc], np.sinc, [Call(np.array([0, 1e-9, 0.03, -0.033]))]),
    unary("logit", ops.Logit, special.logit, (0.1, 0.9), FLOATS),
    OpCase(
        "logit with eps",
        [lambda x: ops.logit(x, 0.25), ops.Logit(0.25)],
        lambda x: special.logit(np.clip(x, 0.25, 0.75)),
        [Call(uniform(0, 1, 3, 4))],
    ),
    OpCase(
        "polygamma",
        [ops.polygamma, ops.Polygamma()],
        special.polygamma,
        [Call(1, uniform(0.5, 3, 3, 4)), Call(np.array(2), uniform(-3.7, -3.55, 5)), Call(3, uniform(-0.6, -0.4, 5))],
        errors=[Raises(ValueError, "must not be negative", Call(-1, randn(3)))],
        skip={"empty": "the order is no batch"},
    ),
    OpCase(
        "mvlgamma",
        [lambda x: ops.mvlgamma(x, 3), lambda x: x.mvlgamma(3), ops.Mvlgamma(3)],
        lambda x: special.multigammaln(x, 3),
        [Call(uniform(1.5, 4, 3, 4))],
        skip={"special": "SciPy raises"},
    ),
    OpCase("zeta", [lambda q: ops.zeta(2.5, q)], lambda q: special.zeta(2.5, q), [Call(uniform(0.5, 3, 3, 4))]),
    binary(
        "zeta",
        ops.Zeta,
        special.zeta,
        (1.5, 4),
        FLOATS,
        skip={"gradient": "the exponent has none", "special": "SciPy misses a limit"},
    ),
    binary("igamma", ops.Igamma, special.gammainc, POSITIVE, FLOATS, skip={"second_gradient": "the shape has none"}),
    binary("igammac", ops.Igammac, special.gammaincc, POSITIVE, FLOATS, skip={"second_gradient": "the shape has none"}),
    binary("hypot", ops.Hypot, np.hypot, dtypes=FLOATS),
    binary("copysign", None, np.copysign, dtypes=FLOATS),
    on_edges("copysign", ops.copysign, np.copysign),
    OpCase(
        "nextafter",
        [ops.nextafter, Tensor.nextafter, ops.NextAfter()],
        np.nextafter,
        [Call(randn(3, 4), randn(4))],
        [ms.float64],
        looseness=1e-7,
    ),
    on_edges("fmod", ops.fmod, np.fmod),
    binary("fmax", ops.Fmax, np.fmax, dtypes=REALS),
    binary("fmin", ops.Fmin, np.fmin, dtypes=REALS),
    on_edges("fmax", ops.fmax, np.fmax),
    binary("heaviside", ops.Heaviside, lambda x, v: np.where(x == 0, v, x > 0).astype(x.dtype), dtypes=REALS),
    on_edges("heaviside", ops.heaviside, lambda x, v: np.where(x == 0, v, x > 0)),
    binary("ldexp", None, lambda a, b: a * 2.0**b, dtypes=FLOATS + SIGNED, result=as_float),
    binary("logaddexp2", None, np.logaddexp2, dtypes=FLOATS),
    binary("float_power", None, np.float_power, POSITIVE, REALS, result=lambda _: ms.float64),
    binary("xdivy", ops.Xdivy, np.divide, dtypes=FLOATS + COMPLEX),
    on_edges("xdivy", ops.xdivy, lambda a, b: np.where(a == 0, 0, a / b)),
    on_edges("DivNoNan", ops.DivNoNan(), lambda a, b: np.where(b == 0, 0, a / b)),
    on_edges("MulNoNan", ops.MulNoNan(), lambda a, b: np.where(b == 0, 0, a * b)),
    OpCase("MulNoNan", [ops.MulNoNan()], np.multiply, [Call(randn(3, 4), uniform(1, 2, 4))], NUMBERS),
    OpCase("DivNoNan", [ops.DivNoNan()], np.divide, [Call(randn(3, 4), uniform(1, 2, 4))], FLOATS + COMPLEX),
    OpCase(
        "SquaredDifference",
        [ops.SquaredDifference()],
        lambda a, b: (a - b) * np.conj(a - b),
        [Call(randn(3, 4), randn(4))],
        FLOATS + SIGNED + COMPLEX,
    ),
    binary("gcd", ops.Gcd, np.gcd, (-9, 9), INTEGERS),
    binary("lcm", ops.Lcm, np.lcm, (-5, 5), INTEGERS),
    shift("bitwise_left_shift", ops.LeftShift, np.left_shift),
    shift("bitwise_right_shift", ops.RightShift, np.right_shift),
    unary(
        "population_count",
        ops.PopulationCount,
        lambda x: np.unpackbits(x.reshape(-1, 1).view(np.uint8), axis=1).sum(1).reshape(x.shape),
        dtypes=INTEGERS,
        result=ms.uint8,
    ),
    OpCase("inv", [ops.inv, ops.Inv()], np.reciprocal, [Call(uniform(0.1, 2, 3, 4))], FLOATS + SIGNED),
    unary("sgn", None, lambda x: x / np.abs(x), dtypes=COMPLEX),
    unary("angle", ops.Angle, np.angle, dtypes=COMPLEX + WIDE, result=as_real),
    unary("view_as_real", None, lambda z: np.stack([z.real, z.imag], -1), dtypes=COMPLEX, result=as_real),
    OpCase("ComplexAbs", [ops.ComplexAbs()], np.abs, [Call(randn(3, 4))], COMPLEX, as_real),
    OpCase(
        "polar",
        [ops.polar, ops.Polar(), mint.polar],
        lambda r, angle: r * np.exp(1j * angle),
        [Call(uniform(0, 2, 3, 4), randn(3, 4))],
        WIDE,
        lambda dtype: COMPLEX[dtype is ms.float64],
        skip={"gradient": "the result is complex", "special": "infinite complex numbers have no one form"},
    ),
    unary("signbit", None, np.signbit, dtypes=REALS, result=ms.bool_),
    unary("isposinf", None, np.isposinf, dtypes=REALS, result=ms.bool_),
    unary("isneginf", None, np.isneginf, dtypes=REALS, result=ms.bool_),
    unary("isreal", None, np.isreal, dtypes=NUMBERS, result=ms.bool_),
    unary("positive", None, np.positive, dtypes=NUMBERS),
    unary("deg2rad", None, np.deg2rad, dtypes=FLOATS, others=[mnp.radians]),
    unary("rad2deg", None, np.rad2deg, dtypes=FLOATS),
    unary("eps", ops.Eps, lambda x: np.full_like(x, 2.0**-10), dtypes=[ms.float16]),
    OpCase(
        "approximate_equal",
        [
            lambda a, b: ops.approximate_equal(a, b, 1.0),
            lambda a, b: a.approximate_equal(b, 1.0),
            ops.ApproximateEqual(1.0),
        ],
        lambda a, b: np.abs(a - b) < 1,
        [Call(randn(3, 4), randn(3, 4, seed=1))],
        result=ms.bool_,
    ),
    OpCase("accumulate_n", [ops.accumulate_n, ops.AccumulateNV2()], sum, [Call([randn(3), randn(3, seed=1)])]),
    OpCase("NanToNum", [ops.NanToNum(1.0, 2.0, 3.0)], lambda x: np.nan_to_num(x, True, 1, 2, 3), [Call(randn(3, 4))]),
]
