"""Cells that wrap a network for training or evaluation."""

__all__: list[str] = []
