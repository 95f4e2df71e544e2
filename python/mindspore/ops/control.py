"""Loops, and operators that users define."""

__all__: list[str] = []
