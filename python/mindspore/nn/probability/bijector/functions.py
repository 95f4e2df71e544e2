"""The bijectors whose formulas the engine has."""

from __future__ import annotations

import functools
from typing import Any, ClassVar

from mindspore._native import probability
from mindspore.common.tensor import Tensor
from mindspore.nn.probability._parametrised import parameter_at
from mindspore.nn.probability.bijector.bijector import Bijector


class _BuiltIn(Bijector):
    _KIND: ClassVar[str]

    def _define(self, name: str, is_constant_jacobian: bool = False, **parameters: Any) -> None:
        param = {**parameters, "name": name, "param_dict": parameters}
        Bijector.__init__(self, is_constant_jacobian, name=name, param=param)
        self._common_dtype(parameters)
        for key, value in parameters.items():
            self._add_parameter(value, key)
        probability.validate_bijection(self._KIND, self.default_parameters)

    def _transform(self, direction: str, value: Tensor) -> Tensor:
        return probability.transform(self._KIND, self.default_parameters, direction, self._check_value(value, "value"))

    _forward = functools.partialmethod(_transform, "forward")
    _inverse = functools.partialmethod(_transform, "inverse")
    _forward_log_jacobian = functools.partialmethod(_transform, "forward_log_jacobian")
    _inverse_log_jacobian = functools.partialmethod(_transform, "inverse_log_jacobian")


class PowerTransform(_BuiltIn):
    """`(1 + power * x) ** (1 / power)`, for a power that is not negative. At zero it is `exp(x)`."""

    _KIND = "PowerTransform"
    power = parameter_at(0, "The power.")

    def __init__(self, power: Any = 0.0, name: str = "PowerTransform") -> None:
        self._define(name, power=power)


class Exp(PowerTransform):
    """`exp(x)`."""

    _KIND = "Exp"

    def __init__(self, name: str = "Exp") -> None:
        super().__init__(name=name)

    def extend_repr(self) -> str:
        return "exp"


class ScalarAffine(_BuiltIn):
    """`scale * x + shift`. Its log-Jacobians have the shape of `scale`."""

    _KIND = "ScalarAffine"
    scale = parameter_at(0, "The factor.")
    shift = parameter_at(1, "The term that is added.")

    def __init__(self, scale: Any = 1.0, shift: Any = 0.0, name: str = "ScalarAffine") -> None:
        self._define(name, is_constant_jacobian=True, scale=scale, shift=shift)


class Softplus(_BuiltIn):
    """`log(1 + exp(sharpness * x)) / sharpness`."""

    _KIND = "Softplus"
    sharpness = parameter_at(0, "How tight the bend is.")

    def __init__(self, sharpness: Any = 1.0, name: str = "Softplus") -> None:
        self._define(name, sharpness=sharpness)


class GumbelCDF(_BuiltIn):
    """`exp(-exp((loc - x) / scale))`, for a positive scale."""

    _KIND = "GumbelCDF"
    loc = parameter_at(0, "The location.")
    scale = parameter_at(1, "The scale.")

    def __init__(self, loc: Any = 0.0, scale: Any = 1.0, name: str = "GumbelCDF") -> None:
        self._define(name, loc=loc, scale=scale)
