"""`from ... import *` brings the API, and leaves a program's own names alone."""

import builtins
import sys

import pytest


@pytest.mark.parametrize(
    ("module", "wanted", "is_like_numpy"),
    [
        ("mindspore", "Tensor float32 Model nn", False),
        ("mindspore.nn", "Dense Adam Accuracy", False),
        ("mindspore.train", "Model LossMonitor", False),
        ("mindspore.ops.operations", "Add MatMul", False),
        ("mindspore.ops.operations.nn_ops", "Conv2D", False),
        ("mindspore.ops", "Add matmul sum", True),
        ("mindspore.ops.functional", "matmul sum", True),
        ("mindspore.mint", "matmul sum", True),
    ],
)
def test_a_star_import_replaces_no_builtin_and_no_common_module(module, wanted, is_like_numpy):
    names = {}
    exec(f"from {module} import *", names)
    assert set(wanted.split()) <= set(names)
    assert not {"math", "random", "utils", "loss", "model"} & set(names)
    assert not [name for name in sys.stdlib_module_names & set(names) if isinstance(names[name], type(sys))]
    assert is_like_numpy or not set(vars(builtins)) & set(names)
