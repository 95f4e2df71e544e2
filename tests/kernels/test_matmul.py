import itertools

import ml_dtypes
import numpy as np
import pytest
from kernel_checks import assert_within, normal, wide

import mindspore as ms
from mindspore import Tensor
from mindspore._native import arithmetic, layers

SIZES = [
    (1, 1, 1),
    (1, 300, 77),
    (1, 203, 1001),
    (130, 257, 1),
    (3, 40, 1000),
    (7, 5, 3),
    (8, 33, 64),
    (13, 64, 48),
    (50, 17, 31),
    (97, 1100, 130),
    (20, 9000, 24),
    (301, 130, 1030),
]


def laid_out(array, transposed):
    return Tensor(array.swapaxes(-1, -2)).swapaxes(-1, -2) if transposed else Tensor(array)


@pytest.mark.parametrize("sizes", SIZES, ids=str)
def test_every_layout(sizes):
    """The error is bounded by the sum of the terms' magnitudes."""
    a, b = normal(*sizes[:2]), normal(*sizes[1:], seed=1)
    expected, scale = np.matmul(*wide(a, b)), np.abs(a) @ np.abs(b)
    for first, second in itertools.product([False, True], repeat=2):
        right = laid_out(b, second)
        # The third product finds the right matrix packed.
        for _ in range(3):
            assert_within(laid_out(a, first) @ right, expected, 8, scale)


@pytest.mark.parametrize("sizes", SIZES, ids=str)
def test_bfloat16_accumulates_in_float32(sizes):
    a, b = (array.astype(ml_dtypes.bfloat16) for array in (normal(*sizes[:2]), normal(*sizes[1:], seed=1)))
    expected, scale = np.matmul(*wide(a, b)), np.matmul(*wide(abs(a), abs(b)))
    for first, second in itertools.product([False, True], repeat=2):
        product = (laid_out(a, first) @ laid_out(b, second)).asnumpy().astype(np.float64)
        assert (np.abs(product - expected) <= 2.0**-8 * np.abs(expected) + 2.0**-21 * scale).all()


@pytest.mark.parametrize("dtype", [np.float32, ml_dtypes.bfloat16])
@pytest.mark.parametrize("batches", [((5,), (5,)), ((2, 3), ()), ((), (3,)), ((3, 1), (1, 4))], ids=str)
def test_batches_and_sliced_operands(batches, dtype):
    generator = np.random.default_rng(0)
    a, b = (
        generator.integers(-3, 4, (*batch, *size)) for batch, size in zip(batches, [(21, 39), (19, 71)], strict=True)
    )
    product = Tensor(a.astype(dtype))[..., ::-1, 1::2] @ Tensor(b.astype(dtype))[..., 3:]
    np.testing.assert_array_equal(product.asnumpy().astype(np.int64), a[..., ::-1, 1::2] @ b[..., 3:])


@pytest.mark.parametrize("sizes", SIZES, ids=str)
def test_fused_epilogue(sizes):
    rows, depth, columns = sizes
    arrays = normal(rows, depth), normal(columns, depth, seed=1), normal(columns), normal(rows, columns, seed=2)
    block = ms.jit(lambda x, w, bias, addend: arithmetic.relu(layers.dense(x, w, bias) + addend))
    x, w, bias, addend = wide(*arrays)
    scale = np.abs(x) @ np.abs(w).T + np.abs(bias) + np.abs(addend)
    assert_within(block(*map(Tensor, arrays)), np.maximum(x @ w.T + bias + addend, 0), 8, scale)


@pytest.mark.parametrize("dtype", [ms.bfloat16, ms.float16])
def test_a_16_bit_product_that_is_widened_again_is_not_rounded(dtype):
    x, w, bias = (Tensor(normal(*shape)).astype(dtype) for shape in ((37, 71), (50, 71), (50,)))
    residual = normal(37, 50, seed=1)
    y = ms.jit(lambda x: ms.ops.dense(x, w, bias).float() + Tensor(residual))(x)
    x, w, bias = (tensor.double().asnumpy() for tensor in (x, w, bias))
    np.testing.assert_allclose(y.asnumpy(), x @ w.T + bias + residual, atol=2e-5)
