"""Lists the public ops, and finds out which of them a piece of code calls.

As a script, it runs the given tests and writes the names that they call to a file: `public_ops.py FILE TEST...`.
"""

import contextlib
import functools
import importlib
import inspect
import sys
from pathlib import Path

import pytest

import mindspore as ms

MODULES = ["ops", "mint", "mint.nn.functional", "mint.special", "mint.linalg", "numpy", "numpy.fft"]
MODULES += ["scipy.fft", "scipy.linalg"]


def _identity(value):
    """What `watch` sees when `value` is called, or None if that is not one of our ops."""
    value = getattr(value, "fget", None) or getattr(value, "__func__", value)
    if isinstance(value, functools.partial):
        return _identity(value.func)
    if isinstance(value, ms.ops.Primitive):
        return type(value)
    if not (getattr(value, "__module__", None) or "mindspore").startswith(("mindspore", "_native")):
        return None
    if inspect.isclass(value):
        return value if any("__call__" in vars(base) for base in value.__mro__) else None
    if inspect.isfunction(value):
        # The functions that one factory makes share their code, and differ in what they close over.
        return value.__code__, *(id(cell.cell_contents) for cell in value.__closure__ or ())
    return value if inspect.isbuiltin(value) else None


@functools.cache
def public_ops():
    """The identity of each function, operator class and Tensor method, by its name."""
    found = {f"Tensor.{name}": inspect.getattr_static(ms.Tensor, name) for name in dir(ms.Tensor)}
    for path in MODULES:
        with contextlib.suppress(ModuleNotFoundError):
            module = importlib.import_module(f"mindspore.{path}")
            found |= {f"{path}.{name}": getattr(module, name) for name in getattr(module, "__all__", dir(module))}
    identities = {name: _identity(value) for name, value in found.items() if "._" not in name}
    return {name: identity for name, identity in identities.items() if identity is not None}


@contextlib.contextmanager
def watch(called):
    """Adds to the set `called` the names of the public ops that the body calls."""
    seen = set()

    def profile(frame, event, argument):
        if event == "call":
            code = frame.f_code
            seen.add((code, *(id(frame.f_locals.get(name)) for name in code.co_freevars)))
        elif event == "c_call" and inspect.ismodule(argument.__self__):
            seen.add(argument)

    # Many operator classes call a plain function, whose frame would not show the class.
    def noting_the_class(call):
        def noting(self, *args, **kwargs):
            seen.update(type(self).__mro__)
            return call.__get__(self, type(self))(*args, **kwargs)

        return noting

    classes = {identity for identity in public_ops().values() if inspect.isclass(identity)}
    owners = {next(base for base in cls.__mro__ if "__call__" in vars(base)) for cls in classes}
    calls = {owner: vars(owner)["__call__"] for owner in owners}
    for owner, call in calls.items():
        owner.__call__ = noting_the_class(call)
    sys.setprofile(profile)
    try:
        yield
    finally:
        sys.setprofile(None)
        for owner, call in calls.items():
            owner.__call__ = call
        called.update(name for name, identity in public_ops().items() if identity in seen)


class _WatchTests:
    def __init__(self):
        self.called = set()

    @pytest.hookimpl(wrapper=True)
    def pytest_runtestloop(self):
        with watch(self.called):
            return (yield)


if __name__ == "__main__":
    plugin = _WatchTests()
    status = pytest.main(["--quiet", "-p", "no:cacheprovider", *sys.argv[2:]], plugins=[plugin])
    Path(sys.argv[1]).write_text("\n".join(sorted(plugin.called)))
    sys.exit(status)
