"""The layers and optimizers of `mint`, against the formulas that PyTorch documents."""

import numpy as np
import pytest

from mindspore import Parameter, Tensor, mint, nn, ops

RANDOM = np.random.default_rng(0)
START, GRADIENTS = RANDOM.standard_normal(5), RANDOM.standard_normal((4, 5))


def adam(lr, weight_decay, amsgrad=False, maximize=False, decoupled=False):
    w, m, v, top = START, 0, 0, 0
    for t, g in enumerate(-GRADIENTS if maximize else GRADIENTS, 1):
        w, g = (w * (1 - lr * weight_decay), g) if decoupled else (w, g + weight_decay * w)
        m, v = 0.9 * m + 0.1 * g, 0.5 * v + 0.5 * g * g
        top = np.maximum(top, v) if amsgrad else v
        w = w - lr * m / (1 - 0.9**t) / (np.sqrt(top / (1 - 0.5**t)) + 0.1)
    return w


@pytest.mark.parametrize("kind", [mint.optim.Adam, mint.optim.AdamW])
def test_adam_with_groups(kind):
    a, b = Parameter(Tensor(START), "a"), Parameter(Tensor(START), "b")
    own = {"lr": 0.5, "weight_decay": 0.0, "amsgrad": True, "maximize": True}
    optimizer = kind([{"params": [a]}, {"params": [b], **own}], 0.25, (0.9, 0.5), 0.1, 0.3)
    for gradient in GRADIENTS:
        optimizer((Tensor(gradient),) * 2)
    np.testing.assert_allclose(a.asnumpy(), adam(0.25, 0.3, decoupled=kind is mint.optim.AdamW))
    np.testing.assert_allclose(b.asnumpy(), adam(**own))
    before = a.asnumpy().copy()
    with pytest.raises(ValueError, match="must have its parameter's shape"):
        optimizer((Tensor(START), Tensor(START[:2])))
    np.testing.assert_array_equal(a.asnumpy(), before)


def test_sgd_follows_a_changed_rate():
    p, w, buffer = Parameter(Tensor(START), "p"), START, None
    optimizer = mint.optim.SGD([p], 1, 0.9, 0.2, 0.1, maximize=True)
    for step, gradient in enumerate(GRADIENTS):
        optimizer.param_groups[0]["lr"] = rate = 0.5**step
        optimizer((Tensor(gradient),))
        g = 0.1 * w - gradient
        buffer = g if buffer is None else 0.9 * buffer + 0.8 * g
        w = w - rate * buffer
    np.testing.assert_allclose(p.asnumpy(), w)
    assert [each.name for each in optimizer.get_parameters()] == ["p", "momentum_buf.p", "step_t"]


def test_batch_norm_without_momentum_averages_all_batches():
    layer, batches = mint.nn.BatchNorm1d(3, momentum=None).set_train(), RANDOM.standard_normal((4, 6, 3), np.float32)
    for batch in batches:
        layer(Tensor(batch))
    np.testing.assert_allclose(layer.running_mean.asnumpy(), batches.mean((0, 1)), atol=1e-6)
    np.testing.assert_allclose(layer.running_var.asnumpy(), batches.var(1, ddof=1).mean(0), atol=1e-6)
    bare, x = mint.nn.BatchNorm1d(3, 0.0, affine=False, track_running_stats=False), batches[0]
    np.testing.assert_allclose(bare(Tensor(x)).asnumpy(), (x - x.mean(0)) / x.std(0), atol=1e-5)


@pytest.mark.parametrize(("mode", "numpy_mode"), [("zeros", "constant"), ("reflect", "reflect"), ("circular", "wrap")])
def test_convolution_pads_by_its_mode(mode, numpy_mode):
    layer, x = mint.nn.Conv2d(2, 3, (2, 3), padding="same", padding_mode=mode), RANDOM.random((2, 4, 5), np.float32)
    windows = np.lib.stride_tricks.sliding_window_view(np.pad(x, [(0, 0), (0, 1), (1, 1)], numpy_mode), (2, 3), (1, 2))
    expected = np.einsum("chwij,ocij->ohw", windows, layer.weight.asnumpy()) + layer.bias.asnumpy()[:, None, None]
    np.testing.assert_allclose(layer(Tensor(x)).asnumpy(), expected, atol=1e-5)


def test_in_place_activations_and_one_hot():
    x = Tensor([-1.0, 7.0])
    assert mint.nn.ReLU6(inplace=True)(x) is x
    assert x.tolist() == [0, 6]
    assert mint.nn.functional.one_hot(Tensor([2, 0])).tolist() == [[0, 0, 1], [1, 0, 0]]


@pytest.mark.parametrize("dropout", [ops.dropout2d, mint.nn.functional.dropout2d])
@pytest.mark.parametrize("value", [np.nan, np.inf])
def test_a_dropped_channel_is_zero_whatever_it_held(dropout, value):
    result = dropout(Tensor(np.full((8, 8, 1, 2), value, np.float32))).asnumpy()
    np.testing.assert_array_equal(np.unique(result), [0, value])


def test_cubic_resizing_and_transposed_layers_give_recorded_values():
    """What MindSpore 2.10 gives. Its cubic weights come from a table with steps of 1 / 1024."""
    x = Tensor(np.arange(5, dtype=np.float32).reshape(1, 1, 1, 5) ** 2)
    for result, expected in [
        (ops.interpolate(x, (1, 7), mode="bicubic"), [-0.058, 0.36, 1.654, 4, 7.365, 12.417, 16.407]),
        (mint.nn.Upsample(scale_factor=(1.0, 2.1))(x), [0, 0, 1, 1, 4, 4, 9, 9, 16, 16]),
        (ops.ResizeBicubic(True)(x, (1, 7)), [0, 0.352, 1.777, 4, 6.816, 11.757, 16]),
        (ops.ResizeNearestNeighbor((1, 9), True)(x), [0, 1, 1, 4, 4, 9, 9, 16, 16]),
        (nn.Conv1dTranspose(1, 1, 3, 2, weight_init=Tensor([[[1.0, 2, 3]]]))(x[0]), [0, 0, 1, 2, 7, 8, 21, 18, 43, 32]),
        (nn.Conv2dTranspose(1, 1, 1, (1, 2), "valid", weight_init="ones")(x), [0, 0, 1, 0, 4, 0, 9, 0, 16, 0]),
    ]:
        np.testing.assert_allclose(result.asnumpy().ravel(), expected, atol=5e-3)
