"""Recomputation, the classic step, hooks, Jacobians and users' operators, against derivatives worked out by hand."""

import importlib
import math

import numpy as np
import pytest
from numpy.testing import assert_allclose

import mindspore as ms
from mindspore import Parameter, Symbol, Tensor, nn, ops
from mindspore._native import engine
from mindspore.nn.grad import Jvp, Vjp


@pytest.fixture(autouse=True, params=["graph", "pynative", "immediate"])
def mode(request):
    is_graph = request.param == "graph"
    ms.set_context(mode=ms.GRAPH_MODE if is_graph else 1, pynative_synchronize=request.param == "immediate")
    yield request.param
    ms.set_context(mode=ms.PYNATIVE_MODE, pynative_synchronize=False)


def f32(values):
    return Tensor(np.asarray(values, np.float32))


def values(result):
    return tuple(map(values, result)) if isinstance(result, tuple | list) else result.tolist()


class Calling(nn.Cell):
    def __init__(self, function):
        super().__init__()
        self.function = function

    def construct(self, *args):
        return self.function(*args)


def test_recomputation_reaches_what_a_cell_captures():
    foreign = Parameter(f32(5), name="foreign")

    def loss(x, y):
        captured = y * y
        cell = Calling(lambda x: x * x * captured * foreign)
        cell.recompute()
        result = cell(x)
        captured = None
        return result

    assert values(ms.grad(loss, (0, 1), [foreign])(f32(2), f32(3))) == ((180, 120), (36,))
    assert values(ms.grad(ms.grad(loss, 1), (0, 1))(f32(2), f32(3))) == (120, 40)
    assert values(ms.jvp(loss, (f32(2), f32(3)), (f32(1), f32(1)))) == (180, 300)


def test_recomputation_holds_gradients_rules_and_writes_through_numpy():
    double = ops.InsertGradientOf(lambda gradient: gradient * 2)

    def body(x):
        factor = ops.stop_gradient(x) * 0
        factor.asnumpy()[...] = 7
        return double(ms.recompute(ms.grad(lambda x: x**3), x)) * x * factor

    # 21 x^3, with the path through 3 x^2 counted twice.
    assert values(ms.grad(lambda x: ms.recompute(body, x))(f32([2]))) == [7 * (2 * 12 * 2 + 12)]


@pytest.mark.parametrize("step", [lambda x: x * 2, lambda x: 2 * x, lambda x: x / 2])
def test_the_tape_drops_what_only_a_constant_would_need(step):
    x = f32(np.ones(1 << 18))
    before = engine.memory_usage()[0]
    _, products = ms.vjp(lambda x: step(step(step(x))).sum(), x)
    assert engine.memory_usage()[0] - before < x.nbytes
    assert_allclose(products(f32(1))[0].asnumpy(), step(step(step(1))))


class Counting(nn.Cell):
    def __init__(self):
        super().__init__()
        self.weight, self.seen = Parameter(f32([3])), []

    def construct(self, x):
        self.seen.append(type(x))
        return x * self.weight


@pytest.mark.parametrize("given", ["tensor", "parameter", "own weight"])
def test_the_classic_step_runs_once_whatever_is_read(given):
    net = Counting().set_grad()
    x = {"tensor": f32([3]), "parameter": Parameter(f32([3])), "own weight": net.weight}[given]
    net(x)
    held = x.asnumpy(), net.weight.asnumpy()
    of_input, of_weights = ops.GradOperation(get_all=True, get_by_list=True)(net, [net.weight])(x)
    assert (values(of_input), values(of_weights)) == (([3],), ([6 if x is net.weight else 3],))
    assert net.seen == [type(x)] and held[0] == 3


@pytest.mark.parametrize("is_late", [False, True])
@pytest.mark.parametrize("kind", [lambda x: x, Parameter])
def test_the_classic_step_calls_the_hook_of_an_input_once(kind, is_late):
    net, x = Counting().set_grad(), kind(f32([5]))
    steps = [lambda: x.register_hook(lambda gradient: gradient * 2), lambda: net(x)]
    for step in steps[:: -1 if is_late else 1]:
        step()
    assert values(ms.grad(net)(x)) == [6] and len(net.seen) == 1


def test_the_classic_step_calls_hooks_added_after_its_forward_pass():
    class Keeping(nn.Cell):
        def construct(self, x):
            self.inner = x * 3
            return self.inner * self.inner

    net, x = Keeping().set_grad(), f32([1])
    output = net(x)
    output.register_hook(lambda gradient: gradient * 10)
    output.register_hook(lambda gradient: gradient * 0).remove()
    net.inner.register_hook(lambda gradient: gradient + 1)
    assert values(ms.grad(net)(x)) == [(10 * 6 + 1) * 3]


