"""Creation, shape, indexing, sorting and random functions."""

__all__: list[str] = []
