"""Random tensors. A `seed` names a sequence of draws of its own; without one, draws follow `set_seed`."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

from mindspore._native import Type, random
from mindspore.common.dtype import float32, int32, int64
from mindspore.common.seed import _operator_draw
from mindspore.common.tensor import Tensor
from mindspore.ops.neural import _settings
from mindspore.ops.primitives.base import Primitive

__all__ = [
    "Multinomial", "StandardNormal", "UniformInt", "UniformReal", "bernoulli", "multinomial", "normal", "rand",
    "rand_like", "randint", "randint_like", "randn", "randn_like", "randperm", "shuffle", "standard_normal", "uniform",
]  # fmt: skip

Shape = int | Sequence[int] | Tensor


def _shape(size: tuple[Any, ...]) -> Any:
    return size[0] if len(size) == 1 else size


def _like(call: str, input: Tensor) -> tuple[int, ...]:
    if not isinstance(input, Tensor):
        raise TypeError(f"{call}: 'input' must be a Tensor, got {type(input).__name__}")
    return input.shape


def rand(*size: Shape, dtype: Type | None = None, seed: int | None = None) -> Tensor:
    """Uniform in `[0, 1)`."""
    return random.rand(_shape(size), dtype or float32, seed)


def rand_like(input: Tensor, seed: int | None = None, *, dtype: Type | None = None) -> Tensor:
    """Uniform in `[0, 1)`, with the shape and by default the dtype of `input`."""
    return random.rand(_like("rand_like", input), dtype or input.dtype, seed)


def randn(*size: Shape, dtype: Type | None = None, seed: int | None = None) -> Tensor:
    """Standard normal."""
    return random.randn(_shape(size), dtype or float32, seed)


def randn_like(input: Tensor, seed: int | None = None, *, dtype: Type | None = None) -> Tensor:
    """Standard normal, with the shape and by default the dtype of `input`."""
    return random.randn(_like("randn_like", input), dtype or input.dtype, seed)


def standard_normal(shape: Shape, seed: int | None = None) -> Tensor:
    """Standard normal, in float32."""
    return random.randn(shape, float32, seed)


def normal(shape: Shape, mean: Tensor | float, stddev: Tensor | float, seed: int | None = None) -> Tensor:
    """Normal, in float32. `mean` and `stddev` broadcast with `shape`."""
    return random.normal(shape, mean, stddev, seed)


def randint(low: int, high: int, size: Shape, seed: int | None = None, *, dtype: Type | None = None) -> Tensor:
    """Integers from `low` up to, but without, `high`; by default int64."""
    return random.randint(low, high, size, dtype or int64, seed)


def randint_like(input: Tensor, low: int, high: int, seed: int | None = None, *, dtype: Type | None = None) -> Tensor:
    """Like `randint`, with the shape and by default the dtype of `input`."""
    return random.randint(low, high, _like("randint_like", input), dtype or input.dtype, seed)


def uniform(shape: Shape, minval: Any, maxval: Any, seed: int | None = None, dtype: Type = float32) -> Tensor:
    """Uniform in `[minval, maxval)`. For floats, the bounds broadcast with `shape`."""
    if dtype in (int32, int64):
        return random.randint(minval, maxval, shape, dtype, seed)
    return random.uniform(shape, minval, maxval, dtype, seed)


def randperm(n: int | Tensor, seed: int = 0, offset: int = 0, dtype: Type = int64) -> Tensor:
    """`0..n` in the order that `seed` and `offset` decide. A seed of -1 gives a new order each time."""
    _settings.integer("randperm", "offset", offset, 0)
    draw = None if _settings.integer("randperm", "seed", seed, -1) == -1 else (seed, offset)
    return random.randperm(n, dtype, draw)  # type: ignore[arg-type]  # A tensor of one element serves as an int.


def shuffle(x: Tensor, seed: int | None = None) -> Tensor:
    """`x` with its first axis in random order."""
    return random.shuffle(x, seed)


def bernoulli(input: Tensor, p: Tensor | float = 0.5, seed: int | None = None) -> Tensor:
    """Ones with probability `p` and otherwise zeros, with the shape and dtype of `input`."""
    return random.bernoulli(input, p, None if seed == -1 else seed)


def multinomial(input: Tensor, num_samples: int, replacement: bool = True, seed: int | None = None) -> Tensor:
    """int32 positions drawn from a vector of weights, or from each row of a matrix."""
    return random.multinomial(input, num_samples, replacement, int32, seed)


class _Seeded(Primitive):
    def __init__(self, seed: int = 0, seed2: int = 0) -> None:
        self.seed, self.seed2 = _settings.integer(self, "seed", seed, 0), _settings.integer(self, "seed2", seed2, 0)

    def _draw(self) -> tuple[int, int] | None:
        return _operator_draw(self, self.seed, self.seed2)


class StandardNormal(_Seeded):
    """The operator for `standard_normal`."""

    def __call__(self, shape: Shape) -> Tensor:
        return random.randn(shape, float32, self._draw())


class UniformReal(_Seeded):
    """The operator for `rand`."""

    def __call__(self, shape: Shape) -> Tensor:
        return random.rand(shape, float32, self._draw())


class UniformInt(_Seeded):
    """The operator for `randint`, in int32."""

    def __call__(self, shape: Shape, minval: Any, maxval: Any) -> Tensor:
        return random.randint(minval, maxval, shape, int32, self._draw())


class Multinomial(_Seeded):
    """The operator for `multinomial`, with replacement."""

    def __init__(self, seed: int = 0, seed2: int = 0, dtype: Type = int32) -> None:
        super().__init__(seed, seed2)
        if dtype not in (int32, int64):
            raise TypeError(f"Multinomial: 'dtype' must be int32 or int64, got {dtype!r}")
        self.dtype = dtype

    def __call__(self, x: Tensor, num_samples: int) -> Tensor:
        return random.multinomial(x, num_samples, True, self.dtype, self._draw())
