"""Matrix products and triangles."""

from __future__ import annotations

from typing import TYPE_CHECKING

from mindspore._functions.matrix import addmm, einsum, matmul, mm, outer, tril, triu
from mindspore._native import matrix

if TYPE_CHECKING:
    from mindspore._native import Operand, Tensor

__all__ = ["addmm", "baddbmm", "bmm", "einsum", "matmul", "mm", "outer", "tril", "triu"]


def bmm(input: Tensor, mat2: Tensor) -> Tensor:
    """The products of the matrices in the last two axes."""
    return matrix.bmm(input, mat2, False, False)


def baddbmm(input: Tensor, batch1: Tensor, batch2: Tensor, *, beta: Operand = 1, alpha: Operand = 1) -> Tensor:
    """`beta * input + alpha * bmm(batch1, batch2)`."""
    return matrix.baddbmm(input, batch1, batch2, beta, alpha)
