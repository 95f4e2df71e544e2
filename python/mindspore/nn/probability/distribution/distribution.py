"""The base of all distributions."""

from __future__ import annotations

import copy
from collections.abc import Callable, Mapping
from typing import Any

import numpy as np

from mindspore._native import Type, arithmetic
from mindspore.common.dtype import float32, float64
from mindspore.common.seed import get_seed
from mindspore.common.tensor import Tensor
from mindspore.nn.probability._parametrised import Parametrised


def _one_minus(x: Tensor) -> Tensor:
    return 1 - x


def _one_minus_exp(x: Tensor) -> Tensor:
    return -x.expm1()


def _log_of(share: Callable[[Tensor], Tensor]) -> Callable[[Tensor], Tensor]:
    return lambda x: share(x).log()


# For each method, those from which it follows and how, in order of preference.
_DERIVATIONS: dict[str, dict[str, Callable[[Tensor], Tensor]]] = {
    "prob": {"log_prob": arithmetic.exp},
    "log_prob": {"prob": arithmetic.log},
    "sd": {"var": arithmetic.sqrt},
    "var": {"sd": arithmetic.square},
    "cdf": {"log_cdf": arithmetic.exp, "survival_function": _one_minus, "log_survival": _one_minus_exp},
    "survival_function": {"log_survival": arithmetic.exp, "cdf": _one_minus, "log_cdf": _one_minus_exp},
    "log_cdf": {
        "cdf": arithmetic.log,
        "survival_function": _log_of(_one_minus),
        "log_survival": _log_of(_one_minus_exp),
    },
    "log_survival": {
        "survival_function": arithmetic.log,
        "cdf": _log_of(_one_minus),
        "log_cdf": _log_of(_one_minus_exp),
    },
}


