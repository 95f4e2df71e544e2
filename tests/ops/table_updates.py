"""Operators that update a weight and its state. The references are the formulas of MindSpore's documentation."""

import numpy as np
from op_cases import FLOATS, Call, OpCase, Raises, randn, uniform

from mindspore import ops

LR, L1, L2, RHO, MOMENTUM, EPS, POWERS, BETAS = 0.1, 0.5, 0.2, 0.8, 0.6, 1e-2, (0.7, 0.9), (0.8, 0.95)
ADAM = (*POWERS, LR, *BETAS, EPS)
SKIP = dict.fromkeys(["gradient", "second_gradient"], "an update is not differentiated")


def shrunk(x, amount):
    return np.sign(x) * np.maximum(np.abs(x) - amount, 0)


def proximal(g, w, rate=LR):
    return (shrunk(w - rate * g, rate * L1) / (1 + rate * L2),)


def momentum(g, w, a, nesterov=False):
    a = MOMENTUM * a + g
    return w - LR * (g + MOMENTUM * a if nesterov else a), a


def signed(factor):
    def formula(g, w, m):
        m = RHO * m + (1 - RHO) * g
        return w - LR * factor(0.5 * np.sign(g) * np.sign(m)) * g, m

    return formula


def moments(g, m, v):
    return BETAS[0] * m + (1 - BETAS[0]) * g, BETAS[1] * v + (1 - BETAS[1]) * g * g


def adam(g, w, m, v, *greatest):
    m, v = moments(g, m, v)
    greatest = [np.maximum(v, x) for x in greatest]
    rate = LR * np.sqrt(1 - POWERS[1]) / (1 - POWERS[0])
    return w - rate * m / (np.sqrt([v, *greatest][-1]) + EPS), m, v, *greatest


def adam_weight_decay(g, w, m, v):
    m, v = moments(g, m, v)
    return w - LR * (m / (np.sqrt(v) + EPS) + L2 * w), m, v


def adamax(g, w, m, v):
    m, v = moments(g, m, v)[0], np.maximum(BETAS[1] * v, np.abs(g))
    return w - LR / (1 - POWERS[0]) * m / (v + EPS), m, v


def adagrad(g, w, a, eps=0.0):
    return w - LR * g / (np.sqrt(a + g * g) + eps), a + g * g


def proximal_adagrad(g, w, a):
    return *proximal(g, w, LR / np.sqrt(a + g * g)), a + g * g


def dual_averaging(g, w, total, squares):
    total, squares = total + g, squares + g * g
    return -LR * shrunk(total, 2 * L1) / (2 * L2 * LR + np.sqrt(squares)), total, squares


def ftrl(g, w, a, linear, shrinkage=0.0):
    new = a + g * g
    linear = linear + g + 2 * shrinkage * w - (new**0.4 - a**0.4) / LR * w
    return -shrunk(linear, L1) / (new**0.4 / LR + 2 * L2), new, linear


def adadelta(g, w, a, steps):
    a = RHO * a + (1 - RHO) * g * g
    step = np.sqrt(steps + EPS) / np.sqrt(a + EPS) * g
    return w - LR * step, a, RHO * steps + (1 - RHO) * step * step


def rms_prop(g, w, squares, moment, mean=0.0):
    squares = RHO * squares + (1 - RHO) * g * g
    moment = MOMENTUM * moment + LR * g / np.sqrt(np.maximum(squares - mean * mean, 0) + EPS)
    return w - moment, squares, moment


def centered(g, w, mean, squares, moment):
    mean = RHO * mean + (1 - RHO) * g
    w, squares, moment = rms_prop(g, w, squares, moment, mean)
    return w, mean, squares, moment


def state(slots):
    return randn(4, 3), *(uniform(0.5, 0.9, 4, 3, seed=slot) for slot in range(slots))


def on_copies(call):
    """Gives the state after the call, whose first result must be the new weight."""

    def spelling(*tensors):
        inputs = call.__code__.co_argcount - 1
        held = [x.copy() for x in tensors[inputs:]]
        result = call(held, *tensors[:inputs])
        return result[0] if isinstance(result, tuple) else result, *held[1:]

    return spelling


def dense(name, slots, formula, *calls):
    errors = [Raises(ValueError, "must have shape", Call(randn(3, 3), *state(slots)))]
    samples, skip = [Call(randn(4, 3, seed=9), *state(slots))], SKIP | {"special": "the infinities would cancel"}
    return OpCase(name, [on_copies(call) for call in calls], formula, samples, FLOATS, None, errors, skip)


