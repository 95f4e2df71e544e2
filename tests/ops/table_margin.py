"""Margin losses, likelihoods and connectionist temporal classification."""

import itertools

import numpy as np
from op_cases import Call, OpCase, Raises, randn, uniform
from scipy import special, stats

from mindspore import Tensor, mint, nn, ops

A, B, C = (randn(4, 5, seed=seed) for seed in range(3))
SIGNS = np.sign(C).astype(np.int64)
FINITE = {"special": "only finite scores have a meaning", "empty": "the mean of nothing has no meaning"}


def case(name, spellings, reference, *samples, **more):
    return OpCase(name, spellings, reference, samples, **{"skip": FINITE, **more})


def cosine_embedding(a, b, target):
    cosine = (a * b).sum(1) / np.linalg.norm(a, axis=1) / np.linalg.norm(b, axis=1)
    return np.where(target == 1, 1 - cosine, np.maximum(cosine, 0)).mean()


def triplet(anchor, positive, negative, swap=False):
    near, far, other = (
        np.linalg.norm(a - b + 1e-6, axis=1) for a, b in itertools.combinations((anchor, positive, negative), 2)
    )
    return np.maximum(near - (np.minimum(far, other) if swap else far) + 1, 0).mean()


def multilabel_margin(x, target):
    total = 0.0
    for row, listed in zip(x, target, strict=True):
        labels = list(itertools.takewhile(lambda label: label >= 0, listed))
        total += sum(max(0, 1 - row[j] + row[i]) for j in labels for i in range(len(row)) if i not in labels)
    return total / x.size


def ctc(scores, targets, input_lengths, target_lengths):
    """By listing every path."""
    losses = []
    for sample, (steps, length) in enumerate(zip(input_lengths, target_lengths, strict=True)):
        paths = [
            path
            for path in np.ndindex((scores.shape[2],) * steps)
            if [label for label, _ in itertools.groupby(path) if label] == list(targets[sample, :length])
        ]
        losses.append(-special.logsumexp([scores[range(steps), sample, path].sum() for path in paths]) / max(length, 1))
    return np.mean(losses)


CASES = [
    case(
        "soft_margin_loss",
        [ops.soft_margin_loss, nn.SoftMarginLoss(), ops.SoftMarginLoss()],
        lambda x, y: np.logaddexp(0, -x * y).mean(),
        Call(A, SIGNS),
    ),
    case(
        "multilabel_soft_margin_loss",
        [ops.multilabel_soft_margin_loss, nn.MultiLabelSoftMarginLoss()],
        lambda x, y: (np.logaddexp(0, x) - x * y).mean(),
        Call(A, (SIGNS + 1) // 2),
    ),
    case(
        "hinge_embedding_loss",
        [ops.hinge_embedding_loss, nn.HingeEmbeddingLoss()],
        lambda x, y: np.where(y == 1, x, np.maximum(1 - x, 0)).mean(),
        Call(A, SIGNS),
    ),
    case(
        "margin_ranking_loss",
        [ops.margin_ranking_loss, nn.MarginRankingLoss()],
        lambda a, b, y: np.maximum(y * (b - a), 0).mean(),
        Call(A, B, SIGNS),
    ),
    case(
        "cosine_embedding_loss",
        [ops.cosine_embedding_loss, nn.CosineEmbeddingLoss()],
        cosine_embedding,
        Call(A, B, np.array([1, -1, -1, 1])),
    ),
    case(
        "triplet_margin_loss",
        [ops.triplet_margin_loss, lambda *data, swap=False: ops.TripletMarginLoss(swap=swap)(*data, Tensor(1.0))],
        triplet,
        Call(A, B, C),
        Call(A, B, C, swap=True),
    ),
    case(
        "multi_margin_loss",
        [ops.multi_margin_loss, nn.MultiMarginLoss(), ops.MultiMarginLoss()],
        lambda x, y: multilabel_margin(x, y[:, None]),
        Call(A, np.array([0, 4, 2, 2])),
    ),
    case(
        "multilabel_margin_loss",
        [ops.multilabel_margin_loss, nn.MultilabelMarginLoss(), lambda x, y: ops.MultilabelMarginLoss()(x, y)[0]],
        multilabel_margin,
        Call(A, np.array([[3, 0, -1, 1, 0], [-1] * 5, [4, 4, 1, -1, 0], [0, 1, 2, 3, 4]])),
    ),
    case(
        "gaussian_nll_loss",
        [lambda *data: ops.gaussian_nll_loss(*data, True), nn.GaussianNLLLoss(full=True)],
        lambda x, y, var: -stats.norm.logpdf(y, x, var[:, None] ** 0.5).mean(),
        Call(A, B, uniform(0.5, 2, 4)),
    ),
    case(
        "poisson_nll_loss",
        [nn.PoissonNLLLoss()],
        lambda x, y: -(stats.poisson.logpmf(y, np.exp(x)) + special.gammaln(y + 1)).mean(),
        Call(A, SIGNS + 2),
    ),
    case("dice_loss", [nn.DiceLoss()], lambda x, y: 1 - 2 * (x * y).sum() / ((x * x + y * y).sum() + 1e-5), Call(A, B)),
    case(
        "kl_div_of_logarithms",
        [mint.nn.KLDivLoss("batchmean", True)],
        lambda x, y: special.rel_entr(np.exp(y), np.exp(x)).sum() / len(x),
        Call(A, B),
    ),
    case("normalize", [mint.nn.functional.normalize], lambda x, p: x / np.linalg.norm(x, p, 1, True), Call(A, 3)),
    case(
        "ctc_loss",
        [
            lambda *call: ops.ctc_loss(*call)[0],
            nn.CTCLoss(),
            lambda *call: (ops.CTCLossV2()(*call)[0] / Tensor(call[3]).clamp(1)).mean(),
        ],
        ctc,
        Call(randn(4, 3, 3), np.array([[1, 1], [2, 1], [0, 0]]), (4, 3, 2), (2, 2, 0)),
        skip={**FINITE, "second_gradient": "it is refused"},
        errors=[Raises(IndexError, "'targets' must be in [0, 3)", Call(randn(4, 1, 3), np.array([[3]]), (4,), (1,)))],
    ),
]
