"""Metrics of generated text."""

from __future__ import annotations

import functools
import math
import operator
from collections import Counter
from collections.abc import Hashable, Sequence
from typing import Any

from mindspore._native import arithmetic, indexing, reduction, shape
from mindspore.common.dtype import int64
from mindspore.ops.neural import _settings
from mindspore.train.metrics.metric import MeanMetric, Metric, rearrange_inputs, wide


class Perplexity(MeanMetric):
    """One over the geometric mean of the labels' probabilities. `update` takes those of shape (..., C), and labels."""

    def __init__(self, ignore_label: int | None = None) -> None:
        super().__init__()
        self.ignore_label = None if ignore_label is None else _settings.integer(self, "ignore_label", ignore_label)

    @rearrange_inputs
    def update(self, *inputs: Any) -> None:
        chances, labels = self._tensors(inputs, "probabilities", "labels")
        if not chances.ndim or labels.size != math.prod(chances.shape[:-1]):
            raise RuntimeError(
                f"Perplexity.update: probabilities of shape {chances.shape} do not fit labels of shape {labels.shape}"
            )
        labels = shape.reshape(arithmetic.cast(labels, int64), (labels.size, 1))
        counts = labels == labels if self.ignore_label is None else labels != self.ignore_label
        rows = shape.reshape(chances, (labels.size, chances.shape[-1]))
        own = indexing.masked_select(indexing.gather_elements(rows, 1, arithmetic.select(counts, labels, 0)), counts)
        self._sum -= float(reduction.sum(arithmetic.log(arithmetic.maximum(wide(own), 1e-10)), None, False))
        self._count += own.size

    def eval(self) -> float:
        return math.exp(super().eval())


def _grams(words: Sequence[Hashable], length: int) -> Counter[tuple[Hashable, ...]]:
    return Counter(zip(*(words[start:] for start in range(length)), strict=False))


class BleuScore(Metric):
    """BLEU over runs of up to `n_gram` words. `update` takes lists of words, and for each a list of references.

    `smooth` adds one to the counts of matches and of runs.
    """

    def __init__(self, n_gram: int = 4, smooth: bool = False) -> None:
        _settings.require(1 <= _settings.integer(self, "n_gram", n_gram) <= 4, self, "n_gram", "in [1, 4]", n_gram)
        self.n_gram, self.smooth = n_gram, _settings.flag(self, "smooth", smooth)
        self.clear()

    def clear(self) -> None:
        self._matches, self._totals = [0] * self.n_gram, [0] * self.n_gram
        self._wanted_length = self._updates = 0

    @rearrange_inputs
    def update(self, *inputs: Any) -> None:
        if len(inputs) != 2 or len(inputs[0]) != len(inputs[1]) or not all(map(len, inputs[1])):
            raise ValueError("BleuScore.update takes a list of candidates, and a list with references for each")
        for words, references in zip(*inputs, strict=True):
            self._wanted_length += min(map(len, references), key=lambda length: abs(length - len(words)))
            for place in range(self.n_gram):
                found = _grams(words, place + 1)
                allowed = functools.reduce(operator.or_, (_grams(reference, place + 1) for reference in references))
                self._matches[place] += (found & allowed).total()
                self._totals[place] += found.total()
        self._updates += 1

    def eval(self) -> float:
        self._check_updated(self._updates)
        if 0 in self._matches:
            return 0.0
        counts = zip(self._matches, self._totals, strict=True)
        precision = math.prod((matches + self.smooth) / (total + self.smooth) for matches, total in counts)
        brevity = math.exp(min(1 - self._wanted_length / self._totals[0], 0))
        return brevity * math.pow(precision, 1 / self.n_gram)
