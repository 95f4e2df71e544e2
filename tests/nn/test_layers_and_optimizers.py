"""What the op table cannot express: state, parameter names, and agreement with recorded MindSpore results."""

import copy
import json
import pickle

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scenarios import RECORDED, SCENARIOS, data, state

import mindspore as ms
from mindspore import Parameter, Tensor, nn, ops

EXPECTED = json.loads(RECORDED.read_text())


@pytest.mark.parametrize("captured", [False, True])
@pytest.mark.parametrize("name", SCENARIOS)
def test_results_match_mindspore(name, captured):
    results = ms._native.captured(SCENARIOS[name], (), {}) if captured else SCENARIOS[name]()
    assert sorted(results) == sorted(EXPECTED[name])
    for key, expected in EXPECTED[name].items():
        assert results[key].shape == np.shape(expected), key
        assert_allclose(results[key], expected, rtol=1e-4, atol=1e-6, err_msg=key)


def weights(dtype=ms.float32):
    return [Parameter(Tensor([1.0, 2.0], dtype), name="a"), Parameter(Tensor([3.0], dtype), name="b")]


def test_a_rejected_step_changes_nothing():
    optimizer = nn.Adam(weights(), [0.1])
    before = copy.deepcopy(state(optimizer))
    with pytest.raises(ValueError, match=r"Adam: gradient 1 must have its parameter's shape \(1,\), got \(2,\)"):
        optimizer((ops.ones(2), ops.ones(2)))
    with pytest.raises(RuntimeError, match="each of 2 parameters, got 1"):
        optimizer((ops.ones(2),))
    np.testing.assert_equal(state(optimizer), before)
    optimizer((ops.ones(2), ops.ones(1)))
    with pytest.raises(RuntimeError, match="has values for 1 steps"):
        optimizer((ops.ones(2), ops.ones(1)))


@pytest.mark.parametrize("make", [nn.Adam, lambda params: nn.SGD(params, momentum=0.9)])
def test_a_bad_label_leaves_weights_and_state_as_they_were(make):
    net = nn.Dense(2, 3)
    optimizer = make(net.trainable_params())
    step = nn.TrainOneStepCell(nn.WithLossCell(net, nn.CrossEntropyLoss()), optimizer)
    before = copy.deepcopy(state(optimizer))
    with pytest.raises(IndexError, match=r"cross_entropy: .* must be in \[0, 3\), got 3"):
        step(data(2, 2), Tensor([0, 3]))
    np.testing.assert_equal(state(optimizer), before)


def test_a_changed_learning_rate_takes_effect():
    a, b = weights()
    optimizer = nn.SGD([{"params": [a], "lr": 0.5}, {"params": [b]}], 0.25)
    optimizer((ops.ones(2), ops.ones(1)))
    ops.assign(optimizer.get_lr_parameter(b), Tensor(1.0))
    optimizer((ops.ones(2), ops.ones(1)))
    assert (a.tolist(), b.tolist(), [rate.item() for rate in optimizer.get_lr()]) == ([0, 1], [1.75], [0.5, 1])


def test_nesterov_momentum_looks_ahead():
    """MindSpore's CPU kernel ignores the option, so this follows its documented formula."""
    weight = Parameter(Tensor([0.0]), name="weight")
    optimizer = nn.Momentum([weight], 1.0, 0.5, use_nesterov=True)
    optimizer((Tensor([4.0]),))
    optimizer((Tensor([1.0]),))
    assert weight.item() == -(4 + 0.5 * 4) - (1 + 0.5 * 3)


def test_only_convolution_gradients_are_centralised():
    kernel, matrix = Parameter(ops.zeros((2, 3, 2, 2)), name="kernel"), Parameter(ops.zeros((2, 3)), name="matrix")
    nn.SGD([{"params": [kernel, matrix], "grad_centralization": True}], 1.0)((data(2, 3, 2, 2), data(2, 3)))
    gradient = data(2, 3, 2, 2).asnumpy()
    assert_allclose(kernel.asnumpy(), gradient.mean((1, 2, 3), keepdims=True) - gradient, atol=1e-6)
    assert_array_equal(matrix.asnumpy(), -data(2, 3).asnumpy())


