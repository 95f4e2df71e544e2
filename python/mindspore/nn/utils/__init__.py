"""Tools for building networks."""

import contextlib
from collections.abc import Iterator

from mindspore._paths import add_paths

__all__ = ["no_init_parameters"]


@contextlib.contextmanager
def no_init_parameters() -> Iterator[None]:
    """A hint that a checkpoint will replace the weights made in this block.

    They are still initialised, so one that the checkpoint lacks has the values that MindSpore would give it later.
    """
    yield


add_paths(__name__, {"": "init"})
