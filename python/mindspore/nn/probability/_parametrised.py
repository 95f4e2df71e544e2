"""What distributions and bijectors share: named parameters that broadcast together."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any, ClassVar

import numpy as np

from mindspore._native import Type, arithmetic
from mindspore.common.dtype import float32, float64
from mindspore.common.parameter import Parameter
from mindspore.common.tensor import Tensor
from mindspore.nn.cell import Cell

_PARAMETER_TYPES = (int, float, list, tuple, np.number, np.ndarray, Tensor, type(None))


class Parametrised(Cell):
    """A cell whose first argument names the method to run."""

    _METHODS: ClassVar[frozenset[str]]

    def __init__(self, name: str, dtype: Type | None, param: Mapping[str, Any] | None) -> None:
        super().__init__()
        if not isinstance(name, str):
            raise TypeError(f"{self.cls_name}: 'name' must be a str, got {name!r}")
        if dtype is not None and not isinstance(dtype, Type):
            raise TypeError(f"{self.cls_name}: 'dtype' must be a dtype such as mindspore.float32, got {dtype!r}")
        self._name, self._dtype = name, dtype
        self._parameters = {key: value for key, value in (param or {}).items() if key != "self" and key[0] != "_"}
        self.default_parameters: list[Any] = []
        self.parameter_names: list[str] = []

    @property
    def name(self) -> str:
        """The name that it was given."""
        return self._name

    @property
    def dtype(self) -> Any:
        """A distribution's type of samples, or the only type that a bijector accepts, if it has one."""
        return self._dtype

    @property
    def parameters(self) -> dict[str, Any]:
        """The arguments of the constructor."""
        return self._parameters

    @property
    def batch_shape(self) -> Any:
        """The shape that the parameters broadcast to, or None if one was left out."""
        if any(parameter is None for parameter in self.default_parameters):
            return None
        return np.broadcast_shapes(*(parameter.shape for parameter in self.default_parameters))

    @property
    def is_scalar_batch(self) -> bool:
        """Whether no parameter has an axis."""
        return all(parameter is None or parameter.ndim == 0 for parameter in self.default_parameters)

    def _common_dtype(self, values: Mapping[str, Any]) -> Type | None:
        """The one floating-point dtype of the arrays and tensors among `values`, in which float64 counts as float32."""
        found = {
            name: value.dtype if isinstance(value, Tensor) else Tensor(np.zeros(0, value.dtype)).dtype
            for name, value in values.items()
            if isinstance(value, Tensor | np.ndarray)
        }
        dtypes = {float32 if dtype is float64 else dtype for dtype in found.values() if dtype.is_floating_point}
        if len(dtypes) > 1:
            raise TypeError(f"{self.cls_name}: the parameters must have one dtype, got {found}")
        return next(iter(dtypes), None)

    def _store_parameter(self, value: Any, name: str, dtype: Type) -> Any:
        """Lists a parameter. A tensor is kept as it is, so that gradients and later writes reach it."""
        if isinstance(value, bool) or not isinstance(value, _PARAMETER_TYPES):
            raise TypeError(f"{self.cls_name}: '{name}' must be a number, a list, an array or a Tensor, got {value!r}")
        if isinstance(value, Parameter):
            setattr(self, f"_{name}_parameter", value)
        elif value is not None and not isinstance(value, Tensor):
            value = Tensor(value, dtype)
        shapes = [each.shape for each in (*self.default_parameters, value) if each is not None]
        try:
            np.broadcast_shapes(*shapes)
        except ValueError:
            raise ValueError(f"{self.cls_name}: the parameters must broadcast together, got shapes {shapes}") from None
        self.default_parameters.append(value)
        self.parameter_names.append(name)
        return value

    def _check_value(self, value: Any, name: str) -> Tensor:
        if not isinstance(value, Tensor):
            raise TypeError(f"{self.cls_name}: '{name}' must be a Tensor, got {type(value).__name__}")
        return value

    def cast(self, value: Tensor, dtype: Type) -> Tensor:
        """`ops.cast`, for subclasses."""
        return arithmetic.cast(value, dtype)

    def extend_repr(self) -> str:
        if not self.is_scalar_batch:
            return f"batch_shape = {self.batch_shape}"
        pairs = zip(self.parameter_names, self.default_parameters, strict=True)
        return ", ".join(f"{name} = {value}" for name, value in pairs)

    def _missing(self, method: str) -> NotImplementedError:
        return NotImplementedError(f"{self.cls_name}: '{method}' is not implemented")

    def construct(self, name: str, *args: Any, **kwargs: Any) -> Any:
        """Runs the method called `name`."""
        if name not in self._METHODS:
            raise self._missing(name)
        return getattr(self, name)(*args, **kwargs)


def parameter_at(position: int, doc: str) -> Any:
    """The property that shows one of the parameters."""
    return property(lambda self: self.default_parameters[position], doc=doc)
