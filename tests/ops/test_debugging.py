"""Dumps, assertions, and the descriptions and implementations of users' operators."""

import numpy as np
import pytest

import mindspore as ms
from mindspore import Tensor, nn, ops

X = np.arange(6, dtype=np.float32).reshape(2, 3)


def test_dumps_are_numbered_and_hold_the_value_at_the_call(tmp_path):
    @ms.jit
    def step(x):
        ops.TensorDump()(f"{tmp_path}/new/x", x)
        x += 1
        ops.tensordump(f"{tmp_path}/new/y.npy", x.bfloat16())
        return x

    assert ms.grad(step)(Tensor(X)).tolist() == np.ones((2, 3)).tolist()
    first, second = sorted((tmp_path / "new").iterdir())
    number = int(first.stem.removeprefix("x_float32_"))
    assert second.name == f"y_bfloat16_{number + 1}.npy"
    np.testing.assert_array_equal(np.load(first), X, strict=True)
    np.testing.assert_array_equal(np.load(second), X + 1, strict=True)


@pytest.mark.parametrize(
    ("error", "words", "call"),
    [
        (TypeError, "'tensor' a Tensor", lambda: ops.tensordump("x", X)),
        (ValueError, "must not be empty", lambda: ops.tensordump("", Tensor(X))),
        (ValueError, "must be 'out'", lambda: ops.TensorDump("all")),
        (RuntimeError, r"\[\[0.0, 1.0\]\]", lambda: ops.Assert(2)(Tensor(False), [Tensor(X)])),
        (RuntimeError, "NaN", lambda: ops.CheckNumerics()(Tensor(X) / 0)),
        (RuntimeError, "Inf", lambda: ops.CheckNumerics()(1 / Tensor(X))),
        (ValueError, "a Cell or a Primitive", lambda: ms.set_dump(1)),
        (ValueError, "a pair for each", lambda: ops.CustomRegOp().dtype_format(ops.DataType.F32_Default)),
        (AttributeError, "F8_Default", lambda: ops.DataType.F8_Default),
    ],
)
def test_errors(error, words, call):
    with pytest.raises(error, match=words):
        call()


def test_checks_that_hold_let_values_pass():
    assert ops.Assert()(True, [Tensor(X)]).tolist() == [0]
    assert ops.CheckNumerics()(Tensor(X)).tolist() == X.tolist()


def test_set_dump_marks_cells_and_their_operators(monkeypatch):
    net = nn.SequentialCell(nn.Identity())
    net[0].add = ops.Add()
    for enabled, text in (True, "true"), (False, "false"):
        ms.set_dump(net, enabled)
        assert (net[0].get_flags()["dump"], net[0].add.attrs["dump"]) == (enabled, text)
    monkeypatch.setenv("MINDSPORE_DUMP_CONFIG", "dump.json")
    with pytest.raises(NotImplementedError, match="tensordump"):
        ms.set_dump(net)


def test_a_kernel_runs_alone_and_as_an_operator():
    pair = ops.DataType.F32_Default
    info = ops.CustomRegOp().input(0, "a").output(0, "y").dtype_format(pair, pair).target("CPU").get_op_info()

    @ops.kernel(reg_info=info)
    def roots(a):
        y = output_tensor(a.shape, a.dtype)  # noqa: F821
        for place in grid(a.shape):  # noqa: F821
            y[place] = sqrt(a[place])  # noqa: F821
        return y

    assert roots.reg_info[0]["dtype_format"] == [(("float32", "DefaultFormat"),) * 2]
    np.testing.assert_array_equal(roots(X), np.sqrt(X), strict=True)
    np.testing.assert_array_equal(ops.Custom(roots, X.shape, ms.float32)(Tensor(X)).asnumpy(), np.sqrt(X))


def test_a_registered_implementation_runs_its_operator():
    class Triple(ops.PrimitiveWithInfer):
        factor = 3

    assert ops.get_vm_impl_fn("Triple") is None
    ops.vm_impl_registry.register(Triple)(lambda operator: lambda x: x * operator.factor)
    assert Triple()(Tensor(2)).item() == ops.get_vm_impl_fn(Triple())(2) == 6
    del ops.vm_impl_registry["Triple"]