def by_rows(name, slots, formula, *calls, is_lazy=True):
    def reference(g, indices, *held):
        summed, is_listed = np.zeros_like(held[0]), np.isin(np.arange(len(held[0])), indices)[:, None]
        np.add.at(summed, indices, g)
        return tuple(
            np.where(is_listed | (not is_lazy), *pair) for pair in zip(formula(summed, *held), held, strict=True)
        )

    samples = [Call(randn(3, 3, seed=9), np.array([3, 0, 3]), *state(slots))]
    errors = [Raises(IndexError, "4", Call(randn(1, 3), np.array([4]), *state(slots)))]
    skip = SKIP | {"special": "the infinities would cancel"}
    return OpCase(name, [on_copies(call) for call in calls], reference, samples, FLOATS, None, errors, skip)


def lars(w, g, clips=False):
    size, length = np.sqrt((w * w).sum()), np.sqrt((g * g).sum())
    factor = 0.03 * size / (length + L2 * size + EPS)
    return (g + L2 * w) * (min(factor / LR, 1) if clips else factor)


def lars_update(w, g, clips=False):
    return ops.LARSUpdate(EPS, 0.03, clips)(w, g, w.double().square().sum(), g.double().square().sum(), L2, LR)


def keras_momentum(g, w, a):
    return w + MOMENTUM * a - LR * g, MOMENTUM * a - LR * g


def first_sgd_step(g, w, accum, stat):
    return w - LR * (g + L2 * w), g + L2 * w, 0 * stat


FTRL, RMS = (LR, L1, L2, -0.4), (RHO, MOMENTUM, EPS)

