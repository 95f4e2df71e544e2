"""Diagonals, and bands of them. Those above the main one have positive numbers."""

from __future__ import annotations

from typing import TYPE_CHECKING

from mindspore._native import Int64, diagonals, shape

if TYPE_CHECKING:
    from mindspore._native import Ints, Operand, Tensor, Type

__all__ = [
    "block_diag", "diag", "diag_embed", "diagflat", "diagonal_scatter", "matrix_band_part", "matrix_diag",
    "matrix_diag_part", "matrix_set_diag", "tril_indices", "triu_indices",
]  # fmt: skip


def diag(input: Tensor) -> Tensor:
    """A tensor with the shape of `input` twice over, which has its elements where both halves of the index agree."""
    return diagonals.diag_doubled(input)


def diagflat(input: Tensor, offset: int = 0) -> Tensor:
    """A square matrix with all the elements on one diagonal."""
    return diagonals.diag(shape.reshape(input, -1), offset)


def diag_embed(input: Tensor, offset: int = 0, dim1: int = -2, dim2: int = -1) -> Tensor:
    """Square matrices in the axes `dim1` and `dim2`, with the last axis on one diagonal."""
    return diagonals.diag_embed(input, offset, dim1, dim2)


def diagonal_scatter(input: Tensor, src: Tensor, offset: int = 0, dim1: int = 0, dim2: int = 1) -> Tensor:
    """A copy with `src` where `diagonal` would read."""
    return diagonals.diagonal_scatter(input, src, offset, dim1, dim2)


def block_diag(*inputs: Tensor) -> Tensor:
    """A matrix with the inputs along its diagonal, and zeros elsewhere."""
    return diagonals.block_diag(inputs)


def matrix_band_part(x: Tensor, lower: int, upper: int) -> Tensor:
    """Keeps `lower` diagonals below the main one and `upper` above it, or all if negative, and zeroes the rest."""
    return diagonals.matrix_band_part(x, lower, upper)


def matrix_diag_part(x: Tensor, k: Ints, padding_value: Operand, align: str = "RIGHT_LEFT") -> Tensor:
    """Diagonal `k` of each matrix, or those from `k[1]` down to `k[0]` as rows.

    Short ones are padded: `align` says to which side those above the main one go, and those below it.
    """
    return diagonals.matrix_diag_part(x, k, padding_value, align)


def matrix_set_diag(x: Tensor, diagonal: Tensor, k: Ints = 0, align: str = "RIGHT_LEFT") -> Tensor:
    """A copy with `diagonal` where `matrix_diag_part` would read."""
    return diagonals.matrix_set_diag(x, diagonal, k, align)


def matrix_diag(
    x: Tensor,
    k: Ints = 0,
    num_rows: int = -1,
    num_cols: int = -1,
    padding_value: Operand = 0,
    align: str = "RIGHT_LEFT",
) -> Tensor:
    """`matrix_set_diag` on matrices of `padding_value`. A size of -1 is the least that fits; two make them square."""
    return diagonals.matrix_diag(x, k, num_rows, num_cols, padding_value, align)


def tril_indices(row: int, col: int, offset: int = 0, *, dtype: Type = Int64) -> Tensor:
    """The rows and then the columns of the elements that `tril` keeps."""
    return diagonals.tril_indices(row, col, offset, dtype)


def triu_indices(row: int, col: int, offset: int = 0, *, dtype: Type = Int64) -> Tensor:
    """The rows and then the columns of the elements that `triu` keeps."""
    return diagonals.triu_indices(row, col, offset, dtype)
