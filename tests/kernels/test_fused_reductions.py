"""Large element-wise results that are reduced block by block."""

import numpy as np
import pytest

import mindspore as ms
from mindspore import Tensor, ops


@pytest.mark.parametrize("shape", [(400_003,), (611, 997), (3, 200_001), (70_001, 5), (1, 37, 59, 131)])
@pytest.mark.parametrize("is_transposed", [False, True])
@pytest.mark.parametrize("axis", [None, 0, -1, (0, -1)])
def test_sums_and_extremes(shape, is_transposed, axis):
    if isinstance(axis, tuple) and len(shape) == 1:
        axis = 0
    generator = np.random.default_rng(0)
    x, row = generator.standard_normal(shape, np.float32), generator.standard_normal(shape[-1], np.float32)
    tensor = Tensor(x.T.copy()).T if is_transposed else Tensor(x)
    with ms.profiler.profile() as profile:
        total = ms.jit(lambda x, row: ops.sum((x - row) ** 2, axis, True))(tensor, Tensor(row))
        greatest = ms.jit(lambda x: ops.amax(x * 2, axis))(tensor)
    np.testing.assert_allclose(total.asnumpy(), ((x.astype(float) - row) ** 2).sum(axis, keepdims=True), 3e-6, 1e-6)
    np.testing.assert_array_equal(greatest.asnumpy(), (x * 2).max(axis))
    assert "then ReduceSum" in str(profile.plans())
