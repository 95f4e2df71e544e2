"""Remembering how an object was made, so that a pipeline can be written down."""

from typing import Any, TypeVar

_Self = TypeVar("_Self", bound="Recorded")


class Recorded:
    """Keeps the arguments of its constructor."""

    _arguments: tuple[tuple[Any, ...], dict[str, Any]]

    def __new__(cls: type[_Self], *args: Any, **kwargs: Any) -> _Self:
        made = super().__new__(cls)
        made._arguments = (args, kwargs)
        return made
