"""Data pipelines."""

__all__: list[str] = []
