"""Training with a scaled loss, which keeps small gradients from vanishing in float16."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

from mindspore import _native
from mindspore._native import arithmetic, creation, optimizers, shape
from mindspore.common.parameter import Parameter
from mindspore.common.tensor import Tensor
from mindspore.nn.cell import Cell
from mindspore.nn.wrap.cell_wrapper import TrainOneStepCell
from mindspore.ops.composite import HyperMap


class FixedLossScaleUpdateCell(Cell):
    """Leaves the loss scale as it is."""

    def __init__(self, loss_scale_value: float) -> None:
        super().__init__()
        self.loss_scale_value = loss_scale_value

    def get_loss_scale(self) -> float:
        """The scale."""
        return self.loss_scale_value

    def construct(self, _: Parameter, overflow: Tensor) -> Tensor:
        return overflow


class DynamicLossScaleUpdateCell(Cell):
    """Divides the loss scale by `scale_factor` on overflow, and multiplies it after `scale_window` steps without."""

    def __init__(self, loss_scale_value: float, scale_factor: float, scale_window: int) -> None:
        super().__init__()
        self.loss_scale_value, self.scale_factor, self.scale_window = loss_scale_value, scale_factor, scale_window
        self.cur_iter = Parameter(1, name="current_iterator_step", requires_grad=False)
        self.last_overflow_iter = Parameter(0, name="last_overflow_iterator_step", requires_grad=False)

    def get_loss_scale(self) -> float:
        """The scale to start with."""
        return self.loss_scale_value

    def construct(self, loss_scale: Parameter, overflow: Tensor) -> Tensor:
        step = int(self.cur_iter)
        scale, calm = optimizers.adjust_loss_scale(
            float(loss_scale),
            self.scale_factor,
            self.scale_window,
            step - int(self.last_overflow_iter) - 1,
            not overflow,
        )
        loss_scale.set_data(scale)
        self.last_overflow_iter.set_data(step - calm)
        self.cur_iter.set_data(step + 1)
        return overflow


class TrainOneStepWithLossScaleCell(TrainOneStepCell):
    """A training step that skips the update when a gradient is not finite, and gives `(loss, overflow, scale)`.

    `scale_sense` is the scale as a tensor, or a cell that updates it.
    """

    hyper_map = HyperMap()

    def __init__(self, network: Cell, optimizer: Any, scale_sense: Any) -> None:
        super().__init__(network, optimizer)
        if not isinstance(scale_sense, (Cell, Tensor)):
            raise TypeError(f"{self.cls_name}: 'scale_sense' must be a Cell or a Tensor, got {scale_sense!r}")
        if isinstance(scale_sense, Tensor) and scale_sense.shape not in ((), (1,)):
            raise ValueError(f"{self.cls_name}: 'scale_sense' must have shape () or (1,), got {scale_sense.shape}")
        manager: Any = scale_sense if isinstance(scale_sense, Cell) else None
        scale = scale_sense if manager is None else creation.full((), manager.get_loss_scale(), _native.Float32)
        self.loss_scaling_manager = manager
        self.scale_sense = Parameter(scale, name="scale_sense", requires_grad=False)

    def set_sense_scale(self, sens: Tensor) -> None:
        """Sets the scale."""
        if not isinstance(sens, Tensor):
            raise TypeError(f"set_sense_scale: 'sens' must be a Tensor, got {type(sens).__name__}")
        self.scale_sense.set_data(sens)

    def start_overflow_check(self, pre_cond: Any, compute_input: Any) -> tuple[bool, Any]:
        """A status for `get_overflow_status`, and `compute_input`. A CPU has no overflow flag to clear."""
        return False, compute_input

    def get_overflow_status(self, status: Any, compute_output: Sequence[Tensor]) -> Tensor:
        """Whether any element of the tensors in `compute_output` is infinite or NaN."""
        return arithmetic.logical_not(optimizers.all_finite(compute_output))

    def process_loss_scale(self, overflow: Tensor) -> Any:
        """Updates the scale, if a cell manages it, and returns `overflow`."""
        return overflow if self.loss_scaling_manager is None else self.loss_scaling_manager(self.scale_sense, overflow)

    def construct(self, *inputs: Any) -> Any:
        scale = shape.reshape(self.scale_sense.value(), ())
        loss, scaled = self._value_and_grad(*inputs, scale)
        gradients = self.grad_reducer(optimizers.rescale(scaled, scale, True))
        overflow = self.get_overflow_status(False, gradients)
        if not self.process_loss_scale(overflow):
            self._update(gradients)
        return loss, overflow, self.scale_sense.value()
