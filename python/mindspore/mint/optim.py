"""Optimizers with PyTorch's conventions. Calling one with a gradient for each of its `parameters` updates them."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from typing import Any

from mindspore._native import creation, optimizers
from mindspore.common.dtype import float32, int32
from mindspore.common.parameter import Parameter, ParameterTuple
from mindspore.common.tensor import Tensor
from mindspore.nn.cell import Cell
from mindspore.nn.optim.optimizer import Params
from mindspore.ops.neural import _settings

__all__ = ["SGD", "Adam", "AdamW"]


class _Optimizer(Cell):
    """The settings in `param_groups` are read on every step, so they may be changed between steps."""

    _rule: tuple[str, ...]
    """The engine's name for the rule, and the keys of its settings."""
    _counter = "state_step"

    def __init__(self, params: Params, **defaults: Any) -> None:
        super().__init__(auto_prefix=False)
        if not isinstance(params, Iterable) or isinstance(params, Tensor):
            raise TypeError(f"{self.cls_name}: 'params' must be a list of Parameters or of dicts, got {params!r}")
        self.defaults = defaults
        self.param_groups: list[dict[str, Any]] = []
        self._slots: list[list[list[Parameter]]] = []
        self.parameters = ParameterTuple(())
        items: list[Any] = list(params)
        _settings.require(bool(items), self, "params", "at least one parameter", items)
        for group in items if isinstance(items[0], dict) else [{"params": items}]:
            self.add_param_group(group)
        setattr(self, self._counter, Parameter(creation.zeros(1, int32), self._counter, False))

    def _settings_of(self, group: dict[str, Any]) -> tuple[Any, ...]:
        return self._rule[0], *(group[key] for key in self._rule[1:])

    def add_param_group(self, param_group: dict[str, Any]) -> None:
        """Adds the parameters under "params", with any settings of their own."""
        if not isinstance(param_group, dict):
            raise TypeError(f"{self.cls_name}: each parameter group must be a dict, got {type(param_group).__name__}")
        group = self.defaults | param_group
        members = group["params"] = [group["params"]] if isinstance(group["params"], Tensor) else list(group["params"])
        everything = ParameterTuple((*self.parameters, *members))
        if len(set(map(id, everything))) < len(everything):
            raise ValueError(f"{self.cls_name}: each parameter must be listed once")
        rate = group["lr"].item() if isinstance(group["lr"], Tensor) else group["lr"]
        rate = Tensor(_settings.number(self, "lr", rate, 0), float32)
        group["lr"] = Parameter(rate, f"learning_rate_group_{len(self.param_groups)}")
        group["weight_decay"] = _settings.number(self, "weight_decay", group["weight_decay"], 0)
        slots = {
            prefix: [Parameter(value, f"{prefix}.{p.name}", False) for p, value in zip(members, slot, strict=True)]
            for prefix, slot in optimizers.initial_state(self._settings_of(group), members)[1]
        }
        self.parameters = everything
        for prefix, slot in slots.items():
            setattr(self, prefix, ParameterTuple((*getattr(self, prefix, ()), *slot)))
        self.param_groups.append(group)
        self._slots.append(list(slots.values()))

    def construct(self, gradients: Sequence[Tensor]) -> bool:
        groups = [
            (self._settings_of(group), group["params"], group["lr"], group["weight_decay"], slots)
            for group, slots in zip(self.param_groups, self._slots, strict=True)
        ]
        optimizers.step_groups(groups, gradients, getattr(self, self._counter))
        return True


class SGD(_Optimizer):
    """Moves against `buffer = momentum * buffer + (1 - dampening) * gradient`, which starts as the first gradient."""

    _rule = ("MintSGD", "momentum", "dampening", "nesterov", "maximize")
    _counter = "step_t"

    def __init__(
        self,
        params: Params,
        lr: float | Tensor,
        momentum: float = 0,
        dampening: float = 0,
        weight_decay: float = 0,
        nesterov: bool = False,
        *,
        maximize: bool = False,
    ) -> None:
        super().__init__(
            params,
            lr=lr,
            momentum=momentum,
            dampening=dampening,
            weight_decay=weight_decay,
            nesterov=nesterov,
            maximize=maximize,
        )


class Adam(_Optimizer):
    """Adam. `eps` is added to the root of the second moment after its bias is corrected."""

    _rule = ("MintAdam", "betas", "eps", "amsgrad", "maximize")

    def __init__(
        self,
        params: Params,
        lr: float | Tensor = 1e-3,
        betas: tuple[float, float] = (0.9, 0.999),
        eps: float = 1e-8,
        weight_decay: float = 0.0,
        amsgrad: bool = False,
        *,
        maximize: bool = False,
    ) -> None:
        super().__init__(
            params, lr=lr, betas=betas, eps=eps, weight_decay=weight_decay, amsgrad=amsgrad, maximize=maximize
        )


class AdamW(_Optimizer):
    """Adam whose weight decay bypasses the moments."""

    _rule = ("MintAdamW", "betas", "eps", "amsgrad", "maximize")

    def __init__(
        self,
        params: Params,
        lr: float | Tensor = 1e-3,
        betas: tuple[float, float] = (0.9, 0.999),
        eps: float = 1e-8,
        weight_decay: float = 1e-2,
        amsgrad: bool = False,
        *,
        maximize: bool = False,
    ) -> None:
        super().__init__(
            params, lr=lr, betas=betas, eps=eps, weight_decay=weight_decay, amsgrad=amsgrad, maximize=maximize
        )
