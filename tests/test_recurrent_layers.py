import numpy as np
import pytest

import mindspore as ms
from mindspore import Tensor, nn, ops

# What MindSpore 2.10 gives for the second, shorter sequence: its first two outputs, and its last final state.
RECORDED = {
    nn.LSTM: (
        [[0.36829, 0.06652, -0.58035, 0.32019], [0.34437, 0.10729, -0.61175, -0.29159]],
        [[0.06689, 0.36902], [-0.89861, -1.25042], [0.47258, 0.33745], [-1.3582, 0.46037]],
    ),
    nn.GRU: (
        [[0.82176, 0.41237, -0.7406, -0.11662], [0.74441, 0.5781, -0.53797, -0.33646]],
        [[-0.39457, 0.4285], [-0.29457, -0.64697], [0.74441, 0.5781], [-0.7406, -0.11662]],
    ),
    nn.RNN: (
        [[0.3392, -0.9079, 0.99181, 0.84498], [0.49366, -0.48045, 0.96743, 0.91939]],
        [[0.99449, 0.73485], [0.98601, 0.4175], [0.49366, -0.48045], [0.99181, 0.84498]],
    ),
}


@pytest.mark.parametrize("layer", RECORDED)
def test_stacked_bidirectional_layers_match_mindspore(layer):
    net = layer(2, 2, 2, batch_first=True, bidirectional=True)
    for p in net.get_parameters():
        p.set_data(Tensor(np.sin(np.arange(p.size) + sum(map(ord, p.name))).reshape(p.shape), ms.float32))
    y, state = net(Tensor(np.cos(np.arange(12)).reshape(2, 3, 2), ms.float32), None, Tensor([3, 2], ms.int32))
    outputs, final = RECORDED[layer]
    np.testing.assert_allclose(y.asnumpy()[1], [*outputs, [0] * 4], atol=1e-5)
    np.testing.assert_allclose((state[1] if layer is nn.LSTM else state).asnumpy()[:, 1], final, atol=1e-5)


@pytest.mark.parametrize("has_bias", [False, True])
@pytest.mark.parametrize(
    ("layer", "step", "settings"),
    [(nn.LSTM, nn.LSTMCell, {}), (nn.GRU, nn.GRUCell, {}), (nn.RNN, nn.RNNCell, {"nonlinearity": "relu"})],
)
def test_a_cell_takes_one_step_of_its_layer(layer, step, settings, has_bias):
    net, cell = layer(3, 5, has_bias=has_bias, **settings), step(3, 5, has_bias, **settings)
    for source, target in zip(net.get_parameters(), cell.get_parameters(), strict=True):
        assert source.name == f"{target.name}_l0"
        target.set_data(source)
    x, zeros = ops.randn(4, 2, 3), ops.zeros((2, 5))
    state = (zeros, zeros) if layer is nn.LSTM else zeros
    for given, expected in zip(x, net(x)[0], strict=True):
        state = cell(given, state)
        np.testing.assert_allclose((state[0] if layer is nn.LSTM else state).asnumpy(), expected.asnumpy(), atol=1e-6)


def test_dropout_applies_between_layers_in_training_only():
    net, x = nn.GRU(3, 8, 2, dropout=0.5), ops.randn(4, 6, 3)
    plain, (_, dropped) = net(x)[1].asnumpy(), net.set_train()(x)
    np.testing.assert_array_equal(dropped.asnumpy()[0], plain[0])
    assert np.abs(dropped.asnumpy()[1] - plain[1]).max() > 1e-3


@pytest.mark.parametrize(
    ("arguments", "error", "message"),
    [
        ((ops.zeros((4, 3)),), ValueError, r"3 axes, got \(4, 3\)"),
        ((ops.zeros((4, 2, 6)),), ValueError, r"3 features .* \(4, 2, 6\)"),
        ((ops.zeros((4, 2, 3), ms.float16),), TypeError, "Float16"),
        ((ops.zeros((4, 2, 3)), ops.zeros((1, 2, 5))), TypeError, "a pair of Tensors"),
        ((ops.zeros((4, 2, 3)), (ops.zeros((2, 5)),) * 2), ValueError, r"\(1, 2, 5\), got \(2, 5\)"),
        ((ops.zeros((4, 2, 3)), None, Tensor([1, 5])), ValueError, r"'seq_length' must be in \[0, 5\), got 5"),
    ],
)
def test_bad_input(arguments, error, message):
    with pytest.raises(error, match=message):
        nn.LSTM(3, 5)(*arguments)
