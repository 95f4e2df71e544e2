import numpy as np
from op_cases import Call, OpCase, Raises, randint, randn, uniform
from scipy import special

from mindspore import mint, nn, ops

F = mint.nn.functional
X, Y = 2 * randn(4, 3), randn(4, 3, seed=1)
P, Q = uniform(0.05, 0.95, 4, 3), uniform(0.05, 0.95, 4, 3, seed=1)
LABELS, WEIGHT = np.array([2, 0, 1, 2], np.int32), uniform(0.5, 2, 3)
REDUCTIONS = ("none", "mean", "sum")
NO_INFINITIES = {"special": "the reference subtracts infinities"}


def reduced(losses, reduction):
    return {"none": losses, "sum": losses.sum(), "mean": losses.sum() / np.float64(losses.size)}[reduction]


def each_reduction(*args, **kwargs):
    return [Call(*args, reduction=reduction, **kwargs) for reduction in REDUCTIONS]


def configured(cls):
    return lambda x, y, **settings: cls(**settings)(x, y)


def huber(x, y, reduction, delta=1.0):
    return reduced(special.huber(delta, x - y), reduction)


def nll(logs, labels, reduction, weight=None, ignore_index=-100, label_smoothing=0.0):
    logs = np.moveaxis(logs, min(1, logs.ndim - 1), -1)
    classes = logs.shape[-1]
    weight = np.ones(classes) if weight is None else weight
    if labels.dtype.kind == "f":
        target = np.moveaxis(labels, 1, -1) * (1 - label_smoothing) + label_smoothing / classes
        return reduced(-(logs * target * weight).sum(-1), reduction)
    counts = labels != ignore_index
    chosen = labels[..., None] == np.arange(classes)
    losses = -(logs * (chosen * (1 - label_smoothing) + label_smoothing / classes) * weight).sum(-1) * counts
    return losses.sum() / (chosen * weight).sum(-1)[counts].sum() if reduction == "mean" else reduced(losses, reduction)


def cross_entropy(x, labels, reduction, **options):
    return nll(special.log_softmax(x, min(1, x.ndim - 1)), labels, reduction, **options)


def binary(log_yes, log_no, y, reduction, weight=1, pos_weight=1):
    return reduced(-weight * (pos_weight * y * log_yes + (1 - y) * log_no), reduction)


def kl_div(logs, y, reduction):
    terms = special.xlogy(y, y) - y * logs
    return terms.sum() / len(logs) if reduction == "batchmean" else reduced(terms, reduction)


LABELLED = [
    *each_reduction(X, LABELS),
    *each_reduction(X, LABELS, weight=WEIGHT, ignore_index=2),
    *each_reduction(randn(2, 3, 2, 2), np.array([[[0, -100], [2, 1]], [[1, 1], [-100, 0]]])),
]
SMOOTHED = each_reduction(X, LABELS, weight=WEIGHT, ignore_index=0, label_smoothing=0.2)
BAD_LABELS = [
    Raises(IndexError, "must be in [0, 3), got 3", Call(X, np.array([0, 1, 3, 0]))),
    Raises(ValueError, "must be in [0, 3), got -1", Call(X, np.array([0, -1, 2, 0]), weight=WEIGHT)),
    Raises(ValueError, "'target' must have shape (4,) for an input of shape (4, 3), got (3,)", Call(X, LABELS[:3])),
    Raises(ValueError, "'weight' must have shape (3,), got (2,)", Call(X, LABELS, weight=WEIGHT[:2])),
    Raises(ValueError, "'reduction' must be one of 'mean', 'sum', 'none'", Call(X, LABELS, reduction="avg")),
]

