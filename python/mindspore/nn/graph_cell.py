"""Running a loaded model as a cell."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any

from mindspore._native import export
from mindspore.common._nested import tensors_in
from mindspore.common.parameter import Parameter
from mindspore.common.tensor import Tensor
from mindspore.nn.cell import Cell

__all__ = ["GraphCell"]


class FuncGraph:
    """What `mindspore.load` returns, for `GraphCell` to run."""

    def __init__(self, model: Any) -> None:
        self._model = model


class GraphCell(Cell):
    """A cell that runs `graph` with parameters of its own. It can be differentiated and exported like any other.

    `params_init` replaces the values of parameters by name; names that the graph lacks are ignored.
    """

    def __init__(
        self, graph: FuncGraph, params_init: Mapping[str, Tensor] | None = None, obf_random_seed: int | None = None
    ) -> None:
        super().__init__()
        if obf_random_seed is not None:
            raise NotImplementedError("GraphCell: obfuscated models ('obf_random_seed') are not supported")
        if not isinstance(graph, FuncGraph):
            raise TypeError(f"GraphCell: 'graph' must be what mindspore.load returns, got {type(graph).__name__}")
        if not isinstance(params_init, Mapping | None):
            raise TypeError(f"GraphCell: 'params_init' must be a dict, got {type(params_init).__name__}")
        given = params_init or {}
        for name, value in given.items():
            if not isinstance(name, str) or not isinstance(value, Tensor):
                raise TypeError(f"GraphCell: 'params_init' must map names to tensors, got {name!r}: {value!r:.100}")
        self.graph = graph
        self._weights: list[Parameter] = []
        for name, stored in export.parameters(graph._model):
            value = given.get(name, stored)
            if (value.shape, value.dtype) != (stored.shape, stored.dtype):
                raise ValueError(
                    f"GraphCell: '{name}' must be {stored.dtype} of shape {stored.shape}, "
                    f"got {value.dtype} of shape {value.shape}"
                )
            self._weights.append(Parameter(value, name))
            # Not attributes, since a file's names could hide the cell's own.
            self._params[f"{name}_{len(self._params)}" if name in self._params else name] = self._weights[-1]

    def construct(self, *inputs: Any) -> Any:
        for position, value in enumerate(inputs):
            if not tensors_in(value):
                raise TypeError(
                    f"GraphCell: input {position} must be a Tensor, got {value!r:.100}; "
                    "other arguments of 'export' became constants, and are not passed again"
                )
        return export.run(self.graph._model, self._weights, tensors_in(inputs))
