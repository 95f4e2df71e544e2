"""Python objects that stand for Rust values."""

from collections.abc import Callable
from typing import Any


class NativeObject:
    """Holds what `make(*options)` builds in Rust, and builds it again for a copy."""

    def __init__(self, make: Callable[..., Any], *options: Any) -> None:
        self._recipe = (make, options)
        self._native = make(*options)

    def __getstate__(self) -> dict[str, Any]:
        return {name: value for name, value in vars(self).items() if name != "_native"}

    def __setstate__(self, state: dict[str, Any]) -> None:
        make, options = state["_recipe"]
        vars(self).update(state, _native=make(*options))
