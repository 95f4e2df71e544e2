"""Pipelines as JSON: each source and operation with the arguments that it was given."""

from __future__ import annotations

import enum
import inspect
import json
import logging
import os
import sys
from collections.abc import Mapping
from typing import Any

import numpy as np

import mindspore.dataset
from mindspore._native import Type
from mindspore.common import dtype as mstype
from mindspore.dataset import arguments
from mindspore.dataset.pipeline import ConcatDataset, Dataset, ZipDataset
from mindspore.dataset.samplers import BuiltinSampler
from mindspore.dataset.schema import Schema
from mindspore.dataset.sources.base import MappableDataset

__all__ = ["compare", "deserialize", "serialize", "show"]

_PACKAGE = "mindspore.dataset"
_OPERATIONS = {
    name.title().replace("_", ""): name
    for name in (
        "batch",
        "bucket_batch_by_length",
        "filter",
        "map",
        "padded_batch",
        "project",
        "rename",
        "repeat",
        "shuffle",
        "skip",
        "sync_wait",
        "take",
        "_part",
    )
}


def _is_ours(kind: type) -> bool:
    return kind.__module__.startswith(f"{_PACKAGE}.")


def _given(function: Any, made: Any) -> dict[str, Any]:
    """The arguments that `function` made an object with, by name. Tuning hints are left out."""
    args, kwargs = made._arguments
    bound = inspect.signature(function).bind_partial(None, *args, **kwargs)
    bound.apply_defaults()
    _, *named = bound.arguments.items()
    given = dict(named)
    given.update(given.pop("kwargs", {}))
    return {name: _encoded(value) for name, value in given.items() if name != "num_parallel_workers"}


def _encoded(value: Any) -> Any:
    kind = type(value)
    if isinstance(value, enum.Enum):
        return {"$enum": kind.__name__, "module": kind.__module__, "name": value.name}
    if isinstance(value, np.generic | os.PathLike):
        return value.item() if isinstance(value, np.generic) else os.fspath(value)
    if value is None or isinstance(value, bool | int | float | str):
        return value
    if isinstance(value, list | tuple):
        return {"$tuple": list(map(_encoded, value))} if isinstance(value, tuple) else list(map(_encoded, value))
    if isinstance(value, Mapping):
        return {"$dict": [[_encoded(key), _encoded(item)] for key, item in value.items()]}
    if isinstance(value, np.ndarray) and value.dtype.kind in "biufU":
        return {"$array": value.tolist(), "dtype": value.dtype.str}
    if isinstance(value, Type | np.dtype) or (isinstance(value, type) and issubclass(value, np.generic)):
        return {"$dtype": np.dtype(mstype.dtype_to_nptype(value) if isinstance(value, Type) else value).name}
    if isinstance(value, Schema):
        return {"$schema": json.loads(value.to_json())}
    if _is_ours(kind) and hasattr(value, "_arguments"):
        child = {"child": _encoded(value.child_sampler)} if getattr(value, "child_sampler", None) else {}
        return {
            "tensor_op_name": kind.__name__,
            "module": kind.__module__,
            "tensor_op_params": _given(kind.__init__, value),
            **child,
        }
    return {
        "tensor_op_name": getattr(value, "__name__", kind.__name__),
        "python_module": getattr(value, "__module__", None),
    }


def _class(module: Any, name: Any) -> Any:
    """Only this package's own classes are made, whatever a file says."""
    found = getattr(sys.modules.get(module), str(name), None)
    if not isinstance(found, type) or not _is_ours(found):
        raise RuntimeError(f"deserialize: {name!r} is Python code or data of the user's, which JSON cannot hold")
    return found


