//! Python subscripts as engine indices.

use pyo3::intern;
use pyo3::prelude::*;
use pyo3::types::{PyInt, PyList, PyRange, PySlice, PyTuple};
use rustspore_core::check::MAX_RANK;
use rustspore_core::ops::{self, Index};
use rustspore_core::{DType, Element, Operand, Result, Scalar, Tensor, ensure, fail};

use crate::arrays::{Borrowed, as_array};
use crate::convert::{FromPython, shown};
use crate::errors::Outcome;
use crate::tensor::PyTensor;

pub fn items(subscript: &Bound<'_, PyAny>) -> Outcome<Vec<Index>> {
    match subscript.cast::<PyTuple>() {
        Ok(tuple) => tuple.iter().map(|part| item(&part)).collect(),
        Err(_) => match subscript.cast::<PyList>() {
            Ok(list) if stands_for_tuple(list) => list.iter().map(|part| item(&part)).collect(),
            _ => Ok(vec![item(subscript)?]),
        },
    }
}

/// As in MindSpore, a short list that holds more than numbers has an item for each axis.
fn stands_for_tuple(list: &Bound<'_, PyList>) -> bool {
    let is_item = |part: Bound<'_, PyAny>| {
        is_sequence(&part)
            || part.is_instance_of::<PyTensor>()
            || part.is_instance_of::<PySlice>()
            || part.is_none()
            || part.is(part.py().Ellipsis())
    };
    list.len() < MAX_RANK && list.iter().any(is_item)
}

fn is_sequence(object: &Bound<'_, PyAny>) -> bool {
    object.is_instance_of::<PyList>() || object.is_instance_of::<PyTuple>()
}

/// Whether nested sequences, already `depth` deep, have a tensor among their items.
pub fn holds_tensor(object: &Bound<'_, PyAny>, depth: usize) -> Outcome<bool> {
    if !is_sequence(object) {
        return Ok(object.is_instance_of::<PyTensor>());
    }
    ensure!(depth < MAX_RANK, Value, "lists can be nested at most {MAX_RANK} deep");
    for part in object.try_iter()? {
        if holds_tensor(&part?, depth + 1)? {
            return Ok(true);
        }
    }
    Ok(false)
}

/// Nested sequences of tensors and numbers as one tensor. NumPy would cut their gradients off.
fn stacked(sequence: &Bound<'_, PyAny>, depth: usize) -> Outcome<Tensor> {
    ensure!(depth < MAX_RANK, Value, "lists can be nested at most {MAX_RANK} deep");
    let mut parts = Vec::new();
    for part in sequence.try_iter()? {
        let part = part?;
        parts.push(match Operand::from_python(&part)? {
            Some(operand) => operand,
            None if holds_tensor(&part, depth + 1)? => stacked(&part, depth + 1)?.into(),
            None => match array_like(&part)? {
                Some(tensor) => tensor.into(),
                None => fail!(Type, "a list with tensors may also hold numbers and lists, got {}", shown(&part)),
            },
        });
    }
    // Numbers keep all their digits until the caller, which knows the wanted dtype, casts them.
    let exact = |part: Operand| match part.scalar() {
        Some(Scalar::Float(_)) => part.into_dtype(DType::F64),
        Some(Scalar::Complex(_)) => part.into_dtype(DType::C128),
        _ => part.into_tensor(),
    };
    let parts: Result<Vec<_>> = parts.into_iter().map(exact).collect();
    Ok(ops::stack(&parts?, 0)?)
}

/// An array, or a list or tuple of numbers and tensors, as a tensor of the dtype that NumPy gives it.
pub fn array_like(object: &Bound<'_, PyAny>) -> Outcome<Option<Tensor>> {
    if is_sequence(object) && holds_tensor(object, 0)? {
        return stacked(object, 0).map(Some);
    }
    let array = if is_sequence(object) || object.is_instance_of::<PyRange>() { &as_array(object)? } else { object };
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
