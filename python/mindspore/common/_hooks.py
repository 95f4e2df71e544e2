"""Hooks, and those on the gradient of a tensor."""

from __future__ import annotations

import weakref
from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING, Any

from mindspore._native import engine

if TYPE_CHECKING:
    from mindspore.common._tracing import KeptCall
    from mindspore.common.tensor import Tensor

# The calls whose tapes have ended, but whose gradients may yet be taken.
kept_calls: weakref.WeakSet[KeptCall] = weakref.WeakSet()


class HookHandle:
    """Keeps a hook in a list of hooks until `remove` is called."""

    def __init__(self, hooks: list[HookHandle], function: Callable[..., Any], prepend: bool = False, **options: bool):
        if not callable(function):
            raise TypeError(f"a hook must be callable, got {function!r}")
        self.function = function
        self.options = options
        self._hooks = hooks
        hooks.insert(0 if prepend else len(hooks), self)

    def remove(self) -> None:
        """Stops the hook from being called."""
        if self in self._hooks:
            self._hooks.remove(self)

    def __enter__(self) -> HookHandle:
        return self

    def __exit__(self, *exception: object) -> None:
        self.remove()


def hooked(gradient: Tensor, hooks: list[HookHandle] | None) -> Tensor:
    """`gradient` after each hook has had its turn to replace it."""
    for hook in tuple(hooks or ()):
        replacement = hook.function(gradient)
        gradient = gradient if replacement is None else replacement
    return gradient


def as_rule(hooks: list[HookHandle]) -> Callable[[Sequence[Tensor]], list[Tensor]]:
    return lambda gradients: [hooked(gradients[0], hooks)]


def attach(tensor: Tensor, hooks: list[HookHandle]) -> bool:
    """Has the tape call whichever `hooks` are left by then. Gives False if `tensor` is not being traced."""
    return engine.add_hook(tensor, as_rule(hooks))


def lasting_hooks(tensor: Tensor) -> list[HookHandle]:
    """The hooks that apply whenever a gradient is taken with respect to `tensor`."""
    hooks: list[HookHandle] = vars(tensor).get("_gradient_hooks") or []
    vars(tensor)["_gradient_hooks"] = hooks
    return hooks


def register_hook(self: Tensor, hook: Callable[[Tensor], Tensor | None]) -> HookHandle:
    """Calls `hook` with the whole gradient of this tensor. What it returns, unless None, replaces the gradient."""
    hooks: list[HookHandle] = []
    if not attach(self, hooks):
        hooks = lasting_hooks(self)
        for call in () if hooks else list(kept_calls):
            call.attach(self, hooks)
    return HookHandle(hooks, hook)
