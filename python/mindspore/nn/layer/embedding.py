"""A learnt table of vectors."""

from __future__ import annotations

from mindspore._native import Type, neural
from mindspore.common.dtype import float32
from mindspore.common.initializer import Init, initializer
from mindspore.common.parameter import Parameter
from mindspore.common.tensor import Tensor
from mindspore.nn.cell import Cell
from mindspore.ops.neural import _settings

__all__ = ["Embedding"]


class Embedding(Cell):
    """Looks ids up in a table. Row `padding_idx` starts as zeros, and is trained like the others.

    `use_one_hot` chooses how MindSpore does the look-up, and has no effect.
    """

    def __init__(
        self,
        vocab_size: int,
        embedding_size: int,
        use_one_hot: bool = False,
        embedding_table: Init = "normal",
        dtype: Type = float32,
        padding_idx: int | None = None,
    ) -> None:
        super().__init__()
        self.vocab_size = _settings.integer(self, "vocab_size", vocab_size, 1)
        self.embedding_size = _settings.integer(self, "embedding_size", embedding_size, 1)
        self.use_one_hot = _settings.flag(self, "use_one_hot", use_one_hot)
        self.dtype, self.padding_idx = dtype, padding_idx
        table = initializer(embedding_table, (vocab_size, embedding_size), dtype)
        self.embedding_table = Parameter(table, name="embedding_table")
        if padding_idx is not None:
            is_row = _settings.integer(self, "padding_idx", padding_idx, 0) < vocab_size
            _settings.require(is_row, self, "padding_idx", f"less than {vocab_size}", padding_idx)
            self.embedding_table[padding_idx] = 0

    def construct(self, ids: Tensor) -> Tensor:
        return neural.embedding(ids, self.embedding_table, None, None, 2.0, False)

    def extend_repr(self) -> str:
        return (
            f"vocab_size={self.vocab_size}, embedding_size={self.embedding_size}, use_one_hot={self.use_one_hot}, "
            f"embedding_table={self.embedding_table}, dtype={self.dtype}, padding_idx={self.padding_idx}"
        )
