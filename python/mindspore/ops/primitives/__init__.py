"""Operator classes over tensors."""

__all__: list[str] = []
