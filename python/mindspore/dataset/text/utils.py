"""Vocabularies, word vectors, and the options of the text transforms."""

from __future__ import annotations

import enum
import os
from collections.abc import Sequence
from typing import Any, ClassVar, TypeVar

import numpy as np
from numpy.typing import NDArray

from mindspore._native import text as native
from mindspore.dataset.arguments import flag, integer, names
from mindspore.dataset.text._sentencepiece import (
    SentencePieceModel,
    SentencePieceVocab,
    SPieceTokenizerLoadType,
    SPieceTokenizerOutType,
)
from mindspore.dataset.transforms._base import NativeObject

__all__ = [
    "CharNGram", "FastText", "GloVe", "JiebaMode", "NormalizeForm", "SPieceTokenizerLoadType", "SPieceTokenizerOutType",
    "SentencePieceModel", "SentencePieceVocab", "Vectors", "Vocab", "to_bytes", "to_str",
]  # fmt: skip

_Vectors = TypeVar("_Vectors", bound="Vectors")


class JiebaMode(enum.IntEnum):
    """Whether `JiebaTokenizer` uses its dictionary (MP), its hidden Markov model, or both."""

    MIX = 0
    MP = 1
    HMM = 2


class NormalizeForm(enum.IntEnum):
    """Unicode's normal forms."""

    NONE = 0
    NFC = 1
    NFKC = 2
    NFD = 3
    NFKD = 4


class Vocab(NativeObject):
    """Tokens and their ids. The `special_tokens` of its constructors come first, or else last."""

    def __init__(self, tokens: Sequence[str] = (), ids: Sequence[int] = ()) -> None:
        super().__init__(native.vocabulary, tokens, ids)

    @classmethod
    def from_dict(cls, word_dict: dict[str, int]) -> Vocab:
        """Takes the ids as given."""
        if not isinstance(word_dict, dict):
            raise TypeError(f"Vocab.from_dict: 'word_dict' must be a dict, got {word_dict!r:.100}")
        return cls(list(word_dict), list(word_dict.values()))

    @classmethod
    def from_list(
        cls, word_list: Sequence[str], special_tokens: Sequence[str] | None = None, special_first: bool = True
    ) -> Vocab:
        """Numbers the tokens in order."""
        special = [] if special_tokens is None else special_tokens
        for name, value in (("word_list", word_list), ("special_tokens", special)):
            if not isinstance(value, list | tuple):
                raise TypeError(f"Vocab: '{name}' must be a list of str, got {value!r:.100}")
        tokens = [*special, *word_list] if flag("Vocab", "special_first", special_first) else [*word_list, *special]
        return cls(tokens, list(range(len(tokens))))

    @classmethod
    def from_file(
        cls,
        file_path: str,
        delimiter: str = "",
        vocab_size: int | None = None,
        special_tokens: Sequence[str] | None = None,
        special_first: bool = True,
    ) -> Vocab:
        """Numbers up to `vocab_size` lines of a file. A token is what comes before `delimiter`."""
        tokens = native.read_tokens(file_path, delimiter, None if vocab_size == -1 else vocab_size)
        return cls.from_list(tokens, special_tokens, special_first)

    @classmethod
    def from_dataset(
        cls,
        dataset: Any,
        columns: Sequence[str] | None = None,
        freq_range: tuple[int | None, int | None] | None = None,
        top_k: int | None = None,
        special_tokens: Sequence[str] | None = None,
        special_first: bool = True,
    ) -> Vocab:
        """Numbers the `top_k` commonest tokens whose counts are in `freq_range`. Ties are in alphabetical order."""
        call, bounds = "Vocab.from_dataset", (None, None) if freq_range is None else freq_range
        if not isinstance(bounds, tuple):
            raise TypeError(f"{call}: 'freq_range' must be a tuple, got {freq_range!r}")
        if len(bounds) != 2:
            raise ValueError(f"{call}: 'freq_range' must be (min, max), got {freq_range!r}")
        least = integer(call, "freq_range", bounds[0] or 0, 0)
        most = None if bounds[1] is None else integer(call, "freq_range", bounds[1], least)
        limit = None if top_k is None else integer(call, "top_k", top_k, 1)
        chosen = dataset.project(names(call, "columns", columns)) if columns else dataset
        cells = (cell for row in chosen.create_tuple_iterator(num_epochs=1, output_numpy=True) for cell in row)
        words = [word for word in native.commonest(cells, least, most, limit) if word not in (special_tokens or ())]
        return cls.from_list(words, special_tokens, special_first)

    def vocab(self) -> dict[str, int]:
        """Each token's id."""
        return dict(zip(*self._recipe[1], strict=True))

    def tokens_to_ids(self, tokens: Any) -> Any:
        """A list of the ids, with -1 for an unknown token. One token gives one id."""
        return _one_or_list(native.tokens_to_ids(self, tokens.tolist() if isinstance(tokens, np.ndarray) else tokens))

    def ids_to_tokens(self, ids: Any) -> Any:
        """A list of the tokens, with "" for an unknown id. One id gives one token."""
        return _one_or_list(native.ids_to_tokens(self, ids.tolist() if isinstance(ids, np.ndarray) else ids))


def _one_or_list(items: Sequence[Any]) -> Any:
    return items[0] if len(items) == 1 else list(items)


class Vectors(NativeObject):
    """Word vectors."""

    _holds_grams: ClassVar[bool] = False

    @classmethod
    def from_file(cls: type[_Vectors], file_path: str, max_vectors: int | None = None) -> _Vectors:
        """Reads up to `max_vectors` lines, each a token and its numbers. A first line of two integers is a header."""
        if not isinstance(file_path, str | os.PathLike):
            raise TypeError(f"{cls.__name__}.from_file: 'file_path' must be a str, got {file_path!r}")
        return cls(native.vectors, os.path.abspath(file_path), max_vectors, cls._holds_grams)


class GloVe(Vectors):
    """GloVe's word vectors."""


class FastText(Vectors):
    """fastText's word vectors, from a .vec file."""


class CharNGram(Vectors):
    """Vectors of runs of two to four characters. A word's vector is the mean of those that it contains."""

    _holds_grams = True


def _strings(call: str, array: Any) -> NDArray[Any]:
    if not isinstance(array, np.ndarray) or array.dtype.kind not in "US":
        raise TypeError(f"{call}: the input must be a NumPy array of str or bytes, got {array!r:.100}")
    return array


def to_str(array: NDArray[Any], encoding: str = "utf8") -> NDArray[np.str_]:
    """Decodes an array of bytes."""
    return array if _strings("to_str", array).dtype.kind == "U" else np.char.decode(array, encoding)


def to_bytes(array: NDArray[Any], encoding: str = "utf8") -> NDArray[np.bytes_]:
    """Encodes an array of str."""
    return array if _strings("to_bytes", array).dtype.kind == "S" else np.char.encode(array, encoding)
