"""Argument checks that the pipeline's calls share."""

from collections.abc import Sequence
from typing import Any

import numpy as np


def integer(call: str, name: str, value: Any, least: int) -> int:
    if isinstance(value, bool) or not isinstance(value, int | np.integer):
        raise TypeError(f"{call}: '{name}' must be an int, got {value!r}")
    if value < least:
        raise ValueError(f"{call}: '{name}' must be at least {least}, got {value}")
    return int(value)


def count_or_all(call: str, name: str, value: Any) -> int | None:
    """A positive count, or None for -1, which stands for no limit."""
    if integer(call, name, value, -1) == 0:
        raise ValueError(f"{call}: '{name}' must be positive or -1, got 0")
    return None if value == -1 else int(value)


def flag(call: str, name: str, value: Any) -> bool:
    if not isinstance(value, bool):
        raise TypeError(f"{call}: '{name}' must be a bool, got {value!r}")
    return value


def names(call: str, name: str, value: Any) -> list[str]:
    columns = [value] if isinstance(value, str) else value
    if not isinstance(columns, Sequence) or not all(isinstance(column, str) for column in columns):
        raise TypeError(f"{call}: '{name}' must be a str or a list of them, got {value!r}")
    return list(columns)


def workers(call: str, value: Any) -> None:
    if value is not None:
        integer(call, "num_parallel_workers", value, 1)


def unsupported(call: str, **arguments: Any) -> None:
    """Refuses any of `arguments` that is not None."""
    for name, value in arguments.items():
        if value is not None:
            raise NotImplementedError(f"{call}: '{name}' is not supported")


def keywords(call: str, given: dict[str, Any], hints: Sequence[str], refused: Sequence[str]) -> None:
    """Checks `**kwargs` that hold only tuning `hints`, which are ignored, and `refused` options."""
    for name in given:
        if name not in hints and name not in refused:
            raise TypeError(f"{call}: there is no argument '{name}'")
    unsupported(call, **{name: given.get(name) for name in refused})
