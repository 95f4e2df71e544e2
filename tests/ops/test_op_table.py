"""Runs every record of the `table_*.py` files through every check."""

import importlib
import re
from pathlib import Path

import numpy as np
import pytest
from op_cases import COMPLEX, FLOATS, SIGNED, randn

import mindspore as ms
from mindspore import Tensor, _native

TABLES = sorted(Path(__file__).parent.glob("table_*.py"))
CASES = [case for path in TABLES for case in importlib.import_module(path.stem).CASES]
TOLERANCES = {
    ms.float16: 3e-3,
    ms.bfloat16: 2e-2,
    ms.float32: 1e-5,
    ms.complex64: 1e-5,
    ms.float64: 1e-11,
    ms.complex128: 1e-11,
}


def over_cases(check, applies=lambda case: True):
    chosen = [case for case in CASES if check not in case.skip and applies(case)]
    return pytest.mark.parametrize("case", chosen, ids=lambda case: case.name)


def converted(call, dtype):
    """The call with its data as `dtype`. Integers are small and not zero."""

    def convert(array):
        if array.dtype != np.float64:
            return array
        if dtype in COMPLEX:
            array = array + 0.5j * np.roll(array, 1)
        elif dtype is ms.bool_:
            array = array > 0
        elif dtype not in FLOATS:
            array = np.ceil(3 * np.abs(array)) * (np.sign(array) if dtype in SIGNED else 1)
        return np.asarray(array).astype(ms.dtype_to_nptype(dtype))

    return call.map(convert)


def widened(array):
    return array if array.dtype.kind in "biu" else array.astype(complex if array.dtype.kind == "c" else float)


def outputs(result):
    return list(result) if isinstance(result, tuple | list) else [result]


def reference(case, call):
    with np.errstate(all="ignore"):
        return [np.asarray(output) for output in outputs(call.map(widened).to(case.reference))]


def check(case, call, dtype, result):
    results, expected, context = outputs(result), reference(case, call), f"{dtype} {call}"
    assert len(results) == len(expected), context
    rules = case.result if isinstance(case.result, tuple) else (case.result,) * len(results)
    for tensor, wanted, rule in zip(results, expected, rules, strict=True):
        assert tensor.dtype is (rule(dtype) if callable(rule) else rule or dtype), context
        assert tensor.shape == wanted.shape, context
        got = tensor.asnumpy()
        with np.errstate(all="ignore"):
            wanted = wanted.astype(got.dtype)
        tolerance = TOLERANCES.get(tensor.dtype, 0) * case.looseness
        if tolerance:
            np.testing.assert_allclose(widened(got), widened(wanted), tolerance, tolerance, err_msg=context)
        else:
            np.testing.assert_array_equal(got, wanted, context)


def check_samples(case, run, change=lambda call: call):
    dtype = case.dtypes[0]
    for sample in case.samples:
        call = converted(change(sample), dtype)
        check(case, call, dtype, run(call))


def run_first(case):
    return lambda call: call.map(Tensor).to(case.spellings[0])


@over_cases("spellings")
def test_each_spelling_matches_the_reference(case):
    for spelling in case.spellings:
        check_samples(case, lambda call, spelling=spelling: call.map(Tensor).to(spelling))


@over_cases("dtypes")
def test_each_dtype_matches_the_reference(case):
    for dtype in case.dtypes:
        for sample in case.samples:
            call = converted(sample, dtype)
            check(case, call, dtype, run_first(case)(call))


def strided(array):
    """An equal tensor whose axes lie in reverse order, each backwards and with gaps."""
    steps = (slice(None, None, -2),) * array.ndim
    spread = np.zeros([2 * size for size in array.shape[::-1]], array.dtype)
    spread[steps] = array.T
    return Tensor(spread)[steps].T


@over_cases("strided")
def test_strided_inputs(case):
    check_samples(case, lambda call: call.map(strided).to(case.spellings[0]))


@over_cases("shared")
def test_inputs_shared_with_numpy_are_left_alone(case):
    def run(call):
        shared = call.map(np.copy)
        result = shared.map(ms.from_numpy).to(case.spellings[0])
        for before, after in zip(call.arrays(), shared.arrays(), strict=True):
            np.testing.assert_array_equal(after, before)
        return result

    check_samples(case, run)


