"""The ops that no record can express: they draw numbers, tell of memory and dtypes, or take Python objects."""

import numpy as np
import pytest
from scipy import stats

import mindspore as ms
import mindspore.numpy as mnp
from mindspore import Tensor, mint, ops

COUNT = 20_000


@pytest.mark.parametrize(
    ("draw", "distribution"),
    [
        (lambda x: mint.rand(COUNT), stats.uniform()),
        (mint.rand_like, stats.uniform()),
        (lambda x: mnp.rand(COUNT), stats.uniform()),
        (lambda x: x.uniform(1, 3), stats.uniform(1, 2)),
        (lambda x: x.uniform_(1, 3), stats.uniform(1, 2)),
        (lambda x: mint.randn(COUNT), stats.norm()),
        (mint.randn_like, stats.norm()),
        (lambda x: mnp.randn(COUNT), stats.norm()),
        (lambda x: mint.normal(x + 1, 2.0), stats.norm(1, 2)),
        (lambda x: x.normal_(1, 2), stats.norm(1, 2)),
        (lambda x: x.exponential_(2), stats.expon(scale=0.5)),
    ],
)
def test_continuous_draws(draw, distribution):
    ms.set_seed(0)
    assert stats.kstest(draw(mint.zeros(COUNT)).asnumpy(), distribution.cdf).pvalue > 1e-4


@pytest.mark.parametrize(
    ("draw", "weights"),
    [
        (lambda x: mint.randint(1, 4, (COUNT,)), [0, 1, 1, 1]),
        (lambda x: mint.randint_like(x, 1, 4), [0, 1, 1, 1]),
        (lambda x: mnp.randint(1, 4, (COUNT,)), [0, 1, 1, 1]),
        (lambda x: x.random_(1, 4), [0, 1, 1, 1]),
        (lambda x: mint.bernoulli(x + 0.25), [3, 1]),
        (lambda x: x.bernoulli_(0.25), [3, 1]),
        (lambda x: mint.multinomial(Tensor([1.0, 0, 3]), COUNT, True), [1, 0, 3]),
        (lambda x: Tensor([1.0, 0, 3]).multinomial(COUNT), [1, 0, 3]),
    ],
)
def test_discrete_draws(draw, weights):
    ms.set_seed(0)
    shares = np.bincount(draw(mint.zeros(COUNT)).asnumpy().astype(int)) / COUNT
    np.testing.assert_allclose(shares, np.divide(weights, sum(weights)), 0.06)


def test_randperm_shuffles():
    ms.set_seed(0)
    order = mint.randperm(COUNT).asnumpy()
    np.testing.assert_array_equal(np.sort(order), np.arange(COUNT))
    assert stats.spearmanr(order, np.arange(COUNT)).pvalue > 1e-4


@pytest.mark.parametrize("view", [lambda x: x, lambda x: x[1:], lambda x: x[:, 1::2], lambda x: x.T])
def test_a_view_lies_in_memory_as_in_numpy(view):
    base = np.arange(24, dtype=np.float32).reshape(4, 6)
    array, tensor = view(base), view(Tensor.from_numpy(base))
    assert tensor.strides == array.strides
    assert tensor.stride() == [step // 4 for step in array.strides]
    assert tensor.storage_offset() == array.flat[0]
    assert tensor.is_contiguous() == array.flags.c_contiguous
    assert mnp.array_str(tensor) == np.array_str(array)
    assert (tensor.tolist(), tensor[0, 0].item()) == (array.tolist(), array.item(0))
    np.testing.assert_array_equal(tensor.set_const_arg().asnumpy(), array, strict=True)


@pytest.mark.parametrize("pair", [("int8", "uint8"), ("float16", "float32"), ("bool", "int16")])
def test_promotion_follows_numpy(pair):
    expected = Tensor(np.ones(1, np.promote_types(*pair))).dtype
    assert mnp.promote_types(*pair) is mnp.result_type(np.ones(1, pair[0]), pair[1]) is expected


def test_python_values_pass_through():
    assert (ops.make_tuple(1, 2), ops.make_list(1, 2), ops.switch(Tensor(False), "a", "b")) == ((1, 2), [1, 2], "b")
    assert ops.partial(divmod, 7)(2) == ops.Partial()(divmod, 7)(2) == (3, 1)
    assert ops.constexpr(lambda n: n + 1)(2) == 3
    assert ops.isconstant(Tensor(1)) and not ops.is_sequence_value_unknown(Tensor([1]).shape)
    assert ops.Map()(abs, (-1, 2)) == (1, 2)


def test_the_ext_names_are_those_of_mint():
    from mindspore.ops.function.array_func import max_ext

    assert (max_ext, ops.function.nn_func.pad_ext) == (mint.max, mint.nn.functional.pad)
    assert not hasattr(ops.auto_generate, "nothing_ext")
