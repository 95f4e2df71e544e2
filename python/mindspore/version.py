"""The version of the MindSpore API that this package provides."""

__version__ = "2.10.0"
