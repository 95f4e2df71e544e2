"""Element-wise, reduction and matrix functions."""

__all__: list[str] = []
