import numpy as np
from op_cases import FLOATS, Call, OpCase, Raises, randint, randn

import mindspore as ms
from mindspore import mint, nn, ops

F = mint.nn.functional
IMAGES, LINES = randn(3, 4, 7, 6), randn(3, 4, 9)
IDS = np.array([[1, 0, 1], [4, 1, 2]])


def windows(x, kernel, stride, sides, dilation=(1, 1), fill=0.0):
    """Shape (batch, channels, rows, columns, *kernel). `sides` is (top, bottom, left, right), or "same"."""
    spans = [(k - 1) * d + 1 for k, d in zip(kernel, dilation, strict=True)]
    if sides == "same":
        totals = [
            max((-(-n // s) - 1) * s + span - n, 0) for n, s, span in zip(x.shape[2:], stride, spans, strict=True)
        ]
        sides = [half for total in totals for half in (total // 2, total - total // 2)]
    padded = np.pad(x, [(0, 0), (0, 0), sides[:2], sides[2:]], constant_values=fill)
    view = np.lib.stride_tricks.sliding_window_view(padded, spans, (2, 3))
    return view[:, :, :: stride[0], :: stride[1], :: dilation[0], :: dilation[1]]


def conv2d(x, weight, bias, stride, mode, sides, dilation, groups):
    seen = windows(x, weight.shape[2:], stride, mode if mode == "same" else sides, dilation)
    parts = zip(np.split(seen, groups, 1), np.split(weight, groups), strict=True)
    return np.concatenate([np.einsum("nchwij,ocij->nohw", *part) for part in parts], 1) + bias[:, None, None]


def conv1d(x, weight, bias, stride, mode, padding, dilation, groups):
    settings = ((1, stride), mode, (0, 0, padding, padding), (1, dilation), groups)
    return conv2d(x[:, :, None], weight[:, :, None], bias, *settings)[:, :, 0]


def conv_cell(cls):
    def run(x, weight, bias, *settings):
        return cls(x.shape[1], len(weight), weight.shape[2:], *settings, True, weight, bias)(x)

    return run


def mint_conv(function):
    return lambda x, w, b, stride, mode, sides, *rest: function(
        x, w, b, stride, sides if mode == "pad" else mode, *rest
    )


def conv_operator(x, weight, bias, stride, mode, sides, dilation, groups):
    return ops.BiasAdd()(
        ops.Conv2D(len(weight), weight.shape[2:], 1, mode, sides, stride, dilation, groups)(x, weight), bias
    )


def conv_nhwc(x, weight, bias, *settings):
    cell = nn.Conv2d(
        x.shape[1], len(weight), weight.shape[2:], *settings, True, weight.permute(0, 2, 3, 1), bias, "NHWC"
    )
    return cell(x.permute(0, 2, 3, 1)).permute(0, 3, 1, 2)


def pooled(reduce, x, kernel, stride, mode, padding=0, fill=np.nan):
    return reduce(
        windows(x, (kernel,) * 2, (stride,) * 2, mode if mode == "same" else (padding,) * 4, fill=fill), axis=(4, 5)
    )


def pooled_lines(reduce, x, kernel, stride, padding, fill):
    return reduce(windows(x[:, :, None], (1, kernel), (1, stride), (0, 0, padding, padding), fill=fill), axis=(4, 5))[
        :, :, 0
    ]


def adaptive(x, *sizes):
    for axis, count in zip(range(-len(sizes), 0), sizes, strict=True):
        n = x.shape[axis]
        spans = [range(i * n // (count or n), -(-(i + 1) * n // (count or n))) for i in range(count or n)]
        x = np.stack([x.take(span, axis).mean(axis) for span in spans], axis)
    return x


def standardised(x, axes, eps):
    return (x - x.mean(axes, keepdims=True)) / np.sqrt(x.var(axes, keepdims=True) + eps)


def group_norm(x, groups, weight, bias):
    normal = standardised(x.reshape(len(x), groups, np.prod(x.shape[1:]) // groups), 2, 1e-5).reshape(x.shape)
    return (normal.swapaxes(1, -1) * weight + bias).swapaxes(1, -1)


def layer_norm_cell(x, shape, gamma, beta):
    return nn.LayerNorm(shape, -len(shape), -len(shape), gamma, beta, 1e-5)(x)


def batch_norm(x, mean, variance, gamma, beta, training):
    last = x.swapaxes(1, -1)
    normal = (
        standardised(last, tuple(range(x.ndim - 1)), 1e-5) if training else (last - mean) / np.sqrt(variance + 1e-5)
    )
    return (normal * gamma + beta).swapaxes(1, -1)


def with_own_statistics(function):
    """Training writes to the running statistics."""
    return lambda x, mean, variance, *rest: function(x, mean.to(x.dtype).copy(), variance.to(x.dtype).copy(), *rest)


def batch_norm_operator(x, mean, variance, gamma, beta, training):
    return ops.BatchNorm(training)(x, gamma, beta, mean, variance)[0]


def clipped(tensors, limit, order=2.0, slack=0.0):
    norm = np.linalg.norm(np.concatenate([x.ravel() for x in tensors]), order)
    return [x * np.minimum(limit / (norm + slack), 1) for x in tensors]


def configured(cls):
    return lambda x, *settings: cls(*settings)(x)


POOLS = [Call(IMAGES, 2, 2, "valid"), Call(IMAGES, 3, 2, "same"), Call(IMAGES, 2, 1, "same")]
PADDED_POOLS = [Call(IMAGES, 3, 2, 1), Call(IMAGES, 2, 1, 0)]
STATISTICS = np.array([0, 1, -0.5, 2], np.float32), np.array([1, 0.5, 2, 4], np.float32)
GRADIENTS = [randn(3, 2), randn(5), randn()]

CASES = [
    OpCase(
        "dense",
        [ops.dense, ops.Dense(), F.linear, lambda x, w, b: nn.Dense(w.shape[1], w.shape[0], w, b)(x)],
        lambda x, w, b: x @ w.T + b,
        [Call(randn(3, 4), randn(5, 4), randn(5)), Call(LINES, randn(2, 9), randn(2))],
        errors=[Raises(ValueError, "got shapes (3, 4) and (5, 3)", Call(randn(3, 4), randn(5, 3)))],
    ),
    OpCase(
        "conv2d",
        [ops.conv2d, conv_cell(nn.Conv2d), conv_operator, conv_nhwc, mint_conv(F.conv2d)],
        conv2d,
        [
            Call(IMAGES, randn(6, 4, 3, 2), randn(6), (1, 1), "valid", (0, 0, 0, 0), (1, 1), 1),
            Call(IMAGES, randn(6, 2, 2, 3), randn(6), (2, 1), "same", (0, 0, 0, 0), (1, 2), 2),
            Call(IMAGES, randn(4, 1, 3, 3), randn(4), (1, 2), "pad", (1, 0, 2, 1), (2, 1), 4),
        ],
        errors=[
            Raises(ValueError, "'padding' must be 0 unless", Call(IMAGES, randn(6, 4, 3, 3), padding=1)),
            Raises(ValueError, "'stride' must be at least 1, got 0", Call(IMAGES, randn(6, 4, 3, 3), stride=0)),
            Raises(ValueError, "'input' must have 3 channels", Call(IMAGES, randn(6, 3, 3, 3))),
        ],
        looseness=3,
    ),
    OpCase(
        "conv1d",
        [ops.conv1d, conv_cell(nn.Conv1d), mint_conv(F.conv1d)],
        conv1d,
        [
            Call(LINES, randn(6, 4, 3), randn(6), 2, "pad", 1, 1, 1),
            Call(LINES, randn(6, 2, 2), randn(6), 1, "same", 0, 3, 2),
        ],
        errors=[Raises(ValueError, "conv1d: 'input' must have 3 axes", Call(IMAGES, randn(6, 4, 3)))],
        looseness=3,
    ),
    OpCase(
        "MaxPool2d",
        [configured(nn.MaxPool2d), configured(ops.MaxPool)],
        lambda *args: pooled(np.max, *args, fill=-np.inf),
        POOLS,
    ),
    OpCase(
        "AvgPool2d",
        [configured(nn.AvgPool2d), configured(ops.AvgPool)],
        lambda x, *args: pooled(np.sum, x, *args, fill=0) / pooled(np.sum, np.ones_like(x), *args, fill=0),
        POOLS,
    ),
    OpCase(
        "max_pool2d",
        [
            ops.max_pool2d,
            F.max_pool2d,
            configured(mint.nn.MaxPool2d),
            lambda x, *settings: ops.MaxPoolWithArgmaxV2(*settings)(x)[0],
            lambda x, kernel, stride, padding: nn.MaxPool2d(kernel, stride, "pad", padding)(x),
        ],
        lambda x, kernel, stride, padding: pooled(np.max, x, kernel, stride, "pad", padding, -np.inf),
        PADDED_POOLS,
        errors=[Raises(ValueError, "'input' must have 3 or 4 axes, got shape (4, 4)", Call(randn(4, 4), 2))],
    ),
    OpCase(
        "avg_pool2d",
        [
            ops.avg_pool2d,
            F.avg_pool2d,
            lambda x, kernel, stride, padding: nn.AvgPool2d(kernel, stride, "pad", padding)(x),
        ],
        lambda x, kernel, stride, padding: pooled(np.mean, x, kernel, stride, "pad", padding, 0),
        PADDED_POOLS,
    ),
    OpCase(
        "MaxPool1d",
        [lambda x, kernel, stride, padding: nn.MaxPool1d(kernel, stride, "pad", padding)(x)],
        lambda *args: pooled_lines(np.max, *args, -np.inf),
        [Call(LINES, 3, 2, 1)],
    ),
    OpCase(
        "avg_pool1d",
        [
            ops.avg_pool1d,
            F.avg_pool1d,
            configured(mint.nn.AvgPool1d),
            lambda x, kernel, stride, padding: nn.AvgPool1d(kernel, stride, "pad", padding)(x),
        ],
        lambda *args: pooled_lines(np.mean, *args, 0),
        [Call(LINES, 3, 2, 1)],
    ),
    OpCase(
        "adaptive_avg_pool2d",
        [ops.adaptive_avg_pool2d, configured(nn.AdaptiveAvgPool2d), configured(ops.AdaptiveAvgPool2D)],
        lambda x, sizes: adaptive(x, *sizes),
        [Call(IMAGES, sizes) for sizes in [(3, 4), (1, 1), (None, 2), (9, None)]] + [Call(LINES, (2, 3))],
    ),
    OpCase(
        "adaptive_avg_pool1d",
        [ops.adaptive_avg_pool1d, F.adaptive_avg_pool1d, configured(nn.AdaptiveAvgPool1d)],
        adaptive,
        [Call(LINES, size) for size in (4, 3, 1)],
    ),
    OpCase(
        "layer_norm",
        [ops.layer_norm, layer_norm_cell],
        lambda x, shape, gamma, beta: standardised(x, tuple(range(-len(shape), 0)), 1e-5) * gamma + beta,
        [Call(LINES, (9,), randn(9), randn(9, seed=1)), Call(IMAGES, (7, 6), randn(7, 6), randn(7, 6, seed=1))],
        errors=[Raises(ValueError, "must be the end of the input's shape (3, 4, 9), got (4,)", Call(LINES, (4,)))],
    ),
    OpCase(
        "LayerNorm",
        [ops.LayerNorm(2, 2, 1e-5)],
        lambda x, g, b: (standardised(x, 2, 1e-5) * g + b, x.mean(2, keepdims=True), x.var(2, keepdims=True)),
        [Call(LINES, randn(9), randn(9, seed=1))],
        FLOATS[:2],
        skip={"gradient": "as in MindSpore, the statistics have none"},
    ),
    OpCase(
        "batch_norm",
        list(map(with_own_statistics, [ops.batch_norm, F.batch_norm, batch_norm_operator])),
        batch_norm,
        [Call(IMAGES, *STATISTICS, randn(4), randn(4, seed=1), training) for training in (False, True)],
    ),
    OpCase("bias_add", [ops.bias_add], lambda x, bias: x + bias[:, None], [Call(LINES, randn(4))]),
    OpCase(
        "mint_one_hot", [F.one_hot], lambda ids, count=5: np.eye(count)[ids], [Call(IDS, 6), Call(IDS)], result=ms.int64
    ),
    OpCase(
        "mint_pad",
        [F.pad],
        lambda x, widths, mode: np.pad(x, [(0, 0), (0, 0), widths], {"replicate": "edge"}.get(mode, mode)),
        [Call(LINES, (2, 1), mode) for mode in ("constant", "reflect", "replicate")],
    ),
    OpCase(
        "group_norm",
        [ops.group_norm, lambda x, groups, gamma, beta: nn.GroupNorm(groups, 4, 1e-5, True, gamma, beta)(x)],
        group_norm,
        [Call(IMAGES, 2, randn(4), randn(4, seed=1)), Call(LINES, 4, randn(4), randn(4, seed=1))],
        errors=[Raises(ValueError, "'num_groups' must divide the 4 channels, got 3", Call(IMAGES, 3))],
    ),
    OpCase(
        "L2Normalize",
        [configured(ops.L2Normalize)],
        lambda x, axis: x / np.sqrt(np.maximum((x * x).sum(axis, keepdims=True), 1e-4)),
        [Call(LINES, 1), Call(LINES / 1000, -1)],
        skip={"second_gradient": "the tiny sample is too curved for the step size"},
    ),
    OpCase(
        "embedding",
        [ops.embedding, lambda ids, table: nn.Embedding(*table.shape, embedding_table=table)(ids)],
        lambda ids, table: table[ids],
        [Call(IDS, randn(5, 4)), Call(randint(0, 5), randn(5, 4))],
        errors=[Raises(IndexError, "embedding: 'input' must be in [-4, 4), got 4", Call(IDS, randn(4, 4)))],
    ),
    OpCase("clip_by_global_norm", [ops.clip_by_global_norm], clipped, [Call(GRADIENTS, 1.5), Call(GRADIENTS, 100)]),
    OpCase(
        "clip_by_norm",
        [ops.clip_by_norm],
        lambda tensors, limit, order: clipped(tensors, limit, order, 1e-6),
        [Call(GRADIENTS, 0.5, order) for order in (2.0, 1, 3, np.inf)],
        errors=[Raises(RuntimeError, "must be finite, got inf", Call([np.array([np.inf])], 1, 2, True))],
    ),
]