CASES = [
    dense("ApplyGradientDescent", 0, lambda g, w: (w - LR * g,), lambda s, g: ops.ApplyGradientDescent()(*s, LR, g)),
    dense("proximal descent", 0, proximal, lambda s, g: ops.ApplyProximalGradientDescent()(*s, LR, L1, L2, g)),
    dense("SGD", 2, first_sgd_step, lambda s, g: ops.SGD(0.3, L2)(s[0], g, LR, s[1], MOMENTUM, s[2])),
    dense("ApplyMomentum", 1, momentum, lambda s, g: ops.ApplyMomentum()(*s, LR, g, MOMENTUM)),
    dense(
        "ApplyMomentum looking ahead",
        1,
        lambda g, w, a: momentum(g / 2, w, a, True),
        lambda s, g: ops.ApplyMomentum(True, gradient_scale=0.5)(*s, LR, g, MOMENTUM),
    ),
    dense("ApplyKerasMomentum", 1, keras_momentum, lambda s, g: ops.ApplyKerasMomentum()(*s, LR, g, MOMENTUM)),
    dense("ApplyAddSign", 1, signed(lambda x: 0.7 + x), lambda s, g: ops.ApplyAddSign()(*s, LR, 0.7, 0.5, RHO, g)),
    dense(
        "ApplyPowerSign",
        1,
        signed(lambda x: np.exp(0.7 * x)),
        lambda s, g: ops.ApplyPowerSign()(*s, LR, 0.7, 0.5, RHO, g),
    ),
    dense("Adam", 2, adam, lambda s, g: ops.Adam()(*s, *ADAM, g)),
    dense(
        "AdamNoUpdateParam", 2, lambda g, w, *s: adam(g, 0, *s), lambda s, g: ops.AdamNoUpdateParam()(*s[1:], *ADAM, g)
    ),
    dense(
        "Adam with amsgrad",
        3,
        adam,
        lambda s, g: ops.ApplyAdamWithAmsgradV2()(*s, *ADAM, g),
        lambda s, g: ops.ApplyAdamWithAmsgrad(*BETAS, EPS)(*s, *POWERS, LR, g),
    ),
    dense("AdamWeightDecay", 2, adam_weight_decay, lambda s, g: ops.AdamWeightDecay()(*s, LR, *BETAS, EPS, L2, g)),
    dense("ApplyAdaMax", 2, adamax, lambda s, g: ops.ApplyAdaMax()(*s, POWERS[0], LR, *BETAS, EPS, g)),
    dense("ApplyAdagrad", 1, adagrad, lambda s, g: ops.ApplyAdagrad()(*s, LR, g)),
    dense(
        "ApplyAdagrad frozen",
        1,
        lambda g, w, a: (w - LR * g / np.sqrt(a), a),
        lambda s, g: ops.ApplyAdagrad(False)(*s, LR, g),
    ),
    dense("ApplyAdagradV2", 1, lambda *x: adagrad(*x, EPS), lambda s, g: ops.ApplyAdagradV2(EPS)(*s, LR, g)),
    dense("ApplyProximalAdagrad", 1, proximal_adagrad, lambda s, g: ops.ApplyProximalAdagrad()(*s, LR, L1, L2, g)),
    dense("ApplyAdagradDA", 2, dual_averaging, lambda s, g: ops.ApplyAdagradDA()(*s, g, LR, L1, L2, 2)),
    dense("ApplyFtrl", 2, ftrl, lambda s, g: ops.ApplyFtrl()(*s, g, *FTRL)),
    dense("ApplyAdadelta", 2, adadelta, lambda s, g: ops.ApplyAdadelta()(*s, LR, RHO, EPS, g)),
    dense("ApplyRMSProp", 2, rms_prop, lambda s, g: ops.ApplyRMSProp()(*s, LR, g, *RMS)),
    dense("ApplyCenteredRMSProp", 3, centered, lambda s, g: ops.ApplyCenteredRMSProp()(*s, g, LR, *RMS)),
    by_rows(
        "sparse proximal descent",
        0,
        proximal,
        lambda s, g, i: ops.SparseApplyProximalGradientDescent()(*s, LR, L1, L2, g, i),
    ),
    by_rows("SparseApplyMomentum", 1, momentum, lambda s, g, i: ops.SparseApplyMomentum()(*s, LR, g, i, MOMENTUM)),
    by_rows("FusedSparseAdam", 2, adam, lambda s, g, i: ops.FusedSparseAdam()(*s, *ADAM, g, i), is_lazy=False),
    by_rows("FusedSparseLazyAdam", 2, adam, lambda s, g, i: ops.FusedSparseLazyAdam()(*s, *ADAM, g, i)),
    by_rows("SparseApplyAdagrad", 1, adagrad, lambda s, g, i: ops.SparseApplyAdagrad(LR)(*s, g, i)),
    by_rows(
        "SparseApplyAdagradV2",
        1,
        lambda *x: adagrad(*x, EPS),
        lambda s, g, i: ops.SparseApplyAdagradV2(LR, EPS)(*s, g, i),
    ),
    by_rows(
        "SparseApplyProximalAdagrad",
        1,
        proximal_adagrad,
        lambda s, g, i: ops.SparseApplyProximalAdagrad()(*s, LR, L1, L2, g, i),
        lambda s, g, i: ops.FusedSparseProximalAdagrad()(*s, LR, L1, L2, g, i),
    ),
    by_rows(
        "SparseApplyAdagradDA", 2, dual_averaging, lambda s, g, i: ops.SparseApplyAdagradDA()(*s, g, i, LR, L1, L2, 2)
    ),
    by_rows(
        "SparseApplyFtrl",
        2,
        ftrl,
        lambda s, g, i: ops.SparseApplyFtrl(*FTRL)(*s, g, i),
        lambda s, g, i: ops.FusedSparseFtrl(*FTRL)(*s, g, i),
    ),
    by_rows(
        "SparseApplyFtrlV2",
        2,
        lambda *x: ftrl(*x, 0.3),
        lambda s, g, i: ops.SparseApplyFtrlV2(LR, L1, L2, 0.3, -0.4)(*s, g, i),
    ),
    by_rows("SparseApplyAdadelta", 2, adadelta, lambda s, g, i: ops.SparseApplyAdadelta(EPS)(*s, LR, RHO, g, i)),
    by_rows("SparseApplyRMSProp", 2, rms_prop, lambda s, g, i: ops.SparseApplyRMSProp(*RMS)(*s, LR, g, i)),
    by_rows(
        "SparseApplyCenteredRMSProp", 3, centered, lambda s, g, i: ops.SparseApplyCenteredRMSProp()(*s, LR, *RMS, g, i)
    ),
    OpCase(
        "LARSUpdate",
        [lars_update],
        lars,
        [Call(randn(4, 3), randn(4, 3, seed=1), clips) for clips in (False, True)],
        skip={"special": "the norms would spread it"},
    ),
]