def test_the_classic_step_sees_a_write_through_numpy():
    net, array = Counting().set_grad(), np.ones(1, np.float32)
    x = Tensor.from_numpy(array)
    net(x)
    array[0] = 5
    assert values(ms.grad(net, None, net.weight)(x)) == [5]


def test_a_differentiated_parameter_argument_can_be_assigned():
    def step(p):
        result = p * p
        ops.assign(p, f32(9))
        return result

    p = Parameter(f32(2))
    assert (values(ms.grad(step)(p)), values(p)) == (4, 9)


def test_a_tensor_hook_sees_earlier_and_later_uses():
    def function(x):
        a = x * 2
        b = a * 3
        a.register_hook(lambda gradient: gradient * 10)
        a.register_hook(lambda gradient: gradient * 0).remove()
        return a + b

    x = f32([1, 2])
    assert values(ms.grad(function)(x)) == [80, 80]
    with x.register_hook(lambda gradient: gradient + 1):
        assert values(ms.grad(lambda x: x * x)(x)) == [3, 5]
        assert values(ms.jit(ms.grad(lambda x: x * x))(x)) == [3, 5]
    assert values(ms.grad(lambda x: x * x)(x)) == [2, 4]


def test_hook_operators():
    seen = []
    watch, scale = ops.HookBackward(seen.append), ops.HookBackward(lambda gradients: gradients[0] * 5)
    clip = ops.InsertGradientOf(lambda gradient: ops.minimum(gradient, 4))
    assert values(ms.grad(lambda x: clip(watch(scale(x))) * f32([2, 9]))(f32([1, 1]))) == [10, 20]
    assert values(seen) == (([2, 4],),)


@pytest.mark.parametrize("jacobian", [ms.jacrev, ms.jacfwd])
def test_jacobians(jacobian):
    rng = np.random.default_rng(0)
    a, x = rng.normal(size=(2, 3)), rng.normal(size=3)
    (ya, yx), (sa, sx) = jacobian(lambda a, x: (a @ x, x.sin()), (0, 1))(Tensor(a), Tensor(x))
    assert_allclose(ya.asnumpy(), np.einsum("ij,k->ijk", np.eye(2), x))
    assert_allclose(yx.asnumpy(), a)
    assert_allclose(sa.asnumpy(), np.zeros((3, 2, 3)))
    assert_allclose(sx.asnumpy(), np.diag(np.cos(x)))
    for inner in (ms.jacrev, ms.jacfwd):
        assert_allclose(jacobian(inner(lambda x: (x**3).sum()))(Tensor(x)).asnumpy(), np.diag(6 * x))
    assert values(jacobian(lambda x: (x * x, x + 1), has_aux=True)(f32(3))) == (6, 4)
    assert jacobian(lambda x: x[:0])(Tensor(x)).shape == (0, 3)
    with pytest.raises(ValueError, match="grad_position"):
        jacobian(ops.sin, 1)(f32(1))


def test_linear_approximations():
    output, products = ops.linearize(ops.mul, (f32(2), f32(3)))
    assert values((output, products((f32(1), f32(0))), products((f32(1), f32(1))))) == (6, 3, 5)
    assert values(Jvp(ops.mul)(f32(2), f32(3), (f32(1), f32(1)))) == (6, 5)
    assert values(Vjp(ops.mul)(f32(2), f32(3), f32(2))) == (6, (6, 4))


def test_higher_derivatives():
    assert values(ops.derivative(lambda x: x**5, Tensor([1, 2]), 3)) == ([1, 32], [60, 240])
    # exp(t + t^2) has the derivatives 1, 3 and 7 at zero.
    assert_allclose(ops.jet(ops.exp, f32(0), f32([1, 2, 0]))[1].asnumpy(), [1, 3, 7], rtol=1e-6)
    assert_allclose(ops.derivative(ops.sin, Tensor(np.float64(1)), 5)[1].asnumpy(), math.cos(1))
    with pytest.raises(ValueError, match="order"):
        ops.derivative(ops.sin, f32(1), 100)


