"""The ops that op_sweep.py times, as expressions, and their operands.

In an expression, `m` is `mint` or `torch`, `F` is its `nn.functional`, and `ops` is `mindspore.ops` or `torch`.
A pair holds our expression and PyTorch's.
"""

import re
from typing import NamedTuple

import numpy as np

# Rows and columns; the batch, channels and side of images; the side of volumes; and that of square matrices.
SIZES = {
    "small": {"R": 16, "K": 64, "N": 2, "C": 4, "S": 8, "D": 4, "Q": 8},
    "large": {"R": 1000, "K": 1000, "N": 8, "C": 32, "S": 56, "D": 16, "Q": 384},
}

# The operands that get gradients.
DATA = {
    "x": "normal(R, K)",
    "y": "normal(R, K)",
    "unit": "uniform(0.05, 0.95, R, K)",
    "big": "uniform(1.1, 3, R, K)",
    "near_one": "uniform(0.98, 1.02, R, K)",
    "line": "normal(R * K)",
    "row": "normal(K)",
    "bias": "normal(K)",
    "triples": "normal(R * K // 4, 3)",
    "a": "normal(Q, Q)",
    "b": "normal(Q, Q)",
    "stack": "normal(C, S, S)",
    "points": "normal(Q, C)",
    "others": "normal(Q, C)",
    "square": "normal(Q, Q) / Q + np.eye(Q)",
    "definite": "np.cov(normal(Q, 4 * Q))",
    "tall": "normal(4 * Q, Q // 2)",
    "squares": "normal(R, 6, 6) / 6 + np.eye(6)",
    "definites": "(lambda x: x @ x.swapaxes(1, 2))(normal(R, 6, 24))",
    "signals": "normal(N, C, S * S)",
    "images": "normal(N, C, S, S)",
    "volumes": "normal(N, C, D, D, D)",
    "patches": "normal(N, 4 * C, S * S // 4)",
    "gain": "normal(C)",
    "shift": "normal(C)",
    "kernel1d": "normal(C, C, 3)",
    "kernel": "normal(C, C, 3, 3)",
    "pointwise": "normal(C, C, 1, 1)",
    "depthwise": "normal(C, 1, 3, 3)",
    "kernel3d": "normal(C, C, 3, 3, 3)",
    "grid": "uniform(-1, 1, N, S, S, 2)",
    "theta": "normal(N, 2, 3)",
}
CONSTANTS = {
    "i": "integers(1, 1000, R, K).astype('i')",
    "j": "integers(1, 16, R, K).astype('i')",
    "mask": "normal(R, K) > 0",
    "other_mask": "normal(R, K) > 0",
    "signs": "np.sign(normal(R, K))",
    # Never near a tie when rounded to hundredths: PyTorch scales in f32 and we in f64, and ties would part ways.
    "sevenths": "integers(-2000, 2000, R, K) / 700",
    "targets": "uniform(0.05, 0.95, R, K)",
    "rows": "integers(0, R, R)",
    "order": "normal(R).argsort()",
    "columns": "normal(R, K).argsort(1)",
    "labels": "integers(0, K, R)",
    "ids": "integers(0, R * K // 30, R * K)",
    "edges": "np.sort(normal(K))",
    "means": "normal(C)",
    "variances": "uniform(0.5, 2, C)",
    "z": "(normal(R, K) + 1j * normal(R, K)).astype('F')",
}


def make_array(name, size):
    generator = np.random.default_rng(list(name.encode()))
    draws = {
        "normal": lambda *shape: generator.standard_normal(shape),
        "uniform": lambda low, high, *shape: generator.uniform(low, high, shape),
        "integers": lambda low, high, *shape: generator.integers(low, high, shape),
    }
    array = eval((DATA | CONSTANTS)[name], {"np": np, **draws, **SIZES[size]})
    return array.astype(np.float32) if array.dtype == np.float64 else array


