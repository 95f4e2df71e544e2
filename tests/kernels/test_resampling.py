"""The kernels that pool over boxes, read between pixels, and pick by rank."""

import functools

import numpy as np
import pytest
from kernel_checks import assert_differentiates_twice, assert_within, normal, wide, with_gradients
from scipy.ndimage import map_coordinates
from scipy.spatial.distance import cdist

import mindspore as ms
from mindspore import Tensor, mint, ops

F = mint.nn.functional


def averaging(size, count):
    """The matrix of adaptive average pooling along one axis."""
    rows, at = np.arange(count)[:, None], np.arange(size)
    inside = (at >= rows * size // count) & (at < -(-(rows + 1) * size // count))
    return inside / inside.sum(1, keepdims=True)


@pytest.mark.parametrize(("shape", "size"), [((2, 19, 7, 9, 11), (3, 4, 5)), ((3, 2, 4, 6, 130), (7, 3, 2))])
def test_box_means_and_their_gradient(shape, size):
    x, dy = normal(*shape), normal(*shape[:2], *size)
    matrices = [averaging(*pair) for pair in zip(shape[2:], size, strict=True)]
    y, (dx,) = with_gradients(lambda x: ops.adaptive_avg_pool3d(x, size), [x], dy)
    assert_within(y, np.einsum("ncdhw,id,jh,kw->ncijk", *wide(x), *matrices, optimize=True), 8)
    assert_within(dx, np.einsum("ncijk,id,jh,kw->ncdhw", *wide(dy), *matrices, optimize=True), 8)


def test_box_maxima_are_exact_and_keep_nan():
    x = normal(2, 21, 5, 7, 9)
    x[1, 20, 2, 2, 2] = np.nan
    windows = np.lib.stride_tricks.sliding_window_view(x, (3, 3, 3), (2, 3, 4))[:, :, ::2, ::2, ::2]
    assert np.array_equal(ops.max_pool3d(Tensor(x), 3, 2).asnumpy(), windows.max((5, 6, 7)), equal_nan=True)


@pytest.mark.parametrize("channels", [1, 16, 37])
@pytest.mark.parametrize(("border", "mode"), [("zeros", "grid-constant"), ("border", "nearest")])
def test_bilinear_sampling(channels, border, mode):
    x, grid, dy = normal(3, channels, 6, 9), 0.8 * normal(3, 5, 7, 2), normal(3, channels, 5, 7)
    sample = functools.partial(ops.grid_sample, padding_mode=border, align_corners=True)
    y, gradients = with_gradients(sample, [x, grid], dy)
    points = np.moveaxis((grid.astype(np.float64)[..., ::-1] + 1) / 2 * [5, 8], -1, 1)
    expected = [
        [map_coordinates(plane, at, order=1, mode=mode) for plane in image]
        for image, at in zip(*wide(x), points, strict=True)
    ]
    assert_within(y, np.array(expected), 30)
    # In f64 the op is composed of others, whose gradients the op table checks.
    for ours, composed in zip(gradients, with_gradients(sample, wide(x, grid), *wide(dy))[1], strict=True):
        assert_within(ours, composed.asnumpy(), 30)


def test_bilinear_sampling_gives_zero_at_points_that_are_not_finite():
    grid = np.float32([[np.nan, 0], [0, np.inf], [-np.inf, 0], [3e38, -3e38]]).reshape(1, 2, 2, 2)
    assert not ops.grid_sample(Tensor(normal(1, 3, 4, 4)), Tensor(grid)).asnumpy().any()


def test_second_derivatives():
    assert_differentiates_twice(ops.grid_sample, [normal(2, 3, 4, 5), 0.5 * normal(2, 3, 2, 2)])
    assert_differentiates_twice(lambda x: ops.adaptive_avg_pool2d(x, 3), [normal(2, 3, 4, 5)])


def test_mapping_matches_a_loop():
    x, grid = Tensor(normal(4, 2, 3, 5, 6)), Tensor(0.5 * normal(4, 2, 3, 2, 2))
    for function in (
        ops.grid_sample,
        lambda x, grid: ms.grad(ops.grid_sample, 1)(x, grid),
        lambda x, _: F.avg_pool2d(x, 3, 2, 1),
        lambda x, _: mint.median(x, 2)[0],
    ):
        expected = np.stack([function(x[i], grid[i]).asnumpy() for i in range(4)])
        assert_within(ms.vmap(function)(x, grid), expected, 2)


@pytest.mark.parametrize("dtype", [np.float32, np.float64, np.int8])
@pytest.mark.parametrize("axis", [0, 1])
def test_the_median_is_that_of_a_stable_sort(dtype, axis):
    x = (3 * normal(70, 101)).round().astype(dtype)
    expected = x.argsort(axis, kind="stable").take((x.shape[axis] - 1) // 2, axis)
    assert np.array_equal(mint.median(Tensor(x), axis)[1].asnumpy(), expected)


@pytest.mark.parametrize("side", ["left", "right"])
@pytest.mark.parametrize("count", [5, 1003])
def test_searches_in_step(side, count):
    edges, values = np.sort((3 * normal(3, 37)).round()), (4 * normal(3, count)).round()
    expected = [np.searchsorted(*pair, side) for pair in zip(edges, values, strict=True)]
    assert np.array_equal(mint.searchsorted(Tensor(edges), Tensor(values), side=side).asnumpy(), expected)


def test_distances_in_blocks():
    a, b = normal(9, 13), normal(150, 13)
    assert_within(mint.cdist(Tensor(a), Tensor(b)), cdist(a, b), 2)


@pytest.mark.parametrize(("mode", "theirs"), [("reflect", "reflect"), ("replicate", "edge"), ("circular", "wrap")])
def test_many_planes_are_padded_in_one_pass(mode, theirs):
    x = normal(3, 4, 6, 29)
    expected = np.pad(x, ((0, 0), (0, 0), (3, 0), (1, 2)), theirs)
    assert np.array_equal(F.pad(Tensor(x), (1, 2, 3, 0), mode).asnumpy(), expected)


def test_signals_with_many_channels_are_interpolated():
    x = normal(2, 19, 7)
    y = F.interpolate(Tensor(x), (13,), mode="linear", align_corners=True)
    assert_within(y, np.apply_along_axis(lambda line: np.interp(np.arange(13) / 2, np.arange(7), line), 2, x), 4)
