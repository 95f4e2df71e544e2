"""Bases that give a cell of `mindspore.nn` the keywords that its namesake in `mint.nn` is called with."""

from __future__ import annotations

from typing import Any

from mindspore.common.tensor import Tensor
from mindspore.nn.cell import Cell


class TakesInput(Cell):
    def construct(self, input: Tensor) -> Any:
        return super().construct(input)


class TakesInputAndTarget(Cell):
    def construct(self, input: Tensor, target: Tensor) -> Any:
        return super().construct(input, target)
