"""Metrics of predicted classes.

`update` takes scores of shape (N, C, ...) and labels of shape (N, ...) or one-hot. With `eval_type="multilabel"`,
both are of shape (N, C, ...) and hold only 0 and 1.
"""

from __future__ import annotations

from typing import Any

from mindspore import _native
from mindspore._native import arithmetic, creation, indexing, reduction, shape
from mindspore.common.tensor import Tensor
from mindspore.train.metrics.metric import MeanMetric, Metric, rearrange_inputs


def _count(flags: Tensor, axis: int | None = None) -> Tensor:
    return reduction.sum(arithmetic.cast(flags, _native.Float64), axis, False)


def _classes(scores: Tensor) -> Tensor:
    return creation.arange(0, scores.shape[1], 1, _native.Int64)


def _is_multilabel(metric: Metric, eval_type: str) -> bool:
    if eval_type not in ("classification", "multilabel"):
        raise TypeError(f"{type(metric).__name__}: 'eval_type' must be classification or multilabel, got {eval_type!r}")
    return eval_type == "multilabel"


def _rows(metric: Metric, inputs: tuple[Any, ...], multilabel: bool = False) -> tuple[Tensor, Tensor]:
    """A row of scores for each sample, and its class; or with `multilabel`, two rows of flags."""
    call = f"{type(metric).__name__}.update"
    scores, labels = metric._tensors(inputs, "predictions", "labels")
    sparse = (*scores.shape[:1], *scores.shape[2:])
    allowed = [scores.shape] if multilabel else [scores.shape, sparse, (*sparse[:1], 1, *sparse[1:])]
    if not multilabel and labels.ndim == scores.ndim > 1 and 1 < labels.shape[1] < scores.shape[1]:
        # One-hot labels may leave out the last classes.
        allowed.append((*sparse[:1], labels.shape[1], *sparse[1:]))
    if scores.ndim < 2 or labels.shape not in allowed:
        raise ValueError(f"{call}: predictions of shape {scores.shape} do not fit labels of shape {labels.shape}")

    def by_sample(tensor: Tensor) -> Tensor:
        return shape.flatten(shape.swapaxes(tensor, 1, -1), 0, -2)

    if multilabel:
        if any(reduction.any((tensor != 0) & (tensor != 1), None, False) for tensor in (scores, labels)):
            raise ValueError(f"{call}: multilabel predictions and labels must hold only 0 and 1")
        return by_sample(scores != 0), by_sample(labels != 0)
    if labels.shape == sparse:
        labels = shape.unsqueeze(labels, 1)
    elif labels.shape[1] > 1:
        labels = reduction.argmax(labels, 1, True)
    return by_sample(scores), shape.squeeze(by_sample(arithmetic.cast(labels, _native.Int64)), 1)


class Accuracy(MeanMetric):
    """The share of samples whose best class is the label, or whose labels are all right."""

    def __init__(self, eval_type: str = "classification") -> None:
        super().__init__()
        self._multilabel = _is_multilabel(self, eval_type)

    @rearrange_inputs
    def update(self, *inputs: Any) -> None:
        scores, labels = _rows(self, inputs, self._multilabel)
        if self._multilabel:
            right = reduction.all(scores == labels, 1, False)
        else:
            right = reduction.argmax(scores, 1, False) == labels
        self._sum += creation.item(_count(right))
        self._count += right.size


class TopKCategoricalAccuracy(MeanMetric):
    """The share of samples whose label is among the `k` best classes. Ties go to the lower class."""

    def __init__(self, k: int) -> None:
        super().__init__()
        if not isinstance(k, int):
            raise TypeError(f"TopKCategoricalAccuracy: 'k' must be an int, got {k!r}")
        if k < 1:
            raise ValueError(f"TopKCategoricalAccuracy: 'k' must be at least 1, got {k}")
        self.k = k

    @rearrange_inputs
    def update(self, *inputs: Any) -> None:
        scores, labels = _rows(self, inputs)
        labels = shape.unsqueeze(labels, 1)
        own = indexing.gather_elements(scores, 1, labels)
        ahead = (scores > own) | ((scores == own) & (_classes(scores) < labels))
        right = (_count(ahead, 1) < self.k) & shape.squeeze(own == own, 1) & (shape.squeeze(labels, 1) >= 0)
        self._sum += creation.item(_count(right))
        self._count += right.size


class Top1CategoricalAccuracy(TopKCategoricalAccuracy):
    """`TopKCategoricalAccuracy(1)`."""

    def __init__(self) -> None:
        super().__init__(1)


class Top5CategoricalAccuracy(TopKCategoricalAccuracy):
    """`TopKCategoricalAccuracy(5)`."""

    def __init__(self) -> None:
        super().__init__(5)


class _Positives(Metric):
    """Hits over a weighted mean of the predicted and the actual positives: per class, or per multilabel sample."""

    def __init__(self, recall_weight: float, eval_type: str) -> None:
        self._recall_weight, self._multilabel = recall_weight, _is_multilabel(self, eval_type)
        self.clear()

    def clear(self) -> None:
        self._tallies: list[Tensor] = []

    @rearrange_inputs
    def update(self, *inputs: Any) -> None:
        name = type(self).__name__
        predicted, actual = _rows(self, inputs, self._multilabel)
        if not self._multilabel:
            classes = _classes(predicted)
            if reduction.any((actual < 0) | (actual >= classes.size), None, False):
                raise ValueError(f"{name}.update: labels must be in [0, {classes.size}), as there are so many scores")
            predicted, actual = reduction.argmax(predicted, 1, True) == classes, shape.unsqueeze(actual, 1) == classes
        tally = shape.stack(
            [_count(flags, int(self._multilabel)) for flags in (predicted & actual, predicted, actual)], 0
        )
        if self._multilabel or not self._tallies:
            self._tallies.append(tally)
        elif tally.shape != self._tallies[0].shape:
            raise ValueError(
                f"{name}.update: earlier batches had {self._tallies[0].shape[1]} classes, got {classes.size}"
            )
        else:
            self._tallies[0] = self._tallies[0] + tally

    def eval(self, average: bool = False) -> Any:
        """An array of figures, in which 0/0 is 0; or with `average`, their mean."""
        self._check_updated(len(self._tallies))
        hits, predicted, actual = shape.unstack(shape.concat(self._tallies, 1), 0)
        positives = predicted * (1 - self._recall_weight) + actual * self._recall_weight
        figures = arithmetic.select(positives > 0, hits / positives, 0.0)
        return creation.item(reduction.mean(figures, None, False)) if average else figures.asnumpy()


class Precision(_Positives):
    """The share of the predicted positives that are right."""

    def __init__(self, eval_type: str = "classification") -> None:
        super().__init__(0.0, eval_type)


class Recall(_Positives):
    """The share of the actual positives that are found."""

    def __init__(self, eval_type: str = "classification") -> None:
        super().__init__(1.0, eval_type)


class Fbeta(_Positives):
    """The harmonic mean of precision and recall, in which recall weighs `beta ** 2` times as much."""

    def __init__(self, beta: float) -> None:
        if not beta > 0:
            raise ValueError(f"Fbeta: 'beta' must be positive, got {beta}")
        super().__init__(beta**2 / (1 + beta**2), "classification")
        self.beta = beta


class F1(Fbeta):
    """`Fbeta(1)`."""

    def __init__(self) -> None:
        super().__init__(1.0)
