"""Wrong ranks, dtypes and axes, empty and huge sizes and extreme numbers end in a value or a clear error.

`python hostile_calls.py 1` makes all the calls, of which this makes a seeded share.
"""

import subprocess
import sys
from pathlib import Path

import pytest

import mindspore.numpy as mnp
from mindspore import mint, ops

HUGE = 2**40


@pytest.mark.skipif(sys.platform != "linux", reason="the calls run under Linux's limits on memory")
def test_no_call_panics_crashes_or_hangs():
    script = Path(__file__).with_name("hostile_calls.py")
    run = subprocess.run([sys.executable, script, "0.2"], capture_output=True, text=True)
    assert run.returncode == 0, run.stderr
    *faults, total = run.stdout.splitlines()
    assert not faults, "\n".join(faults)
    assert int(total.split()[0]) > 10_000


@pytest.mark.parametrize(
    "call",
    [
        lambda: ops.ones((2**23, 2**23)).asnumpy(),
        lambda: ops.ones((HUGE, HUGE)),
        lambda: ops.tile(ops.ones(3), (2**45,)).asnumpy(),
        lambda: ops.triplet_margin_loss(*[ops.ones((2**47, 0))] * 3).item(),
        lambda: ops.tril_indices(2**45, 4),
        lambda: ops.unstack(ops.ones((HUGE, 0))),
        lambda: ops.split(ops.ones((HUGE, 0)), 2),
        lambda: ops.tensor_split(ops.ones((HUGE, 0)), HUGE),
    ],
)
def test_what_cannot_be_held_is_a_memory_error(call):
    with pytest.raises(MemoryError):
        call()


def test_the_other_axes_of_an_empty_tensor_are_not_walked():
    x = ops.ones((HUGE, 4, 0))
    assert mint.cumsum(x, 1).shape == mnp.unwrap(x).shape == x.shape
    assert ops.argmax(x, 1).shape == (HUGE, 0)
