"""Packages that only a few transforms need, and that are extras of this one."""

import importlib
from typing import Any


def optional_package(call: str, name: str) -> Any:
    try:
        return importlib.import_module(name)
    except ModuleNotFoundError as error:
        raise ModuleNotFoundError(f"{call} needs the package '{name}': pip install {name}", name=name) from error
