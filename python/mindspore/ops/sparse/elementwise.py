"""Functions of each stored value. The other elements stay zero, even where the function of zero is not."""

from __future__ import annotations

from collections.abc import Callable
from typing import TYPE_CHECKING, TypeVar

from mindspore._functions import elementwise
from mindspore._native import arithmetic, neural
from mindspore.common.sparse_tensor import COOTensor, CSRTensor, checked

if TYPE_CHECKING:
    from mindspore._native import Tensor

__all__ = [
    "coo_abs", "coo_acos", "coo_acosh", "coo_asin", "coo_asinh", "coo_atan", "coo_atanh", "coo_ceil", "coo_cos",
    "coo_cosh", "coo_exp", "coo_expm1", "coo_floor", "coo_inv", "coo_isfinite", "coo_isinf", "coo_isnan", "coo_log",
    "coo_log1p", "coo_neg", "coo_relu", "coo_relu6", "coo_round", "coo_sigmoid", "coo_sin", "coo_sinh", "coo_softsign",
    "coo_sqrt", "coo_square", "coo_tan", "coo_tanh", "csr_abs", "csr_acos", "csr_acosh", "csr_asin", "csr_asinh",
    "csr_atan", "csr_atanh", "csr_ceil", "csr_cos", "csr_cosh", "csr_exp", "csr_expm1", "csr_floor", "csr_inv",
    "csr_isfinite", "csr_isinf", "csr_isnan", "csr_log", "csr_log1p", "csr_neg", "csr_relu", "csr_relu6", "csr_round",
    "csr_sigmoid", "csr_sin", "csr_sinh", "csr_softsign", "csr_sqrt", "csr_square", "csr_tan", "csr_tanh",
]  # fmt: skip

_Sparse = TypeVar("_Sparse", COOTensor, CSRTensor)
_OnValues = Callable[["Tensor"], "Tensor"]


def _lifted(name: str, function: _OnValues, kind: type[_Sparse]) -> Callable[[_Sparse], _Sparse]:
    def lifted(x: _Sparse) -> _Sparse:
        return checked(name, "x", x, kind)._with_values(function(x.values))

    lifted.__name__ = lifted.__qualname__ = name
    lifted.__doc__ = f"`ops.{function.__name__}` of each stored value of a {kind.__name__}."
    return lifted


def _both(function: _OnValues) -> tuple[Callable[[COOTensor], COOTensor], Callable[[CSRTensor], CSRTensor]]:
    name = function.__name__
    return _lifted(f"coo_{name}", function, COOTensor), _lifted(f"csr_{name}", function, CSRTensor)


coo_abs, csr_abs = _both(arithmetic.abs)
coo_acos, csr_acos = _both(arithmetic.acos)
coo_acosh, csr_acosh = _both(arithmetic.acosh)
coo_asin, csr_asin = _both(arithmetic.asin)
coo_asinh, csr_asinh = _both(arithmetic.asinh)
coo_atan, csr_atan = _both(arithmetic.atan)
coo_atanh, csr_atanh = _both(arithmetic.atanh)
coo_ceil, csr_ceil = _both(arithmetic.ceil)
coo_cos, csr_cos = _both(arithmetic.cos)
coo_cosh, csr_cosh = _both(arithmetic.cosh)
coo_exp, csr_exp = _both(arithmetic.exp)
coo_expm1, csr_expm1 = _both(arithmetic.expm1)
coo_floor, csr_floor = _both(arithmetic.floor)
coo_inv, csr_inv = _both(elementwise.inv)
coo_isfinite, csr_isfinite = _both(arithmetic.isfinite)
coo_isinf, csr_isinf = _both(arithmetic.isinf)
coo_isnan, csr_isnan = _both(arithmetic.isnan)
coo_log, csr_log = _both(arithmetic.log)
coo_log1p, csr_log1p = _both(arithmetic.log1p)
coo_neg, csr_neg = _both(arithmetic.neg)
coo_relu, csr_relu = _both(arithmetic.relu)
coo_relu6, csr_relu6 = _both(arithmetic.relu6)
coo_round, csr_round = _both(arithmetic.round)
coo_sigmoid, csr_sigmoid = _both(arithmetic.sigmoid)
coo_sin, csr_sin = _both(arithmetic.sin)
coo_sinh, csr_sinh = _both(arithmetic.sinh)
coo_softsign, csr_softsign = _both(neural.softsign)
coo_sqrt, csr_sqrt = _both(arithmetic.sqrt)
coo_square, csr_square = _both(arithmetic.square)
coo_tan, csr_tan = _both(arithmetic.tan)
coo_tanh, csr_tanh = _both(arithmetic.tanh)
