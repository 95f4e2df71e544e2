"""Functions over tensors."""

__all__: list[str] = []
