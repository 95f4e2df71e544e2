"""Saving and loading checkpoints."""

__all__: list[str] = []
