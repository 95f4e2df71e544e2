"""Evaluation metrics."""

__all__: list[str] = []
