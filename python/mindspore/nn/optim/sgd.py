"""Stochastic gradient descent."""

from __future__ import annotations

from collections.abc import Sequence

from mindspore.common.dtype import float32
from mindspore.common.parameter import Parameter
from mindspore.common.tensor import Tensor
from mindspore.nn.cell import Cell
from mindspore.nn.optim.optimizer import LearningRate, Optimizer, Params
from mindspore.ops.neural import _settings

__all__ = ["SGD"]


class SGD(Optimizer):
    """Moves against `accum = momentum * accum + (1 - dampening) * gradient`, which starts as the first gradient."""

    def __init__(
        self,
        params: Params,
        learning_rate: LearningRate = 0.1,
        momentum: float = 0.0,
        dampening: float = 0.0,
        weight_decay: float | Cell = 0.0,
        nesterov: bool = False,
        loss_scale: float = 1.0,
    ) -> None:
        super().__init__(learning_rate, params, weight_decay, loss_scale)
        self.momentum = Parameter(Tensor(_settings.number(self, "momentum", momentum, 0), float32), name="momentum")
        self.dampening = _settings.number(self, "dampening", dampening)
        self.nesterov = _settings.flag(self, "nesterov", nesterov)
        _, (self.accum, self.stat) = self._new_state(("SGD", momentum, dampening, nesterov))

    def construct(self, gradients: Sequence[Tensor]) -> tuple[bool, ...]:
        return self._step(("SGD", self.momentum, self.dampening, self.nesterov), gradients, (), self.accum, self.stat)
