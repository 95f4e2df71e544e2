"""Settings of all data pipelines."""

import random

import numpy as np

from mindspore._native import data, engine
from mindspore.dataset import arguments

__all__ = [
    "get_num_parallel_workers",
    "get_prefetch_size",
    "get_seed",
    "set_num_parallel_workers",
    "set_prefetch_size",
    "set_seed",
]

_UNSEEDED = 5489
_hints = {"prefetch_size": 16}


def set_seed(seed: int) -> None:
    """Fixes the order of shuffling, and seeds `random` and `numpy.random` for the user's own transforms."""
    seed = arguments.integer("set_seed", "seed", seed, 0)
    np.random.seed(seed)
    random.seed(seed)
    data.set_seed(seed)


def get_seed() -> int:
    """The seed of shuffling. If none was set, it is MindSpore's stand-in, 5489."""
    seed = data.get_seed()
    return _UNSEEDED if seed is None else seed


def set_num_parallel_workers(num: int) -> None:
    """A tuning hint that is only recorded: transforms run on the engine's threads."""
    _hints["workers"] = arguments.integer("set_num_parallel_workers", "num", num, 1)


def get_num_parallel_workers() -> int:
    """What `set_num_parallel_workers` recorded, or else the engine's thread count."""
    return _hints.get("workers", engine.thread_count())


def set_prefetch_size(size: int) -> None:
    """A tuning hint that is only recorded: rows are read when they are asked for."""
    _hints["prefetch_size"] = arguments.integer("set_prefetch_size", "size", size, 1)


def get_prefetch_size() -> int:
    """What `set_prefetch_size` recorded."""
    return _hints["prefetch_size"]
