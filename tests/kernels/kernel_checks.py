"""What the kernel tests share. They compare f32 results with NumPy's in f64, at sizes that suit no vector width."""

import numpy as np

import mindspore as ms
from mindspore import Tensor

ROUNDING = 2.0**-24


def normal(*shape, seed=0):
    return np.random.default_rng([seed, *shape]).standard_normal(shape).astype(np.float32)


def wide(*arrays):
    return [array.astype(np.float64) for array in arrays]


def assert_within(actual, expected, roundings, scale=None):
    """Bounds the error, in roundings of `scale`, which is the largest expected magnitude unless given."""
    actual = actual.asnumpy() if isinstance(actual, Tensor) else actual
    assert actual.shape == expected.shape
    scale = np.abs(expected).max() if scale is None else scale
    error = (np.abs(actual - expected) / np.maximum(scale, 1e-30)).max() / ROUNDING
    assert error <= roundings, f"the error is {error:.1f} roundings"


def with_gradients(function, arrays, dy):
    """The result and the gradients of all the inputs, computed in one plan."""

    def weighted(*inputs):
        y = function(*inputs)
        return y * Tensor(dy), y

    positions = tuple(range(len(arrays)))
    (_, y), gradients = ms.value_and_grad(weighted, positions, has_aux=True)(*map(Tensor, arrays))
    return y, gradients if isinstance(gradients, tuple) else (gradients,)


def second_derivatives(function, arrays):
    """The gradient of the squared norm of the gradient of a cubic loss."""
    positions = tuple(range(len(arrays)))

    def penalty(*inputs):
        gradients = ms.grad(lambda *inner: function(*inner) ** 3, positions)(*inputs)
        return sum((gradient * gradient).sum() for gradient in (gradients if len(arrays) > 1 else [gradients]))

    gradients = ms.grad(penalty, positions)(*map(Tensor, arrays))
    return [gradient.asnumpy() for gradient in (gradients if len(arrays) > 1 else [gradients])], penalty


def assert_differentiates_twice(function, arrays):
    """Checks f32 second derivatives along a random direction, against differences of f64 first derivatives."""
    ours, penalty = second_derivatives(function, arrays)
    steps = [1e-6 * normal(*array.shape, seed=7).astype(np.float64) for array in arrays]
    above, below = (
        float(penalty(*(Tensor(array + sign * step) for array, step in zip(arrays, steps, strict=True))))
        for sign in (1, -1)
    )
    terms = np.concatenate([(gradient * step).ravel() for gradient, step in zip(ours, steps, strict=True)])
    assert abs(terms.sum() - (above - below) / 2) <= 1e-4 * np.abs(terms).sum()
