"""Values other than numeric arrays. The native pipeline calls these functions, and carries what they return."""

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
    """A dict may also hold the user's own objects, which pass through untouched."""
    convertible = (dict, np.ndarray, np.generic, TensorBase, int, float, str, bytes, list, tuple)
    return to_arrays(item) if isinstance(item, convertible) else item


def to_tensors(value: Any) -> Any:
    """`value` with its arrays of numbers as tensors."""
    if isinstance(value, dict):
        return {key: to_tensors(item) for key, item in value.items()}
    return arrays.copy_numpy(value) if isinstance(value, np.ndarray) and value.dtype.kind not in "US" else value


def stack(rows: list[Any]) -> Any:
    """One batch of `rows`. Dicts are stacked key by key, and the user's own objects are listed."""
    if not any(isinstance(row, dict) for row in rows):
        return np.stack(rows) if all(isinstance(row, np.ndarray) for row in rows) else rows
    if not all(isinstance(row, dict) and row.keys() == rows[0].keys() for row in rows):
        raise ValueError("the rows of a batch must all be dicts with the same keys")
    return {key: stack([row[key] for row in rows]) for key in rows[0]}
