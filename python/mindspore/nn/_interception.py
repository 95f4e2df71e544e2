"""What can stand between the call of a cell and its `construct`: hooks, casts, `bprop` and recomputation.

Each function takes the next step as `run`, and calls it with the arguments.
"""

from __future__ import annotations

import contextlib
import dataclasses
import inspect
import warnings
from collections.abc import Callable, Iterator, Sequence
from typing import TYPE_CHECKING, Any

from mindspore._native import arithmetic, creation, engine, indexing
from mindspore.common._nested import map_tensors, snapshot, tensors_in, with_tensors
from mindspore.common._tracing import Arguments, Keywords, seeds_for, trace
from mindspore.common.differentiation import _no_grad
from mindspore.common.parameter import HookHandle, Parameter
from mindspore.common.seed import _random_state, _restore_random_state
from mindspore.common.tensor import Tensor

if TYPE_CHECKING:
    from mindspore.nn.cell import Cell

Run = Callable[..., Any]


@dataclasses.dataclass
class Hooks:
    """The hooks of one cell, by kind, in calling order."""

    forward_pre: list[HookHandle] = dataclasses.field(default_factory=list)
    forward: list[HookHandle] = dataclasses.field(default_factory=list)
    backward_pre: list[HookHandle] = dataclasses.field(default_factory=list)
    backward: list[HookHandle] = dataclasses.field(default_factory=list)
    state_dict_pre: list[HookHandle] = dataclasses.field(default_factory=list)
    state_dict_post: list[HookHandle] = dataclasses.field(default_factory=list)
    load_state_dict_pre: list[HookHandle] = dataclasses.field(default_factory=list)
    load_state_dict_post: list[HookHandle] = dataclasses.field(default_factory=list)


def _as_tuple(value: Any) -> tuple[Any, ...]:
    return value if isinstance(value, tuple) else (value,)


def with_forward_hooks(cell: Cell, run: Run, /, *args: Any, **kwargs: Any) -> Any:
    def call(hook: HookHandle, *rest: Any) -> Any:
        return hook.function(cell, args, *([kwargs] if hook.options["with_kwargs"] else []), *rest)

    output, waiting = None, list(cell._hooks.forward)
    try:
        for hook in tuple(cell._hooks.forward_pre):
            if (replacement := call(hook)) is None:
                continue
            if not hook.options["with_kwargs"]:
                args = _as_tuple(replacement)
            elif isinstance(replacement, tuple) and len(replacement) == 2:
                args, kwargs = replacement
            else:
                raise RuntimeError(
                    f"a forward pre-hook with kwargs must return None or (args, kwargs): {hook.function}"
                )
        output = run(*args, **kwargs)
        while waiting:
            replacement = call(waiting.pop(0), output)
            output = output if replacement is None else replacement
    except Exception:
        for hook in waiting:
            if hook.options["always_call"]:
                try:
                    call(hook, output)
                except Exception as error:
                    warnings.warn(f"a forward hook failed while another error was raised: {error!r}", stacklevel=2)
        raise
    return output


def _through_hooks(cell: Cell, hooks: list[HookHandle], gradients: tuple[Any, ...], *rest: Any) -> tuple[Any, ...]:
    for hook in tuple(hooks):
        if (replacement := hook.function(cell, gradients, *rest)) is not None:
            replacement = tuple(replacement) if isinstance(replacement, list) else _as_tuple(replacement)
            if len(replacement) != len(gradients):
                raise TypeError(
                    f"a backward hook must return None or {len(gradients)} gradients, got {len(replacement)}"
                )
            gradients = replacement
    return gradients


def with_backward_hooks(cell: Cell, run: Run, /, *args: Any, **kwargs: Any) -> Any:
    grad_output: tuple[Any, ...] = ()

    def at_outputs(gradients: tuple[Tensor, ...]) -> tuple[Any, ...]:
        nonlocal grad_output
        gradients = _through_hooks(cell, cell._hooks.backward_pre, gradients)
        grad_output = gradients if cell._hooks.backward else ()
        return gradients

    def at_inputs(gradients: tuple[Tensor, ...]) -> tuple[Any, ...]:
        return _through_hooks(cell, cell._hooks.backward, gradients, grad_output) + (None,) * len(weights)

    inputs = tensors_in(args)
    if cell._hooks.backward and inputs:
        # Tying the inputs to the weights has the hook called even when only the weights' gradients are wanted.
        weights = cell.trainable_params()
        args = with_tensors(args, engine.with_rule([*inputs, *weights], inputs, at_inputs))
    output = run(*args, **kwargs)
    outputs = tensors_in(output)
    return with_tensors(output, engine.with_rule(outputs, outputs, at_outputs))


def with_float_type(cell: Cell, run: Run, /, *args: Any, **kwargs: Any) -> Any:
    """Casts the floating-point arguments, and lets cast copies stand in for the cell's own parameters."""
    dtype = cell._float_type
    assert dtype is not None

    def cast(tensor: Tensor) -> Tensor:
        return arithmetic.cast(tensor, dtype) if tensor.dtype.is_floating_point and tensor.dtype != dtype else tensor

    attributes = vars(cell)
    stand_ins: list[tuple[str, Any, Tensor, tuple[int, int]]] = []
    for name, parameter in cell._params.items():
        if parameter is None or id(attributes.get(name)) != id(parameter):
            continue
        copy = cast(parameter)
        if copy.dtype != parameter.dtype:
            attributes[name] = copy
            stand_ins.append((name, parameter, copy, engine.identity(copy)))
    try:
        return run(*map_tensors(cast, args), **map_tensors(cast, kwargs))
    finally:
        for name, parameter, copy, identity in stand_ins:
            if attributes.get(name) is copy:
                attributes[name] = parameter
            if engine.identity(copy) != identity:
                parameter.set_data(copy)


