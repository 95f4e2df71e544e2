"""A cell's parameters and buffers as a dictionary, keyed by attribute path."""

from __future__ import annotations

from collections.abc import Mapping
from typing import TYPE_CHECKING, Any, NamedTuple

from mindspore._native import arithmetic, creation, indexing
from mindspore.common.tensor import Tensor

if TYPE_CHECKING:
    from mindspore.nn.cell import Cell

_EXTRA_STATE = "_extra_state"


class IncompatibleKeys(NamedTuple):
    """What `load_state_dict` could not match."""

    missing_keys: list[str]
    unexpected_keys: list[str]


def _own_tensors(cell: Cell) -> dict[str, Tensor]:
    buffers = {name: buffer for name, buffer in cell._buffers.items() if name not in cell._transient_buffers}
    return {name: tensor for name, tensor in {**cell._params, **buffers}.items() if tensor is not None}


def _children(cell: Cell) -> dict[str, Cell]:
    return {name: child for name, child in cell._cells.items() if child is not None}


def _has_extra_state(cell: Cell, method: str) -> bool:
    """Whether a subclass overrides `method`."""
    return sum(method in vars(cls) for cls in type(cell).__mro__) > 1


def save(cell: Cell, destination: dict[str, Any], prefix: str, keep_vars: bool) -> None:
    for hook in tuple(cell._hooks.state_dict_pre):
        hook.function(cell, prefix, keep_vars)
    destination.update({prefix + name: tensor for name, tensor in _own_tensors(cell).items()})
    if _has_extra_state(cell, "get_extra_state"):
        destination[prefix + _EXTRA_STATE] = cell.get_extra_state()
    for name, child in _children(cell).items():
        child.state_dict(destination=destination, prefix=f"{prefix}{name}.", keep_vars=keep_vars)
    for hook in tuple(cell._hooks.state_dict_post):
        hook.function(cell, destination, prefix, {})


class _Loader:
    """Matches the keys of a dictionary with the tensors of a cell."""

    def __init__(self, state: Mapping[str, Any], strict: bool) -> None:
        self.state, self.strict = dict(state), strict
        self.keys = IncompatibleKeys([], [])
        self.errors: list[str] = []
        self.writes: list[tuple[Tensor, Tensor]] = []
        self.extras: list[tuple[Cell, Any]] = []

    def match(self, cell: Cell, state: dict[str, Any], prefix: str) -> None:
        for hook in tuple(cell._hooks.load_state_dict_pre):
            hook.function(cell, state, prefix, {}, self.strict, *self.keys, self.errors)
        for name, tensor in _own_tensors(cell).items():
            key = prefix + name
            if key not in state:
                self.keys.missing_keys.append(key)
            elif not isinstance(value := state.pop(key), Tensor):
                self.errors.append(f"'{key}' must be a Tensor, got {type(value).__name__}")
            elif value.shape != tensor.shape:
                self.errors.append(f"'{key}' must have shape {tensor.shape}, got {value.shape}")
            else:
                self.writes.append((tensor, creation.stop_gradient(arithmetic.cast(value, tensor.dtype))))
        if _has_extra_state(cell, "set_extra_state"):
            if prefix + _EXTRA_STATE in state:
                self.extras.append((cell, state.pop(prefix + _EXTRA_STATE)))
            else:
                self.keys.missing_keys.append(prefix + _EXTRA_STATE)
        shares: dict[str, dict[str, Any]] = {name: {} for name in _children(cell)}
        for key, value in state.items():
            share = shares.get(key.removeprefix(prefix).partition(".")[0])
            if share is None:
                self.keys.unexpected_keys.append(key)
            else:
                share[key] = value
        for name, child in _children(cell).items():
            self.match(child, shares[name], f"{prefix}{name}.")

    def finish(self, cell: Cell) -> None:
        for child in _children(cell).values():
            self.finish(child)
        for hook in tuple(cell._hooks.load_state_dict_post):
            hook.function(cell, self.keys)


def load(cell: Cell, state: Mapping[str, Any], strict: bool) -> IncompatibleKeys:
    if not isinstance(state, Mapping):
        raise TypeError(f"load_state_dict: 'state_dict' must be a dict, got {type(state).__name__}")
    loader = _Loader(state, strict)
    loader.match(cell, loader.state, "")
    # The post-hooks see the new values and may forgive keys, so the writes come first and are undone on failure.
    before = [(tensor, creation.stop_gradient(tensor)) for tensor, _ in loader.writes]
    for tensor, value in loader.writes:
        indexing.assign(tensor, value)
    loader.finish(cell)
    if strict:
        kinds = zip(("missing", "unexpected"), loader.keys, strict=True)
        loader.errors += [f"{kind} keys: {', '.join(keys)}" for kind, keys in kinds if keys]
    if loader.errors:
        for tensor, value in before:
            indexing.assign(tensor, value)
        raise RuntimeError(f"load_state_dict: the state does not fit {cell.cls_name}: {'; '.join(loader.errors)}")
    for owner, extra in loader.extras:
        owner.set_extra_state(extra)
    return loader.keys
