"""The global random seed."""

__all__: list[str] = []