CASES = [
    OpCase(
        "mse_loss",
        [ops.mse_loss, configured(nn.MSELoss)],
        lambda x, y, reduction: reduced((x - y) ** 2, reduction),
        [*each_reduction(X, Y), Call(X, Y[0], reduction="mean")],
        errors=[Raises(ValueError, "mse_loss: shapes (4, 3) and (4,) do not broadcast", Call(X, randn(4)))],
    ),
    OpCase("RMSELoss", [nn.RMSELoss()], lambda x, y: np.sqrt(reduced((x - y) ** 2, "mean")), [Call(X, Y)]),
    OpCase(
        "l1_loss",
        [ops.l1_loss, configured(nn.L1Loss), configured(nn.MAELoss)],
        lambda x, y, reduction: reduced(abs(x - y), reduction),
        each_reduction(X, Y),
    ),
    OpCase("huber_loss", [ops.huber_loss, configured(nn.HuberLoss)], huber, each_reduction(X, Y, delta=0.7)),
    OpCase(
        "smooth_l1_loss",
        [ops.smooth_l1_loss, configured(nn.SmoothL1Loss), configured(ops.SmoothL1Loss), F.smooth_l1_loss],
        lambda x, y, reduction, beta: huber(x, y, reduction, beta) / beta,
        each_reduction(X, Y, beta=1.5),
        errors=[Raises(ValueError, "'target' must have shape (4, 3), got (3,)", Call(X, Y[0]))],
    ),
    OpCase(
        "cross_entropy",
        [ops.cross_entropy, configured(nn.CrossEntropyLoss)],
        cross_entropy,
        [
            *LABELLED,
            *SMOOTHED,
            *each_reduction(X, P, weight=WEIGHT, label_smoothing=0.1),
            *each_reduction(randn(2, 3, 4), uniform(0, 1, 2, 3, 4)),
            Call(randn(5), np.array(3), reduction="none"),
        ],
        errors=[*BAD_LABELS, Raises(ValueError, "must hold integer labels, or probabilities", Call(X, randn(4)))],
        skip=NO_INFINITIES,
    ),
    OpCase("nll_loss", [ops.nll_loss], nll, LABELLED + SMOOTHED, errors=BAD_LABELS, skip=NO_INFINITIES),
    OpCase(
        "NLLLoss",
        [
            configured(nn.NLLLoss),
            F.nll_loss,
            lambda x, y, weight=None, **settings: ops.NLLLoss(**settings)(x, y, weight)[0],
        ],
        nll,
        LABELLED,
        skip=NO_INFINITIES,
    ),
    OpCase(
        "softmax_cross_entropy",
        [configured(nn.SoftmaxCrossEntropyWithLogits)],
        lambda x, y, reduction, sparse=False: cross_entropy(x, y, reduction),
        [*each_reduction(X, LABELS, sparse=True), *each_reduction(X, P)],
        errors=[
            Raises(IndexError, "got -100", Call(X, np.array([0, -100, 2, 0]), sparse=True)),
            Raises(ValueError, "'labels' must have 2 axes", Call(X[:3], LABELS[:3])),
        ],
        skip=NO_INFINITIES,
    ),
    OpCase(
        "SoftmaxCrossEntropyWithLogits",
        [ops.SoftmaxCrossEntropyWithLogits()],
        lambda x, y: (cross_entropy(x, y, "none"), special.softmax(x, 1) - y),
        [Call(X, P)],
        skip=NO_INFINITIES,
    ),
    OpCase(
        "SparseSoftmaxCrossEntropyWithLogits",
        [lambda x, y: tuple(ops.SparseSoftmaxCrossEntropyWithLogits(is_grad)(x, y) for is_grad in (False, True))],
        lambda x, y: (cross_entropy(x, y, "mean"), (special.softmax(x, 1) - np.eye(3)[y]) / len(y)),
        [Call(X, randint(0, 3, 4))],
        skip=NO_INFINITIES,
    ),
    OpCase(
        "binary_cross_entropy",
        [
            ops.binary_cross_entropy,
            F.binary_cross_entropy,
            configured(nn.BCELoss),
            lambda x, y, reduction, weight=None: ops.BinaryCrossEntropy(reduction)(x, y, weight),
        ],
        lambda x, y, **options: binary(np.log(x + 1e-12), np.log(1 - x + 1e-12), y, **options),
        [*each_reduction(P, Q), Call(P, Q, weight=WEIGHT, reduction="mean")],
        errors=[Raises(ValueError, "'target' must have shape (4, 3), got (4, 1)", Call(P, Q[:, :1]))],
    ),
    OpCase(
        "binary_cross_entropy_with_logits",
        [
            ops.binary_cross_entropy_with_logits,
            F.binary_cross_entropy_with_logits,
            configured(nn.BCEWithLogitsLoss),
            lambda x, y, reduction, weight=None, pos_weight=None: ops.BCEWithLogitsLoss(reduction)(
                x, y, weight, pos_weight
            ),
        ],
        lambda x, y, **options: binary(special.log_expit(x), special.log_expit(-x), y, **options),
        [*each_reduction(X, Q), Call(0 * X, Q, weight=P, pos_weight=WEIGHT, reduction="none")],
    ),
    OpCase(
        "SigmoidCrossEntropyWithLogits",
        [ops.SigmoidCrossEntropyWithLogits()],
        lambda x, y: binary(special.log_expit(x), special.log_expit(-x), y, "none"),
        [Call(X, Q)],
    ),
    OpCase(
        "kl_div",
        [ops.kl_div, configured(nn.KLDivLoss), configured(ops.KLDivLoss)],
        kl_div,
        [*each_reduction(X, Q), Call(X, Q, reduction="batchmean")],
    ),
]
