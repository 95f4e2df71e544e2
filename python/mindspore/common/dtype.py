"""The types of tensor elements."""

from mindspore import _native
from mindspore._native import Type

__all__ = [
    "Type",
    "bfloat16",
    "bool_",
    "complex128",
    "complex64",
    "float16",
    "float32",
    "float64",
    "int16",
    "int32",
    "int64",
    "int8",
    "uint16",
    "uint32",
    "uint64",
    "uint8",
]

bool_ = _native.Bool
int8 = _native.Int8
int16 = _native.Int16
int32 = _native.Int32
int64 = _native.Int64
uint8 = _native.UInt8
uint16 = _native.UInt16
uint32 = _native.UInt32
uint64 = _native.UInt64
float16 = _native.Float16
bfloat16 = _native.BFloat16
float32 = _native.Float32
float64 = _native.Float64
complex64 = _native.Complex64
complex128 = _native.Complex128