def _ruled(inputs: Sequence[Tensor], output: Any, rule: Callable[[Any, Any], Sequence[Tensor | None]]) -> Any:
    """`output`, with `rule(output, its gradient)` giving the gradients of `inputs`."""
    ruled = engine.with_rule(inputs, tensors_in(output), lambda dys: rule(saved, with_tensors(saved, dys)))
    output = with_tensors(output, ruled)
    saved: Any = snapshot(output)
    return output


def with_bprop(cell: Cell, run: Run, /, *args: Any, **kwargs: Any) -> Any:
    """Takes gradients from `cell.bprop(*inputs, out, dout)`.

    That returns one for each input, or a pair of those and a dict with those of `cell.internal_params`.
    """
    if kwargs:
        bound = inspect.signature(cell.construct).bind(*args, **kwargs)
        bound.apply_defaults()
        args, kwargs = bound.args, bound.kwargs
    weights: list[Parameter] = list(getattr(cell, "internal_params", ()))
    saved = snapshot(args)

    def rule(out: Any, dout: Any) -> list[Tensor | None]:
        returned, of_weights = cell.bprop(*saved, out, dout, **kwargs), {}  # type: ignore[attr-defined]
        returned = tuple(returned) if isinstance(returned, list) else _as_tuple(returned)
        if weights and len(returned) == 2 and isinstance(returned[1], dict):
            returned, of_weights = _as_tuple(returned[0]), returned[1]
        if len(returned) != len(saved):
            raise TypeError(
                f"{cell.cls_name}.bprop must return one gradient for each of {len(saved)} inputs, got {len(returned)}"
            )
        gradients: list[Tensor | None] = []
        for argument, gradient in zip(saved, returned, strict=True):
            gradients += [None] * len(tensors_in(argument)) if gradient is None else seeds_for(argument, gradient)
        return gradients + [of_weights.get(weight) for weight in weights]

    with _no_grad():
        output = run(*args, **kwargs)
    return _ruled([*tensors_in(saved), *weights], output, rule)


class _Moment:
    """The random state, and the parameters and buffers of a cell, at one time."""

    def __init__(self, cell: Cell) -> None:
        self._cell, self._random = cell, _random_state()
        self._buffers = [(owner, dict(owner._buffers)) for _, owner in cell.cells_and_names() if owner._buffers]
        tensors = (*cell.get_parameters(), *cell.buffers())
        self._values = [(tensor, engine.identity(tensor), creation.stop_gradient(tensor)) for tensor in tensors]

    def _restore(self) -> None:
        _restore_random_state(self._random)
        for owner, buffers in self._buffers:
            for name, buffer in buffers.items():
                setattr(owner, name, buffer)
        for tensor, identity, value in self._values:
            if engine.identity(tensor) != identity:
                indexing.assign(tensor, value)

    @contextlib.contextmanager
    def revisited(self) -> Iterator[None]:
        """Goes back to this moment for the length of a block, which leaves no trace."""
        present = _Moment(self._cell)
        self._restore()
        try:
            yield
        finally:
            present._restore()


def with_recomputation(context_fn: Run | None, cell: Cell, run: Run, /, *args: Any, **kwargs: Any) -> Any:
    """Keeps only the inputs, and runs the cell again, with the same draws and state, when gradients are wanted."""
    forward_context, replay_context = context_fn() if context_fn else (contextlib.nullcontext(),) * 2
    weights, moment, saved = cell.trainable_params(), _Moment(cell), snapshot((args, kwargs))

    def rule(dys: tuple[Tensor, ...]) -> tuple[Tensor, ...]:
        with moment.revisited(), replay_context:
            _, recording, _ = trace(run, saved[0], saved[1], range(len(saved[0]) + len(saved[1])), weights)
        return recording.gradients(dys)

    with _no_grad(), forward_context:
        output = run(*args, **kwargs)
    # In one graph with the first run, the planner would merge the second into it and keep the activations after all.
    engine.flush()
    return with_tensors(output, engine.with_rule([*weights, *tensors_in(saved)], tensors_in(output), rule))


def check_inputs(cell: Cell, args: Arguments, kwargs: Keywords) -> None:
    """Checks a call against the tensors given to `set_inputs`, in which a size of None or -1 is free."""
    declared: dict[Any, Any] = dict([*enumerate(cell._dynamic_inputs or ()), *cell._dynamic_keywords.items()])
    given: dict[Any, Any] = dict(enumerate(args))
    if cell._dynamic_keywords:
        given |= inspect.signature(cell.construct).bind(*args, **kwargs).arguments
    elif len(declared) != len(args) + len(kwargs):
        raise ValueError(f"{cell.cls_name}: set_inputs declared {len(declared)} inputs, got {len(args) + len(kwargs)}")
    for key, expected in declared.items():
        actual = given.get(key, expected)
        if not isinstance(expected, Tensor):
            continue
        if not isinstance(actual, Tensor) or actual.dtype != expected.dtype:
            got = actual.dtype if isinstance(actual, Tensor) else type(actual).__name__
            raise TypeError(f"{cell.cls_name}: set_inputs declared input {key!r} as {expected.dtype}, got {got}")
        fits = len(expected.shape) == len(actual.shape) and all(
            size in (None, -1, other) for size, other in zip(expected.shape, actual.shape, strict=True)
        )
        if not fits and expected.shape != (-2,):
            raise ValueError(
                f"{cell.cls_name}: set_inputs declared input {key!r} with shape {expected.shape}, got {actual.shape}"
            )
