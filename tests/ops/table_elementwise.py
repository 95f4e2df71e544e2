import operator

import numpy as np
from op_cases import (
    COMPLEX,
    EVERY,
    FLOATS,
    INTEGERS,
    NUMBERS,
    ORDERED,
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

import mindspore as ms
import mindspore.numpy as mnp
from mindspore import Tensor, mint, ops

SHAPES = [(3, 4), (), (2, 1, 37)]
BITS = (*INTEGERS, ms.bool_)


def spellings(name, operator_class, *others):
    namesakes = [getattr(home, name) for home in (Tensor, mint, mint.special, mnp) if hasattr(home, name)]
    return [getattr(ops, name), *dict.fromkeys(namesakes), *([operator_class()] if operator_class else []), *others]


def unary(name, operator_class, reference, domain=(-2, 2), dtypes=FLOATS + COMPLEX, others=(), **options):
    samples = [Call(uniform(*domain, *shape)) for shape in SHAPES]
    errors = [Raises(TypeError, "must be Tensor, got 'text'", Call("text"))]
    return OpCase(name, spellings(name, operator_class, *others), reference, samples, dtypes, errors=errors, **options)


def binary(name, operator_class, reference, domain=(-2, 2), dtypes=NUMBERS, others=(), **options):
    pairs = [((3, 4), (3, 4)), ((2, 1, 37), (3, 1)), ((), (5,))]
    samples = [Call(uniform(*domain, *a), uniform(0.4, 1.5, *b, seed=1)) for a, b in pairs]
    errors = [Raises(ValueError, "do not broadcast", Call(np.ones((2, 3), int), np.ones(4, int)))]
    return OpCase(name, spellings(name, operator_class, *others), reference, samples, dtypes, errors=errors, **options)


def on_floats(function):
    return lambda *arrays: function(*(x.astype(float) if x.dtype.kind in "biu" else x for x in arrays))


def truncated(a, b):
    return np.trunc(np.divide(a, b, dtype=float))


def conversions(dtype):
    """The further ways to convert to `dtype`, each taking a tensor and that dtype."""
    names = {ms.bool_: "bool", ms.uint8: "byte", ms.int16: "short", ms.int32: "int", ms.int64: "long"}
    names |= {ms.float16: "half", ms.bfloat16: "bfloat16", ms.float32: "float", ms.float64: "double"}

    def in_place(x, _):
        x = x.copy()
        assert x.set_dtype(dtype) is dtype
        return x

    yield from (in_place, lambda x, _: x.type_as(ops.ones(1, dtype)))
    if dtype in names:
        yield lambda x, _: getattr(x, names[dtype])()
    if dtype in FLOATS:
        yield from (mnp.asfarray, lambda x, _: ops.mixed_precision_cast(dtype, [x])[0])


def scaled_errors(name):
    return [
        Raises(TypeError, f"{name}: 'other' must be", Call(A, "text")),
        Raises(ValueError, f"{name}: shapes (3, 4) and (4, 3)", Call(A, A.T, alpha=2)),
    ]


POSITIVE, UNIT = (0.2, 3), (-0.9, 0.9)
COMPARES = {"result": ms.bool_, "dtypes": ORDERED}
INEXACT = {"dtypes": FLOATS + COMPLEX + SIGNED, "result": as_float}
A, B, C = randn(3, 4), randn(3, 4, seed=1), uniform(0.5, 1, 4)

CASES = [
    unary("abs", ops.Abs, np.abs, dtypes=NUMBERS, others=[abs, ops.absolute, mnp.absolute], result=as_real),
    unary("neg", ops.Neg, np.negative, dtypes=NUMBERS, others=[operator.neg, ops.negative, mnp.negative]),
    unary("sign", ops.Sign, np.sign, dtypes=REALS),
    unary("square", ops.Square, np.square, dtypes=NUMBERS),
    unary("sqrt", ops.Sqrt, on_floats(np.sqrt), POSITIVE, **INEXACT),
    unary("rsqrt", ops.Rsqrt, lambda x: 1 / np.sqrt(x), POSITIVE),
    unary("reciprocal", ops.Reciprocal, lambda x: 1 / x, POSITIVE, others=[ops.inv, ops.Inv()], **INEXACT),
    unary("exp", ops.Exp, on_floats(np.exp), **INEXACT),
    unary("exp2", None, np.exp2),
    unary("expm1", ops.Expm1, np.expm1),
    unary("log", ops.Log, on_floats(np.log), POSITIVE, **INEXACT),
    unary("log2", None, on_floats(np.log2), POSITIVE, **INEXACT),
    unary("log10", None, np.log10, POSITIVE),
    unary("log1p", ops.Log1p, np.log1p, UNIT),
    unary("sin", ops.Sin, np.sin),
    unary("cos", ops.Cos, np.cos),
    unary("tan", ops.Tan, np.tan, UNIT),
    unary("asin", ops.Asin, np.arcsin, UNIT, others=[ops.arcsin, mnp.arcsin]),
    unary("acos", ops.ACos, np.arccos, UNIT, others=[ops.arccos, mnp.arccos]),
    unary("atan", ops.Atan, np.arctan, UNIT, others=[ops.arctan, mnp.arctan]),
    unary("sinh", ops.Sinh, np.sinh),
    unary("cosh", ops.Cosh, np.cosh),
    unary("asinh", ops.Asinh, np.arcsinh, others=[ops.arcsinh, mnp.arcsinh]),
    unary("acosh", ops.Acosh, np.arccosh, (1.2, 3), others=[ops.arccosh, mnp.arccosh]),
    unary("atanh", ops.Atanh, np.arctanh, UNIT, others=[ops.arctanh, mnp.arctanh]),
    unary("erf", ops.Erf, special.erf, dtypes=FLOATS),
    unary("erfc", ops.Erfc, special.erfc, dtypes=FLOATS),
    unary("floor", ops.Floor, np.floor, dtypes=REALS),
    unary("ceil", ops.Ceil, np.ceil, dtypes=REALS),
    unary("trunc", ops.Trunc, np.trunc, dtypes=REALS, others=[mint.fix, mnp.fix]),
    unary("round", ops.Round, np.round, dtypes=REALS, others=[round, ops.Rint(), mnp.rint]),
    unary("frac", None, lambda x: x - np.trunc(x), dtypes=FLOATS),
    unary("invert", ops.Invert, np.invert, dtypes=BITS, others=[operator.invert, Tensor.bitwise_not, mint.bitwise_not]),
    unary("logical_not", ops.LogicalNot, np.logical_not, dtypes=EVERY, result=ms.bool_),
    unary("isnan", ops.IsNan, np.isnan, dtypes=EVERY, result=ms.bool_),
    unary("isinf", ops.IsInf, np.isinf, dtypes=EVERY, result=ms.bool_),
    unary("isfinite", ops.IsFinite, np.isfinite, dtypes=EVERY, result=ms.bool_),
    unary("conj", ops.Conj, np.conj),
    unary("real", ops.Real, np.real, result=as_real),
    unary("imag", ops.Imag, np.imag, result=as_real),
    OpCase("Tensor.tanh", [Tensor.tanh, mint.tanh, mnp.tanh], np.tanh, [Call(A)]),
    OpCase("Tensor.sigmoid", [Tensor.sigmoid, mint.sigmoid], special.expit, [Call(A)]),
    binary("add", ops.Add, np.add, dtypes=EVERY, others=[operator.add]),
    binary("sub", ops.Sub, np.subtract, others=[operator.sub, ops.subtract, mnp.subtract]),
    binary("mul", ops.Mul, np.multiply, dtypes=EVERY, others=[operator.mul, ops.multiply, mnp.multiply]),
    binary(
        "div",
        ops.Div,
        np.divide,
        others=[operator.truediv, ops.true_divide, ops.RealDiv(), mnp.divide, mnp.true_divide],
        result=as_float,
    ),
    binary("floor_divide", ops.FloorDiv, np.floor_divide, dtypes=REALS, others=[operator.floordiv, ops.floor_div]),
    binary("truncate_div", ops.TruncateDiv, truncated, dtypes=(ms.float32, ms.float64, *INTEGERS)),
    binary("remainder", ops.FloorMod, np.remainder, dtypes=REALS, others=[operator.mod, ops.floor_mod, mnp.mod]),
    binary("fmod", ops.Mod, np.fmod, dtypes=REALS, others=[ops.truncate_mod, ops.TruncateMod()]),
    binary("pow", ops.Pow, np.power, POSITIVE, others=[operator.pow, mnp.power]),
    binary("atan2", ops.Atan2, np.arctan2, dtypes=FLOATS, others=[ops.arctan2, mnp.arctan2]),
    binary("logaddexp", None, np.logaddexp, dtypes=FLOATS),
    binary("xlogy", ops.Xlogy, special.xlogy, dtypes=FLOATS),
    binary("maximum", ops.Maximum, np.maximum, dtypes=ORDERED),
    binary("minimum", ops.Minimum, np.minimum, dtypes=ORDERED),
    binary("eq", ops.Equal, np.equal, dtypes=EVERY, others=[operator.eq, ops.equal, mnp.equal], result=ms.bool_),
    binary(
        "ne",
        ops.NotEqual,
        np.not_equal,
        dtypes=EVERY,
        others=[operator.ne, ops.not_equal, mnp.not_equal],
        result=ms.bool_,
    ),
    binary("lt", ops.Less, np.less, others=[operator.lt, ops.less, mnp.less], **COMPARES),
    binary("le", ops.LessEqual, np.less_equal, others=[operator.le, ops.less_equal, mnp.less_equal], **COMPARES),
    binary("gt", ops.Greater, np.greater, others=[operator.gt, ops.greater, mnp.greater], **COMPARES),
    binary(
        "ge", ops.GreaterEqual, np.greater_equal, others=[operator.ge, ops.greater_equal, mnp.greater_equal], **COMPARES
    ),
    binary("bitwise_and", ops.BitwiseAnd, np.bitwise_and, dtypes=BITS, others=[operator.and_]),
    binary("bitwise_or", ops.BitwiseOr, np.bitwise_or, dtypes=BITS, others=[operator.or_]),
    binary("bitwise_xor", ops.BitwiseXor, np.bitwise_xor, dtypes=BITS, others=[operator.xor]),
    binary("logical_and", ops.LogicalAnd, np.logical_and, **COMPARES),
    binary("logical_or", ops.LogicalOr, np.logical_or, **COMPARES),
    binary("logical_xor", ops.LogicalXor, np.logical_xor, **COMPARES),
    OpCase(
        "div_rounded",
        [ops.div, Tensor.div],
        lambda a, b, rounding_mode: a // b if rounding_mode == "floor" else truncated(a, b),
        [Call(3 * A, B, rounding_mode=mode) for mode in ("floor", "trunc")],
        (*SIGNED, ms.float64),
        errors=[Raises(ValueError, "'rounding_mode' must be", Call(A, B, rounding_mode="up"))],
    ),
    OpCase("RealDiv", [ops.RealDiv()], truncated, [Call(3 * A, B)], SIGNED),
    OpCase("fmod_signs", [ops.fmod], np.fmod, [Call(3 * A, B)], FLOATS + SIGNED),
    OpCase("remainder_signs", [ops.remainder], np.remainder, [Call(3 * A, B)], FLOATS + SIGNED),
    OpCase("pow_number", [ops.pow], np.power, [Call(abs(A), n) for n in (0, 1, 2, 3, -1, 1.7)] + [Call(2.0, A)]),
    OpCase(
        "xlogy_zero",
        [ops.xlogy],
        special.xlogy,
        [Call(np.zeros(4, "f"), np.array([0, -1, np.nan, 2], "f"))],
        FLOATS[:1],
    ),
    OpCase(
        "add_alpha",
        [mint.add, Tensor.add],
        lambda a, b, alpha: a + alpha * b,
        [Call(A, B, alpha=3), Call(A, 2, alpha=3)],
        NUMBERS,
        errors=scaled_errors("add"),
    ),
    OpCase(
        "sub_alpha",
        [mint.sub, Tensor.sub, ops.subtract],
        lambda a, b, alpha: a - alpha * b,
        [Call(A, B, alpha=0.5), Call(A, np.arange(4, dtype=np.int32), alpha=0.1)],
        errors=scaled_errors("sub"),
    ),
    OpCase(
        "round_decimals",
        [ops.round, Tensor.round, mnp.around],
        np.round,
        [Call(A, decimals=1), Call(40 * A, decimals=-1)],
        (*FLOATS, ms.int32),
    ),
    OpCase(
        "addn",
        [ops.addn, ops.AddN()],
        sum,
        [Call([A, B, A]), Call((A,))],
        NUMBERS,
        errors=[Raises(ValueError, "shapes must be equal", Call([A, C])), Raises(ValueError, "empty", Call([]))],
    ),
    OpCase("addcmul", spellings("addcmul", ops.Addcmul), lambda a, b, c, v: a + v * b * c, [Call(A, B, C, 0.5)]),
    OpCase("addcdiv", spellings("addcdiv", ops.Addcdiv), lambda a, b, c, v: a + v * b / c, [Call(A, B, C, 0.5)]),
    OpCase(
        "lerp",
        spellings("lerp", ops.Lerp),
        lambda a, b, weight: a + weight * (b - a),
        [Call(A, B, 0.25), Call(A, B, 0.75), Call(A, B, C)],
        skip={"special": "the two-sided formula gives an infinity where NumPy's gives NaN"},
    ),
    OpCase(
        "clamp",
        [ops.clamp, ops.clip, Tensor.clamp, ops.clip_by_value, mnp.clip],
        np.clip,
        [Call(A, -0.5, 0.5), Call(A, None, C), Call(A, B, None), Call(A, 1, -1)],
        errors=[Raises(ValueError, "at least one", Call(A))],
    ),
    OpCase(
        "where",
        [ops.where, ops.select, ops.Select(), mint.where, mnp.where, lambda mask, a, b: a.where(mask, b)],
        np.where,
        [Call(A > 0, A, B), Call(C > 0.7, A, False)],
        EVERY,
        errors=[Raises(TypeError, "'condition' must have dtype Bool", Call(A, A, B))],
    ),
    OpCase(
        "masked_fill",
        spellings("masked_fill", ops.MaskedFill),
        lambda x, mask, value: np.where(mask, value, x),
        [Call(A, B > 0, 1), Call(A, C > 0.7, randn())],
        EVERY,
    ),
    OpCase(
        "nan_to_num",
        spellings("nan_to_num", None),
        np.nan_to_num,
        [Call(A, nan=1.0, posinf=2.0, neginf=-3.0), Call(A)],
        (ms.float64, ms.int32),
    ),
    OpCase(
        "isclose",
        [ops.isclose, Tensor.isclose, mnp.isclose, lambda a, b, *options: ops.IsClose(*options)(a, b)],
        np.isclose,
        [
            Call(A, A + B / 10, 0.05, 0.02),
            Call(np.array([np.nan, 1, np.inf]), np.array([np.nan, np.inf, np.inf]), 1, 0, True),
        ],
        (ms.float32, ms.float64),
        ms.bool_,
    ),
    OpCase(
        "allclose",
        [lambda *args: Tensor(ops.allclose(*args))],
        np.allclose,
        [Call(A, A + 1e-3, 0, 1e-2), Call(A, B)],
        (ms.float32, ms.float64),
        ms.bool_,
    ),
    OpCase(
        "array_equal",
        [mnp.array_equal, lambda a, b: Tensor(mint.equal(a, b))],
        np.array_equal,
        [Call(A, A), Call(A, B), Call(A, A[None])],
        EVERY,
        ms.bool_,
    ),
    OpCase(
        "Complex",
        [ops.Complex()],
        lambda a, b: np.stack([a, b], -1).view(complex)[..., 0],
        [Call(A, B)],
        FLOATS[:1],
        ms.complex64,
    ),
    *(
        OpCase(
            f"cast_{dtype}",
            [ops.cast, ops.Cast(), Tensor.astype, Tensor.to, Tensor.type, mnp.asarray, mnp.array, *conversions(dtype)],
            lambda x, _: x,
            [Call(abs(3 * A), dtype)],
            ORDERED,
            dtype,
            skip={} if dtype in FLOATS else {"special": "only floats have NaN and infinities"},
        )
        for dtype in EVERY
    ),
]
