"""Export to ONNX."""

from __future__ import annotations

import os
from collections.abc import Mapping
from typing import Any

from mindspore._native import export as _native
from mindspore.common._nested import tensors_in
from mindspore.train import _tracing

__all__ = ["export"]


def _axis_names(name: str, axes: object) -> Mapping[int, str]:
    if isinstance(axes, list | tuple):
        axes = {axis: f"{name}_axis{axis}" for axis in axes}
    if not isinstance(axes, Mapping) or not all(isinstance(k, int) and isinstance(v, str) for k, v in axes.items()):
        raise ValueError(f"export: 'dynamic_axes' must map the axes of '{name}' to names, got {axes!r}")
    return axes


def export(
    net: _tracing.Network,
    *inputs: Any,
    file_name: str | os.PathLike[str],
    input_names: list[str] | None = None,
    output_names: list[str] | None = None,
    export_params: bool = True,
    keep_initializers_as_inputs: bool = False,
    dynamic_axes: Mapping[str, Mapping[int, str]] | None = None,
) -> None:
    """Writes a Cell or a function as an ONNX model, and adds ".onnx" to the name if it is missing.

    Inputs and outputs are called "input0", "output0" and so on, unless they are given names. `dynamic_axes`, such as
    `{"image": {0: "batch"}}`, lets sizes vary; axes of one name have one size. Without `export_params` the weights
    are inputs, and with `keep_initializers_as_inputs` they are stored but may be replaced by inputs.
    """
    for argument, names in (("input_names", input_names), ("output_names", output_names)):
        if names is not None and not (isinstance(names, list) and all(isinstance(name, str) for name in names)):
            raise ValueError(f"export: '{argument}' must be a list of str, got {names!r}")
    if not isinstance(dynamic_axes, Mapping | None):
        raise ValueError(f"export: 'dynamic_axes' must be a dict, got {dynamic_axes!r}")
    path, inputs = _tracing.file_path("export", file_name, ".onnx"), _tracing.described_inputs(net, inputs)
    given = input_names or []
    names = given + [f"input{position}" for position in range(len(given), len(tensors_in(inputs)))]
    axes = {name: _axis_names(name, named) for name, named in (dynamic_axes or {}).items()}
    program = _tracing.trace(net, inputs, {position: axes.get(name, {}) for position, name in enumerate(names)}, True)
    of_outputs = [(name, *axis) for name, named in axes.items() if name not in names for axis in named.items()]
    options = of_outputs, export_params, keep_initializers_as_inputs
    _native.write_onnx(program, path, given, output_names or [], *options, None)