class Distribution(Parametrised):
    """A batch of probability distributions.

    After its own arguments, each method takes the distribution's parameters, which stand in for those given to the
    constructor. A parameter that was None there must be given. With a `seed` other than zero, the samples are a
    sequence of their own; otherwise they follow `set_seed`.

    A subclass lists its parameters with `_add_parameter`, resolves them with `_check_param_type`, and defines
    `_log_prob`, `_cdf`, `_mean`, `_sample` and so on. What follows from those, such as `prob`, is derived.
    """

    _METHODS = frozenset(_DERIVATIONS) | {
        "cross_entropy", "entropy", "get_dist_args", "get_dist_type", "kl_loss", "mean", "mode", "sample",
    }  # fmt: skip

    def __init__(self, seed: int | None, dtype: Type, name: str, param: Mapping[str, Any]) -> None:
        super().__init__(name, dtype, param)
        if seed is not None and (not isinstance(seed, int) or isinstance(seed, bool)):
            raise TypeError(f"{self.cls_name}: 'seed' must be an int or None, got {seed!r}")
        if seed is not None and seed < 0:
            raise ValueError(f"{self.cls_name}: 'seed' must not be negative, got {seed}")
        self._seed = seed
        common = self._common_dtype(self.parameters.get("param_dict", {}))
        if dtype is float64 and common in (None, float32):
            common = float64
        self.parameter_type: Type = common or (dtype if dtype is not None and dtype.is_floating_point else float32)

    @property
    def seed(self) -> int:
        """The seed that was given, or else the global one, or else zero."""
        return (get_seed() or 0) if self._seed is None else self._seed

    @property
    def broadcast_shape(self) -> Any:
        """The shape that points are broadcast with."""
        return self.batch_shape

    def _with_seed(self, seed: int) -> Distribution:
        twin = copy.copy(self)
        twin._seed = seed
        return twin

    def _reset_parameters(self) -> None:
        self.default_parameters, self.parameter_names = [], []

    def _add_parameter(self, value: Any, name: str) -> Any:
        return self._store_parameter(value, name, self.parameter_type)

    def _resolved(self, *given: Tensor | None) -> list[Tensor]:
        """Each parameter as given, or else the constructor's."""
        resolved = []
        for value, default, name in zip(given, self.default_parameters, self.parameter_names, strict=True):
            if value is None and default is None:
                raise TypeError(f"{self.cls_name}: '{name}' must be given, to the constructor or to this call")
            resolved.append(
                self.cast(self._check_value(default if value is None else value, name), self.parameter_type)
            )
        return resolved

    def _check_param_type(self, *args: Tensor | None) -> Any:
        """The parameters in force, broadcast together. A lone one comes without a tuple."""
        resolved = self._resolved(*args)
        shape = np.broadcast_shapes(*(parameter.shape for parameter in resolved))
        return resolved[0] if len(resolved) == 1 else tuple(parameter.broadcast_to(shape) for parameter in resolved)

    def _run(self, method: str, *args: Any, **kwargs: Any) -> Any:
        """Runs the subclass's definition of `method`, or of one from which it follows."""
        if hasattr(self, f"_{method}"):
            return getattr(self, f"_{method}")(*args, **kwargs)
        for source, derive in _DERIVATIONS.get(method, {}).items():
            if hasattr(self, f"_{source}"):
                return derive(getattr(self, f"_{source}")(*args, **kwargs))
        raise self._missing(method)

    def _cross_entropy(self, dist: str, *args: Any, **kwargs: Any) -> Any:
        own = {key: value for key, value in kwargs.items() if not key.endswith("_b")}
        others = len(self.parameter_names) - (len(kwargs) - len(own))
        return self.kl_loss(dist, *args, **kwargs) + self.entropy(*args[others:], **own)

    def get_dist_args(self, *args: Any, **kwargs: Any) -> Any:
        """The parameters in force."""
        return self._run("get_dist_args", *args, **kwargs)

    def get_dist_type(self) -> Any:
        """The name of the family, as `kl_loss` takes it."""
        return self._run("get_dist_type")

    def prob(self, value: Tensor, *args: Any, **kwargs: Any) -> Any:
        """The density at `value`, or for a discrete distribution the mass."""
        return self._run("prob", value, *args, **kwargs)

    def log_prob(self, value: Tensor, *args: Any, **kwargs: Any) -> Any:
        """The logarithm of `prob`."""
        return self._run("log_prob", value, *args, **kwargs)

    def cdf(self, value: Tensor, *args: Any, **kwargs: Any) -> Any:
        """The probability of at most `value`."""
        return self._run("cdf", value, *args, **kwargs)

    def log_cdf(self, value: Tensor, *args: Any, **kwargs: Any) -> Any:
        """The logarithm of `cdf`."""
        return self._run("log_cdf", value, *args, **kwargs)

    def survival_function(self, value: Tensor, *args: Any, **kwargs: Any) -> Any:
        """The probability of more than `value`."""
        return self._run("survival_function", value, *args, **kwargs)

    def log_survival(self, value: Tensor, *args: Any, **kwargs: Any) -> Any:
        """The logarithm of `survival_function`."""
        return self._run("log_survival", value, *args, **kwargs)

    def kl_loss(self, dist: str, *args: Any, **kwargs: Any) -> Any:
        """The Kullback-Leibler divergence from another member of the family `dist`, whose parameters come first."""
        return self._run("kl_loss", dist, *args, **kwargs)

    def cross_entropy(self, dist: str, *args: Any, **kwargs: Any) -> Any:
        """The entropy plus `kl_loss`."""
        return self._run("cross_entropy", dist, *args, **kwargs)

    def mean(self, *args: Any, **kwargs: Any) -> Any:
        """The mean."""
        return self._run("mean", *args, **kwargs)

    def mode(self, *args: Any, **kwargs: Any) -> Any:
        """The most likely value, or NaN where the density has no peak."""
        return self._run("mode", *args, **kwargs)

    def sd(self, *args: Any, **kwargs: Any) -> Any:
        """The standard deviation."""
        return self._run("sd", *args, **kwargs)

    def var(self, *args: Any, **kwargs: Any) -> Any:
        """The variance."""
        return self._run("var", *args, **kwargs)

    def entropy(self, *args: Any, **kwargs: Any) -> Any:
        """The entropy, in nats."""
        return self._run("entropy", *args, **kwargs)

    def sample(self, *args: Any, **kwargs: Any) -> Any:
        """Draws the whole batch for each position of `shape`, the first argument, which is by default `()`."""
        return self._run("sample", *args, **kwargs)
