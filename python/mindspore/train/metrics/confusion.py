"""Metrics that count right and wrong decisions."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

from numpy.typing import NDArray

from mindspore._native import arithmetic, creation, indexing, reduction, shape, sorting
from mindspore.common.dtype import float64, int64
from mindspore.common.tensor import Tensor
from mindspore.ops.neural import _settings
from mindspore.train.metrics.metric import Metric, as_tensor, rearrange_inputs, wide


def _any(flags: Tensor) -> bool:
    return bool(reduction.any(flags, None, False))


class ConfusionMatrix(Metric):
    """Counts the samples of each true class, by row, and predicted class, by column.

    Predictions are scores of shape (N, C, ...), classes, or probabilities of class 1, which `threshold` divides.
    `normalize` makes each row ("target"), each column ("prediction") or the whole ("all") sum to one.
    """

    def __init__(self, num_classes: int, normalize: str = "no_norm", threshold: float = 0.5) -> None:
        self.num_classes = _settings.integer(self, "num_classes", num_classes, 1)
        self.normalize = _settings.choice(self, "normalize", normalize, ("no_norm", "target", "prediction", "all"))
        self.threshold = _settings.number(self, "threshold", threshold)
        self.clear()

    def clear(self) -> None:
        self._counts, self._updates = creation.zeros(self.num_classes**2, float64), 0

    @rearrange_inputs
    def update(self, *inputs: Any) -> None:
        predicted, true = self._tensors(inputs, "predictions", "labels")
        if predicted.ndim == true.ndim + 1 and true.ndim:
            predicted = reduction.argmax(predicted, 1, False)
        elif predicted.dtype.is_floating_point:
            predicted = predicted >= self.threshold
        self._check_alike(predicted, true)
        pairs, count = shape.stack([arithmetic.cast(x, int64) for x in (true, predicted)], 0), self.num_classes
        if _any((pairs < 0) | (pairs >= count)):
            raise ValueError(f"ConfusionMatrix.update: classes must be in [0, {count})")
        cells = shape.reshape(pairs[0] * count + pairs[1], -1)
        self._counts, self._updates = self._counts + wide(reduction.bincount(cells, None, count**2)), self._updates + 1

    def eval(self) -> NDArray[Any]:
        self._check_updated(self._updates)
        matrix = shape.reshape(self._counts, (self.num_classes, -1))
        if self.normalize != "no_norm":
            totals = reduction.sum(matrix, {"target": 1, "prediction": 0}.get(self.normalize), True)
            matrix = arithmetic.div_no_nan(matrix, totals)
        return matrix.asnumpy()


def _share(part: Tensor, rest: Tensor) -> Tensor:
    return part / (part + rest)


def _prevalence_threshold(tp: Tensor, fp: Tensor, tn: Tensor, fn: Tensor) -> Tensor:
    hits, alarms = _share(tp, fn), _share(fp, tn)
    return (arithmetic.sqrt(hits * alarms) - alarms) / (hits - alarms)


def _matthews(tp: Tensor, fp: Tensor, tn: Tensor, fn: Tensor) -> Tensor:
    return (tp * tn - fp * fn) / arithmetic.sqrt((tp + fp) * (tp + fn) * (tn + fp) * (tn + fn))


_FORMULAS: dict[str, Callable[[Tensor, Tensor, Tensor, Tensor], Tensor]] = {
    "sensitivity recall hit_rate true_positive_rate tpr": lambda tp, fp, tn, fn: _share(tp, fn),
    "specificity selectivity true_negative_rate tnr": lambda tp, fp, tn, fn: _share(tn, fp),
    "precision positive_predictive_value ppv": lambda tp, fp, tn, fn: _share(tp, fp),
    "negative_predictive_value npv": lambda tp, fp, tn, fn: _share(tn, fn),
    "miss_rate false_negative_rate fnr": lambda tp, fp, tn, fn: _share(fn, tp),
    "fall_out false_positive_rate fpr": lambda tp, fp, tn, fn: _share(fp, tn),
    "false_discovery_rate fdr": lambda tp, fp, tn, fn: _share(fp, tp),
    "false_omission_rate for": lambda tp, fp, tn, fn: _share(fn, tn),
    "prevalence_threshold pt": _prevalence_threshold,
    "threat_score critical_success_index ts csi": lambda tp, fp, tn, fn: _share(tp, fp + fn),
    "accuracy acc": lambda tp, fp, tn, fn: _share(tp + tn, fp + fn),
    "balanced_accuracy ba": lambda tp, fp, tn, fn: (_share(tp, fn) + _share(tn, fp)) / 2,
    "f1_score f1": lambda tp, fp, tn, fn: _share(2 * tp, fp + fn),
    "matthews_correlation_coefficient mcc": _matthews,
    "fowlkes_mallows_index fm": lambda tp, fp, tn, fn: arithmetic.sqrt(_share(tp, fp) * _share(tp, fn)),
    "informedness bookmaker_informedness bm": lambda tp, fp, tn, fn: _share(tp, fn) + _share(tn, fp) - 1,
    "markedness deltap mk": lambda tp, fp, tn, fn: _share(tp, fp) + _share(tn, fn) - 1,
}
_BY_NAME = {name: formula for names, formula in _FORMULAS.items() for name in names.split()}
_DECREASES = ("none", "mean", "sum", "mean_batch", "sum_batch", "mean_channel", "sum_channel")


class ConfusionMatrixMetric(Metric):
    """A rate such as "sensitivity", "precision" or "f1 score", from flags of shape (N, C, ...).

    The counts are pooled or, with `calculation_method`, give a rate for each sample and channel, which `decrease`
    reduces. As in MindSpore, it is `skip_channel=False` that leaves out the first channel.
    """

    def __init__(
        self,
        skip_channel: bool = True,
        metric_name: str = "sensitivity",
        calculation_method: bool = False,
        decrease: str = "mean",
    ) -> None:
        self.skip_channel = _settings.flag(self, "skip_channel", skip_channel)
        self.calculation_method = _settings.flag(self, "calculation_method", calculation_method)
        if not isinstance(metric_name, str):
            raise TypeError(f"ConfusionMatrixMetric: 'metric_name' must be a str, got {metric_name!r}")
        self.metric_name = metric_name.lower().replace(" ", "_")
        if self.metric_name not in _BY_NAME:
            raise NotImplementedError(
                f"ConfusionMatrixMetric: 'metric_name' must be one of {list(_BY_NAME)}, got {metric_name!r}"
            )
        self.decrease = _settings.choice(self, "decrease", decrease, _DECREASES)
        self.clear()

    def clear(self) -> None:
        self._counts: list[Tensor] = []

    @rearrange_inputs
    def update(self, *inputs: Any) -> None:
        predicted, true = self._tensors(inputs, "predictions", "labels")
        self._check_alike(predicted, true)
        if true.ndim < 2 or any(_any((x != 0) & (x != 1)) for x in (predicted, true)):
            raise ValueError("ConfusionMatrixMetric.update: the inputs must have shape (N, C, ...), and hold 0 and 1")
        first = int(not self.skip_channel and true.shape[1] > 1)
        said, real = (shape.reshape(x != 0, (*x.shape[:2], -1))[:, first:] for x in (predicted, true))
        outcomes = shape.stack([said & real, said & ~real, ~said & ~real, ~said & real], 0)
        self._counts.append(reduction.sum(wide(outcomes), 3, False))

    def eval(self) -> Any:
        """The pooled rate as an array of one, or the reduced rates. Undefined ones are NaN, and are not reduced."""
        self._check_updated(len(self._counts))
        counts, formula = shape.concat(self._counts, 1), _BY_NAME[self.metric_name]
        if not self.calculation_method:
            return formula(*shape.unstack(reduction.sum(counts, (1, 2), True)[:, 0], 0)).asnumpy()
        rates = formula(*shape.unstack(counts, 0))
        how, _, over = self.decrease.partition("_")
        for axis in {"": (1, 0), "batch": (0,), "channel": (1,)}[over] if how != "none" else ():
            rates = (
                reduction.nansum(rates, axis, False, None) if how == "sum" else reduction.nanmean(rates, axis, False)
            )
        return rates.asnumpy() if rates.ndim else float(rates)


def _curve(scores: Tensor, is_positive: Tensor) -> tuple[NDArray[Any], ...]:
    ordered, places = sorting.sort(scores, 0, True)
    hits = reduction.cumsum(wide(indexing.gather(is_positive, places, 0)), 0)
    alarms = creation.arange(1, scores.size + 1, 1, float64) - hits
    for kind, counts in ("negative", alarms), ("positive", hits):
        if not counts.size or not counts[-1]:
            raise ValueError(f"ROC.eval: the labels must have a {kind} sample, or the rates are undefined")
    ends = shape.pad(ordered[1:] != ordered[:-1], [(0, 1)], True)
    rates = [shape.pad(indexing.masked_select(counts, ends) / counts[-1], [(1, 0)], 0) for counts in (alarms, hits)]
    thresholds = shape.concat([ordered[:1] + 1, indexing.masked_select(ordered, ends)], 0)
    return tuple(x.asnumpy() for x in (*rates, thresholds))


class ROC(Metric):
    """The false and true positive rates at each threshold, and the thresholds from high to low.

    Scores have the labels' shape, and are for `pos_label`. With `class_num`, they have shape (N, class_num, ...), the
    labels are classes or one-hot, and each result is a list with a curve for each class against the rest.
    """

    def __init__(self, class_num: int | None = None, pos_label: int | None = None) -> None:
        self.class_num = None if class_num is None else _settings.integer(self, "class_num", class_num, 1)
        self.pos_label = None if pos_label is None else _settings.integer(self, "pos_label", pos_label)
        self.clear()

    def clear(self) -> None:
        self._batches: list[tuple[Tensor, Tensor]] = []

    @rearrange_inputs
    def update(self, *inputs: Any) -> None:
        scores, labels = self._tensors(inputs, "scores", "labels")
        count = self.class_num or 1
        if count == 1:
            is_positive = labels == (1 if self.pos_label is None else self.pos_label)
        elif scores.shape[1:2] != (count,):
            raise ValueError(f"ROC.update: the scores must have shape (N, {count}, ...), got {scores.shape}")
        else:
            is_one_hot = labels.ndim == scores.ndim
            is_positive = labels != 0 if is_one_hot else shape.stack([labels == i for i in range(count)], 1)
        self._check_alike(scores, is_positive)
        rows = [shape.reshape(shape.movedim(x, 1, -1) if count > 1 else x, (-1, count)) for x in (scores, is_positive)]
        self._batches.append((creation.stop_gradient(rows[0]), rows[1]))

    def eval(self) -> tuple[Any, ...]:
        self._check_updated(len(self._batches))
        columns = (shape.unstack(shape.concat(parts, 0), 1) for parts in zip(*self._batches, strict=True))
        curves = list(map(_curve, *columns))
        return curves[0] if len(curves) == 1 else tuple(map(list, zip(*curves, strict=True)))


def auc(x: Any, y: Any, reorder: bool = False) -> float:
    """The area under a curve, by trapezoids. `x` must rise or fall throughout, unless the points are to be sorted."""
    x, y = wide(as_tensor("auc", x)), wide(as_tensor("auc", y))
    if x.shape != y.shape or x.size < 2 or x.size not in x.shape:
        raise ValueError(f"auc: 'x' and 'y' must be vectors of one length, at least 2, got {x.shape} and {y.shape}")
    points = shape.reshape(shape.stack([x, y], 0), (2, -1))
    for key in (1, 0) if reorder else ():
        points = indexing.gather(points, sorting.argsort(points[key], 0, False), 1)
    steps = points[0, 1:] - points[0, :-1]
    falls = _any(steps < 0)
    if falls and _any(steps > 0):
        raise ValueError("auc: 'x' must rise or fall throughout, unless 'reorder' is set")
    return float(reduction.trapz(points[1], points[0], 1.0, 0)) * (-1 if falls else 1)
