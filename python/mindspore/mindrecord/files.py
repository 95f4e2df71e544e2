"""Finding and opening the files of one data set."""

from __future__ import annotations

import itertools
import json
import os
from collections.abc import Iterable, Iterator, Sequence
from typing import Any

from mindspore._native import mindrecord
from mindspore.mindrecord import encryption
from mindspore.mindrecord.exceptions import ParamValueError

_ROWS_AT_ONCE = 16


class MissingFileError(ParamValueError, RuntimeError):
    """MindSpore raises any of these classes for a missing file, depending on the call."""


def existing(call: str, path: Any) -> str:
    if not isinstance(path, str | os.PathLike) or not os.path.isfile(path):
        raise MissingFileError(f"{call}: there is no MindRecord file {path!r}")
    return os.path.abspath(path)


def read_header(path: str) -> dict[str, Any]:
    return dict(json.loads(mindrecord.header((path, encryption.decrypted(path)))))


def siblings(call: str, path: str, header: dict[str, Any]) -> list[str]:
    """All files that were written together with `path`. A lone file may have been renamed."""
    names = [os.path.basename(name) for name in header.get("shard_addresses") or []]
    return [existing(call, os.path.join(os.path.dirname(path), name)) for name in names] if len(names) > 1 else [path]


class Shards:
    """The rows of a list of files, or of all the files that were written with one."""

    def __init__(self, call: str, given: Any) -> None:
        paths = [existing(call, path) for path in (given if isinstance(given, list | tuple) else [given])]
        if not paths:
            raise ParamValueError(f"{call}: there must be at least one file")
        self.header = read_header(paths[0])
        if not isinstance(given, list | tuple):
            paths = siblings(call, paths[0], self.header)
        self.native = mindrecord.open([(path, encryption.decrypted(path)) for path in paths])
        self.schema: dict[str, Any] = self.header["schema"][0]["schema"]

    def __len__(self) -> int:
        return sum(mindrecord.sizes(self.native))

    def rows(self, positions: Iterable[int], names: Sequence[str]) -> Iterator[dict[str, Any]]:
        rest = iter(positions)
        while some := list(itertools.islice(rest, _ROWS_AT_ONCE)):
            for row in mindrecord.read(self.native, some, names):
                yield dict(zip(names, row, strict=True))
