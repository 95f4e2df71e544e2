//! A pipeline's values on their way to and from the user's Python code.

use std::any::Any;
use std::sync::Arc;

use numpy::{PyArrayDescrMethods, PyUntypedArray, PyUntypedArrayMethods};
use pyo3::exceptions::{PyException, PyRuntimeError};
use pyo3::prelude::*;
use pyo3::sync::PyOnceLock;
use pyo3::types::{PyList, PyTuple};
use rustspore_core::{Error, Result, Tensor};
use rustspore_data::{Object, Row, Step, Transform, Value};

use super::Handle;
use crate::arrays::Borrowed;
use crate::convert::{FromPython, ToPython, from_python};
use crate::errors::{Failure, Outcome};

/// Calls a function of `mindspore.dataset.values`, which handles what is not a numeric array.
fn helper<'py>(name: &str, argument: &Bound<'py, PyAny>) -> PyResult<Bound<'py, PyAny>> {
    static MODULE: PyOnceLock<Py<PyModule>> = PyOnceLock::new();
    let py = argument.py();
    let module = MODULE.get_or_try_init(py, || py.import("mindspore.dataset.values").map(Bound::unbind))?;
    module.bind(py).call_method1(name, (argument,))
}

/// An array of strings, or a dict.
struct PythonObject(Py<PyAny>);

impl Object for PythonObject {
    fn batch(&self, rows: &[Value]) -> Result<Value> {
        user_code("batch: stacking the rows", |py| {
            let batch = helper("stack", to_list(py, rows.to_vec(), true)?.as_any())?;
            Ok(Value::Object(Arc::new(PythonObject(batch.unbind()))))
        })
    }
}

/// A copy of a tensor or of a NumPy array of numbers.
fn numeric(object: &Bound<'_, PyAny>) -> Outcome<Option<Value>> {
    match object.cast::<PyUntypedArray>() {
        Ok(array) if b"USO".contains(&array.dtype().kind()) => Ok(None),
        Ok(_) => Ok(Borrowed::from_python(object)?.map(|array| array.copied()).transpose()?.map(Value::Array)),
        Err(_) => Ok(Tensor::from_python(object)?.as_ref().map(Value::from_tensor).transpose()?),
    }
}

/// Always a copy: the user's code may reuse its buffer for the next row.
fn to_value(object: &Bound<'_, PyAny>) -> Outcome<Value> {
    if let Some(value) = numeric(object)? {
        return Ok(value);
    }
    let plain = helper("to_arrays", object)?;
    Ok(numeric(&plain)?.unwrap_or_else(|| Value::Object(Arc::new(PythonObject(plain.unbind())))))
}

/// A tuple holds one value for each column, as does a list if `lists_too`. Anything else is one column.
pub fn to_row(object: &Bound<'_, PyAny>, lists_too: bool) -> Outcome<Row> {
    if object.is_instance_of::<PyTuple>() || (lists_too && object.is_instance_of::<PyList>()) {
        object.try_iter()?.map(|item| to_value(&item?)).collect()
    } else {
        Ok(vec![to_value(object)?])
    }
}

/// The values as NumPy arrays or as tensors.
pub fn to_list(py: Python<'_>, row: Row, as_numpy: bool) -> Outcome<Bound<'_, PyList>> {
    let convert = |value: Value| -> Outcome<Py<PyAny>> {
        let Value::Object(object) = &value else {
            let tensor = value.into_tensor()?;
            return Ok(if as_numpy { tensor.share()?.to_python(py) } else { tensor.to_python(py) }?);
        };
        let PythonObject(object) = (&**object as &dyn Any).downcast_ref().expect("only this module makes objects");
        Ok(if as_numpy { object.clone_ref(py) } else { helper("to_tensors", object.bind(py))?.unbind() })
    };
    Ok(PyList::new(py, row.into_iter().map(convert).collect::<Outcome<Vec<_>>>()?)?)
}

/// Runs the user's code. As in MindSpore, its exception becomes a `RuntimeError`, here with the original as the
/// cause. That also keeps a stray `StopIteration` from ending the epoch in silence.
pub fn user_code<T>(what: &str, body: impl FnOnce(Python<'_>) -> Outcome<T>) -> Result<T> {
    Python::attach(|py| {
        body(py).map_err(|failure| {
            let cause = PyErr::from(failure);
            if !cause.is_instance_of::<PyException>(py) {
                return Error::from(Failure::from(cause));
            }
            let error = PyRuntimeError::new_err(format!("{what} failed with {cause}"));
            error.set_cause(py, Some(cause));
            Failure::from(error).into()
        })
    })
}

fn function_step(function: Py<PyAny>) -> Step {
    Step::function(move |row| {
        user_code("map: the function", |py| {
            to_row(&function.bind(py).call1(to_list(py, row, true)?.to_tuple())?, false)
        })
    })
}

from_python! {
    Value, "Any", |object| to_value(object).map(Some);
    Step, "Any", |object| Ok(Some(match Handle::<Transform>::from_python(object)? {
        Some(Handle(transform)) => transform.into(),
        None => function_step(object.clone().unbind()),
    }));
}
