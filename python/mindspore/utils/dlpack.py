"""Tensors as DLPack capsules."""

from __future__ import annotations

from typing import Any

from mindspore._native import dlpack as _dlpack
from mindspore.common.tensor import Tensor

__all__ = ["from_dlpack", "to_dlpack"]


def to_dlpack(tensor: Tensor) -> Any:
    """A capsule that shares the tensor's memory, for one consumer."""
    return _dlpack.to_dlpack(tensor, False)


def from_dlpack(dlpack: Any) -> Tensor:
    """A tensor that shares the memory in a capsule."""
    return _dlpack.from_dlpack(dlpack)
