"""The base of the operator classes."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any, TypeVar

__all__ = ["Primitive"]

_Self = TypeVar("_Self", bound="Primitive")
_T = TypeVar("_T")


def typed(operator: Primitive, name: str, value: _T, *types: type) -> _T:
    """Gives back a constructor's argument, which must have one of `types`. A bool does not count as an int."""
    if not isinstance(value, types) or (isinstance(value, bool) and bool not in types):
        wanted = " or ".join(kind.__name__ for kind in types)
        raise TypeError(f"{type(operator).__name__}: '{name}' must be {wanted}, got {value!r}")
    return value


class Primitive:
    """An operator: it is constructed with its settings, and then called with tensors.

    A subclass keeps its settings as attributes, and need not call this constructor.
    """

    name = "Primitive"
    __call__: Callable[..., Any]

    def __init__(self, name: str | None = None) -> None:
        if name is not None:
            self.name = name

    def __init_subclass__(cls) -> None:
        if "name" not in vars(cls):
            cls.name = cls.__name__

    def __repr__(self) -> str:
        settings = ", ".join(f"{name}={value}" for name, value in self.attrs.items())
        return f"Prim[{self.name}]<{settings}>" if settings else f"Prim[{self.name}]"

    @property
    def attrs(self) -> dict[str, Any]:
        """The settings by name."""
        return {name: value for name, value in vars(self).items() if name != "name" and not name.startswith("_")}

    def add_prim_attr(self: _Self, name: str, value: Any) -> _Self:
        """Sets an attribute."""
        setattr(self, name, value)
        return self

    def del_prim_attr(self: _Self, name: str) -> _Self:
        """Removes an attribute, if it is set."""
        vars(self).pop(name, None)
        return self

    def set_prim_instance_name(self: _Self, instance_name: str) -> _Self:
        """Names this instance."""
        return self.add_prim_attr("instance_name", instance_name)

    def set_device(self: _Self, device_target: str) -> _Self:
        """Accepts "CPU", where every operator runs."""
        if device_target != "CPU":
            raise ValueError(f"set_device: 'device_target' must be 'CPU', got {device_target!r}")
        return self

    def shard(self: _Self, in_strategy: Any = None, out_strategy: Any = None) -> _Self:
        """A hint on how to split the operator among devices. It is ignored."""
        return self

    def recompute(self: _Self, mode: bool = True) -> _Self:
        """A hint to recompute the result during the backward pass. It is ignored."""
        return self
