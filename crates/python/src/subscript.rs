//! Python subscripts as engine indices.

use pyo3::intern;
use pyo3::prelude::*;
use pyo3::types::{PyInt, PyList, PyRange, PySlice, PyTuple};
use rustspore_core::ops::Index;
use rustspore_core::{DType, Element, Operand, Scalar, Tensor, fail};

use crate::arrays::{Borrowed, as_array};
use crate::convert::{FromPython, shown};
use crate::errors::Outcome;

pub fn items(subscript: &Bound<'_, PyAny>) -> Outcome<Vec<Index>> {
    match subscript.cast::<PyTuple>() {
        Ok(tuple) => tuple.iter().map(|part| item(&part)).collect(),
        Err(_) => Ok(vec![item(subscript)?]),
    }
}

/// An array, or a list or tuple of numbers, as a tensor of the dtype that NumPy gives it.
pub fn array_like(object: &Bound<'_, PyAny>) -> Outcome<Option<Tensor>> {
    let is_sequence =
        object.is_instance_of::<PyList>() || object.is_instance_of::<PyTuple>() || object.is_instance_of::<PyRange>();
    let array = if is_sequence { &as_array(object)? } else { object };
    Ok(Borrowed::from_python(array)?.map(|array| Tensor::from_array(array.copied()?)).transpose()?)
}

/// Python integers have no bounds; any beyond 64 bits are as good as the extreme ones.
fn saturated(integer: &Bound<'_, PyAny>) -> PyResult<isize> {
    integer.extract().or_else(|_| Ok(if integer.lt(0)? { -isize::MAX } else { isize::MAX }))
}

fn bound(object: Bound<'_, PyAny>) -> Outcome<Option<isize>> {
    if object.is_instance_of::<PyInt>() {
        return Ok(Some(saturated(&object)?));
    }
    match Option::<isize>::from_python(&object)? {
        Some(bound) => Ok(bound),
        None => fail!(Index, "the bounds of a slice must be integers or None, got {}", shown(&object)),
    }
}

fn item(object: &Bound<'_, PyAny>) -> Outcome<Index> {
    let py = object.py();
    if object.is_exact_instance_of::<PyInt>() {
        return Ok(Index::At(saturated(object)?));
    }
    if object.is_instance_of::<PySlice>() {
        let (start, stop) =
            (bound(object.getattr(intern!(py, "start"))?)?, bound(object.getattr(intern!(py, "stop"))?)?);
        return Ok(Index::Slice { start, stop, step: bound(object.getattr(intern!(py, "step"))?)?.unwrap_or(1) });
    }
    Ok(match Operand::from_python(object)? {
        _ if object.is_none() => Index::NewAxis,
        _ if object.is(py.Ellipsis()) => Index::Ellipsis,
        Some(Operand::Tensor(tensor)) => Index::Tensor(tensor),
        Some(Operand::Scalar(Scalar::Bool(flag))) => Index::Tensor(Tensor::scalar(flag, DType::Bool)),
        Some(Operand::Scalar(position @ Scalar::Int(_))) => Index::At(i64::from_scalar(position) as isize),
        _ => match array_like(object)? {
            // NumPy makes an empty list a float array.
            Some(empty) if empty.size() == 0 && empty.dtype().is_float() => Index::Tensor(empty.cast(DType::I64)?),
            Some(tensor) => Index::Tensor(tensor),
            None => fail!(
                Index,
                "a subscript may hold integers, slices, None, ..., lists and tensors, got {}",
                shown(object)
            ),
        },
    })
}
