"""The base of all layers and networks."""

__all__: list[str] = []