class Row(NamedTuple):
    family: str
    ours: str
    theirs: str
    directions: tuple
    is_repeatable: bool


ROWS = {}


def add(family, *expressions, has_gradient=True, is_repeatable=True):
    for expression in expressions:
        ours, theirs = (expression, expression) if isinstance(expression, str) else expression
        directions = ("forward", "backward") if has_gradient else ("forward",)
        ROWS[re.sub(r"\b(m|F|ops)\.", "", ours)] = Row(family, ours, theirs, directions, is_repeatable)


def each(names, template):
    return [template.format(name) for name in names.split()]


add(
    "elementwise",
    *each("abs neg square exp exp2 expm1 sin cos atan sinh cosh tanh asinh sigmoid frac", "m.{}(x)"),
    *each("sqrt rsqrt reciprocal log log2 log10 log1p tan asin acos atanh", "m.{}(unit)"),
    *each("add sub mul atan2 maximum minimum logaddexp logaddexp2", "m.{}(x, y)"),
    *each("div remainder fmod xlogy", "m.{}(x, big)"),
    *each("hypot copysign fmax fmin", "ops.{}(x, y)"),
    *("m.acosh(big)", "m.pow(big, x)", "m.pow(big, 1.7)", "m.float_power(big, x)", "m.add(x, row)", "m.mul(x, 2)"),
    *("m.add(x, y, alpha=2)", "ops.addcmul(x, y, big)", "ops.addcdiv(x, y, big)", "m.lerp(x, y, 0.3)"),
    *("m.clamp(x, -1, 1)", "m.where(mask, x, y)", "x.masked_fill(mask, 0.0)", "m.nan_to_num(x)", "ops.deg2rad(x)"),
    *("ops.ldexp(x, y)", "x.half()", "x.double()"),
)
add(
    "elementwise",
    *each("sign floor ceil round trunc isnan isinf isfinite isneginf signbit", "ops.{}(x)"),
    *each("eq ne lt le gt ge isclose floor_divide heaviside nextafter", "ops.{}(x, y)"),
    *each("logical_and logical_or logical_xor", "m.{}(mask, other_mask)"),
    *each("add mul floor_divide remainder bitwise_and bitwise_or bitwise_xor gcd lcm", "ops.{}(i, j)"),
    *each("bitwise_left_shift bitwise_right_shift", "ops.{}(i, j)"),
    *(
        "m.logical_not(mask)",
        "m.round(sevenths, decimals=2)",
        "m.allclose(x, y)",
        "m.equal(x, x)",
        "x.int()",
        "i.float()",
    ),
    *("m.polar(big, x)", "m.abs(z)", "ops.angle(z)", "m.mul(z, z)"),
    has_gradient=False,
)
add(
    "special",
    *each("erf erfc sinc", "m.{}(x)"),
    *each("erfinv logit", "ops.{}(unit)"),
    *each("lgamma digamma i0", "ops.{}(big)"),
    *("ops.polygamma(1, big)", "ops.mvlgamma(big, 2)"),
    *((f"ops.bessel_{kind}(x)", f"ops.special.{kind}(x)") for kind in ("i0e", "i1", "i1e")),
)
add(
    "special",
    *((f"ops.bessel_{kind}(big)", f"ops.special.bessel_{kind}(big)") for kind in ("j0", "j1", "y0", "y1")),
    *((f"ops.bessel_{kind}(big)", f"ops.special.modified_bessel_{kind}(big)") for kind in ("k0", "k1")),
    *each("igamma igammac", "ops.{}(big, unit)"),
    ("ops.zeta(big, unit)", "ops.special.zeta(big, unit)"),
    has_gradient=False,
)
add(
    "reduction",
    *each("sum mean var max norm", "m.{}(x)"),
    *each("sum mean var amax max logsumexp", "m.{}(x, 0)"),
    *each("sum mean var std var_mean amax amin max min logsumexp nansum", "m.{}(x, 1)"),
    *("m.prod(near_one, 1)", "ops.nanmean(x, 1)", "m.norm(x, 1, 1)", "m.norm(x, 3, 1)", "m.linalg.matrix_norm(x, 1)"),
    *("ops.dist(x, y)", "ops.cosine_similarity(x, y)", "ops.renorm(x, 2, 0, 1.0)", "ops.cov(a)", "ops.trapz(x)"),
    *("m.cdist(points, others)", "m.cdist(points, others, 1.0)", "ops.pdist(points)"),
)
add(
    "reduction",
    *each("argmax argmin count_nonzero", "m.{}(x, 1)"),
    *("m.argmax(x, 0)", "m.argmax(x)", "m.all(mask, 1)", "m.any(mask)", "m.sum(mask)", "m.sum(i, 1)"),
    *("m.bincount(ids)", "m.histc(x, 50, -3, 3)"),
    ("ops.aminmax(x, axis=1)", "ops.aminmax(x, dim=1)"),
    has_gradient=False,
)
add(
    "scan",
    *each("cumsum cummax cummin logcumsumexp", "ops.{}(x, 1)"),
    *("m.cumsum(x, 0)", "m.cumsum(line, 0)", "m.cumprod(near_one, 1)", "m.diff(x)"),
)
add("sorting", "m.topk(x, 10)", "m.median(x, 1)", "m.median(x)", "ops.nanmedian(x, 1)", "ops.quantile(x, 0.3, 1)")
add("sorting", "m.sort(x, stable=True)", "m.sort(x, dim=0, stable=True)", "m.kthvalue(x, 5)")
add(
    "sorting",
    *("m.sort(line)", "m.argsort(x, stable=True)", "m.unique(ids)", "m.unique_consecutive(ids)"),
    "m.searchsorted(edges, x)",
    has_gradient=False,
)
add(
    "layout",
    *("m.reshape(x, (-1, 4))", "m.transpose(x, 0, 1)", "m.narrow(x, 1, 2, 8)", "m.split(x, 8)", "m.unsqueeze(x, 1)"),
    *("m.flatten(x.T)", "m.permute(images, (0, 2, 3, 1)).contiguous()", "m.clone(x)", "m.unbind(stack)"),
    *("m.cat((x, y))", "m.cat((x, y), 1)", "m.stack((x, y))", "m.stack((x, y), -1)", "m.tile(x, (1, 2))"),
    *("m.repeat_interleave(x, 2, 1)", "m.flip(x, (1,))", "m.roll(x, 3, 1)", "ops.rot90(x, 1, (0, 1))", "m.tril(x)"),
    *("m.triu(x)", "m.diag(row)", "ops.diagonal(x)", "ops.diag_embed(points)", "ops.block_diag(a, b)"),
    *each("constant reflect replicate circular", "F.pad(images, (1, 1, 2, 2), '{}')"),
    *("F.pixel_shuffle(images, 2)", "ops.pixel_unshuffle(images, 2)", "F.unfold(images, 3)"),
    "F.fold(patches, (S, S), 2, stride=2)",
)
add(
    "creation",
    *("m.zeros((R, K))", "m.ones_like(x)", "m.full((R, K), 2.0)", "m.arange(R * K)", "m.linspace(0, 1, R * K)"),
    *(
        "m.eye(R)",
        "F.one_hot(labels, K)",
        "ops.tril_indices(R, K)",
        "ops.hamming_window(R * K)",
        "ops.vander(edges, 8)",
    ),
    has_gradient=False,
)
add(
    "indexing",
    *("m.index_select(x, 0, rows)", "m.index_select(x, 1, labels)", "m.gather(x, 1, columns)", "x[rows]", "x[mask]"),
    *("x[rows, labels]", "x[1:, ::2]", "m.masked_select(x, mask)", "x.take(ids)", "F.embedding(rows, x)"),
    *("m.scatter(x, 1, columns, y)", "m.scatter_add(x, 1, columns, y)", "m.index_add(x, 0, rows, y)"),
    *("x.index_fill(0, rows, 1.0)", "x.index_put((order,), y)", "x.masked_scatter(mask, y)"),
    "ops.select_scatter(x, row, 0, 1)",
)
add("indexing", "m.nonzero(mask)", has_gradient=False)
add(
    "product",
    *("m.matmul(a, b)", "m.addmm(a, a, b)", "F.linear(a, b)", "m.mv(x, row)", "m.bmm(stack, stack)"),
    *("m.baddbmm(stack, stack, stack)", "m.dot(line, line)", "m.outer(row, bias)", "ops.inner(a, b)", "m.trace(a)"),
    *("m.einsum('bij,bkj->bik', stack, stack)", "m.einsum('ij,ij->i', x, y)", "m.cross(triples, triples + 1, 1)"),
    "ops.kron(points, theta[0])",
)
add(
    "activation",
    *each("relu relu6 elu selu leaky_relu gelu silu mish softplus logsigmoid glu", "F.{}(x)"),
    *each("hardtanh hardsigmoid hardswish hardshrink softshrink", "F.{}(x)"),
    *("F.gelu(x, approximate='tanh')", "F.prelu(images, gain)", "F.threshold(x, 0.1, 2.0)", "ops.celu(x)"),
    *("F.softmax(x, 1) * targets", "F.softmax(x, 0) * targets", "F.log_softmax(x, 1)"),
)
add(
    "convolution",
    *(
        "F.conv2d(images, kernel, shift, padding=1)",
        "F.conv2d(images, kernel, stride=2)",
        "F.conv2d(images, pointwise)",
    ),
    *("F.conv2d(images, depthwise, padding=1, groups=C)", "F.conv2d(images, kernel, dilation=2)"),
    *("F.conv_transpose2d(images, kernel, stride=2)", "F.conv3d(volumes[:2], kernel3d)"),
    ("ops.conv1d(signals, kernel1d)", "F.conv1d(signals, kernel1d)"),
)
add(
    "pooling",
    *("F.max_pool2d(images, 2)", "F.max_pool2d(images, 3, 2, 1)", "F.avg_pool2d(images, 2)"),
    *("F.avg_pool1d(signals, 2)", "F.avg_pool3d(volumes, 2)", "F.adaptive_avg_pool2d(images, 1)"),
    *("F.adaptive_avg_pool2d(images, 5)", "F.adaptive_avg_pool3d(volumes, 3)", "F.adaptive_max_pool1d(signals, 7)"),
    ("ops.max_pool3d(volumes, 2, 2)", "F.max_pool3d(volumes, 2, 2)"),
    ("ops.adaptive_max_pool2d(images, 5)", "F.adaptive_max_pool2d(images, 5)"),
    ("ops.lp_pool2d(images, 2, 2, 2)", "F.lp_pool2d(images, 2, 2, 2)"),
)
add(
    "normalisation",
    *("F.layer_norm(x, (K,), row, bias)", "F.group_norm(images, 2, gain, shift)", "F.normalize(x)"),
    *(
        "F.batch_norm(images, means, variances, gain, shift)",
        "F.batch_norm(images, None, None, gain, shift, True) ** 3",
    ),
    ("ops.rms_norm(x, row, 1e-6)", "F.rms_norm(x, (K,), row, 1e-6)"),
    ("ops.lrn(images, 1, 1.0, 0.1, 0.75)", "F.local_response_norm(images, 3, 0.3)"),
)
add(
    "loss",
    *each("mse_loss l1_loss smooth_l1_loss binary_cross_entropy_with_logits", "F.{}(x, targets)"),
    *("F.cross_entropy(x, labels)", "F.cross_entropy(x, labels, label_smoothing=0.1)", "F.cross_entropy(x, targets)"),
    *("F.nll_loss(x, labels)", "F.binary_cross_entropy(unit, targets)", "F.kl_div(x, targets, reduction='sum')"),
    *(
        (f"ops.{call}", f"F.{call}")
        for call in (
            *each("soft_margin_loss hinge_embedding_loss", "{}(x, signs)"),
            *each("huber_loss multilabel_soft_margin_loss", "{}(x, targets)"),
            *("multi_margin_loss(x, labels)", "margin_ranking_loss(x, y, signs)", "triplet_margin_loss(x, y, big)"),
            *("cosine_embedding_loss(x, y, signs[:, 0])", "gaussian_nll_loss(x, y, big)"),
        )
    ),
)
add(
    "resizing",
    *each("nearest bilinear bicubic", "F.interpolate(images, (2 * S, 2 * S), mode='{}')"),
    "F.interpolate(signals, (2 * S * S,), mode='linear')",
    "F.interpolate(volumes, (D + 4, D + 4, D + 4), mode='trilinear')",
    "F.grid_sample(images, grid, align_corners=False)",
    ("ops.affine_grid(theta, (N, C, S, S))", "F.affine_grid(theta, (N, C, S, S), False)"),
)
add(
    "linalg",
    *each("square squares", "ops.inverse({})"),
    *each("square squares", "ops.det({})"),
    *(("ops.slogdet(square)[1]", "ops.linalg.slogdet(square)[1]"), "ops.matrix_exp(square)"),
    *((f"ops.cholesky({x})", f"ops.linalg.cholesky({x})") for x in ("definite", "definites")),
    *((f"ops.qr({x})", f"ops.linalg.qr({x})") for x in ("square", "tall", "squares")),
    *((f"ops.svd({x})", f"ops.linalg.svd({x}, False)[1]") for x in ("a", "tall", "squares")),
    *((f"ops.Eigh()({x})", f"ops.linalg.eigh({x})") for x in ("definite", "definites")),
    ("ops.svd(a, compute_uv=False)", "ops.linalg.svdvals(a)"),
    ("ops.eigvals(a).abs().amax()", "ops.linalg.eigvals(a).abs().amax()"),
    ("ops.matrix_solve(square, b)", "ops.linalg.solve(square, b)"),
    ("ops.matrix_solve(square, b[:, :1])", "ops.linalg.solve(square, b[:, :1])"),
    ("m.triangular_solve(b, square)", "ops.linalg.solve_triangular(square, b, upper=True)"),
    ("ops.cholesky_solve(b, square)", "ops.cholesky_solve(b, square.tril())"),
    ("ops.pinv(tall)", "ops.linalg.pinv(tall)"),
    ("ops.lstsq(tall, tall[:, :2] ** 2)", "ops.linalg.lstsq(tall, tall[:, :2] ** 2)"),
)
add(
    "fourier",
    *((f"ops.{call}", f"ops.fft.{call}") for call in each("fft rfft irfft fft2 rfft2 fftshift", "{}(x)")),
    *((f"ops.{call}", f"ops.fft.{call}") for call in ("fft(x, dim=0)", "rfft(line)", "rfft2(images)")),
    ("ops.stft(line, K, window=row, return_complex=True)", "ops.stft(line, K, window=row, return_complex=True)"),
)
add("fourier", ("ops.fft(z)", "ops.fft.fft(z)"), ("ops.ifft2(z)", "ops.fft.ifft2(z)"), has_gradient=False)
add("random", "F.dropout(x, 0.3)", "F.dropout2d(images, 0.3)", is_repeatable=False)
add(
    "random",
    *("m.rand(R, K)", "m.randn(R, K)", "m.randint(0, 100, (R, K))", "m.randperm(R * K)", "m.normal(x, big)"),
    *("m.bernoulli(unit)", "m.multinomial(unit, 8, True)", "m.multinomial(unit, 8)", "m.empty(R, K).exponential_()"),
    ("ops.random_poisson(j[0, :0], big)", "ops.poisson(big)"),
    has_gradient=False,
    is_repeatable=False,
)
