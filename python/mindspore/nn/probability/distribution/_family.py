"""The base of the distributions whose formulas the engine has."""

from __future__ import annotations

import functools
from typing import Any, ClassVar

from mindspore._native import Type, probability
from mindspore.common.seed import _operator_draw
from mindspore.common.tensor import Tensor
from mindspore.nn.probability.distribution.distribution import Distribution


class Family(Distribution):
    """A direct subclass has the name that the engine knows its family by."""

    _FAMILY: ClassVar[str]
    _IS_DISCRETE: ClassVar[bool] = False

    def __init_subclass__(cls) -> None:
        super().__init_subclass__()
        if Family in cls.__bases__:
            cls._FAMILY = cls.__name__

    def _define(self, seed: int | None, dtype: Type, name: str, **parameters: Any) -> None:
        if not isinstance(dtype, Type) or dtype.is_complex or not (dtype.is_floating_point or self._IS_DISCRETE):
            kind = "real" if self._IS_DISCRETE else "floating-point"
            raise TypeError(f"{self._FAMILY}: 'dtype' must be a {kind} dtype, got {dtype!r}")
        param = {**parameters, "seed": seed, "dtype": dtype, "name": name, "param_dict": parameters}
        Distribution.__init__(self, seed, dtype, name, param)
        for key, value in parameters.items():
            self._add_parameter(value, key)
        probability.validate(self._FAMILY, self.default_parameters)

    def _bound(self, args: tuple[Any, ...], kwargs: dict[str, Any], suffixes: tuple[str, ...]) -> list[Any]:
        """The value or None for each parameter's name with each suffix."""
        names = [name + suffix for suffix in suffixes for name in self.parameter_names]
        if len(args) > len(names):
            raise TypeError(f"{self._FAMILY}: the parameters are {', '.join(names)}, got {len(args)} of them")
        values = dict(zip(names, args, strict=False))
        for keyword, value in kwargs.items():
            # MindSpore's families differ in these spellings.
            name = keyword.removesuffix("_a").replace("probs1", "probs")
            if name not in names or name in values:
                raise TypeError(f"{self._FAMILY}: '{keyword}' must be one of {', '.join(names)}, each given once")
            values[name] = value
        return [values.get(name) for name in names]

    def _in_force(self, args: tuple[Any, ...], kwargs: dict[str, Any]) -> list[Tensor]:
        return self._resolved(*self._bound(args, kwargs, ("",)))

    def _get_dist_type(self) -> str:
        return self._FAMILY

    def _get_dist_args(self, *args: Any, **kwargs: Any) -> tuple[Tensor, ...]:
        return tuple(self._in_force(args, kwargs))

    def _evaluate(self, function: str, value: Tensor, *args: Any, **kwargs: Any) -> Tensor:
        parameters = self._in_force(args, kwargs)
        return probability.evaluate(self._FAMILY, parameters, function, self._check_value(value, "value"))

    def _statistic(self, statistic: str, *args: Any, **kwargs: Any) -> Tensor:
        return probability.statistic(self._FAMILY, self._in_force(args, kwargs), statistic)

    def _pair(self, dist: str, args: tuple[Any, ...], kwargs: dict[str, Any]) -> tuple[list[Tensor], list[Tensor]]:
        if dist != self._FAMILY:
            raise ValueError(f"{self._FAMILY}: 'dist' must be '{self._FAMILY}', got {dist!r}")
        given, count = self._bound(args, kwargs, ("_b", "")), len(self.parameter_names)
        others = [self._check_value(x, f"{name}_b") for x, name in zip(given, self.parameter_names, strict=False)]
        return self._resolved(*given[count:]), self._resolved(*others)

    def _kl_loss(self, dist: str, *args: Any, **kwargs: Any) -> Tensor:
        return probability.kl_loss(self._FAMILY, *self._pair(dist, args, kwargs))

    def _cross_entropy(self, dist: str, *args: Any, **kwargs: Any) -> Tensor:
        return probability.cross_entropy(self._FAMILY, *self._pair(dist, args, kwargs))

    def _sample(self, shape: tuple[int, ...] = (), *args: Any, **kwargs: Any) -> Tensor:
        parameters, draw = self._in_force(args, kwargs), _operator_draw(self, self._seed or 0, 0)
        return probability.sample(self._FAMILY, parameters, shape, self.dtype, draw)

    def _mode(self, *args: Any, **kwargs: Any) -> Tensor:
        mode = self._statistic("mode", *args, **kwargs)
        return self.cast(mode, self.dtype) if self._IS_DISCRETE else mode

    _prob = functools.partialmethod(_evaluate, "prob")
    _log_prob = functools.partialmethod(_evaluate, "log_prob")
    _cdf = functools.partialmethod(_evaluate, "cdf")
    _log_cdf = functools.partialmethod(_evaluate, "log_cdf")
    _survival_function = functools.partialmethod(_evaluate, "survival_function")
    _log_survival = functools.partialmethod(_evaluate, "log_survival")
    _mean = functools.partialmethod(_statistic, "mean")
    _var = functools.partialmethod(_statistic, "var")
    _sd = functools.partialmethod(_statistic, "sd")
    _entropy = functools.partialmethod(_statistic, "entropy")