def test_loops():
    assert ops.Scan()(lambda total, x: (total + x, total), 0, [1, 2, 3]) == (6, [0, 1, 3])
    assert ops.Scan()(lambda total, _: (total * 2, total), 1, None, 2) == (4, [1, 2])
    assert values(ms.grad(lambda x: ops.ForiLoop()(1, Tensor(4), lambda i, y: y * x * i, 1))(f32(2))) == 72
    assert values(ms.grad(lambda x: ops.WhileLoop()(lambda y: y < 10, lambda y: y * x, x))(f32(2))) == 32
    with pytest.raises(ValueError, match="pair"):
        ops.Scan()(lambda total, x: total, 0, [1])


def test_print(capsys):
    ops.Print()("x", Tensor(1))
    assert capsys.readouterr().out == "x\nTensor(shape=[], dtype=Int64, value= 1)\n"


def test_custom_operators():
    def same(description):
        return description

    cube = ops.Custom(lambda x: x**3, same, same, bprop=lambda x, out, dout: (3 * x * x * dout,))
    assert values(ms.value_and_grad(cube)(f32([2]))) == ([8], [12])
    both = ops.Custom(lambda x: (x.min(), np.sort(x)), ((), (2,)), (ms.float32, ms.int32))
    assert values(both(f32([4, 3]))) == (3, [3, 4])
    with pytest.raises(RuntimeError, match="bprop"):
        ms.grad(both)(f32([4, 3]))
    with pytest.raises(ValueError, match="out_shape"):
        both(f32([1]))
    assert values(ms.grad(ops.Morph(ops.square, same, same))(f32(3))) == 6
    ruled = ops.custom_vjp(lambda x: x * 2)
    ruled.defbwd(lambda x, out, dout: out * dout)
    assert values(ms.grad(ruled)(f32(3))) == 6


def test_subclasses_of_primitive():
    class Scale(ops.PrimitiveWithInfer):
        @ops.prim_attr_register
        def __init__(self, factor=2):
            self.init_prim_io_names(["x"], ["y"])

        def infer_value(self, x):
            return Tensor(x.asnumpy() * self.factor)

        def bprop(self, x, out, dout):
            return (dout * self.factor,)

    class StraightThrough(ops.Round):
        def bprop(self, x, out, dout):
            return dout

    assert values(ms.value_and_grad(Scale(3))(f32([2]))) == ([6], [3])
    assert values(ms.value_and_grad(StraightThrough())(f32([2.25]))) == ([2], [1])
    with pytest.raises(NotImplementedError, match="__call__"):
        ops.PrimitiveWithCheck("Nothing")(f32(1))


def test_symbols_constrain_inputs(mode):
    net, same = ms.jit(Calling(ops.neg)), Symbol(max=4, unique=True)
    net.set_inputs(Tensor(shape=[Symbol(divisor=2, remainder=1), same, same], dtype=ms.float32))
    assert net(f32(np.ones((3, 2, 2)))).shape == (3, 2, 2)
    for shape, rule in [((4, 2, 2), r"2 \* n \+ 1"), ((3, 5, 5), "at most 4"), ((3, 2, 3), "like the other")]:
        with pytest.raises(ValueError, match=rule):
            net(f32(np.ones(shape)))


@pytest.mark.parametrize(
    ("path", "definition"),
    [
        ("ops.operations.nn_ops", ops.ReLU),
        ("ops.function.nn_func", ops.relu),
        ("ops.function", ops.relu),
        ("ops.function.grad.grad_func", ms.jacrev),
        ("ops.composite.base", ops.GradOperation),
        ("ops.primitive", ops.Primitive),
        ("nn.layer.container", nn.CellList),
        ("nn.layer.rnns", nn.LSTM),
        ("nn.optim.adam", nn.AdamWeightDecay),
        ("common.mutable", ms.mutable),
    ],
)
def test_module_paths(path, definition):
    module = importlib.import_module(f"mindspore.{path}")
    assert getattr(module, definition.__name__) is definition
    assert not hasattr(module, "no_such_name")


def test_parameter_forward_hooks():
    first, second = Counting(), Counting()
    net = nn.SequentialCell(first, second)
    net.register_parameter_forward_hook([{"params": [first.weight], "hook": lambda weight: weight * 10}])
    assert values(ms.value_and_grad(net, None, net.trainable_params())(f32([1]))) == ([90], ([30], [30]))
    net.to_float(ms.float16).register_parameter_forward_hook(lambda weight: weight + 1)
    assert values((net(f32([1])), first.weight)) == ([16], [3])
    with pytest.raises(ValueError, match="'params' and 'hook'"):
        net.register_parameter_forward_hook([{"params": []}])
