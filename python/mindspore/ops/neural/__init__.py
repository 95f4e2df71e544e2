"""Neural-network and random functions, and their operator classes."""

__all__: list[str] = []