@over_cases("captured")
def test_captured_between_other_ops(case):
    """Inputs that die within the graph invite the planner to fuse them and to reuse their memory."""

    def same(x):
        return ms.ops.where(Tensor(True), x, x)

    def graph(call):
        return [same(output) for output in outputs(call.map(lambda array: same(Tensor(array))).to(case.spellings[0]))]

    for _ in ("planned", "cached"):
        check_samples(case, lambda call: _native.captured(graph, (call,), {}))


@over_cases("empty", lambda case: case.samples[0].arrays())
def test_an_empty_first_axis(case):
    """Every array of the first sample whose first axis is as long as the first array's loses it."""
    length = case.samples[0].arrays()[0].shape[:1]
    call = case.samples[0].map(lambda array: array[:0] if array.ndim and array.shape[:1] == length else array)
    call = converted(call, case.dtypes[0])
    check(case, call, case.dtypes[0], run_first(case)(call))


@over_cases("special", lambda case: case.dtypes[0] in FLOATS)
@pytest.mark.parametrize("value", [np.nan, np.inf, -np.inf])
def test_special_values(case, value):
    def spoil(call):
        call = call.map(np.copy)
        for array in [array for array in call.arrays() if array.dtype == np.float64 and array.size][:1]:
            array.flat[array.size // 2] = value
        return call

    check_samples(case, run_first(case), spoil)


class Objective:
    """A scalar function of a sample's data. It squares the op's results, so that even a linear op has curvature."""

    def __init__(self, case, sample):
        self.case, self.sample = case, sample
        self.data = [array for array in sample.arrays() if array.dtype == np.float64]

    def call_with(self, data, convert):
        data = iter(data)
        return self.sample.map(lambda array: next(data) if array.dtype == np.float64 else convert(array))

    def direction(self, seed):
        return [randn(*array.shape, seed=seed + index) for index, array in enumerate(self.data)]

    def expected(self, *steps):
        """By the reference, after moving by each (distance, direction)."""
        data = [np.asarray(x + sum(size * way[i] for size, way in steps)) for i, x in enumerate(self.data)]
        results = reference(self.case, self.call_with(data, np.asarray))
        return sum(((y + y * y / 8) * randn(*y.shape, seed=99)).sum() for y in results if y.dtype == np.float64)

    def __call__(self, *data):
        results = outputs(self.call_with(data, Tensor).to(self.case.spellings[0]))
        return sum(((y + y * y / 8) * Tensor(randn(*y.shape, seed=99))).sum() for y in results if y.dtype is ms.float64)

    def slope(self, function, direction):
        """The derivative of `function` along `direction`, as a function of the data."""

        def along(*data):
            gradients = outputs(ms.grad(function, tuple(range(len(data))))(*data))
            assert [(g.shape, g.dtype) for g in gradients] == [(x.shape, x.dtype) for x in data]
            return sum((gradient * Tensor(way)).sum() for gradient, way in zip(gradients, direction, strict=True))

        return along


def is_differentiable(case):
    has_data = any(array.dtype == np.float64 for array in case.samples[0].arrays())
    return (
        has_data and ms.float64 in case.dtypes and not isinstance(case.result, ms.Type) and "gradient" not in case.skip
    )


@over_cases("gradient", is_differentiable)
def test_gradient_matches_finite_differences(case):
    for sample in case.samples:
        f, step = Objective(case, sample), 1e-7
        for u in f.direction(10), f.direction(20):
            expected = (f.expected((step, u)) - f.expected((-step, u))) / (2 * step)
            got = f.slope(f, u)(*map(Tensor, f.data)).item()
            assert got == pytest.approx(expected, rel=1e-5, abs=1e-5), sample


@over_cases("second_gradient", is_differentiable)
def test_second_gradient_matches_finite_differences(case):
    for sample in case.samples:
        f, step = Objective(case, sample), 2e-5
        u, v = f.direction(10), f.direction(20)
        corners = sum(a * b * f.expected((a * step, u), (b * step, v)) for a in (1, -1) for b in (1, -1))
        got = f.slope(f.slope(f, u), v)(*map(Tensor, f.data)).item()
        assert got == pytest.approx(corners / (4 * step * step), rel=1e-3, abs=1e-3), sample


@over_cases("errors", lambda case: case.errors)
@pytest.mark.parametrize("captured", [False, True])
def test_bad_calls(case, captured):
    for bad in case.errors:
        call = converted(bad.call, ms.float32)
        with pytest.raises(bad.error, match=re.escape(bad.words)):
            _native.captured(run_first(case), (call,), {}) if captured else run_first(case)(call)
