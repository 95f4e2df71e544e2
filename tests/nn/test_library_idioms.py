"""What model libraries use beyond MindSpore's documented interface."""

import numpy as np

from mindspore import Tensor, nn, ops

X = np.random.default_rng(0).standard_normal((2, 4, 6, 5)).astype(np.float32)


def test_a_convolution_has_its_operators():
    layer = nn.Conv2d(4, 6, (3, 2), 2, "pad", (1, 0, 2, 1), group=2, has_bias=True)
    by_hand = layer.bias_add(layer.conv2d(Tensor(X), layer.weight), layer.bias)
    np.testing.assert_allclose(by_hand.asnumpy(), layer(Tensor(X)).asnumpy(), atol=1e-6)


def test_layer_norm_has_its_operator():
    layer = nn.LayerNorm((5,), epsilon=0.1)
    y, mean, _ = layer.layer_norm(Tensor(X), layer.gamma, layer.beta)
    centred = X - X.mean(-1, keepdims=True)
    np.testing.assert_allclose(y.asnumpy(), centred / np.sqrt(X.var(-1, keepdims=True) + 0.1), atol=1e-5)
    np.testing.assert_allclose(mean.asnumpy(), X.mean(-1, keepdims=True), atol=1e-6)


def test_nested_pairs_of_padding():
    pairs = ((0, 0), (1, 0), (0, 2), (3, 1))
    for padded in ops.pad(Tensor(X), pairs), ops.pad(Tensor(X), paddings=pairs):
        np.testing.assert_array_equal(padded.asnumpy(), np.pad(X, pairs))


def test_bilinear_resizing_to_a_fixed_size():
    resized = ops.ResizeBilinear((6, 9), align_corners=True)(Tensor(X)).asnumpy()
    np.testing.assert_allclose(resized[..., 1::2], (X[..., 1:] + X[..., :-1]) / 2, atol=1e-6)
