"""Seeded random programs, run by NumPy, by immediate execution and under capture; and the hazards of capture."""

import sys
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, suppress
from types import SimpleNamespace

import numpy as np
import pytest

import mindspore as ms
from mindspore import Tensor, _native, ops
from mindspore._native import engine


def captured(function, *args):
    return _native.captured(function, args, {})


@contextmanager
def immediate():
    engine.set_capture(False)
    try:
        yield
    finally:
        engine.set_capture(True)


def row_major(array):
    return np.array(array, order="C")


# What a program needs from a library. NumPy's results are made row-major, so that both agree on what is a view.
NUMPY = SimpleNamespace(
    new=row_major, result=row_major, copy=row_major, share=lambda x: x, wrap=lambda x: x, tanh=np.tanh, sin=np.sin,
    where=np.where, cat=np.concatenate, scope=lambda function, *args: function(*args),
)  # fmt: skip
OURS = SimpleNamespace(
    new=Tensor, result=lambda x: x, copy=Tensor.copy, share=Tensor.asnumpy, wrap=ms.from_numpy, tanh=Tensor.tanh,
    sin=ops.sin, where=ops.where, cat=ops.cat, scope=captured,
)  # fmt: skip


class Interruption(Exception):
    pass


class Machine:
    """The state of a running program: its tensors, its NumPy aliases of them, and the values that it has read."""

    def __init__(self, library, tensors):
        self.library, self.tensors, self.aliases, self.readings = library, list(tensors), [], []

    def run(self, steps):
        for step in steps:
            step(self)

    def outcome(self):
        return [np.array(x) for x in (*self.tensors, *self.aliases, *self.readings)]


