"""Element-wise functions. Most are those of `mindspore.ops`."""

from __future__ import annotations

from typing import TYPE_CHECKING

from mindspore._functions.elementwise import (
    abs,
    acos,
    acosh,
    addcdiv,
    addcmul,
    allclose,
    arccos,
    arccosh,
    arcsin,
    arcsinh,
    arctan,
    arctan2,
    arctanh,
    asin,
    asinh,
    atan,
    atan2,
    atanh,
    bitwise_and,
    bitwise_or,
    bitwise_xor,
    ceil,
    clamp,
    clip,
    cos,
    cosh,
    div,
    divide,
    eq,
    erf,
    erfc,
    exp,
    exp2,
    expm1,
    floor,
    floor_divide,
    fmod,
    ge,
    greater,
    greater_equal,
    gt,
    imag,
    isclose,
    isfinite,
    isinf,
    isnan,
    le,
    lerp,
    less,
    less_equal,
    log,
    log1p,
    log2,
    log10,
    logaddexp,
    logical_and,
    logical_not,
    logical_or,
    logical_xor,
    lt,
    maximum,
    minimum,
    mul,
    nan_to_num,
    ne,
    neg,
    negative,
    not_equal,
    pow,
    real,
    reciprocal,
    remainder,
    round,
    rsqrt,
    sign,
    sin,
    sinh,
    square,
    tan,
    trunc,
    xlogy,
)  # fmt: skip
from mindspore._functions.elementwise import subtract as sub
from mindspore._functions.elementwise import trunc as fix
from mindspore._functions.special import erfinv, float_power, gcd, isneginf, logaddexp2, polar, sinc
from mindspore._native import arithmetic, layers

if TYPE_CHECKING:
    from mindspore._native import Operand, Tensor, Type

__all__ = [
    "abs", "acos", "acosh", "add", "addcdiv", "addcmul", "allclose", "arccos", "arccosh", "arcsin", "arcsinh", "arctan",
    "arctan2", "arctanh", "asin", "asinh", "atan", "atan2", "atanh", "bitwise_and", "bitwise_not", "bitwise_or",
    "bitwise_xor", "ceil", "clamp", "clip", "cos", "cosh", "div", "divide", "eq", "equal", "erf", "erfc", "erfinv",
    "exp", "exp2", "expm1", "fix", "float_power", "floor", "floor_divide", "fmod", "frac", "gcd", "ge", "greater",
    "greater_equal", "gt", "imag", "isclose", "isfinite", "isinf", "isnan", "isneginf", "le", "lerp", "less",
    "less_equal", "log", "log1p", "log2", "log10", "logaddexp", "logaddexp2", "logical_and", "logical_not",
    "logical_or", "logical_xor", "lt", "maximum", "minimum", "mul", "nan_to_num", "ne", "neg", "negative", "not_equal",
    "polar", "pow", "real", "reciprocal", "remainder", "round", "rsqrt", "sigmoid", "sign", "sin", "sinc", "sinh",
    "softmax", "sqrt", "square", "sub", "tan", "tanh", "trunc", "xlogy",
]  # fmt: skip


def add(input: Operand, other: Operand, *, alpha: Operand = 1) -> Tensor:
    """`input + alpha * other`."""
    return arithmetic.add_scaled(input, other, alpha)


def sqrt(input: Tensor) -> Tensor:
    """The square root."""
    return arithmetic.sqrt(input)


def frac(input: Tensor) -> Tensor:
    """The fractional part, which has the sign of `input`."""
    return arithmetic.frac(input)


def bitwise_not(input: Tensor) -> Tensor:
    """Inverts each bit of integers or booleans."""
    return arithmetic.bitwise_not(input)


def sigmoid(input: Tensor) -> Tensor:
    """`1 / (1 + exp(-input))`."""
    return arithmetic.sigmoid(input)


def tanh(input: Tensor) -> Tensor:
    """The hyperbolic tangent."""
    return arithmetic.tanh(input)


def softmax(input: Tensor, dim: int, *, dtype: Type | None = None) -> Tensor:
    """Exponentials that sum to one along `dim`."""
    return layers.softmax(input if dtype is None else arithmetic.cast(input, dtype), dim)


def equal(input: Tensor, other: Tensor) -> bool:
    """Whether the two tensors have the same shape and the same elements."""
    return arithmetic.equal(input, other)
