"""Losses and look-ups for many classes, and cells that measure."""

import numpy as np
from op_cases import FLOATS, Call, OpCase, Raises, randn, uniform
from scipy import special

import mindspore as ms
from mindspore import nn, ops

LOGITS, SHARES = randn(2, 3, 4), uniform(0, 1, 2, 3, 4)
WEIGHT = np.array([0.5, 2, 1], np.float32)
FINITE = {"special": "only finite scores have a meaning", "empty": "the mean of nothing has no meaning"}
IDS, FIELDS = np.array([[1, 0, 4, 2], [3, 3, 1, 0]]), np.array([[0, 2, 0, 2], [1, 1, 1, 0]])
VALUES = np.array([[1, -2, 0.5, 0], [1, 3, 0, 0]], np.float32)
LABELS, SAMPLED = np.array([[1, 4], [0, 2], [5, 3]]), np.array([4, 0, 3])
EXPECTED = uniform(0.2, 1, 3, 2).astype(np.float32), uniform(0.2, 1, 3).astype(np.float32)


def focal(logits, labels, weight, gamma):
    p = special.softmax(logits, 1)
    target = labels == np.arange(3)[:, None] if labels.shape[1] == 1 else labels
    losses = -(target * weight[:, None] * (1 - p) ** gamma * np.log(p)).mean(2)
    return losses.sum(1) if labels.shape[1] == 1 else losses


def dice(logits, labels, weights=None, ignored=None):
    p = special.softmax(logits, -1)
    losses = 1 - 2 * (p * labels).sum((0, 2)) / ((p * p + labels * labels).sum((0, 2)) + 1e-5)
    losses = losses * (np.arange(3) != ignored)
    return losses.mean() if weights is None else losses @ weights / 3


def sampled_softmax(weights, biases, labels, x, sampled, removes):
    logits = x @ weights.T + biases
    wanted = np.take_along_axis(logits, labels, 1) - np.log(sampled[1])
    others = logits[:, sampled[0]] - np.log(sampled[2])
    others[removes & (labels[:, :, None] == sampled[0]).any(1)] = -np.inf
    return special.logsumexp(np.hstack([wanted, others]), 1) - wanted.mean(1)


def hits(labels, sampled):
    rows, _, places = np.nonzero(labels[:, :, None] == sampled)
    return rows, places, np.full(len(rows), np.finfo(np.float32).min)


def limited(x, limit, axis):
    return x * limit / np.maximum(np.sqrt((x * x).sum(axis, keepdims=True)), limit)


def with_table(cell, table):
    """The cell reads `table` itself, so that it gets the gradient."""
    del cell.embedding_table
    cell.embedding_table = table
    return cell


def fields(table, ids, values, places, operator):
    out = np.zeros((len(ids), 3, table.shape[1]))
    for n, field in np.ndindex(out.shape[:2]):
        counts = (places[n] == field) & (values[n] != 0)
        if counts.any():
            terms = table[ids[n, counts]] * values[n, counts, None]
            total = abs(values[n, counts]).sum() if operator == "MEAN" else 1
            out[n, field] = terms.max(0) if operator == "MAX" else terms.sum(0) / total
    return out


def field_cell(table, ids, values, places, operator):
    return with_table(nn.MultiFieldEmbeddingLookup(5, 2, 3, operator=operator), table)(ids, values, places)


def triplet(a, b, c, order):
    near, far, other = (np.linalg.norm(x - y, order, 1) for x, y in ((a, b), (a, c), (b, c)))
    return np.maximum(near - np.minimum(far, other) + 0.5, 0).sum()


def triplet_cell(a, b, c, order):
    distance = None if order == 2 else lambda x, y: (x - y).abs().sum(1)
    return nn.TripletMarginWithDistanceLoss(distance, True, "sum", 0.5)(a, b, c)


def at_least_single(dtype):
    return dtype if dtype is ms.float64 else ms.float32


CASES = [
    OpCase(
        "FocalLoss",
        [lambda x, labels, weight, gamma: nn.FocalLoss(weight, gamma, "none")(x, labels)],
        focal,
        [Call(LOGITS, IDS[:, None] % 3, WEIGHT, 2.0), Call(LOGITS, SHARES, WEIGHT, 0.5)],
        errors=[Raises(ValueError, "'labels' must have the shape (2, 3, 4)", Call(LOGITS, IDS, None, 2.0))],
        skip=FINITE,
    ),
    OpCase(
        "MultiClassDiceLoss",
        [lambda x, labels, *settings: nn.MultiClassDiceLoss(*settings)(x, labels)],
        dice,
        [Call(LOGITS, SHARES), Call(LOGITS, SHARES, randn(3, 2), 1)],
        skip=FINITE,
    ),
    OpCase(
        "SampledSoftmaxLoss",
        [lambda w, b, labels, x, *settings: nn.SampledSoftmaxLoss(3, 6, 2, *settings)(w, b, labels, x)],
        sampled_softmax,
        [Call(randn(6, 4), randn(6), LABELS, randn(3, 4), (SAMPLED, *EXPECTED), removes) for removes in (True, False)],
        errors=[Raises(IndexError, "must be in [0, 6), got 6", Call(randn(6, 4), randn(6), LABELS + 1, randn(3, 4)))],
        skip=FINITE,
    ),
    OpCase(
        "ComputeAccidentalHits",
        [ops.ComputeAccidentalHits(2)],
        hits,
        [Call(LABELS, SAMPLED)],
        result=(ms.int32, ms.int64, ms.float32),
    ),
    OpCase(
        "TripletMarginWithDistanceLoss",
        [triplet_cell],
        triplet,
        [Call(*(randn(6, 3, seed=seed) for seed in range(3)), order) for order in (1, 2)],
        skip=FINITE,
    ),
    OpCase(
        "EmbeddingLookup",
        [lambda table, ids, limit: with_table(nn.EmbeddingLookup(4, 2, max_norm=limit), table)(ids)],
        lambda table, ids, limit: limited(np.vstack([table, [0, 0]]), limit or 1e9, 1)[ids],
        [Call(randn(4, 2), IDS, limit) for limit in (None, 0.9)],
        skip=FINITE,
    ),
    OpCase(
        "MultiFieldEmbeddingLookup",
        [field_cell],
        fields,
        [Call(randn(5, 2), IDS, VALUES, FIELDS, operator) for operator in ("SUM", "MEAN", "MAX")],
        errors=[Raises(IndexError, "'field_ids' must be in [0, 3)", Call(randn(5, 2), IDS, VALUES, IDS, "SUM"))],
        skip=FINITE,
    ),
    OpCase(
        "ClipByNorm",
        [lambda x, limit, axis: nn.ClipByNorm(axis)(x, limit)],
        limited,
        [Call(LOGITS, 2.0, None), Call(LOGITS, uniform(1, 3, 2, 1, 1), (2,))],
        result=at_least_single,
        skip=FINITE,
    ),
    OpCase(
        "L1Regularizer", [nn.L1Regularizer(0.5)], lambda x: abs(x).sum() / 2, [Call(LOGITS)], result=at_least_single
    ),
    OpCase("Moments", [nn.Moments((0, 2))], lambda x: (x.mean((0, 2)), x.var((0, 2))), [Call(LOGITS)], skip=FINITE),
    OpCase("OneHot", [nn.OneHot(0, 5, 2.0, -1.0)], lambda ids: 3 * np.eye(5)[:, ids] - 1, [Call(IDS)], FLOATS[:1]),
]
