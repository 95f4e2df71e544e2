"""Trainable tensors."""

__all__: list[str] = []
