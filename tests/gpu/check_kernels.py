"""Each family of GPU kernels against the CPU's, at sizes that reach its vectors, lanes, parts and tiles."""

import ml_dtypes
import numpy as np
import pytest
from comparing import assert_agree, integers, normal, on, with_gradients

import mindspore as ms
from mindspore import Tensor, mint, nn, ops

SPECIAL = np.array([0, -0.0, 0.5, -0.5, 1, -1, 2.5, -7, 88, -300, 1e10, -1e30, np.inf, -np.inf, np.nan])
UNARY = """neg abs sign sqrt rsqrt exp expm1 log log1p sin cos tan asin acos atan sinh cosh asinh acosh atanh tanh
    sigmoid erf erfc floor ceil round trunc relu relu6 gelu lgamma erfinv hardswish hardshrink leaky_relu nan_to_num"""
BINARY = "add sub mul div floor_divide remainder pow atan2 maximum minimum eq ne lt le hypot copysign nextafter"
WHOLE = """add sub mul floor_divide remainder pow maximum minimum lt bitwise_and bitwise_or bitwise_xor
    bitwise_left_shift bitwise_right_shift"""
REAL = [np.bool_, np.int8, np.uint16, np.int32, np.int64, np.uint64, np.float16, ml_dtypes.bfloat16, np.float32, float]


def one_chain(names, *operands):
    """The named ops, which all read results of one first step and so are fused with it."""
    operands = [ops.where(operands[0] == operands[0], x, x) for x in operands]
    return [getattr(ops, name)(*operands) for name in names.split()]


@pytest.mark.parametrize("dtype", [np.float32, np.float64])
def test_float_functions(dtype):
    a, b = (grid.astype(dtype) for grid in np.meshgrid(SPECIAL, SPECIAL))
    for function, arrays in (lambda x: one_chain(UNARY, x), [a]), (lambda *xs: one_chain(BINARY, *xs), [a, b]):
        results = []
        for device in "GPU", "CPU":
            with on(device):
                results.append(ms.jit(function)(*map(Tensor, arrays)))
        for name, got, wanted in zip((UNARY if len(arrays) == 1 else BINARY).split(), *results, strict=True):
            assert got.device.startswith("GPU"), name
            rounding = 50 * np.finfo(dtype).eps
            np.testing.assert_allclose(got.asnumpy(), wanted.asnumpy(), rounding, rounding, err_msg=name)


@pytest.mark.parametrize("dtype", [np.int8, np.uint8, np.int32, np.int64])
def test_integer_arithmetic_wraps(dtype):
    ends = np.iinfo(dtype)
    values = np.array([0, 1, -1, 2, -3, 7, 64, ends.min, ends.max]).astype(dtype)
    assert_agree(lambda a, b: one_chain(WHOLE, a, b) + one_chain("neg abs sign", a), *np.meshgrid(values, values))


@pytest.mark.parametrize("dtype", [np.int64, np.float16, np.float32])
def test_casts(dtype):
    def casts(x):
        x = ops.where(x == x, x, x)
        return [x.astype(ms.pytype_to_dtype(np.dtype(to).type)) for to in REAL if to is not ml_dtypes.bfloat16] + [
            x.astype(ms.bfloat16)
        ]

    with np.errstate(all="ignore"):
        values = np.array([0, 1.5, -1, -2.5, 255.9, 257, 1.00390625, 70000, -3e9, 1e15, np.nan]).astype(dtype)
    assert_agree(casts, values, exactly=True)


@pytest.mark.parametrize("dtype", [np.float32, np.float16])
def test_chains_over_any_strides(dtype):
    def chain(x, row, column, turned):
        return (x * row + column).tanh() * turned.T + x[:, ::-1] * 2, x[:, 1:-3] + 1

    assert_agree(chain, *(normal(*shape, dtype=dtype) for shape in [(30, 48), (48,), (30, 1), (48, 30)]))


def test_activation_gradients():
    def activations(x):
        return ops.relu(x) + ops.relu6(4 * x) + ops.gelu(x) + ops.gelu(x, "tanh") + ops.clamp(x, -1, 1)

    assert_agree(with_gradients(activations), normal(50, 7))
    assert_agree(with_gradients(lambda x, y: ops.huber_loss(x, y, "none", 0.7)), normal(50, 7), normal(7))


