"""Mixed precision, loss scaling and gradient accumulation."""

import copy

import numpy as np
import pytest

import mindspore as ms
from mindspore import Tensor, amp, boost, nn, ops
from mindspore.train import Model

X = np.random.default_rng(0).standard_normal((8, 3)).astype(np.float32)
Y = X @ np.float32([[1], [-2], [3]])


class Probe(nn.Cell):
    def __init__(self):
        super().__init__()
        self.dense, self.norm, self.product = nn.Dense(3, 3), nn.BatchNorm1d(3), ops.MatMul()

    def construct(self, x):
        dense = self.dense(x)
        normed = self.norm(dense)
        product = self.product(normed.T, normed)
        steps = dense, normed, product, product @ product, ops.softmax(product)
        self.seen = "".join("w" if step.dtype == ms.float32 else "n" for step in steps)
        return product / 8


def line():
    return nn.Dense(3, 1, "zeros", "zeros")


def batches(size):
    return ms.dataset.NumpySlicesDataset((X, Y), shuffle=False).batch(size)


@pytest.mark.parametrize("dtype", [ms.float16, ms.bfloat16])
@pytest.mark.parametrize(("level", "seen"), [("O1", "wwwww"), ("O2", "nnnnn"), ("O3", "nnnnn"), ("auto", "nwnnw")])
def test_levels_compute_narrow_and_keep_wide_parameters(level, seen, dtype):
    exact = Probe().set_train()
    network = amp.auto_mixed_precision(copy.deepcopy(exact), level, dtype)
    (wanted, slopes), (got, gradients) = (
        ms.value_and_grad(net, None, net.trainable_params())(Tensor(X)) for net in (exact, network)
    )
    assert network.seen == seen
    assert got.dtype == (dtype if level == "auto" else ms.float32)
    assert 0 < np.abs(got.float().asnumpy() - wanted.asnumpy()).max() < 0.05
    for gradient, slope in zip(gradients, slopes, strict=True):
        assert gradient.dtype == ms.float32
        np.testing.assert_allclose(gradient.asnumpy(), slope.asnumpy(), atol=0.1)
    assert list(network.parameters_dict()) == list(exact.parameters_dict())
    np.testing.assert_allclose(network.norm.moving_mean.asnumpy(), exact.norm.moving_mean.asnumpy(), atol=1e-3)


def test_auto_ends_with_its_call_and_yields_to_to_float():
    def failing(x):
        assert ops.matmul(x, x.T).dtype == ms.bfloat16
        raise KeyError

    with pytest.raises(KeyError):
        amp.auto_mixed_precision(failing, "auto", ms.bfloat16)(x := Tensor(X))
    assert ops.matmul(x, x.T).dtype == ms.float32
    network = Probe()
    network.dense.to_float(ms.float32)
    amp.auto_mixed_precision(network, "auto")(x)
    assert network.seen == "wwnnw"


def test_auto_widens_powers_but_not_draws():
    def run(x):
        return x**2, 2 ** (x / 15), x.log_normal()

    square, power, draw = amp.auto_mixed_precision(run, "auto")(Tensor([300], ms.float16))
    assert (square.item(), power.item(), draw.dtype) == (90000, 2**20, ms.float16)


@pytest.mark.parametrize("level", ["O2", "O3"])
@pytest.mark.parametrize("kind", [nn.LSTM, nn.GRU, nn.RNN])
def test_recurrent_layers_compute_narrow(kind, level):
    exact = kind(3, 2, 2, bidirectional=True)
    (wanted, slopes), (got, gradients) = (
        ms.value_and_grad(lambda x, net=net: net(x)[0], None, net.trainable_params())(Tensor(X[:, None]))
        for net in (exact, amp.auto_mixed_precision(copy.deepcopy(exact), level))
    )
    assert 0 < np.abs(got.asnumpy() - wanted.asnumpy()).max() < 0.01
    for gradient, slope in zip(gradients, slopes, strict=True):
        np.testing.assert_allclose(gradient.asnumpy(), slope.asnumpy(), 0.02, 0.05)


def test_custom_lists():
    big = Tensor(X * 1e6)
    assert amp.all_finite([amp.custom_mixed_precision(line(), white_list=[nn.Conv2d])(big)])
    assert not amp.all_finite([amp.custom_mixed_precision(line(), white_list=[nn.Dense])(big)])
    assert amp.all_finite([amp.custom_mixed_precision(line(), black_list=[nn.Dense])(big)])
    with pytest.raises(ValueError, match="exactly one"):
        amp.custom_mixed_precision(line())


def test_a_scale_beyond_float16_is_not_rounded():
    scaler = amp.StaticLossScaler(2**20)
    (scaled,) = scaler.scale([Tensor(2**-10, ms.float16)])
    assert (scaled.item(), scaled.dtype, scaler.unscale(scaled).item()) == (1024, ms.float16, 2**-10)


@pytest.mark.parametrize(
    ("level", "options"),
    [
        ("O1", {}),
        ("O2", {}),
        ("O3", {"loss_scale_manager": amp.FixedLossScaleManager(64)}),
        ("O0", {"loss_scale_manager": amp.FixedLossScaleManager(4, False)}),
        ("O2", {"cast_model_type": ms.bfloat16}),
        ("auto", {}),
    ],
)
def test_a_model_learns_at_each_level(level, options):
    network = line()
    optimizer = nn.Momentum(network.trainable_params(), 0.1, 0.8, loss_scale=4.0 if level == "O0" else 1.0)
    model = Model(network, nn.MSELoss(), optimizer, {"mse"}, amp_level=level, **options)
    model.train(100, batches(8))
    assert model.eval(batches(8))["mse"] < 1e-3
    np.testing.assert_allclose(network.weight.asnumpy(), [[1, -2, 3]], atol=0.03)


def test_steps_that_overflow_are_skipped_until_the_scale_fits():
    network, manager = line(), amp.DynamicLossScaleManager(2**20, 4, 100)
    optimizer = nn.SGD(network.trainable_params(), 0.01)
    model = Model(network, nn.MSELoss(), optimizer, amp_level="O3", loss_scale_manager=manager)
    model.train(8, batches(8))
    skipped = 8 - optimizer.global_step.item()
    assert 0 < skipped < 8 and amp.all_finite(network.trainable_params())
    assert manager.get_loss_scale() == model.train_network.scale_sense.item() == 2**20 / 4**skipped


@pytest.mark.parametrize("manager", [None, amp.FixedLossScaleManager()])
def test_accumulating_equals_a_larger_batch(manager):
    config = {
        "boost": {"mode": "manual", "grad_accumulation": True},
        "grad_accumulation": {"grad_accumulation_step": 4},
    }
    whole, parts = line(), line()
    Model(whole, nn.MSELoss(), nn.Adam(whole.trainable_params(), 0.1)).train(5, batches(8))
    optimizer = nn.Adam(parts.trainable_params(), 0.1)
    model = Model(
        parts, nn.MSELoss(), optimizer, boost_level="O1", boost_config_dict=config, loss_scale_manager=manager
    )
    model.train(5, batches(2))
    np.testing.assert_allclose(parts.weight.asnumpy(), whole.weight.asnumpy(), atol=1e-5)


def test_other_boosts_are_refused():
    with pytest.raises(NotImplementedError, match="not supported"):
        boost.AutoBoost("O1")
