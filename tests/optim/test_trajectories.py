"""Optimizers, schedulers and update operators against MindSpore's recorded results."""

import json

import numpy as np
import pytest
from trajectories import RECORDED, SCENARIOS

EXPECTED = json.loads(RECORDED.read_text())


@pytest.mark.parametrize("name", SCENARIOS)
def test_follows_mindspore(name):
    got = SCENARIOS[name]()
    for key, expected in EXPECTED[name].items():
        if key in got:
            assert got[key].shape == np.shape(expected), key
            np.testing.assert_allclose(
                got[key], expected, rtol=2e-4, atol=2e-6 * max(1, np.abs(expected).max()), err_msg=key
            )
        else:
            assert not np.any(expected), f"only state that MindSpore never uses may be left out, not {key}"
