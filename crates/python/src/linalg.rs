//! Matrix factorisations, solvers, Fourier transforms and minimisation.

mod fourier;
mod matrices;
mod optimize;

use pyo3::prelude::*;

pub fn register(module: &Bound<'_, PyModule>) -> PyResult<()> {
    fourier::register(module)?;
    matrices::register(module)?;
    optimize::register(module)
}
