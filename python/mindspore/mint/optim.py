"""Optimizers with PyTorch's conventions."""

__all__: list[str] = []
