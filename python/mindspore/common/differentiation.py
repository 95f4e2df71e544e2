"""Gradients of functions and cells."""

__all__: list[str] = []
