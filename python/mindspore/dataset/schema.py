"""The types and shapes of columns."""

from __future__ import annotations

import json
import os
from collections.abc import Mapping, Sequence
from typing import Any

from mindspore.common import dtype as mstype
from mindspore.dataset import arguments

__all__ = ["Schema"]

_NUMBERS = "bool_ int8 int16 int32 int64 uint8 uint16 uint32 uint64 float16 float32 float64".split()  # noqa: SIM905
_TYPES: dict[str, Any] = {name.rstrip("_"): getattr(mstype, name) for name in _NUMBERS} | {"string": mstype.string}


class Schema:
    """Columns, each with a type and a shape in which -1 stands for any length. It can be read from a JSON file."""

    def __init__(self, schema_file: str | None = None) -> None:
        self.columns: list[dict[str, Any]] = []
        self.num_rows = 0
        if schema_file is not None:
            path = arguments.file("Schema", "schema_file", schema_file)
            try:
                with open(path, encoding="utf-8-sig") as file:
                    content = json.load(file)
            except ValueError as error:
                raise RuntimeError(f"Schema: {path!r} is not JSON: {error}") from error
            self.from_json(content)

    def add_column(self, name: str, de_type: Any, shape: Sequence[int] | None = None) -> None:
        """Adds a column of a dtype, or of the type with that name. Without `shape`, it is a vector of any length."""
        arguments.instance("add_column", "name", name, str)
        kind = next((key for key, dtype in _TYPES.items() if de_type is dtype or str(de_type) == key), None)
        if kind is None or not name:
            raise ValueError(f"add_column: a column needs a name and one of {list(_TYPES)}, got {name!r}, {de_type!r}")
        column: dict[str, Any] = {"name": name, "type": kind, "rank": 1}
        if shape is not None:
            lengths = arguments.instance("add_column", "shape", shape, list, tuple)
            column["shape"] = [arguments.integer("add_column", "each length", length, -1) for length in lengths]
            column["rank"] = len(lengths)
        self.columns.append(column)

    def parse_columns(self, columns: Mapping[str, Any] | Sequence[Mapping[str, Any]]) -> None:
        """Takes the columns from dicts with `name`, `type` and `shape`, or from a dict of such by name."""
        try:
            listed = (
                [{**each, "name": name} for name, each in sorted(columns.items())]
                if isinstance(columns, Mapping)
                else columns
            )
            described = [(each["name"], each["type"], each.get("shape"), each.get("rank")) for each in listed]
        except (KeyError, TypeError, AttributeError) as error:
            raise RuntimeError(f"Schema: each column needs a name and a type, got {columns!r:.200}") from error
        self.columns = []
        for name, kind, shape, rank in described:
            self.add_column(name, kind, [] if shape is None and rank == 0 else shape)

    def from_json(self, json_obj: Mapping[str, Any]) -> None:
        """Takes `columns` and `numRows` from a parsed schema file."""
        if not isinstance(json_obj, Mapping) or "columns" not in json_obj:
            raise RuntimeError(f"Schema: there must be an item 'columns', got {json_obj!r:.200}")
        self.parse_columns(json_obj["columns"])
        self.num_rows = arguments.operand("Schema", "numRows", json_obj.get("numRows", 0), 0)

    def to_json(self) -> str:
        """The schema as its file holds it."""
        return json.dumps({"columns": self.columns} | ({"numRows": self.num_rows} if self.num_rows else {}), indent=2)

    __str__ = to_json


def as_schema(call: str, schema: Any) -> Schema:
    given = arguments.instance(call, "schema", schema, Schema, str, os.PathLike)
    return given if isinstance(given, Schema) else Schema(given)


def described_columns(
    call: str, schema: Schema, names: Sequence[str] | None
) -> list[tuple[str, Any, list[int | None]]]:
    """The name, dtype and shape of each of `names`, or of all. None stands for text, and for any length."""
    known = {column["name"]: column for column in schema.columns}
    if missing := [name for name in names or () if name not in known]:
        raise RuntimeError(f"{call}: the schema lacks the columns {missing}; it has {list(known)}")
    return [
        (
            name,
            None if known[name]["type"] == "string" else _TYPES[known[name]["type"]],
            [None if length < 0 else length for length in known[name].get("shape", [-1])],
        )
        for name in names or known
    ]
