"""The types of tensor elements, and their counterparts in Python and NumPy."""

import builtins
import enum
from typing import Any

import numpy as np

from mindspore import _native
from mindspore._native import Type, arrays

__all__ = [
    "QuantDtype", "TensorType", "Type", "bfloat16", "bool_", "byte", "cdouble", "cfloat", "complex64", "complex128",
    "double", "dtype_to_nptype", "dtype_to_pytype", "float16", "float32", "float64", "float_", "get_py_obj_dtype",
    "half", "int8", "int16", "int32", "int64", "int_", "intc", "intp", "list_", "long", "number", "pytype_to_dtype",
    "short", "single", "string", "tensor_type", "tuple_", "type_none", "ubyte", "uint", "uint8", "uint16", "uint32",
    "uint64", "uintc", "uintp", "ushort",
]  # fmt: skip

# `bool`, `int` and `float` stay out of `__all__`, where they would hide the built-in types.
bool_ = bool = _native.Bool
int8 = byte = _native.Int8
int16 = short = _native.Int16
int32 = intc = int = _native.Int32
int64 = intp = long = _native.Int64
uint8 = ubyte = _native.UInt8
uint16 = ushort = _native.UInt16
uint32 = uintc = _native.UInt32
uint64 = uintp = _native.UInt64
float16 = half = _native.Float16
bfloat16 = _native.BFloat16
float32 = single = float = _native.Float32
float64 = double = _native.Float64
complex64 = cfloat = _native.Complex64
complex128 = cdouble = _native.Complex128

int_type = (int8, int16, int32, int64)
uint_type = (uint8, uint16, uint32, uint64)
float_type = (float16, float32, float64, bfloat16)
complex_type = (complex64, complex128)
signed_type = int_type + float_type + complex_type
number_type = int_type + uint_type + float_type + complex_type
all_types = (bool_, *number_type)


class Kind:
    """A family of types, such as all numbers. It names what a function accepts, and is no tensor's dtype."""

    def __init__(self, name: str, members: tuple[Type, ...] = ()) -> None:
        self._name, self._members = name, members

    def __repr__(self) -> str:
        return self._name

    def __eq__(self, other: object) -> builtins.bool:
        return isinstance(other, Kind) and self._name == other._name

    def __hash__(self) -> builtins.int:
        return hash(self._name)

    def __instancecheck__(self, dtype: object) -> builtins.bool:
        return isinstance(dtype, Type) and dtype in self._members


class TensorType(Kind):
    """The type of the tensors of one dtype, or of all tensors."""

    def __init__(self, element: Type | None = None) -> None:
        super().__init__("Tensor" if element is None else f"Tensor[{element}]")
        self._element = element

    def element_type(self) -> Type | None:
        """The dtype."""
        return self._element


number = Kind("Number", all_types)
int_ = Int = Kind("Int", int_type)
uint = Kind("UInt", uint_type)
float_ = Float = Kind("Float", (float16, float32, float64))
string = Kind("String")
list_ = Kind("List")
tuple_ = Kind("Tuple")
type_none = Kind("None")
function = Kind("Func")
tensor_type = TensorType()


_KINDS: dict[type[Any], Kind] = {list: list_, tuple: tuple_, str: string, type(None): type_none}


class QuantDtype(enum.Enum):
    """The integer types that quantisation aims at."""

    INT1, INT2, INT3, INT4, INT5, INT6, INT7, INT8 = range(8)
    INT9, INT10, INT11, INT12, INT13, INT14, INT15, INT16 = range(8, 16)
    UINT1, UINT2, UINT3, UINT4, UINT5, UINT6, UINT7, UINT8 = range(100, 108)
    UINT9, UINT10, UINT11, UINT12, UINT13, UINT14, UINT15, UINT16 = range(108, 116)

    def __str__(self) -> str:
        return self.name

    def value(self) -> Any:  # type: ignore[override]
        """The type's number. In MindSpore this is a method."""
        return self._value_


def _checked(call: str, dtype: object) -> Type:
    if not isinstance(dtype, Type):
        raise TypeError(f"{call}: 'type_' must be a dtype such as mindspore.float32, got {dtype!r}")
    return dtype


def dtype_to_nptype(type_: Type) -> type[Any]:
    """The NumPy scalar type of a dtype."""
    numpy_dtype: np.dtype[Any] = arrays.to_numpy_dtype(_checked("dtype_to_nptype", type_))
    return numpy_dtype.type


def type_size_in_bytes(dtype: Type) -> builtins.int:
    """Bytes per element."""
    return _checked("type_size_in_bytes", dtype).itemsize


def dtype_to_pytype(type_: Type | Kind) -> type[Any]:
    """The Python type that holds an element of a dtype, or that a kind such as `list_` stands for."""
    for python_type, kind in _KINDS.items():
        if kind == type_:
            return python_type
    dtype = _checked("dtype_to_pytype", type_)
    if dtype.is_complex:
        return complex
    if dtype.is_floating_point:
        return builtins.float
    return builtins.bool if dtype is bool_ else builtins.int


def pytype_to_dtype(obj: Any) -> Type:
    """The dtype of a Python number type, a NumPy scalar type or a NumPy dtype; or the kind of a type such as `list`."""
    if isinstance(obj, Type):
        return obj
    if not isinstance(obj, type | np.dtype):
        raise TypeError(f"pytype_to_dtype: 'obj' must be a type such as int or numpy.float32, got {obj!r}")
    if obj in _KINDS:
        return _KINDS[obj]  # type: ignore[index, return-value]
    try:
        return arrays.from_numpy_dtype(np.dtype(obj))
    except TypeError:
        raise NotImplementedError(f"pytype_to_dtype: no dtype corresponds to {obj!r}") from None


def get_py_obj_dtype(obj: Any) -> Type:
    """The dtype of a tensor, or else `pytype_to_dtype` of an object's type or of a type."""
    if isinstance(obj, _native.TensorBase):
        return obj.dtype
    return pytype_to_dtype(obj if isinstance(obj, type) else type(obj))
