"""Special functions, and the rarer element-wise ones."""

__all__: list[str] = []
