"""The distribution of a bijector's result."""

from __future__ import annotations

import functools
from typing import Any

import numpy as np

from mindspore._native import creation, probability
from mindspore.common.differentiation import grad
from mindspore.common.tensor import Tensor
from mindspore.nn.probability.bijector import Bijector
from mindspore.nn.probability.distribution.distribution import Distribution


class TransformedDistribution(Distribution):
    """The distribution of `bijector.forward(x)`, where `x` follows `distribution`, whose parameters its methods take.

    Without a `seed`, it samples with that distribution's.
    """

    def __init__(
        self,
        bijector: Bijector,
        distribution: Distribution,
        seed: int | None = None,
        name: str = "transformed_distribution",
    ) -> None:
        call = type(self).__name__
        if not isinstance(bijector, Bijector):
            raise TypeError(f"{call}: 'bijector' must be a Bijector, got {type(bijector).__name__}")
        if not isinstance(distribution, Distribution):
            raise TypeError(f"{call}: 'distribution' must be a Distribution, got {type(distribution).__name__}")
        if not distribution.dtype.is_floating_point:
            raise TypeError(f"{call}: 'distribution' must have a floating-point dtype, got {distribution.dtype}")
        param = {"bijector": bijector, "distribution": distribution, "seed": seed, "name": name}
        super().__init__(seed, distribution.dtype, name, param)
        self._bijector, self._distribution = bijector, distribution
        self._seeded: Distribution | None
        # Past `Cell.__setattr__`, as the twin is no further part of the network.
        vars(self)["_seeded"] = distribution._with_seed(seed) if seed else None
        self.default_parameters = list(distribution.default_parameters)
        self.parameter_names = list(distribution.parameter_names)
        self.parameter_type = distribution.parameter_type

    @property
    def bijector(self) -> Bijector:
        """The transformation."""
        return self._bijector

    @property
    def distribution(self) -> Distribution:
        """The distribution that is transformed."""
        return self._distribution

    @property
    def is_linear_transformation(self) -> bool:
        """Whether the bijector's slope is constant."""
        return self.bijector.is_constant_jacobian

    @property
    def broadcast_shape(self) -> Any:
        """The shape that the parameters of the distribution and of the bijector broadcast to."""
        shape = self.distribution.broadcast_shape
        return None if shape is None else self.bijector.shape_mapping(shape)

    @property
    def is_scalar_batch(self) -> bool:
        """Whether no parameter of the distribution or of the bijector has an axis."""
        return self.distribution.is_scalar_batch and self.bijector.is_scalar_batch

    def extend_repr(self) -> str:
        return ""

    def _with_seed(self, seed: int) -> Distribution:
        twin = super()._with_seed(seed)
        vars(twin)["_seeded"] = self.distribution._with_seed(seed)
        return twin

    def _get_dist_args(self, *args: Any, **kwargs: Any) -> Any:
        return self.distribution.get_dist_args(*args, **kwargs)

    def _point(self, value: Tensor) -> Tensor:
        return self.cast(self._check_value(value, "value"), self.parameter_type)

    def _log_prob(self, value: Tensor, *args: Any, **kwargs: Any) -> Tensor:
        value = self._point(value)
        preimage = self.bijector.inverse(value)
        base = self.distribution.log_prob(preimage, *args, **kwargs)
        return probability.transformed_log_prob(value, preimage, base, self.bijector.inverse_log_jacobian(value))

    def _tail(self, methods: tuple[str, str], upper: bool, value: Tensor, *args: Any, **kwargs: Any) -> Tensor:
        value = self._point(value)
        preimage = self.bijector.inverse(value)
        slope = grad(self.bijector.inverse)(creation.stop_gradient(value).broadcast_to(preimage.shape))
        reached = self.bijector.forward(creation.full((), 0.5, value.dtype))
        tails = [getattr(self.distribution, methods[side])(preimage, *args, **kwargs) for side in (upper, not upper)]
        return probability.transformed_tail((value, preimage, slope, reached), tails, upper, methods[0] != "cdf")

    _cdf = functools.partialmethod(_tail, ("cdf", "survival_function"), False)
    _survival_function = functools.partialmethod(_tail, ("cdf", "survival_function"), True)
    _log_cdf = functools.partialmethod(_tail, ("log_cdf", "log_survival"), False)
    _log_survival = functools.partialmethod(_tail, ("log_cdf", "log_survival"), True)

    def _sample(self, shape: tuple[int, ...] = (), *args: Any, **kwargs: Any) -> Tensor:
        if not self.bijector.is_scalar_batch:
            # Each of the bijector's batch needs a draw of its own.
            parameters = self.get_dist_args(*args, **kwargs)
            batch = self.bijector.shape_mapping(np.broadcast_shapes(*(x.shape for x in parameters)))
            args, kwargs = tuple(x.broadcast_to(batch) for x in parameters), {}
        source = self.distribution if self._seeded is None else self._seeded
        return self.bijector.forward(source.sample(shape, *args, **kwargs))

    def _mean(self, *args: Any, **kwargs: Any) -> Tensor:
        if not self.is_linear_transformation:
            raise ValueError(f"{self.cls_name}: 'mean' needs a bijector of constant slope, got {self.bijector.name}")
        return self.bijector.forward(self.distribution.mean(*args, **kwargs))
