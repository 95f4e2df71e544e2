"""Cells that hold other cells."""

__all__: list[str] = []