def _decoded(value: Any) -> Any:
    match value:
        case list():
            return list(map(_decoded, value))
        case {"$tuple": items}:
            return tuple(_decoded(items))
        case {"$dict": items}:
            return dict(_decoded(items))
        case {"$array": items, "dtype": dtype}:
            return np.array(items, dtype)
        case {"$dtype": name}:
            return mstype.pytype_to_dtype(np.dtype(name).type)
        case {"$enum": kind, "module": module, "name": name}:
            return _class(module, kind)[name]
        case {"$schema": content}:
            schema = Schema()
            schema.from_json(content)
            return schema
        case {"tensor_op_name": name}:
            made = _class(value.get("module"), name)(**_decoded_arguments(value["tensor_op_params"]))
            if "child" in value and isinstance(made, BuiltinSampler):
                made.add_child(_decoded(value["child"]))
            return made
    return value


def _decoded_arguments(given: Mapping[str, Any]) -> dict[str, Any]:
    return {name: _decoded(value) for name, value in given.items()}


def _tree(dataset: Dataset) -> dict[str, Any]:
    kind, children = type(dataset), list(map(_tree, dataset.children))
    if dataset._made_by is not None:
        given = _given(getattr(Dataset, dataset._made_by), dataset)
        if not isinstance(given.get("operations", []), list):
            given["operations"] = given["operations"].get("$tuple", [given["operations"]])
        return {"op_type": dataset._made_by.title().replace("_", ""), **given, "children": children}
    if children:
        sampler = _encoded(getattr(dataset, "sampler", None))
        return {"op_type": kind.__name__.removesuffix("Dataset"), "sampler": sampler, "children": children}
    tree = {"op_type": kind.__name__, **_given(kind.__init__, dataset), "children": []}
    if isinstance(dataset, MappableDataset) and dataset._has_own_samplers:
        tree["samplers"] = _encoded(dataset._samplers)
    return tree


def _dataset(tree: Mapping[str, Any]) -> Dataset:
    given = dict(tree)
    kind, children = given.pop("op_type"), list(map(_dataset, given.pop("children")))
    options = _decoded_arguments(given)
    made: Dataset
    if kind in _OPERATIONS:
        made = getattr(Dataset, _OPERATIONS[kind])(children[0], **options)
    elif kind == "Zip":
        made = ZipDataset(children)
    elif kind == "Concat":
        made = joined = ConcatDataset(children)
        if options["sampler"] is not None:
            joined.use_sampler(options["sampler"])
    else:
        chain = options.pop("samplers", None)
        made = _class(mindspore.dataset.__name__, kind)(**options)
        if chain is not None and isinstance(made, MappableDataset):
            made._set_samplers(chain)
    return made


def serialize(dataset: Dataset, json_filepath: str = "") -> dict[str, Any]:
    """The pipeline as a dict, which is also written to a file if one is named. Functions are only named in it."""
    tree = _tree(arguments.instance("serialize", "dataset", dataset, Dataset))
    if json_filepath:
        with open(json_filepath, "w", encoding="utf-8") as file:
            json.dump(tree, file, indent=2)
    return tree


def deserialize(input_dict: Mapping[str, Any] | None = None, json_filepath: str | None = None) -> Dataset | None:
    """The pipeline that `serialize` described in a dict or a file. It cannot hold the user's functions or arrays."""
    try:
        if json_filepath is not None:
            with open(json_filepath, encoding="utf-8-sig") as file:
                input_dict = json.load(file)
        return None if input_dict is None else _dataset(input_dict.get("tree", input_dict))
    except (KeyError, IndexError, TypeError, AttributeError, json.JSONDecodeError) as error:
        raise RuntimeError(f"deserialize: this is no pipeline that can be made again: {error!r}") from error


def show(dataset: Dataset, indentation: int | None = 2) -> None:
    """Logs the pipeline at the level INFO."""
    logging.getLogger("mindspore").info(json.dumps(serialize(dataset), indent=indentation))


def compare(pipeline1: Dataset, pipeline2: Dataset) -> bool:
    """Whether `serialize` describes two pipelines alike."""
    return serialize(pipeline1) == serialize(pipeline2)
