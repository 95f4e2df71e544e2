"""Exchange with other libraries."""

from mindspore.utils.dlpack import from_dlpack, to_dlpack

__all__ = ["from_dlpack", "to_dlpack"]
