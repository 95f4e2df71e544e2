//! Datasets and checkpoints.

mod checkpoint;
mod data;
mod export;
mod summary;
mod transforms;
mod values;

use std::any::Any;
use std::path::PathBuf;

use pyo3::prelude::*;

use crate::convert::{FromPython, ToPython, from_python};
use crate::errors::Outcome;

/// A Rust value that Python only keeps and passes back.
#[pyclass(frozen, module = "mindspore._native")]
struct Opaque(Box<dyn Any + Send + Sync>);

#[pymethods]
impl Opaque {
    /// Tables and transforms never change, so copies of a dataset can share them.
    fn __deepcopy__<'py>(this: Bound<'py, Self>, _memo: &Bound<'py, PyAny>) -> Bound<'py, Self> {
        this
    }
}

struct Handle<T>(T);

impl<T: Any + Send + Sync> ToPython for Handle<T> {
    fn hint() -> String {
        "Any".into()
    }

    fn to_python(self, py: Python<'_>) -> PyResult<Py<PyAny>> {
        Ok(Py::new(py, Opaque(Box::new(self.0)))?.into_any())
    }
}

impl<T: Any + Clone> FromPython for Handle<T> {
    fn hint() -> String {
        "Any".into()
    }

    fn from_python(object: &Bound<'_, PyAny>) -> Outcome<Option<Self>> {
        Ok(object.cast_exact::<Opaque>().ok().and_then(|opaque| opaque.get().0.downcast_ref().cloned()).map(Handle))
    }
}

from_python! {
    PathBuf, "str", |object| Ok(object.extract().ok());
}

pub fn register(module: &Bound<'_, PyModule>) -> PyResult<()> {
    checkpoint::register(module)?;
    data::register_all(module)?;
    export::register(module)?;
    summary::register(module)?;
    transforms::register(module)
}
