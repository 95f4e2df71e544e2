"""The cells that only call a function, and the cells of `mint.nn` called by their keywords."""

import numpy as np
from op_cases import Call, OpCase, randn, uniform
from scipy import special
from table_layout import configured

import mindspore as ms
from mindspore import mint, nn

X, SQUARES, POSITIVE = randn(2, 3, 4), randn(2, 3, 3) + 3 * np.eye(3), uniform(0.5, 3, 2, 3)


def cell(name, spelling, reference, *samples, **options):
    """The function's own record checks the rest."""
    skip = dict.fromkeys(("empty", "special", "gradient"), "the cell only forwards")
    return OpCase(name, [spelling], reference, samples, **{"dtypes": [ms.float32], "skip": skip} | options)


CASES = [
    cell("nn.Range", lambda *a: nn.Range(*a)(), np.arange, Call(4), Call(9, 0, -2), result=ms.int32),
    cell("nn.Range of floats", lambda *a: nn.Range(*a)(), np.arange, Call(1, 2, 0.25)),
    cell(
        "nn.Norm",
        configured(nn.Norm),
        lambda x, axis=None, keep=False: np.sqrt((x * x).sum(axis, keepdims=keep)),
        Call(X),
        Call(X, (0, 2), True),
    ),
    cell("nn.ReduceLogSumExp", configured(nn.ReduceLogSumExp), special.logsumexp, Call(X, 1)),
    cell("nn.Roll", configured(nn.Roll), np.roll, Call(X, (1, -1), (1, 2))),
    cell("nn.LGamma", nn.LGamma(), special.gammaln, Call(POSITIVE)),
    cell("nn.DiGamma", nn.DiGamma(), special.digamma, Call(POSITIVE)),
    cell("nn.IGamma", nn.IGamma(), special.gammainc, Call(POSITIVE, POSITIVE[::-1].copy())),
    cell("nn.MatDet", nn.MatDet(), np.linalg.det, Call(SQUARES)),
    cell("nn.MatInverse", nn.MatInverse(), np.linalg.inv, Call(SQUARES)),
    cell("nn.MatrixDiag", nn.MatrixDiag(), lambda x: x[..., None] * np.eye(4), Call(X)),
    cell("nn.MatrixDiagPart", nn.MatrixDiagPart(), lambda x: x.diagonal(0, -2, -1), Call(X)),
    cell(
        "nn.MatrixSetDiag",
        nn.MatrixSetDiag(),
        lambda x, diagonal: np.where(np.eye(3, 4), diagonal[..., None], x),
        Call(X, POSITIVE),
    ),
    cell("mint.nn.Tanh", lambda x: mint.nn.Tanh()(input=x), np.tanh, Call(X)),
    cell(
        "mint.nn.ReflectionPad1d",
        lambda x: mint.nn.ReflectionPad1d(2)(input=x),
        lambda x: np.pad(x, [(0, 0), (0, 0), (2, 2)], "reflect"),
        Call(X),
    ),
    cell(
        "mint.nn.MSELoss",
        lambda x, y: mint.nn.MSELoss()(target=y, input=x),
        lambda x, y: ((x - y) ** 2).mean(),
        Call(X, randn(2, 3, 4, seed=1)),
    ),
]