def test_an_op_without_a_kernel_runs_on_the_cpu():
    assert_agree(lambda x: ops.svd(x + 1, compute_uv=False) * 2, normal(3, 4, 4), on_cpu=["Svd"])


@pytest.mark.parametrize("dtype", [np.bool_, np.float16, np.complex128])
def test_moving(dtype):
    def moves(x, y):
        z = ops.cat([x.transpose(1, 0, 2), y[:0], y], 0).reshape(-1, 4)
        z[1::3, 1:] = z[0, :3]
        return z

    assert_agree(moves, integers(2, 6, 50, 8, dtype=dtype), integers(3, 7, 6, 8, dtype=dtype), exactly=True)


@pytest.mark.parametrize(
    ("shape", "axes"),
    [((30000,), (0,)), ((9000, 5), (0,)), ((300, 7), (1,)), ((5, 40, 3, 70), (0, 2)), ((4, 3, 900), (0, 2))],
)
def test_reductions(shape, axes):
    assert_agree(lambda x: [x.sum(axes), ops.amax(x, axes), ops.amin(x, axes)], normal(*shape))


def test_reductions_of_other_kinds():
    def reductions(x, flags, small):
        return x.argmax(1), x.argmin(1), x.max(1), flags.any(1), flags.all(1), small.prod(1), small[:, :0].sum(1)

    x = integers(9, 6, 700, dtype=np.float32)
    x[2, [300, 500]] = np.nan
    assert_agree(reductions, x, integers(2, 40, 3, dtype=bool), 1 + integers(3, 5, 90, dtype=np.int32))


@pytest.mark.parametrize(("shape", "axis"), [((3, 1500), 1), ((700, 5), 0), ((40, 3), 1)])
def test_scans(shape, axis):
    def scans(x, ties):
        return x.cumsum(axis), ops.cummax(ties, axis), with_gradients(lambda x: (1 + x / 99).cumprod(axis))(x)

    assert_agree(scans, normal(*shape), integers(50, *shape, dtype=np.int32))


@pytest.mark.parametrize(("shape", "axis"), [((5, 1300), 1), ((70, 9), 1), ((6, 50, 11), 1)])
@pytest.mark.parametrize("function", [ops.softmax, ops.log_softmax])
def test_softmax(function, shape, axis):
    assert_agree(with_gradients(lambda x: function(x, axis)), 30 * normal(*shape))


def test_softmax_of_special_values():
    rows = np.array([[-np.inf, -np.inf, 0, 1], [-np.inf] * 4, [0, np.nan, 1, 2], [np.inf, 0, 0, 0]], np.float32)
    assert_agree(lambda x: ops.softmax(x, 1), rows)


def test_cross_entropy():
    labels = integers(300, 21, dtype=np.int32)
    labels[3] = -100
    assert_agree(with_gradients(lambda x, y: ops.cross_entropy(x, y, reduction="none"), 1), normal(21, 300), labels)


@pytest.mark.parametrize("shape", [(2000, 6), (3, 5, 700)])
def test_layer_norm(shape):
    norm = with_gradients(lambda x, gamma, beta: mint.nn.functional.layer_norm(x, shape[-1:], gamma, beta))
    assert_agree(norm, 3 + normal(*shape), normal(shape[-1]), normal(shape[-1], seed=1))


@pytest.mark.parametrize("after", [lambda y, x: y, lambda y, x: ops.relu6(4 * y), lambda y, x: ops.relu(y + x)])
@pytest.mark.parametrize("shape", [(6, 3, 40, 40), (30, 70)])
def test_batch_norm(shape, after):
    def norm(x, gamma, beta):
        moving = ops.zeros_like(gamma), ops.ones_like(gamma)
        return after(mint.nn.functional.batch_norm(x, *moving, gamma, beta, training=True), x)

    assert_agree(with_gradients(norm), 2 + normal(*shape), normal(shape[1]), normal(shape[1], seed=1))


@pytest.mark.parametrize("settings", [(2, 2), (3, 2, 1), (2, 1, 0, 2)])
def test_max_pooling_with_ties(settings):
    pool = with_gradients(lambda x: ops.max_pool2d(ops.relu(x - 1), *settings))
    assert_agree(pool, integers(4, 2, 3, 9, 12, dtype=np.float32))


