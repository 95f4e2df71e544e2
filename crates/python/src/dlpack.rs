//! Exchange through DLPack.

use pyo3::prelude::*;

pub fn register(module: &Bound<'_, PyModule>) -> PyResult<()> {
    crate::bind::submodule(module, "dlpack", String::new()).map(drop)
}
