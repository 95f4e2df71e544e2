"""Gradient rules that users write."""

from __future__ import annotations

import functools
import inspect
from collections.abc import Callable, Sequence
from typing import Any

from mindspore._native import engine
from mindspore.common._nested import as_tuple, snapshot, tensors_in, with_tensors
from mindspore.common._tracing import Arguments, Keywords, seeds_for
from mindspore.common.differentiation import _no_grad
from mindspore.common.tensor import Tensor


def by_position(function: Callable[..., Any], args: Arguments, kwargs: Keywords) -> tuple[Arguments, Keywords]:
    """The same call with as few keywords as `function` allows, since a `bprop` has gradients by position."""
    if not kwargs:
        return args, kwargs
    bound = inspect.signature(function).bind(*args, **kwargs)
    bound.apply_defaults()
    return bound.args, bound.kwargs


def call_with_bprop(
    name: str,
    function: Callable[..., Any],
    bprop: Callable[..., Any],
    args: Arguments,
    kwargs: Keywords,
    weights: Sequence[Tensor] = (),
) -> Any:
    """`function(*args, **kwargs)`, whose gradients come from `bprop(*args, out, dout, **kwargs)`.

    That returns one for each argument, or a pair of those and a dict with those of `weights`.
    """
    if not engine.is_tracing():
        return function(*args, **kwargs)
    saved = snapshot(args)

    def rule(dys: tuple[Tensor, ...]) -> list[Tensor | None]:
        returned, of_weights = as_tuple(bprop(*saved, out, with_tensors(out, dys), **kwargs)), {}
        if weights and len(returned) == 2 and isinstance(returned[1], dict):
            returned, of_weights = as_tuple(returned[0]), returned[1]
        if len(returned) != len(saved):
            raise TypeError(
                f"{name}.bprop must return one gradient for each of {len(saved)} inputs, got {len(returned)}"
            )
        gradients: list[Tensor | None] = []
        for argument, gradient in zip(saved, returned, strict=True):
            gradients += [None] * len(tensors_in(argument)) if gradient is None else seeds_for(argument, gradient)
        return gradients + [of_weights.get(weight) for weight in weights]

    with _no_grad():
        output = function(*args, **kwargs)
    output = with_tensors(output, engine.with_rule([*tensors_in(saved), *weights], tensors_in(output), rule))
    out: Any = snapshot(output)
    return output


def custom_vjp(fn: Callable[..., Any] | None = None) -> Any:
    """Gives a function the method `defbwd(bprop)`, after which `bprop(*args, out, dout)` gives its gradients."""
    if fn is None:
        return custom_vjp
    rules: list[Callable[..., Any]] = []

    @functools.wraps(fn)
    def ruled(*args: Any, **kwargs: Any) -> Any:
        if not rules:
            return fn(*args, **kwargs)
        return call_with_bprop(ruled.__name__, fn, rules[-1], *by_position(fn, args, kwargs))

    vars(ruled)["defbwd"] = rules.append
    return ruled
