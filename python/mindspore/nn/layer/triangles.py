"""Layers that keep a triangle of each matrix."""

from __future__ import annotations

from mindspore._native import matrix
from mindspore.common.tensor import Tensor
from mindspore.nn.cell import Cell

__all__ = ["Tril", "Triu"]


class Tril(Cell):
    """See `ops.tril`."""

    def construct(self, x: Tensor, k: int = 0) -> Tensor:
        return matrix.tril(x, k)


class Triu(Cell):
    """See `ops.triu`."""

    def construct(self, x: Tensor, k: int = 0) -> Tensor:
        return matrix.triu(x, k)
