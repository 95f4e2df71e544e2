"""Every record of the op table, and its gradient, gives under `vmap` what it gives at each position alone."""

import numpy as np
from test_op_table import TOLERANCES, Objective, converted, is_differentiable, outputs, over_cases, widened

import mindspore as ms
from mindspore import Tensor


def has_data(case):
    return any(array.dtype == np.float64 for array in case.samples[0].arrays())


def moved(array):
    """Other data in the same range."""
    if array.size and array.dtype.kind in "fc" and np.isfinite(array).all():
        return np.asarray(array * 0.75 + 0.25 * array.mean())
    return array


def assert_maps(function, rows, looseness):
    alone = [outputs(function(*map(Tensor, row))) for row in rows]
    if [result.shape for result in alone[0]] != [result.shape for result in alone[1]]:
        return assert_maps(function, [rows[0], rows[0]], looseness)
    together = outputs(ms.vmap(function)(*(Tensor(np.stack(arrays)) for arrays in zip(*rows, strict=True))))
    for ours, *wanted in zip(together, *alone, strict=True):
        assert ours.dtype is wanted[0].dtype
        tolerance = TOLERANCES.get(ours.dtype, 0) * looseness
        expected = np.stack([widened(each.asnumpy()) for each in wanted])
        np.testing.assert_allclose(widened(ours.asnumpy()), expected, tolerance, tolerance)


@over_cases("batched", has_data)
def test_values(case):
    """Once with all the data mapped, and once with only the first array."""
    for sample in case.samples:
        calls = [converted(call, case.dtypes[0]) for call in (sample, sample.map(moved))]
        data = [place for place, array in enumerate(sample.arrays()) if array.dtype == np.float64]
        for mapped in {tuple(data), tuple(data[:1])} - {()}:

            def function(*tensors, call=calls[0], mapped=mapped):
                given, places = dict(zip(mapped, tensors, strict=True)), iter(range(len(call.arrays())))
                return call.map(lambda own: given.get(next(places), Tensor(own))).to(case.spellings[0])

            assert_maps(function, [[call.arrays()[place] for place in mapped] for call in calls], case.looseness)


@over_cases("batched", is_differentiable)
def test_gradients(case):
    f = Objective(case, case.samples[0])
    assert_maps(ms.grad(f, tuple(range(len(f.data)))), [f.data, list(map(moved, f.data))], 100 * case.looseness)
