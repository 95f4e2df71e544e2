"""Values other than arrays. The native pipeline calls these functions, and carries what they return."""

from typing import Any

import numpy as np

from mindspore._native import TensorBase, arrays


def to_arrays(value: Any) -> Any:
    """A copy of `value` as an array of numbers or strings, or as a dict of such."""
    if isinstance(value, dict):
        return {key: _dict_item(item) for key, item in value.items()}
    array = np.array(value)
    if array.dtype == object:
        if array.size and all(isinstance(item, str) for item in array.flat):
            return array.astype(str)
        raise TypeError(f"a column must hold numbers, strings, arrays of them or a dict, got {value!r:.100}")
    return array


def _dict_item(item: Any) -> Any:
    """Lists and tuples in a dict stay such, and the user's own objects pass through untouched."""
    if type(item) in (list, tuple):
        return type(item)(map(_dict_item, item))
    convertible = (dict, np.ndarray, np.generic, TensorBase, int, float, str, bytes)
    return to_arrays(item) if isinstance(item, convertible) else item


def to_tensors(value: Any) -> Any:
    """`value` with its arrays of numbers as tensors."""
    if isinstance(value, dict):
        return {key: to_tensors(item) for key, item in value.items()}
    if type(value) in (list, tuple):
        return type(value)(map(to_tensors, value))
    return arrays.copy_numpy(value) if isinstance(value, np.ndarray) and value.dtype.kind not in "USO" else value


def by_key(rows: list[Any]) -> dict[Any, list[Any]]:
    """The dict of lists that holds what a list of dicts does."""
    if not all(isinstance(row, dict) and row.keys() == rows[0].keys() for row in rows):
        raise RuntimeError("batch: the rows of a column must all be dicts with the same keys")
    return {key: [row[key] for row in rows] for key in rows[0]}


def stack(rows: list[Any]) -> Any:
    """One batch of `rows`. Dicts are stacked key by key, and the user's own objects are listed."""
    if any(isinstance(row, dict) for row in rows):
        return {key: stack(values) for key, values in by_key(rows).items()}
    if not all(isinstance(row, np.ndarray | list | tuple) for row in rows):
        return rows
    try:
        batch = np.stack(rows)
    except ValueError as error:
        raise RuntimeError(f"batch: the rows of a column must have one shape: {error}") from None
    return rows if batch.dtype == object else batch