def test_half_weights_keep_single_precision_state():
    params = weights(ms.float16)
    nn.Adam(params, 0.25)((ops.full((2,), 1e-4, dtype=ms.float16), -ops.ones(1, ms.float16)))
    assert params[0].dtype is ms.float16
    assert_allclose(ops.concat(params).asnumpy(), [0.75, 1.75, 3.25], atol=2e-3)


def test_a_pickled_optimizer_continues_alike():
    optimizer = nn.Adam(weights(), nn.CosineDecayLR(0.0, 0.1, 5))
    optimizer((data(2), data(1)))
    twin = pickle.loads(pickle.dumps(optimizer))
    for each in optimizer, twin:
        each((data(2, seed=1), data(1, seed=1)))
    np.testing.assert_equal(state(twin), state(optimizer))


def test_batch_norm_updates_its_own_statistics_under_to_float():
    cell = nn.BatchNorm1d(1).to_float(ms.float16).set_train()
    assert cell(Tensor([[1.0], [3.0]])).dtype is ms.float16
    assert_allclose([cell.moving_mean.item(), cell.moving_variance.item()], [0.2, 1.1], rtol=1e-6)


def test_normalisation_operators_give_their_statistics():
    x, one, zero = data(3, 2, 4), ops.ones(2), ops.zeros(2)
    mean, variance = Parameter(zero), Parameter(one)
    _, batch_mean, batch_variance, *_ = ops.BatchNorm(True)(x, one, zero, mean, variance)
    assert_allclose(batch_mean.asnumpy(), x.asnumpy().mean((0, 2)), atol=1e-6)
    assert_allclose(batch_variance.asnumpy(), x.asnumpy().var((0, 2)), atol=1e-6)
    assert_allclose(mean.asnumpy(), batch_mean.asnumpy() / 10, atol=1e-6)
    expected = (x.asnumpy() - mean.asnumpy()[:, None]) / np.sqrt(variance.asnumpy()[:, None] + 1e-5)
    assert_allclose(ops.batch_norm(x, mean, variance, None, None).asnumpy(), expected, atol=1e-6)
    _, _, row_variance = ops.LayerNorm(2, 2)(x, ops.ones(4), ops.zeros(4))
    assert_allclose(row_variance.asnumpy(), x.asnumpy().var(2, keepdims=True), atol=1e-6)


def test_channels_last_cells():
    x = data(2, 4, 4, 3)
    for make in nn.MaxPool2d, nn.AvgPool2d, nn.BatchNorm2d:
        expected = make(3).set_train()(x.permute(0, 3, 1, 2)).permute(0, 2, 3, 1)
        assert_allclose(make(3, data_format="NHWC").set_train()(x).asnumpy(), expected.asnumpy(), atol=1e-6)


def test_embedding_options():
    ids, table = Tensor([0, 0, 1]), Parameter(Tensor([[3.0, 4.0], [0.5, 0.0], [6.0, 8.0]]))

    def gradient(**options):
        return ms.grad(lambda: ops.embedding(ids, table, **options), None, table)()[:, 0].tolist()

    assert gradient(padding_idx=-2) == [2, 0, 0]
    assert gradient(scale_grad_by_freq=True) == [1, 1, 0]
    assert gradient(max_norm=1.0) == [2, 1, 0]
    assert_allclose(table.asnumpy(), [[0.6, 0.8], [0.5, 0], [6, 8]], rtol=1e-6)


