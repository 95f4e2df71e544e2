"""What MindSpore's CPU cannot record, state that resumes, and bad arguments."""

import numpy as np
import pytest
from trajectories import FALLING, OPTIMIZERS, STEPS, data, gradients_at, groups, new_weights, state

import mindspore as ms
from mindspore import nn, ops
from mindspore.experimental import optim


def run(optimizer, steps):
    for step in steps:
        optimizer(gradients_at(step, optimizer.parameters))
    return state(optimizer)


def gradient(step, w):
    return data(*w.shape, seed=step + 1).asnumpy() + w / 2


@pytest.mark.parametrize("eps", [1e-2, 100.0])
def test_lamb_follows_its_paper(eps):
    got = run(nn.Lamb(groups(new_weights(), lr=FALLING, weight_decay=0.3), 0.05, eps=eps), range(STEPS))
    for weight, rates, decay in zip(new_weights(), [FALLING, [0.05] * STEPS], [0.3, 0], strict=True):
        w, m, v = weight.asnumpy().astype(float), 0, 0
        for step, rate in enumerate(rates):
            g = gradient(step, w)
            m, v = 0.9 * m + 0.1 * g, 0.999 * v + 0.001 * g * g
            direction = m / (1 - 0.9 ** (step + 1)) / (np.sqrt(v / (1 - 0.999 ** (step + 1))) + eps) + decay * w
            w = w - rate * np.linalg.norm(w) / np.linalg.norm(direction) * direction
        np.testing.assert_allclose(got[weight.name], w, atol=1e-5)


def test_lars_scales_the_chosen_gradients_once():
    inner = nn.Momentum(new_weights(), FALLING, 0.9, weight_decay=0.1, loss_scale=2.0)
    got = run(nn.LARS(inner, 1e-2, 0.3, lars_filter=lambda p: p.ndim > 1), range(STEPS))
    for weight in new_weights():
        w, velocity = weight.asnumpy().astype(float), 0
        for step, rate in enumerate(FALLING):
            g, size = gradient(step, w) / 2, np.linalg.norm(w)
            if w.ndim > 1:
                g = 0.3 * size / (np.linalg.norm(g) + 0.1 * size + 1e-2) * (g + 0.1 * w)
            velocity = 0.9 * velocity + g
            w = w - rate * velocity
        np.testing.assert_allclose(got[weight.name], w, atol=1e-5)


@pytest.mark.parametrize("name", OPTIMIZERS)
def test_a_checkpoint_holds_all_state(name, tmp_path):
    first, second, path = OPTIMIZERS[name](new_weights()), OPTIMIZERS[name](new_weights()), str(tmp_path / "a.ckpt")
    run(first, range(7))
    ms.save_checkpoint(first, path)
    assert ms.load_param_into_net(second, ms.load_checkpoint(path)) == ([], [])
    np.testing.assert_equal(run(second, range(7, 12)), run(first, range(7, 12)))


@pytest.mark.parametrize("name", OPTIMIZERS)
@pytest.mark.parametrize(("dtype", "tolerance"), [(ms.float64, 1e-5), (ms.float16, 5e-3), (ms.bfloat16, 3e-2)])
def test_weights_keep_any_float_dtype(name, dtype, tolerance):
    weights, singles = [ms.Parameter(w.astype(dtype), w.name) for w in new_weights()], new_weights()
    for group in weights, singles:
        optimizer = OPTIMIZERS[name](group)
        for step in range(2):
            optimizer([data(*w.shape, seed=step + 1).astype(w.dtype) for w in group])
    for weight, single in zip(weights, singles, strict=True):
        assert weight.dtype == dtype
        np.testing.assert_allclose(weight.float().asnumpy(), single.asnumpy(), atol=tolerance)


@pytest.mark.parametrize("name", OPTIMIZERS)
def test_a_refused_step_changes_nothing(name):
    optimizer = OPTIMIZERS[name](new_weights())
    before = run(optimizer, range(1))
    with pytest.raises(ValueError, match="must have its parameter's shape"):
        optimizer((data(2, 2), data(3)))
    np.testing.assert_equal(state(optimizer), before)


@pytest.mark.parametrize(
    ("make", "error", "words"),
    [
        (lambda w: nn.FTRL(w, lr_power=0.5), ValueError, "'lr_power' must not be positive"),
        (lambda w: nn.FTRL(w, learning_rate=0.0), ValueError, "'learning_rate' must be positive"),
        (lambda w: nn.Rprop(w, etas=(1.2, 0.5)), ValueError, "'etas' must be"),
        (lambda w: nn.RMSProp(w, centered=1), TypeError, "'centered' must be a bool"),
        (lambda w: nn.AdaFactor(w, 0.1), ValueError, "'learning_rate' must be None"),
        (lambda w: nn.LARS(nn.Adam(w)), ValueError, "'optimizer' must be other than Adam"),
        (lambda w: optim.NAdam(w, betas=(0.9, 1.0)), ValueError, "'beta2' must be in"),
        (lambda w: optim.lr_scheduler.StepLR(nn.SGD(w), 1), TypeError, "'optimizer' must be of experimental.optim"),
        (lambda w: optim.lr_scheduler.StepLR(optim.Adam(w), 1, last_epoch=3), KeyError, "'initial_lr'"),
    ],
)
def test_bad_settings(make, error, words):
    with pytest.raises(error, match=words):
        make(new_weights())


def test_schedulers_chain_and_steer_mint():
    optimizer = ms.mint.optim.SGD(weights := new_weights(), 1.0)
    schedulers = optim.lr_scheduler.ExponentialLR(optimizer, 0.5), optim.lr_scheduler.StepLR(optimizer, 2, 0.1)
    for _ in range(3):
        optimizer([ops.ones_like(weight) for weight in weights])
        for scheduler in schedulers:
            scheduler.step()
    np.testing.assert_allclose(weights[1].asnumpy(), new_weights()[1].asnumpy() - 1.525, rtol=1e-6)


def test_the_sgd_operator_reads_the_mark_of_each_element():
    weight, velocity, marks = (ms.Parameter(ms.Tensor(values)) for values in ([1.0] * 3, [4.0] * 3, [1.0, 0.0, -1.0]))
    ops.SGD(dampening=0.25)(weight, ms.Tensor([4.0, 8.0, 8.0]), 1.0, velocity, 0.5, marks)
    assert (weight.tolist(), velocity.tolist(), marks.tolist()) == ([-3, -7, -7], [4, 8, 8], [0, 0, -1])