class Author:
    """Writes a program, running it on NumPy meanwhile to know the shapes. Each step is a function of a Machine."""

    SLOTS = 6

    def __init__(self, seed, dtype, is_differentiable=False):
        self.rng, self.dtype = np.random.default_rng(seed), dtype
        self.scale = 45 if seed % 10 == 0 else 1
        self.inputs = [self.data((4 * self.scale, 4 * self.scale)) for _ in range(self.SLOTS)]
        self.model = Machine(NUMPY, map(row_major, self.inputs))
        self.kinds = [self.compute] * 4 + [self.view] * 2 + [self.write] * 3 + [self.read, self.scope]
        if not is_differentiable:
            self.kinds += [self.alias] * 2

    def data(self, shape):
        return self.rng.uniform(-1, 1, shape).astype(self.dtype)

    def pick(self, options):
        return options[self.rng.integers(len(options))]

    def slot(self, fits=lambda x: True):
        slots = [slot for slot, x in enumerate(self.model.tensors) if fits(x)]
        return self.pick(slots) if slots else None

    def program(self, length):
        steps = []
        for _ in range(length):
            kind = self.pick(self.kinds)
            steps.append(kind())
            if kind != self.scope:
                steps[-1](self.model)
        return steps

    def operand(self, shape):
        """A tensor of the machine that broadcasts to `shape`, or else a new one."""
        slot = self.slot(lambda x: all(size in (1, full) for size, full in zip(x.shape, shape, strict=True)))
        fresh = self.data(shape)
        return lambda m: m.library.new(fresh) if slot is None else m.tensors[slot]

    def store(self, source, function):
        target = self.slot()
        return lambda m: m.tensors.__setitem__(target, function(m, m.tensors[source]))

    def compute(self):
        source = self.slot()
        rows, columns = shape = self.model.tensors[source].shape
        other, number, mask = self.operand(shape), float(self.rng.uniform(-1, 1)), self.data(shape) > 0
        bias, order, axis = self.operand((1, rows)), self.rng.integers(0, rows, rows), self.pick([0, 1])
        function = self.pick(
            [
                lambda m, x: x * number,
                lambda m, x: (x + other(m)) * 0.5,
                lambda m, x: m.library.sin(x * other(m) - number),
                lambda m, x: m.library.where(m.library.new(mask), x, -other(m)),
                lambda m, x: m.library.tanh(x @ x.T / columns + bias(m)),
                lambda m, x: m.library.tanh(x @ x.T + bias(m)) if columns < 9 else -x,
                lambda m, x: (x - x.sum(axis=axis, keepdims=True) / shape[axis]) / 2,
                lambda m, x: x.sum(axis=axis, keepdims=True) / shape[axis],
                lambda m, x: m.library.cat([x, x * x], axis)[: 4 * self.scale, : 4 * self.scale],
                lambda m, x: x[m.library.new(order)],
                lambda m, x: m.library.copy(x),
            ]
        )
        return self.store(source, lambda m, x: m.library.result(function(m, x)))

    def window(self, shape):
        def along(size):
            start = int(self.rng.integers(size))
            return self.pick([slice(None), slice(start, None), slice(None, None, -1), slice(start % 2, None, 2)])

        return tuple(map(along, shape))

    def view(self):
        source = self.slot()
        shape = self.model.tensors[source].shape
        window, row = self.window(shape), int(self.rng.integers(shape[0]))
        views = [lambda m, x: x[window], lambda m, x: x.T, lambda m, x: x[row][None], lambda m, x: x]
        return self.store(source, self.pick([*views, lambda m, x: x.reshape(shape[::-1])]))

    def write(self):
        target = self.slot()
        array = self.model.tensors[target]
        window, mask, number = self.window(array.shape), self.data(array.shape) > 0, float(self.rng.uniform(-1, 1))
        part, whole, order = (
            self.operand(array[window].shape),
            self.operand(array.shape),
            self.rng.permutation(len(array)),
        )
        place, value = self.pick(
            [
                (lambda m: window, lambda m, x: m.library.copy(part(m))),
                (lambda m: window, lambda m, x: part(m) if m.library is OURS else part(m).copy()),
                (lambda m: window, lambda m, x: x[window] * number),
                (lambda m: ..., lambda m, x: (x + whole(m)) * 0.5),
                (lambda m: m.library.new(mask), lambda m, x: number),
                (lambda m: m.library.new(order), lambda m, x: -whole(m)),
            ]
        )
        return lambda m: m.tensors[target].__setitem__(place(m), value(m, m.tensors[target]))

    def read(self):
        source = self.slot()
        return lambda m: m.readings.append(m.tensors[source][0, 0].item())

    def alias(self):
        source, target, number = self.slot(), self.slot(), float(self.rng.uniform(-1, 1))
        steps = [lambda m: m.aliases.append(m.library.share(m.tensors[source]))]
        if self.model.aliases:
            which = self.rng.integers(len(self.model.aliases))
            steps += [
                lambda m: m.aliases[which][0].fill(number),
                lambda m: m.aliases[which][:, -1].fill(number),
                lambda m: m.readings.append(m.aliases[which].copy()),
                lambda m: m.aliases.pop(which),
                lambda m: m.tensors.__setitem__(target, m.library.wrap(m.aliases[which])),
            ]
        return self.pick(steps)

    def scope(self):
        """A few steps in a scope of their own, which may end in an exception."""
        steps, fails = self.program(3), self.pick([False, True])

        def body(m):
            m.run(steps)
            if fails:
                raise Interruption

        def step(m):
            with suppress(Interruption):
                m.library.scope(body, m)

        return step


def assert_same(got, expected, dtype):
    tolerance = 1e-9 if dtype == np.float64 else 2e-4
    for ours, theirs in zip(got, expected, strict=True):
        assert ours.shape == theirs.shape
        np.testing.assert_allclose(ours, theirs, tolerance, tolerance)


def check_program(seed, run):
    dtype = np.float32 if seed % 3 else np.float64
    author = Author(seed, dtype)
    steps = author.program(40)
    machine = Machine(OURS, map(Tensor, author.inputs))
    run(machine.run, steps)
    assert_same(machine.outcome(), author.model.outcome(), dtype)


