"""Loss functions as cells."""

__all__: list[str] = []
