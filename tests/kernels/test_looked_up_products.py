"""Products with an embedding's rows, which multiply each distinct row once."""

import numpy as np
import pytest
from kernel_checks import assert_within, normal, wide, with_gradients

import mindspore as ms
from mindspore import Tensor, nn, ops

# Each serves for NumPy's arrays and for tensors.
MOVES = {
    "as they are": lambda rows: rows,
    "time first": lambda rows: rows.swapaxes(0, 1),
    "flattened": lambda rows: rows.swapaxes(0, 1).reshape(-1, rows.shape[-1]),
    "regrouped": lambda rows: rows.reshape(3, 3, -1, rows.shape[-1]).transpose(2, 0, 1, 3),
    "reversed": lambda rows: rows.swapaxes(0, 1)[::-1],
}


def tokens(count, shape=(9, 23)):
    return np.random.default_rng(0).integers(0, count, shape)


def fused(profile):
    return sorted(step.split("role: ")[1][:5] for step in str(profile.plans()).splitlines() if "LookedUp" in step)


@pytest.mark.parametrize("move", MOVES)
@pytest.mark.parametrize("count", [1, 17, 5000])
@pytest.mark.parametrize("is_dense", [False, True])
def test_values_and_gradients(move, count, is_dense):
    ids, arrays = tokens(count), [normal(count, 101), normal(67, 101), normal(67)]
    table, weight, bias = wide(*arrays)
    moved = MOVES[move](ids[..., None])[..., 0]
    dy = normal(*moved.shape, 67)

    def layer(table, weight, bias):
        rows = MOVES[move](ops.gather(table, Tensor(ids), 0))
        return ops.dense(rows, weight, bias) if is_dense else rows @ weight.T + bias

    with ms.profiler.profile() as profile:
        y, gradients = with_gradients(layer, arrays, dy)
    flat, dtable = dy.reshape(-1, 67).astype(float), np.zeros_like(table)
    np.add.at(dtable, moved.ravel(), flat @ weight)
    assert_within(y, table[moved] @ weight.T + bias, 20)
    for gradient, expected in zip(gradients, [dtable, flat.T @ table[moved.ravel()], flat.sum(0)], strict=True):
        assert_within(gradient, expected, 30)
    assert fused(profile) == ["Forwa", "Table", "Weigh"]


def test_rows_that_are_not_looked_up_take_no_part():
    ids, table, weight = tokens(10), normal(11, 64), normal(64, 64)
    table[10], weight[0, 0] = np.nan, np.inf
    _, (dtable, dweight) = with_gradients(
        lambda table, weight: table[Tensor(ids)] @ weight, [table, weight], normal(*ids.shape, 64)
    )
    assert np.isfinite(dweight.asnumpy()).all()
    assert not dtable.asnumpy()[10].any()


def test_the_rows_and_their_gradient_can_still_be_read():
    ids, table, weight, other = tokens(10), normal(10, 64), normal(64, 64), normal(9, 23, 64)

    def loss(table):
        rows = ops.gather(table, Tensor(ids), 0)
        return (rows @ Tensor(weight) + Tensor(other)).sum() + rows.sum(), rows

    (total, rows), gradient = ms.value_and_grad(loss, has_aux=True)(Tensor(table))
    np.testing.assert_array_equal(rows.asnumpy(), table[ids])
    np.testing.assert_allclose(float(total), (table[ids].astype(float) @ weight + other + table[ids]).sum(), 1e-4)
    assert_within(gradient, np.outer(np.bincount(ids.ravel()), weight.astype(float).sum(1) + 1), 30)


def test_a_token_out_of_range_is_still_an_error():
    with pytest.raises(IndexError, match=r"must be in \[-9, 9\), got 9"):
        nn.SequentialCell(nn.Embedding(9, 64), nn.Dense(64, 64))(Tensor(tokens(10))).asnumpy()


@pytest.mark.parametrize("bidirectional", [False, True])
def test_a_recurrent_layer_gives_what_it_does_op_by_op(bidirectional, request):
    embedding, lstm = nn.Embedding(30, 70), nn.LSTM(70, 33, batch_first=True, bidirectional=bidirectional)
    weights = embedding.trainable_params() + lstm.trainable_params()
    step = ms.grad(lambda ids: lstm(embedding(ids))[0].square().sum(), None, weights)
    with ms.profiler.profile() as profile:
        gradients = step(Tensor(tokens(30)))
    assert fused(profile).count("Forwa") == fused(profile).count("Weigh") == 1 + bidirectional
    ms.set_context(pynative_synchronize=True)
    request.addfinalizer(lambda: ms.set_context(pynative_synchronize=False))
    for gradient, expected in zip(gradients, step(Tensor(tokens(30))), strict=True):
        assert_within(gradient, expected.asnumpy(), 60)
