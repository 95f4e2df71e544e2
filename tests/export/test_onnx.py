"""Exported ONNX models as ONNX Runtime runs them, and what the tracer refuses."""

import numpy as np
import onnx
import onnxruntime
import pytest
from networks import NETWORKS, Counter, export, leaves, normal, with_fixed_weights
from numpy.testing import assert_allclose, assert_array_equal
from with_mindspore import check_outputs

import mindspore as ms
from mindspore import Tensor, nn, ops


@pytest.fixture(autouse=True)
def _in_scratch_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def session():
    onnx.checker.check_model("net.onnx", full_check=True)
    return onnxruntime.InferenceSession("net.onnx")


def free(*shape):
    return Tensor(shape=shape, dtype=ms.float32)


def check(net, described, *inputs):
    ms.export(net, described, file_name="net", file_format="ONNX")
    for x in inputs:
        for found, expected in zip(session().run(None, {"input0": x}), leaves(net(Tensor(x))), strict=True):
            assert found.shape == expected.shape
            assert_allclose(found, expected.asnumpy(), rtol=1e-4, atol=1e-4)


@pytest.mark.parametrize("name", [name for name in NETWORKS if name not in ("collatz", "counter")])
def test_gives_the_results_of_mindspore(name):
    export(name, "net", "ONNX")
    check_outputs(name, [array for x in NETWORKS[name][2] for array in session().run(None, {"input0": x})])


@pytest.mark.parametrize("layer", [nn.LSTM, nn.GRU, nn.RNN])
def test_recurrent_layers_take_any_length(layer):
    net = with_fixed_weights(layer(3, 4, 2, batch_first=True, bidirectional=True))
    check(net, free(None, None, 3), normal(1, 1, 3), normal(4, 9, 3))


def test_images_of_any_size():
    net = with_fixed_weights(NETWORKS["convolutional"][0]())
    stem = nn.SequentialCell(net.stem, nn.Conv2d(4, 2, 3, 2), nn.AdaptiveAvgPool2d(1), nn.Flatten())
    check(stem, free(None, 3, None, None), normal(1, 3, 8, 13), normal(2, 3, 21, 6))


def test_a_loss_and_its_gradient():
    loss = ms.value_and_grad(lambda x: ops.huber_loss(x, x.sin(), "sum", 0.1))
    check(loss, free(None, 5), normal(4, 5))


def test_gradients():
    for name in ("convolutional", "encoder"):
        net, x = with_fixed_weights(NETWORKS[name][0]()), NETWORKS[name][2][0]
        check(ms.grad(lambda x, net=net: (net(x) ** 2).mean(), 0, net.trainable_params()), Tensor(x), x)


def test_names_axes_and_weights_as_inputs():
    net, x = nn.Dense(3, 2), normal(4, 3)
    options = {"input_names": ["x"], "output_names": ["y"], "dynamic_axes": {"x": {0: "n"}, "y": {0: "n"}}}
    ms.onnx.export(net, Tensor(x[:1]), file_name="net", **options)
    assert [(value.name, value.shape) for value in session().get_inputs() + session().get_outputs()] == [
        ("x", ["n", 3]),
        ("y", ["n", 2]),
    ]
    for option in ({"export_params": False}, {"keep_initializers_as_inputs": True}):
        ms.onnx.export(net, Tensor(x), file_name="net.onnx", **options, **option)
        [found] = session().run(["y"], {"x": x, "weight": normal(2, 3), "bias": normal(2)})
        assert_allclose(found, x @ normal(2, 3).T + normal(2), atol=1e-6)
    with pytest.raises(ValueError, match="'dynamic_axes' names 'z'"):
        ms.onnx.export(net, Tensor(x), file_name="net", dynamic_axes={"z": {0: "n"}})
    with pytest.raises(ValueError, match="must be distinct"):
        ms.onnx.export(net, Tensor(x), file_name="net", input_names=["a"], output_names=["a"])


def test_set_inputs_makes_axes_dynamic():
    net = nn.SequentialCell(nn.Flatten(), nn.Dense(6, 2))
    net.set_inputs(free(ms.Symbol(divisor=2), 2, 3))
    check(net, Tensor(normal(2, 2, 3)), normal(8, 2, 3))


def halved(x):
    while x.sum() > 1:
        x = x / 2
    return x


@pytest.mark.parametrize(
    ("net", "error", "text"),
    [
        (lambda x: ops.cumprod(x, 0), NotImplementedError, "the op Cumulative.* cannot be exported"),
        (nn.Dropout(p=0.5).set_train(), NotImplementedError, r"Random cannot be exported.*set_train\(False\)"),
        (nn.BatchNorm1d(3).set_train(), ValueError, r"an axis cannot be dynamic.*set_train\(False\)"),
        (Counter(), NotImplementedError, "writes to 'total', and ONNX has no state"),
        (lambda x: x * x.sum().item(), RuntimeError, "cannot read a tensor that depends on an input"),
        (halved, NotImplementedError, "a loop whose length depends on the data"),
        (lambda x: x if x.sum() > 0 else x[0], NotImplementedError, "same shapes and dtypes"),
        (lambda x: x.exp() if len(x) > 20 else x.sin(), ValueError, "an axis cannot be dynamic.*other ops"),
        (lambda x: x.reshape(2, 3), ValueError, "reshape"),
        (lambda x: x + Tensor(np.random.rand(3)), RuntimeError, "other values on each call"),
        (lambda x: None, TypeError, "must return tensors"),
    ],
)
def test_what_cannot_be_exported_is_an_error(net, error, text, tmp_path):
    with pytest.raises(error, match=text):
        ms.export(net, free(None, 3), file_name="net", file_format="ONNX")
    assert not list(tmp_path.iterdir())


def test_the_network_is_left_as_it_was():
    class Remembering(nn.Dense):
        def construct(self, x):
            self.last = super().construct(x)
            return self.last

    net = Remembering(3, 2)
    before = net(Tensor(normal(2, 3))).asnumpy()
    ms.export(net, free(None, 3), file_name="net", file_format="ONNX")
    assert_array_equal(net.last.asnumpy(), before)
    assert_array_equal(net(Tensor(normal(2, 3))).asnumpy(), before)
