"""Every public op must be called by a record of the op table, or by a test that checked_elsewhere.py lists."""

import re
import subprocess
import sys
import textwrap
from pathlib import Path

from checked_elsewhere import CHECKED_ELSEWHERE
from public_ops import public_ops, watch
from test_op_table import CASES, converted

from mindspore import Tensor, ops

HERE = Path(__file__).parent


def called_by_records():
    with watch(called := set()):
        for case in CASES:
            for spelling in case.spellings:
                converted(case.samples[0], case.dtypes[0]).map(Tensor).to(spelling)
    return called


def called_elsewhere(report):
    tests = [f"{HERE.parent}/{test}" for test in CHECKED_ELSEWHERE]
    run = subprocess.run([sys.executable, HERE / "public_ops.py", report, *tests], capture_output=True, text=True)
    assert run.returncode == 0, run.stdout + run.stderr
    return set(report.read_text().split())


def called_by_jobs():
    """The collectives run in other processes, so their names are looked for in the script."""
    return set(re.findall(r"(ops\.\w+)\(", (HERE.parent / "distributed" / "collective_checks.py").read_text()))


def test_every_public_op_is_checked(tmp_path):
    called = called_by_records() | called_elsewhere(tmp_path / "called.txt") | called_by_jobs()
    missing = sorted(public_ops().keys() - called)
    assert not missing, (
        f"{len(missing)} public ops need a spelling in a record of table_*.py, or a test in checked_elsewhere.py:\n"
        + textwrap.fill(" ".join(missing), 120)
    )


def test_a_call_counts_for_no_other_op():
    """These pairs share a function, a method of their base class, and code."""
    x = Tensor([1.0])
    with watch(called := set()):
        ops.Abs()(x), ops.ReduceMax()(x), x.half()
    assert {"ops.Abs", "ops.abs", "ops.ReduceMax", "Tensor.half"} <= called
    assert not {"ops.ComplexAbs", "ops.ReduceMin", "Tensor.double"} & called
