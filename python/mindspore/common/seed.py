"""The seed of all random draws."""

from weakref import WeakKeyDictionary

import numpy as np

from mindspore._native import data, random

__all__ = ["get_seed", "set_seed"]

_draw_counts: WeakKeyDictionary[object, int] = WeakKeyDictionary()


def set_seed(seed: int) -> None:
    """Makes initializers, dropout, random ops, dataset shuffling and `numpy.random` repeatable."""
    if not isinstance(seed, int | np.integer) or isinstance(seed, bool):
        raise TypeError(f"set_seed: 'seed' must be an int, got {seed!r}")
    random.set_seed(seed)
    data.set_seed(seed)
    np.random.seed(int(seed) % 2**32)
    _draw_counts.clear()


def get_seed() -> int | None:
    """What `set_seed` was last given, or None."""
    return random.get_seed()


def _operator_draw(operator: object, seed: int, seed2: int) -> tuple[int, int] | None:
    """The next draw of an operator. Those with equal seeds draw alike; with none, they follow the global seed."""
    if not (seed or seed2):
        return None
    count = _draw_counts[operator] = _draw_counts.get(operator, 0) + 1
    return seed % 2**64, ((seed2 << 32) + count) % 2**64


def _random_state() -> object:
    """What `_restore_random_state` needs to repeat the draws from here on."""
    return random.state(), _draw_counts.copy()


def _restore_random_state(state: object) -> None:
    assert isinstance(state, tuple)
    random.set_state(state[0])
    _draw_counts.clear()
    _draw_counts.update(state[1])