def test_self_attention_gradient_matches_finite_differences():
    cell = nn.MultiheadAttention(4, 2, dtype=ms.float64)
    x, way = data(3, 2, 4).astype(ms.float64), data(3, 2, 4, seed=1).astype(ms.float64)

    def apart(x):
        return cell(x, x + 0, x + 0)[0].square().sum().item()

    gradient = ms.grad(lambda x: cell(x, x, x)[0].square().sum())(x)
    assert (gradient * way).sum().item() == pytest.approx((apart(x + 1e-6 * way) - apart(x - 1e-6 * way)) / 2e-6)


def test_losses_of_impossible_classes_are_finite():
    logits, target = Tensor([[0, -np.inf, 0]], ms.float32), Tensor([[0.5, 0, 0.5]])
    assert ops.cross_entropy(logits, target).item() == pytest.approx(np.log(2))
    assert ops.kl_div(ops.log_softmax(logits), target).item() == pytest.approx(0, abs=1e-7)
    assert_array_equal(ms.grad(ops.cross_entropy)(logits, target).asnumpy(), 0)


def test_loss_subclass():
    class Cubic(nn.LossBase):
        def construct(self, logits, labels):
            return self.get_loss((logits - labels) ** 3, Tensor([1.0, 0.5]))

    results = [
        Cubic(reduction)(Tensor([2.0, 4.0]), Tensor([1.0, 2.0])).tolist() for reduction in ("none", "sum", "mean")
    ]
    assert results == [[1, 4], 5, 2.5]


@pytest.mark.parametrize(
    ("error", "words", "call"),
    [
        (ValueError, "Dense: 'in_channels' must be at least 1, got 0", lambda: nn.Dense(0, 2)),
        (TypeError, "Dense: 'out_channels' must be an int, got 2.0", lambda: nn.Dense(2, 2.0)),
        (KeyError, "got 'swish'", lambda: nn.Dense(2, 2, activation="swish")),
        (ValueError, "Conv2d: 'padding' must be 0 unless", lambda: nn.Conv2d(1, 1, 3, padding=1)),
        (ValueError, "'group' must be a divisor of 3 and 4", lambda: nn.Conv2d(3, 4, 3, group=2)),
        (ValueError, "'pad_mode' must be one of", lambda: nn.MaxPool2d(2, pad_mode="full")),
        (ValueError, r"with 4 axes, got \(2, 3\)", lambda: nn.BatchNorm2d(3)(data(2, 3))),
        (ValueError, "'begin_params_axis'", lambda: nn.LayerNorm((1,))(data(2, 3))),
        (ValueError, "'num_heads' must be a divisor of 4", lambda: nn.MultiheadAttention(4, 3)),
        (ValueError, "'attn_mask' must have shape", lambda: nn.TransformerEncoderLayer(4, 2)(data(3, 4), data(2, 2))),
        (ValueError, "one batch size", lambda: nn.MultiheadAttention(4, 2)(data(3, 1, 4), *[data(3, 2, 4)] * 2)),
        (ValueError, "MSELoss: 'reduction' must be one of", lambda: nn.MSELoss("avg")),
        (ValueError, "at least one parameter", lambda: nn.Adam([])),
        (ValueError, "'learning_rate' must be at least 0", lambda: nn.Adam(weights(), -1.0)),
        (ValueError, "Adam: 'beta2' must be in", lambda: nn.Adam(weights(), beta2=1.0)),
        (ValueError, "'nesterov' needs a positive 'momentum'", lambda: nn.SGD(weights(), nesterov=True)),
        (KeyError, "got 'rate'", lambda: nn.SGD([{"params": weights(), "rate": 0.1}])),
        (RuntimeError, "listed once, got 'a' again", lambda: nn.SGD([{"params": weights()[:1] * 2}])),
        (ValueError, "'min_lr' must be in", lambda: nn.CosineDecayLR(0.2, 0.1, 3)),
    ],
)
def test_bad_calls(error, words, call):
    with pytest.raises(error, match=words):
        call()
