"""MindSpore's module paths, such as `ops.operations.nn_ops`, as views of the packages that hold the definitions."""

from __future__ import annotations

import functools
import sys
from collections.abc import Callable, Container, Iterable
from importlib.machinery import PathFinder
from types import ModuleType
from typing import Any

Fallback = Callable[[str], Any]


def _exported(package: str, hidden: Container[str]) -> list[str]:
    names = vars(sys.modules[package]).items()
    return [name for name, value in names if not (name[0] == "_" or name in hidden or isinstance(value, ModuleType))]


def limit_star_import(package: str, hidden: Container[str] = (), modules: Iterable[str] = ()) -> None:
    """Keeps `hidden` and all but those `modules` out of `import *`: `nn.math` would replace a program's `math`."""
    vars(sys.modules[package])["__all__"] = [*_exported(package, hidden), *modules]


def _look_up(path: str, package: str, fallback: Fallback | None, hidden: Container[str], name: str) -> Any:
    names = vars(sys.modules[package])
    if name == "__all__":
        return _exported(package, hidden)
    if name in names and not name.startswith("__"):
        return names[name]
    if fallback is None or (found := fallback(name)) is None:
        raise AttributeError(f"module '{path}' has no attribute '{name}'")
    return found


def add_paths(
    package: str, paths: dict[str, str], fallback: Fallback | None = None, hidden: Container[str] = ()
) -> None:
    """Makes every name of `package` importable from the modules that `paths` lists by parent, parents first.

    `fallback` gives the value of any other name, or None. `hidden` names stay out of their `import *`.
    """
    for parent_path, names in paths.items():
        parent = sys.modules[f"{package}.{parent_path}".rstrip(".")]
        for name in names.split():
            path = f"{parent.__name__}.{name}"
            if path not in sys.modules:
                if PathFinder.find_spec(path, vars(parent).get("__path__", [])):
                    continue
                sys.modules[path] = ModuleType(path, f"A view of `{package}`.")
                vars(parent).setdefault(name, sys.modules[path])
            look_up = functools.partial(_look_up, path, package, fallback, hidden)
            vars(sys.modules[path]).setdefault("__getattr__", look_up)
