"""Older names that published models still use, mostly as `F.name`."""

from __future__ import annotations

import math
import operator
from collections.abc import Callable, Sequence
from typing import Any

from mindspore._functions import elementwise
from mindspore._native import Type, arithmetic
from mindspore.common._nested import map_tensors
from mindspore.ops.composite import HyperMap
from mindspore.ops.primitives import plain, reduction

__all__ = [
    "bool_and", "bool_not", "bool_or", "floordiv", "floormod", "hyper_add", "list_getitem", "list_len", "make_list",
    "make_range", "make_tuple", "mixed_precision_cast", "pows", "reduce_max", "reduce_mean", "reduce_min",
    "scalar_add", "scalar_div", "scalar_eq", "scalar_floordiv", "scalar_ge", "scalar_gt", "scalar_le", "scalar_lt",
    "scalar_mod", "scalar_mul", "scalar_ne", "scalar_pow", "scalar_sub", "shape_mul", "switch", "tensor_add",
    "tensor_div", "tensor_exp", "tensor_floordiv", "tensor_ge", "tensor_gt", "tensor_le", "tensor_lt", "tensor_mod",
    "tensor_mul", "tensor_pow", "tensor_sub", "tuple_getitem", "tuple_len",
]  # fmt: skip

tensor_add, tensor_sub, tensor_mul, tensor_div = elementwise.add, elementwise.sub, elementwise.mul, plain.RealDiv()
tensor_ge, tensor_gt, tensor_le, tensor_lt = elementwise.ge, elementwise.gt, elementwise.le, elementwise.less
tensor_exp = elementwise.exp
tensor_pow = pows = elementwise.pow
tensor_floordiv = floordiv = elementwise.floor_div
tensor_mod = floormod = elementwise.floor_mod
reduce_max, reduce_mean, reduce_min = reduction.ReduceMax(), reduction.ReduceMean(), reduction.ReduceMin()
hyper_add: Callable[..., Any] = HyperMap(operator.add)

scalar_add, scalar_sub, scalar_mul, scalar_div = operator.add, operator.sub, operator.mul, operator.truediv
scalar_floordiv, scalar_mod, scalar_pow = operator.floordiv, operator.mod, operator.pow
scalar_eq, scalar_ne, scalar_ge, scalar_gt = operator.eq, operator.ne, operator.ge, operator.gt
scalar_le, scalar_lt = operator.le, operator.lt
bool_and, bool_or, bool_not = operator.and_, operator.or_, operator.not_
tuple_getitem = list_getitem = operator.getitem
tuple_len = list_len = len
make_range = range


def make_tuple(*items: Any) -> tuple[Any, ...]:
    """The arguments as a tuple."""
    return items


def make_list(*items: Any) -> list[Any]:
    """The arguments as a list."""
    return list(items)


def shape_mul(shape: Sequence[int]) -> int:
    """The number of elements in a tensor of this shape."""
    return math.prod(shape)


def switch(cond: Any, true_branch: Any, false_branch: Any) -> Any:
    """One of two values, by a condition."""
    return true_branch if cond else false_branch


def mixed_precision_cast(dst_type: Type, x: Any) -> Any:
    """`x` with each floating-point tensor in it cast to `dst_type`."""
    return map_tensors(
        lambda tensor: arithmetic.cast(tensor, dst_type) if tensor.dtype.is_floating_point else tensor, x
    )
