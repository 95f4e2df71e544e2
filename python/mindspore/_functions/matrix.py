"""Matrix products, triangles and diagonals."""

from __future__ import annotations

from typing import TYPE_CHECKING

from mindspore._native import layers, matrix

if TYPE_CHECKING:
    from mindspore._native import Operand, Tensor

__all__ = ["addmm", "baddbmm", "bmm", "diagonal", "einsum", "ger", "matmul", "mm", "outer", "tril", "triu"]


def matmul(input: Tensor, other: Tensor) -> Tensor:
    """The matrix product. A vector counts as one row or one column, and leading axes broadcast."""
    return layers.matmul(input, other)


def mm(input: Tensor, mat2: Tensor) -> Tensor:
    """The product of two matrices."""
    return matrix.mm(input, mat2, False, False)


def bmm(input_x: Tensor, mat2: Tensor) -> Tensor:
    """The products of the matrices in the last two axes."""
    return matrix.bmm(input_x, mat2, False, False)


def addmm(input: Tensor, mat1: Tensor, mat2: Tensor, *, beta: Operand = 1, alpha: Operand = 1) -> Tensor:
    """`beta * input + alpha * mm(mat1, mat2)`."""
    return matrix.addmm(input, mat1, mat2, beta, alpha)


def baddbmm(input: Tensor, batch1: Tensor, batch2: Tensor, beta: Operand = 1, alpha: Operand = 1) -> Tensor:
    """`beta * input + alpha * bmm(batch1, batch2)`."""
    return matrix.baddbmm(input, batch1, batch2, beta, alpha)


def outer(input: Tensor, vec2: Tensor) -> Tensor:
    """The outer product of two vectors."""
    return matrix.outer(input, vec2)


def einsum(equation: str, *operands: Tensor) -> Tensor:
    """Sums products of the operands' elements, as an equation in Einstein's notation such as "ij,jk->ik" says."""
    return matrix.einsum(equation, operands)


def tril(input: Tensor, diagonal: int = 0) -> Tensor:
    """The matrices with zeros above the given diagonal."""
    return matrix.tril(input, diagonal)


def triu(input: Tensor, diagonal: int = 0) -> Tensor:
    """The matrices with zeros below the given diagonal."""
    return matrix.triu(input, diagonal)


def diagonal(input: Tensor, offset: int = 0, dim1: int = 0, dim2: int = 1) -> Tensor:
    """A diagonal of two axes, as the last axis."""
    return matrix.diagonal(input, offset, dim1, dim2)


ger = outer