@pytest.mark.parametrize("dtype", [np.float32, np.float16, np.int8])
@pytest.mark.parametrize("is_deterministic", [False, True])
def test_gathering_and_scattering(dtype, is_deterministic):
    def both_ways(x, rows, elements):
        taken, picked = ops.gather(x, rows - 3, 1), ops.gather_elements(x, 2, elements)
        stored = x.copy()
        stored[:, rows[0]] = taken[:, 1]
        scattered = ops.scatter(x, 2, elements, picked.flip((2,)))
        return (
            taken,
            picked,
            stored,
            scattered,
            mint.scatter_add(x, 2, elements, picked),
            x.index_add(rows[0], taken[:, 1], 1),
        )

    ms.set_deterministic(is_deterministic)
    try:
        assert_agree(both_ways, integers(99, 3, 7, 20, dtype=dtype), integers(7, 2, 12), integers(20, 3, 7, 50))
    finally:
        ms.set_deterministic(False)


@pytest.mark.parametrize(
    ("shape", "axis", "dtype"), [((3, 1500), 1, np.float32), ((37, 30), 0, np.int64), ((5, 1), 1, np.float16)]
)
def test_sorting_is_stable(shape, axis, dtype):
    x = (integers(40, *shape) - 20).astype(dtype)
    if dtype is np.float32:
        x[1, [5, 7, 900]] = np.nan, -0.0, np.nan
    assert_agree(lambda x: (ops.sort(x, axis), ops.topk(x, min(5, shape[axis]), axis)), x, exactly=True)


def test_random_draws_are_the_cpus():
    def exact(x):
        uniforms = [ops.rand(3, 333, dtype=dtype) for dtype in (ms.float32, ms.float64)]
        return *uniforms, ops.randint(-(2**62), 2**62, (300,)), ops.dropout(x, 0.3), ops.dropout(x.double(), 0.9)

    assert_agree(exact, normal(1100), exactly=True)
    assert_agree(lambda: [ops.randn(700, dtype=dtype) for dtype in (ms.float32, ms.float64)])


@pytest.mark.parametrize("dtype", [np.float32, np.float16, ml_dtypes.bfloat16, np.float64, np.complex64])
def test_products_of_any_layout(dtype):
    def products(a, b, c):
        batched = a @ b, a @ b[0], a[0] @ b, b.mT @ a.mT, c.transpose(0, 2, 1, 3) @ b
        strided = a[:, ::2, ::-1] @ b[:, :, 1:4], a[0, :1].broadcast_to((4, 7)) @ b[0]
        thin = a[:, :1] @ b[:, :, :1], a[0, 0] @ b[1], a[:, :, :1] @ b[:, :1], a[:, :, :0] @ b[:, :0]
        repeated = (
            a[0].broadcast_to((3, 5, 7)) @ b,
            a @ b[0].broadcast_to((3, 7, 6)),
            a[:1, None] @ b,
            c[:, :, :1] @ b[0],
        )
        return batched, strided, thin, repeated

    assert_agree(products, *(normal(*shape, dtype=dtype) for shape in [(3, 5, 7), (3, 7, 6), (2, 4, 3, 7)]))


@pytest.mark.parametrize("dtype", [np.float32, ml_dtypes.bfloat16])
@pytest.mark.parametrize(
    "settings",
    [
        {"pad_mode": "pad", "padding": 1},
        {"pad_mode": "same", "stride": 2},
        {"pad_mode": "valid", "stride": (3, 1), "dilation": (1, 2), "groups": 2},
        {"pad_mode": "pad", "padding": (4, 0), "stride": 5},
    ],
)
def test_convolution(settings, dtype):
    weight = normal(6, 4 // settings.get("groups", 1), 3, 2, dtype=dtype)
    assert_agree(with_gradients(lambda x, w: ops.conv2d(x, w, **settings)), normal(2, 4, 10, 9, dtype=dtype), weight)


def test_deterministic_convolution():
    ms.set_deterministic(True)
    try:
        assert_agree(with_gradients(ops.conv2d), *(normal(2, 4, side, side, dtype=np.float16) for side in (6, 3)))
    finally:
        ms.set_deterministic(False)


@pytest.mark.parametrize(
    "layer", [nn.LSTM, nn.GRU, nn.RNN, lambda *sizes, **more: nn.RNN(*sizes, nonlinearity="relu", **more)]
)
def test_recurrent_layers(layer):
    net = layer(5, 7, bidirectional=True)

    def run(x):
        return ms.value_and_grad(lambda x: net(x)[0].sin(), 0, net.trainable_params())(x)

    assert_agree(run, normal(4, 3, 5))
