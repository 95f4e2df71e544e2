"""Mean losses and errors."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

from mindspore._native import arithmetic, creation, reduction, shape
from mindspore.common.tensor import Tensor
from mindspore.train.metrics.metric import MeanMetric, rearrange_inputs, wide


class Loss(MeanMetric):
    """The mean of the batches' mean losses. `update` takes a loss with at most one axis."""

    @rearrange_inputs
    def update(self, *inputs: Any) -> None:
        (loss,) = self._tensors(inputs, "a loss")
        if loss.ndim > 1:
            raise ValueError(f"Loss.update: the loss must have at most one axis, got shape {loss.shape}")
        self._sum += creation.item(reduction.mean(wide(loss), None, False))
        self._count += 1


class _Error(MeanMetric):
    def _add(self, inputs: tuple[Any, ...], measure: Callable[[Tensor], Tensor]) -> None:
        predicted, true = self._tensors(inputs, "predictions", "true values")
        if predicted.size != true.size or true.ndim == 0:
            raise ValueError(
                f"{type(self).__name__}.update: predictions of shape {predicted.shape} do not fit true values of "
                f"shape {true.shape}"
            )
        errors = measure(wide(predicted) - shape.reshape(wide(true), predicted.shape))
        self._sum += creation.item(reduction.sum(errors, None, False))
        self._count += true.shape[0]


class MAE(_Error):
    """The absolute errors of a sample summed, then averaged over samples."""

    @rearrange_inputs
    def update(self, *inputs: Any) -> None:
        self._add(inputs, arithmetic.abs)


class MSE(_Error):
    """The squared errors of a sample summed, then averaged over samples."""

    @rearrange_inputs
    def update(self, *inputs: Any) -> None:
        self._add(inputs, arithmetic.square)