@pytest.mark.parametrize("seed", range(150))
def test_a_program_matches_numpy_however_it_is_run(seed):
    with immediate():
        check_program(seed, captured)
    check_program(seed, lambda function, steps: function(steps))
    for _ in "planned", "cached":
        check_program(seed, captured)


@pytest.mark.parametrize("seed", range(100))
def test_the_gradient_of_a_program_matches_finite_differences(seed):
    author = Author(seed, np.float64, is_differentiable=True)
    steps = author.program(25)
    direction = [author.data(x.shape) for x in author.inputs]
    weights = [author.data(x.shape) for x in author.model.tensors]

    def loss(library, inputs):
        machine = Machine(library, [x * 1 for x in inputs])
        machine.run(steps)
        return sum((x * library.new(w)).sum() for x, w in zip(machine.tensors, weights, strict=True))

    def slope():
        gradients = ms.grad(lambda *inputs: loss(OURS, inputs), tuple(range(Author.SLOTS)))(*map(Tensor, author.inputs))
        return sum((gradient.asnumpy() * way).sum() for gradient, way in zip(gradients, direction, strict=True))

    ahead, behind = (
        loss(NUMPY, [x + step * way for x, way in zip(author.inputs, direction, strict=True)]) for step in (1e-6, -1e-6)
    )
    expected = pytest.approx((ahead - behind) / 2e-6, rel=1e-5, abs=1e-5)
    assert slope() == expected
    with immediate():
        assert slope() == expected


def test_programs_on_several_threads_do_not_disturb_each_other():
    interval = sys.getswitchinterval()
    sys.setswitchinterval(1e-5)
    try:
        with ThreadPoolExecutor(4) as pool:
            list(pool.map(lambda seed: check_program(seed, captured), range(60)))
    finally:
        sys.setswitchinterval(interval)


def test_another_thread_can_read_a_pending_value():
    seen = []

    def body():
        pending = Tensor([1.0]) + 1
        reader = threading.Thread(target=lambda: seen.append((pending * 2).item()))
        reader.start()
        reader.join()
        return pending + 1

    assert (captured(body).item(), seen) == (3, [4])


def test_a_result_outlives_later_calls_of_the_same_plan():
    results = [captured(lambda x: (x * 2).sin().T, Tensor(np.full((9, 9), float(n)))) for n in range(5)]
    assert [result[0, 0].item() for result in results] == pytest.approx(np.sin(2 * np.arange(5)))


@pytest.mark.parametrize("through_view", [False, True])
def test_an_error_at_a_flush_names_its_op_poisons_its_results_and_spares_the_weights(through_view):
    weight, kept = Tensor([1.0, 2.0]), []

    def step():
        picked = ops.gather(weight, Tensor([0, 5]), 0)
        kept.append(picked * 2)
        (weight[::-1] if through_view else weight).sub_(picked)

    with pytest.raises(IndexError, match=r"gather: 'indices' must be in \[-2, 2\), got 5"):
        captured(step)
    with pytest.raises(IndexError, match="gather"):
        (kept[0] + 1).asnumpy()
    assert weight.tolist() == [1, 2]
    assert captured(lambda: weight * 2).tolist() == [2, 4]


def test_an_error_at_a_flush_takes_back_the_writes_of_its_graph():
    counter = Tensor([0.0])

    def step():
        counter.add_(1)
        counter[Tensor([3])]

    with pytest.raises(IndexError):
        captured(step)
    assert counter.tolist() == [0]


def test_a_long_graph_needs_little_stack():
    def chain(x):
        for _ in range(20_000):
            x = (x + 1).T
        return x

    previous = threading.stack_size(512 * 1024)
    try:
        with ThreadPoolExecutor(1) as pool:
            value, gradient = pool.submit(ms.value_and_grad(chain), Tensor([[0.0]])).result()
    finally:
        threading.stack_size(previous)
    assert (value.item(), gradient.item()) == (20_000, 1)
