"""Operators that take functions."""

__all__: list[str] = []
