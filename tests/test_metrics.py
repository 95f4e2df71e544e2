import json

import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy.ndimage import binary_erosion
from scipy.spatial import KDTree
from sklearn import metrics as reference

import mindspore as ms
from metric_cases import CASES, RECORDED, labels, over, plain, scores
from mindspore import Tensor, train

RNG = np.random.default_rng(0)
SCORES, LABELS = RNG.normal(size=(60, 7)).astype(np.float32), RNG.integers(0, 7, 60).astype(np.int32)
BEST = SCORES.argmax(1)
FLAGS, TRUE_FLAGS = RNG.integers(0, 2, (2, 60, 3))
PER_CLASS = {"average": None, "zero_division": 0}


def in_batches(metric, *columns, **options):
    for part in (slice(0, 25), slice(25, None)):
        metric.update(*(Tensor(column[part]) for column in columns))
    return metric.eval(**options)


@pytest.mark.parametrize(
    ("make", "expected"),
    [
        (train.Accuracy, reference.accuracy_score(LABELS, BEST)),
        (train.Top1CategoricalAccuracy, reference.accuracy_score(LABELS, BEST)),
        (train.Top5CategoricalAccuracy, reference.top_k_accuracy_score(LABELS, SCORES, k=5)),
        (train.Precision, reference.precision_score(LABELS, BEST, **PER_CLASS)),
        (train.Recall, reference.recall_score(LABELS, BEST, **PER_CLASS)),
        (train.F1, reference.f1_score(LABELS, BEST, **PER_CLASS)),
        (lambda: train.Fbeta(2), reference.fbeta_score(LABELS, BEST, beta=2, **PER_CLASS)),
    ],
)
@pytest.mark.parametrize("labels", [LABELS, LABELS[:, None], np.eye(7)[LABELS]], ids=["sparse", "column", "one-hot"])
def test_classification(make, expected, labels):
    assert_allclose(in_batches(make(), SCORES, labels), expected)


def test_multilabel():
    accuracy = in_batches(train.Accuracy("multilabel"), FLAGS, TRUE_FLAGS)
    assert_allclose(accuracy, reference.accuracy_score(TRUE_FLAGS, FLAGS))
    for make, score in ((train.Precision, reference.precision_score), (train.Recall, reference.recall_score)):
        expected = score(TRUE_FLAGS, FLAGS, average="samples", zero_division=0)
        assert_allclose(in_batches(make("multilabel"), FLAGS, TRUE_FLAGS, average=True), expected)


def test_accuracy_per_pixel():
    scores, labels = RNG.normal(size=(2, 3, 4, 5)), RNG.integers(0, 3, (2, 4, 5))
    assert_allclose(train.Accuracy()(scores, labels), (scores.argmax(1) == labels).mean())


def test_ties_and_nan_are_not_free_hits():
    assert train.Top1CategoricalAccuracy()(np.zeros((4, 2)), np.array([0, 1, 1, 1])) == 0.25
    assert train.Top1CategoricalAccuracy()(np.full((2, 2), np.nan), np.array([0, 1])) == 0


def test_errors_and_losses():
    for make, error in ((train.MAE, reference.mean_absolute_error), (train.MSE, reference.mean_squared_error)):
        assert_allclose(in_batches(make(), SCORES[:, :1], LABELS), error(LABELS, SCORES[:, 0]), 1e-6)
    assert_allclose(in_batches(train.Loss(), LABELS), (LABELS[:25].mean() + LABELS[25:].mean()) / 2)
    assert train.get_metric_fn("mae").set_indexes([2, 0])([1.0], None, [4.0]) == 3


@pytest.mark.parametrize(
    ("call", "error", "message"),
    [
        (lambda: train.Accuracy().eval(), RuntimeError, "no samples"),
        (lambda: train.Accuracy()(SCORES), ValueError, "got 1 inputs"),
        (lambda: train.Accuracy()(SCORES, LABELS[1:]), ValueError, r"labels of shape \(59,\)"),
        (lambda: train.Accuracy("multilabel")(SCORES, SCORES), ValueError, "only 0 and 1"),
        (lambda: train.Precision()(SCORES, LABELS + 1), ValueError, r"in \[0, 7\)"),
        (lambda: train.get_metric_fn("x"), KeyError, "must be one of"),
    ],
)
def test_bad_input(call, error, message):
    with pytest.raises(error, match=message):
        call()


def assert_alike(got, expected):
    if isinstance(expected, list):
        for pair in zip(got, expected, strict=True):
            assert_alike(*pair)
    else:
        assert got == pytest.approx(expected, abs=1e-6)


@pytest.mark.parametrize("name", CASES)
def test_matches_mindspore(name):
    assert_alike(plain(CASES[name]()), json.loads(RECORDED.read_text())[name])


def test_roc_gathers_batches_for_each_class():
    x, y = scores(40, 3).round(1), labels(3, 40)
    curves = over(train.ROC(3), (x[:25], y[:25]), (x[25:], np.eye(3)[y[25:]]))
    for i, (alarms, hits, _) in enumerate(zip(*curves, strict=True)):
        np.testing.assert_allclose([alarms, hits], reference.roc_curve(y == i, x[:, i], drop_intermediate=False)[:2])
        assert train.auc(alarms, hits) == pytest.approx(reference.roc_auc_score(y == i, x[:, i]))


@pytest.mark.parametrize("shape", [(40,), (23, 31), (7, 1, 19), (11, 12, 13)])
@pytest.mark.parametrize(("name", "order"), [("euclidean", 2), ("chessboard", np.inf), ("taxicab", 1)])
def test_surface_distances_match_a_search(shape, name, order):
    masks = scores(*shape) > 0.3, scores(*shape, seed=1) > 0.94
    points = [np.argwhere(mask ^ binary_erosion(mask)) for mask in masks]
    distances = KDTree(points[1]).query(points[0], p=order)[0]
    assert train.RootMeanSquareDistance(False, name)(*masks, 1) == pytest.approx(np.sqrt(np.mean(distances**2)))
    assert train.HausdorffDistance(name, directed=True)(*masks, 1) == pytest.approx(distances.max())
    assert train.HausdorffDistance(name)(masks[0], masks[1] * 0, 1) == np.inf


def test_occlusion_of_a_sum_is_the_hidden_part():
    image = scores(1, 4, 5)
    metric = train.OcclusionSensitivity(0.5, [1, 2], 3, [1, 2, -1, 3])
    got = metric(lambda x: ms.ops.stack([0 * x, x], 1).sum((2, 3)), image, np.array(1))
    wanted = [[(image[0, i - 1 : i + 1, max(j - 2, 0) : j + 2] - 0.5).sum() for j in range(4)] for i in (1, 2)]
    np.testing.assert_allclose(got, wanted)
