"""Hooks that see the values around each operation of a `map`, under `config.set_debug_mode`."""

from typing import Any

import numpy as np

__all__ = ["DebugHook", "PrintDataHook", "PrintMetaDataHook"]


class DebugHook:
    """Override `compute`. `prev_op_name` names the operation that the values come from, or go to if it is the first."""

    def __init__(self, prev_op_name: str | None = None) -> None:
        self.prev_op_name, self.is_first_op = prev_op_name, False

    def __call__(self, *args: Any) -> tuple[Any, ...]:
        self.compute(*args)
        return args

    def compute(self, *args: Any) -> Any:
        """Looks at the values of one row."""
        raise RuntimeError(f"{type(self).__name__} must override 'compute'")

    def set_previous_op_name(self, prev_op_name: str) -> None:
        """Names the operation beside the hook."""
        self.prev_op_name = prev_op_name

    def set_is_first(self, is_first_op: bool) -> None:
        """Tells whether the hook comes before all operations."""
        self.is_first_op = is_first_op

    def _place(self) -> str:
        return f"[Dataset debugger] {'input' if self.is_first_op else 'output'} of {self.prev_op_name}:"


class PrintMetaDataHook(DebugHook):
    """Prints the dtype and shape of each value."""

    def compute(self, *args: Any) -> None:
        print(self._place(), ", ".join(f"{array.dtype} {array.shape}" for array in map(np.asarray, args)))


class PrintDataHook(DebugHook):
    """Prints each value."""

    def compute(self, *args: Any) -> None:
        print(self._place(), *args)
