"""Losses as cells. `reduction` is "mean", "sum" or "none"."""

from __future__ import annotations

from typing import Any

from mindspore._native import arithmetic, losses
from mindspore.common.tensor import Tensor
from mindspore.nn.cell import Cell
from mindspore.ops.neural import _settings, kl_div

__all__ = [
    "BCELoss", "BCEWithLogitsLoss", "CrossEntropyLoss", "HuberLoss", "KLDivLoss", "L1Loss", "LossBase", "MAELoss",
    "MSELoss", "NLLLoss", "RMSELoss", "SmoothL1Loss", "SoftmaxCrossEntropyWithLogits",
]  # fmt: skip


class LossBase(Cell):
    """The base of the losses. A subclass defines `construct`, and reduces its losses with `get_loss`."""

    def __init__(self, reduction: str | None = "mean") -> None:
        super().__init__()
        self._reduction = self.reduction = _settings.reduction(self, "none" if reduction is None else reduction)

    def get_axis(self, x: Tensor) -> tuple[int, ...]:
        """All the axes of `x`."""
        return tuple(range(x.ndim))

    def get_loss(self, x: Tensor, weights: Tensor | float = 1.0) -> Tensor:
        """The reduction of `x * weights`."""
        return losses.get_loss(x, weights, self._reduction)

    def construct(self, logits: Any, labels: Any) -> Any:
        raise NotImplementedError(f"{self.cls_name} must define 'construct'")


class MSELoss(LossBase):
    """The squared error."""

    def construct(self, logits: Tensor, labels: Tensor) -> Tensor:
        return losses.mse_loss(logits, labels, self.reduction)


class RMSELoss(LossBase):
    """The root of the mean squared error."""

    def __init__(self) -> None:
        super().__init__()

    def construct(self, logits: Tensor, label: Tensor) -> Tensor:
        return arithmetic.sqrt(losses.mse_loss(logits, label, "mean"))


class L1Loss(LossBase):
    """The absolute error."""

    def construct(self, logits: Tensor, labels: Tensor) -> Tensor:
        return losses.l1_loss(logits, labels, self.reduction)


class MAELoss(LossBase):
    """The absolute error."""

    def construct(self, logits: Tensor, label: Tensor) -> Tensor:
        return losses.l1_loss(logits, label, self.reduction)


class HuberLoss(LossBase):
    """Half the squared error up to `delta`, and growing by `delta` per unit beyond."""

    def __init__(self, reduction: str = "mean", delta: float = 1.0) -> None:
        super().__init__(reduction)
        self.delta = _settings.number(self, "delta", delta, 0)

    def construct(self, logits: Tensor, labels: Tensor) -> Tensor:
        return losses.huber_loss(logits, labels, self.delta, self.reduction)


class SmoothL1Loss(LossBase):
    """HuberLoss divided by its threshold `beta`."""

    def __init__(self, beta: float = 1.0, reduction: str = "none") -> None:
        super().__init__(reduction)
        self.beta = _settings.number(self, "beta", beta, 0)

    def construct(self, logits: Tensor, labels: Tensor) -> Tensor:
        return losses.smooth_l1_loss(logits, labels, self.beta, self.reduction)


class CrossEntropyLoss(LossBase):
    """The cross-entropy of logits (batch, classes, ...) against integer labels or against probabilities."""

    def __init__(
        self,
        weight: Tensor | None = None,
        ignore_index: int = -100,
        reduction: str = "mean",
        label_smoothing: float = 0.0,
    ) -> None:
        super().__init__(reduction)
        self.weight = _settings.optional_tensor(self, "weight", weight)
        self.ignore_index = _settings.integer(self, "ignore_index", ignore_index)
        self.label_smoothing = _settings.number(self, "label_smoothing", label_smoothing, 0, 1)

    def construct(self, logits: Tensor, labels: Tensor) -> Tensor:
        return losses.cross_entropy(
            logits, labels, self.weight, self.ignore_index, self.reduction, self.label_smoothing
        )


class SoftmaxCrossEntropyWithLogits(LossBase):
    """The cross-entropy of logits (batch, classes) against probabilities, or with `sparse` against labels."""

    def __init__(self, sparse: bool = False, reduction: str = "none") -> None:
        super().__init__(reduction)
        self.sparse = _settings.flag(self, "sparse", sparse)

    def construct(self, logits: Tensor, labels: Tensor) -> Tensor:
        return losses.softmax_cross_entropy(logits, labels, self.sparse, self.reduction)


class NLLLoss(LossBase):
    """Like CrossEntropyLoss with labels, for log-probabilities."""

    def __init__(self, weight: Tensor | None = None, ignore_index: int = -100, reduction: str = "mean") -> None:
        super().__init__(reduction)
        self.weight = _settings.optional_tensor(self, "weight", weight)
        self.ignore_index = _settings.integer(self, "ignore_index", ignore_index)

    def construct(self, logits: Tensor, labels: Tensor) -> Tensor:
        return losses.nll_loss(logits, labels, self.weight, self.ignore_index, self.reduction, 0.0)[0]


class BCELoss(LossBase):
    """The binary cross-entropy of probabilities."""

    def __init__(self, weight: Tensor | None = None, reduction: str = "mean") -> None:
        super().__init__(reduction)
        self.weight = _settings.optional_tensor(self, "weight", weight)

    def construct(self, logits: Tensor, labels: Tensor) -> Tensor:
        return losses.binary_cross_entropy(logits, labels, self.weight, self.reduction)


class BCEWithLogitsLoss(LossBase):
    """BCELoss of `sigmoid(input)`, without its overflow. `pos_weight` scales the positive term."""

    def __init__(self, reduction: str = "mean", weight: Tensor | None = None, pos_weight: Tensor | None = None) -> None:
        super().__init__(reduction)
        self.weight = _settings.optional_tensor(self, "weight", weight)
        self.pos_weight = _settings.optional_tensor(self, "pos_weight", pos_weight)

    def construct(self, input: Tensor, target: Tensor) -> Tensor:
        return losses.binary_cross_entropy_with_logits(input, target, self.weight, self.pos_weight, self.reduction)


class KLDivLoss(LossBase):
    """`labels * (log(labels) - logits)` for log-probabilities. "batchmean" divides the sum by the batch size."""

    def __init__(self, reduction: str = "mean") -> None:
        super().__init__()
        self.reduction = _settings.reduction(self, reduction, "batchmean")

    def construct(self, logits: Tensor, labels: Tensor) -> Tensor:
        return kl_div(logits, labels, self.reduction)
