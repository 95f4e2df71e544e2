"""Distributions with a density. Their samples carry gradients to the parameters."""

from __future__ import annotations

from typing import Any

from mindspore._native import Type
from mindspore.common.dtype import float32
from mindspore.nn.probability._parametrised import parameter_at
from mindspore.nn.probability.bijector import Bijector, Exp, GumbelCDF, Invert
from mindspore.nn.probability.distribution._family import Family
from mindspore.nn.probability.distribution.distribution import Distribution
from mindspore.nn.probability.distribution.transformed_distribution import TransformedDistribution


class Normal(Family):
    """The normal distribution."""

    def __init__(
        self, mean: Any = None, sd: Any = None, seed: int | None = None, dtype: Type = float32, name: str = "Normal"
    ) -> None:
        self._define(seed, dtype, name, mean=mean, sd=sd)


class HalfNormal(Family):
    """The distribution of `mean + sd * abs(z)`, for a standard normal `z`."""

    def __init__(
        self, mean: Any = None, sd: Any = None, seed: int | None = None, dtype: Type = float32, name: str = "HalfNormal"
    ) -> None:
        self._define(seed, dtype, name, mean=mean, sd=sd)


class Laplace(Family):
    """The density `exp(-abs(x - mean) / sd) / (2 * sd)`. So `sd` is the scale, not the standard deviation."""

    def __init__(
        self, mean: Any = None, sd: Any = None, seed: int | None = None, dtype: Type = float32, name: str = "Laplace"
    ) -> None:
        self._define(seed, dtype, name, mean=mean, sd=sd)


class StudentT(Family):
    """Student's distribution with `df` degrees of freedom, at the location `mean` and the scale `sd`."""

    def __init__(
        self,
        df: Any = None,
        mean: Any = None,
        sd: Any = None,
        seed: int | None = None,
        dtype: Type = float32,
        name: str = "StudentT",
    ) -> None:
        self._define(seed, dtype, name, df=df, mean=mean, sd=sd)


class Cauchy(Family):
    """The Cauchy distribution, which has no mean or variance."""

    loc = parameter_at(0, "The location.")
    scale = parameter_at(1, "The scale.")

    def __init__(
        self, loc: Any = None, scale: Any = None, seed: int | None = None, dtype: Type = float32, name: str = "Cauchy"
    ) -> None:
        self._define(seed, dtype, name, loc=loc, scale=scale)


class Logistic(Family):
    """The distribution whose `cdf` is `sigmoid((x - loc) / scale)`."""

    loc = parameter_at(0, "The location.")
    scale = parameter_at(1, "The scale.")

    def __init__(
        self, loc: Any = None, scale: Any = None, seed: int | None = None, dtype: Type = float32, name: str = "Logistic"
    ) -> None:
        self._define(seed, dtype, name, loc=loc, scale=scale)


class Uniform(Family):
    """The uniform distribution between `low` and `high`."""

    low = parameter_at(0, "The lower end.")
    high = parameter_at(1, "The upper end.")

    def __init__(
        self, low: Any = None, high: Any = None, seed: int | None = None, dtype: Type = float32, name: str = "Uniform"
    ) -> None:
        self._define(seed, dtype, name, low=low, high=high)


class Exponential(Family):
    """The density `rate * exp(-rate * x)`, from zero on."""

    rate = parameter_at(0, "One over the mean.")

    def __init__(
        self, rate: Any = None, seed: int | None = None, dtype: Type = float32, name: str = "Exponential"
    ) -> None:
        self._define(seed, dtype, name, rate=rate)


class Gamma(Family):
    """A density that is proportional to `x ** (concentration - 1) * exp(-rate * x)`, from zero on."""

    concentration = parameter_at(0, "The shape parameter.")
    rate = parameter_at(1, "One over the scale.")

    def __init__(
        self,
        concentration: Any = None,
        rate: Any = None,
        seed: int | None = None,
        dtype: Type = float32,
        name: str = "Gamma",
    ) -> None:
        self._define(seed, dtype, name, concentration=concentration, rate=rate)


class Beta(Family):
    """A density on [0, 1] that is proportional to `x ** (concentration1 - 1) * (1 - x) ** (concentration0 - 1)`."""

    concentration1 = parameter_at(0, "The pull towards one.")
    concentration0 = parameter_at(1, "The pull towards zero.")

    def __init__(
        self,
        concentration1: Any = None,
        concentration0: Any = None,
        seed: int | None = None,
        dtype: Type = float32,
        name: str = "Beta",
    ) -> None:
        self._define(seed, dtype, name, concentration1=concentration1, concentration0=concentration0)


class _Transformed(TransformedDistribution):
    """A family that has formulas of its own, and shows the parts that it could be made of."""

    broadcast_shape = Distribution.broadcast_shape
    is_scalar_batch = Distribution.is_scalar_batch
    extend_repr = Distribution.extend_repr
    _with_seed = Distribution._with_seed


class Gumbel(Family, _Transformed):
    """The distribution whose `cdf` is `exp(-exp((loc - x) / scale))`."""

    loc = parameter_at(0, "The location.")
    scale = parameter_at(1, "The scale.")

    def __init__(self, loc: Any, scale: Any, seed: int | None = 0, dtype: Type = float32, name: str = "Gumbel") -> None:
        self._define(seed, dtype, name, loc=loc, scale=scale)

    @property
    def bijector(self) -> Bijector:
        return Invert(GumbelCDF(*self.get_dist_args()))

    @property
    def distribution(self) -> Distribution:
        return Uniform(0.0, 1.0, self._seed, self.dtype)


class LogNormal(Family, _Transformed):
    """The distribution of the exponential of a normal number."""

    loc = parameter_at(0, "The mean of the logarithm.")
    scale = parameter_at(1, "The standard deviation of the logarithm.")

    def __init__(
        self, loc: Any = None, scale: Any = None, seed: int | None = 0, dtype: Type = float32, name: str = "LogNormal"
    ) -> None:
        self._define(seed, dtype, name, loc=loc, scale=scale)

    @property
    def bijector(self) -> Bijector:
        return Exp()

    @property
    def distribution(self) -> Distribution:
        return Normal(self.loc, self.scale, self._seed, self.dtype)
