"""Process-wide settings."""

__all__: list[str] = []
