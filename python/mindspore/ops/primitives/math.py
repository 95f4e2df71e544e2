"""The operator classes of the special functions, statistics and products."""

__all__: list[str] = []
