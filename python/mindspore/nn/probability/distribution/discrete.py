"""Distributions on whole numbers."""

from __future__ import annotations

from typing import Any

from mindspore._native import Type
from mindspore.common.dtype import float32, int32
from mindspore.nn.probability._parametrised import parameter_at
from mindspore.nn.probability.distribution._family import Family


class Bernoulli(Family):
    """One with the probability `probs`, and otherwise zero."""

    _IS_DISCRETE = True
    probs = parameter_at(0, "The probability of one.")

    def __init__(
        self, probs: Any = None, seed: int | None = None, dtype: Type = int32, name: str = "Bernoulli"
    ) -> None:
        self._define(seed, dtype, name, probs=probs)


class Geometric(Family):
    """The number of failures before the first success."""

    _IS_DISCRETE = True
    probs = parameter_at(0, "The probability of success.")

    def __init__(
        self, probs: Any = None, seed: int | None = None, dtype: Type = int32, name: str = "Geometric"
    ) -> None:
        self._define(seed, dtype, name, probs=probs)


class Poisson(Family):
    """The number of events that come independently at a `rate`."""

    _IS_DISCRETE = True
    rate = parameter_at(0, "The mean.")

    def __init__(self, rate: Any = None, seed: int | None = None, dtype: Type = float32, name: str = "Poisson") -> None:
        self._define(seed, dtype, name, rate=rate)


class Categorical(Family):
    """The classes 0, 1, ..., with the probabilities along the last axis of `probs`."""

    _IS_DISCRETE = True
    probs = parameter_at(0, "The probability of each class.")

    def __init__(
        self, probs: Any = None, seed: int | None = None, dtype: Type = int32, name: str = "Categorical"
    ) -> None:
        self._define(seed, dtype, name, probs=probs)

    @property
    def is_scalar_batch(self) -> bool:
        """Whether `probs` has no axis but that of the classes."""
        return self.probs is None or self.probs.ndim == 1
