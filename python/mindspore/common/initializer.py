"""Rules that give parameters their first values."""

__all__: list[str] = []
