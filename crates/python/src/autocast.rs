//! The "auto" level of mixed precision, which casts the arguments of some ops as they come from Python.
//!
//! Doing that here, and not in the ops, leaves alone the products within other ops and within gradients.

use std::cell::Cell;

use pyo3::prelude::*;
use pyo3::types::{PyList, PyTuple};
use rustspore_core::{DType, Result, Tensor};

use crate::convert::ToPython;
use crate::errors::Outcome;
use crate::tensor::unwrap;

thread_local! {
    /// The 16-bit dtype of products, while this thread casts.
    static LOW: Cell<Option<DType>> = const { Cell::new(None) };
}

/// Turns casting on or off for this thread, and gives the earlier setting.
pub fn set(low: Option<DType>) -> Option<DType> {
    LOW.replace(low)
}

/// The dtype in which `call` takes its argument `name`, unless it takes it as it is.
#[cold]
fn precision(call: &str, name: &str, low: DType) -> Option<DType> {
    match call {
        // A mask's large numbers would overflow, and running statistics are written in place.
        _ if ["mask", "mean", "var"].iter().any(|word| name.contains(word)) => None,
        "matmul"
        | "dense"
        | "mm"
        | "bmm"
        | "mv"
        | "addmm"
        | "addbmm"
        | "addmv"
        | "baddbmm"
        | "einsum"
        | "prelu"
        | "conv1d"
        | "conv2d"
        | "conv3d"
        | "multi_head_attention" => Some(low),
        _ if call.starts_with("conv_transpose") => Some(low),
        "pow" | "acos" | "asin" | "cosh" | "sinh" | "tan" | "erfinv" | "exp" | "expm1" | "log" | "log2" | "log10"
        | "log1p" | "reciprocal" | "rsqrt" | "softplus" | "softmax" | "log_softmax" | "sum" | "prod" | "cumsum"
        | "cumprod" | "cdist" | "pdist" | "recurrent" => Some(DType::F32),
        // A draw from a normal distribution is no norm.
        _ if call.ends_with("normal") => None,
        _ => ["norm", "loss", "entropy", "kl_div"].iter().any(|word| call.contains(word)).then_some(DType::F32),
    }
}

fn cast(x: Tensor, dtype: DType) -> Result<Tensor> {
    if x.dtype() != dtype && (x.dtype().is_half() || x.dtype() == DType::F32) { x.cast(dtype) } else { Ok(x) }
}

/// An operand of `@`.
pub fn factor(x: Tensor) -> Result<Tensor> {
    match LOW.get() {
        Some(low) => cast(x, low),
        None => Ok(x),
    }
}

/// The tensor in `**`, whose result soon overflows 16 bits.
pub fn widened(x: Tensor) -> Result<Tensor> {
    if LOW.get().is_some() { cast(x, DType::F32) } else { Ok(x) }
}

#[cold]
fn cast_object<'py>(object: &Bound<'py, PyAny>, dtype: DType) -> Outcome<Bound<'py, PyAny>> {
    let (py, mut items) = (object.py(), Vec::new());
    let one = |item: &Bound<'py, PyAny>| -> Outcome<_> {
        let Some(x) = unwrap(item).transpose()? else { return Ok(item.clone()) };
        Ok(cast(x, dtype)?.to_python(py)?.into_bound(py))
    };
    if !object.is_instance_of::<PyTuple>() && !object.is_instance_of::<PyList>() {
        return one(object);
    }
    for item in object.try_iter()? {
        items.push(one(&item?)?);
    }
    Ok(PyTuple::new(py, items)?.into_any())
}

/// What stands in for the argument `name` of `call`, if anything does.
#[inline]
pub fn argument<'py>(call: &str, name: &str, object: &Bound<'py, PyAny>) -> Outcome<Option<Bound<'py, PyAny>>> {
    match LOW.get().and_then(|low| precision(call, name, low)) {
        Some(dtype) => cast_object(object, dtype).map(Some),
        None => Ok(None),
    }
}
