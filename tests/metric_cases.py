"""Metrics whose results on MindSpore 2.10 are in metric_cases.json. Running this file there writes it anew."""

import json
from pathlib import Path

import numpy as np

from mindspore import train

RECORDED = Path(__file__).with_suffix(".json")


def scores(*shape, seed=0):
    return np.random.RandomState(seed).uniform(0.05, 1, shape).round(1 if len(shape) == 1 else 4)


def labels(count, *shape, seed=1):
    return np.random.RandomState(seed).randint(0, count, shape)


def over(metric, *batches):
    metric.clear()
    for batch in batches:
        metric.update(*batch)
    return metric.eval()


def flags(seed):
    return [labels(2, 4, 3, 9, seed=seed + i) for i in range(2)]


def blobs(*shape):
    """Two label images, each a ball and a few stray points."""
    grid = np.indices(shape)
    balls = [sum((axis - centre) ** 2 for axis in grid) < size for centre, size in ((3, 9), (5, 14))]
    return *((ball | (scores(*shape, seed=i) > 0.98)).astype(int) for i, ball in enumerate(balls)), 1


CORPUS = (
    [["the", "cat", "sat", "on", "the", "mat"], ["a", "dog", "barks", "at", "the", "moon"]],
    [
        [["the", "cat", "sat", "on", "a", "mat", "today"], ["there", "is", "a", "cat", "on", "the", "mat"]],
        [["a", "dog", "barks", "at", "the", "old", "moon"]],
    ],
)
RATES = ["sensitivity", "specificity", "precision", "negative predictive value", "miss rate", "fall out"]
RATES += ["false discovery rate", "false omission rate", "prevalence threshold", "threat score", "accuracy"]
RATES += ["balanced accuracy", "f1 score", "matthews correlation coefficient", "fowlkes mallows index"]
RATES += ["informedness", "markedness", "tpr"]
DISTANCES = ["euclidean", "chessboard", "taxicab"]

CASES = {
    "bleu": lambda: [over(train.BleuScore(n, smooth), CORPUS, CORPUS) for n in (2, 4) for smooth in (False, True)],
    "confusion": lambda: [
        over(train.ConfusionMatrix(3, how), (scores(9, 3), labels(3, 9)), (labels(3, 9, seed=5), labels(3, 9)))
        for how in ("no_norm", "target", "prediction", "all")
    ],
    "confusion by threshold": lambda: over(train.ConfusionMatrix(2, threshold=0.6), (scores(20), labels(2, 20))),
    "rates": lambda: [over(train.ConfusionMatrixMetric(True, name), flags(0), flags(2)) for name in RATES],
    "rates without skip_channel": lambda: over(train.ConfusionMatrixMetric(False), flags(0)),
    "rates by sample": lambda: over(train.ConfusionMatrixMetric(True, "precision", True), flags(0), flags(2)),
    "cosine": lambda: over(train.CosineSimilarity(), (scores(3, 4),)),
    "dot": lambda: over(train.CosineSimilarity("dot", "mean", False), (scores(3, 4),)),
    "dice": lambda: over(train.Dice(), (scores(3, 2), labels(2, 3, 2)), (scores(1, 2), labels(2, 1, 2))),
    "perplexity": lambda: [over(train.Perplexity(i), (scores(9, 3), labels(3, 9))) for i in (None, 1)],
    "roc": lambda: over(train.ROC(pos_label=2), (scores(30), labels(3, 30))),
    "auc": lambda: [train.auc(np.array([3, 1, 0]), scores(3)), train.auc(scores(2, 3)[0], scores(3), True)],
    "hausdorff": lambda: [
        over(train.HausdorffDistance(name, percentile, directed), blobs(*shape))
        for name in DISTANCES
        for shape, percentile, directed in [((12, 15), None, False), ((8, 9, 10), 90.0, True)]
    ],
    "surface": lambda: [
        over(train.MeanSurfaceDistance(symmetric, name), blobs(9, 8, 10))
        for name in DISTANCES
        for symmetric in (False, True)
    ],
    "root mean square": lambda: [over(train.RootMeanSquareDistance(True, name), blobs(9, 8, 10)) for name in DISTANCES],
}


def plain(result):
    return [plain(item) for item in result] if isinstance(result, list | tuple) else np.round(result, 7).tolist()


if __name__ == "__main__":
    lines = [f"{json.dumps(name)}: {json.dumps(plain(run()))}" for name, run in CASES.items()]
    RECORDED.write_text("{\n" + ",\n".join(lines) + "\n}\n")
