"""Products with the Jacobian, as cells."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

from mindspore.common.differentiation import jvp, vjp
from mindspore.nn.cell import Cell

__all__ = ["Jvp", "Vjp"]


class _Product(Cell):
    def __init__(self, fn: Callable[..., Any]) -> None:
        super().__init__(auto_prefix=False)
        self.fn = fn


class Jvp(_Product):
    """`mindspore.jvp` of `fn`. The last argument holds the vectors."""

    def construct(self, *args: Any) -> Any:
        return jvp(self.fn, args[:-1], args[-1])


class Vjp(_Product):
    """The output of `fn`, and its vector-Jacobian products. The last argument holds the vectors."""

    def construct(self, *args: Any) -> Any:
        output, products = vjp(self.fn, *args[:-1])
        return output, products(args[-1])
