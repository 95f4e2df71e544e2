"""Where the time goes."""

__all__: list[str] = []
