//! Random tensors, activations, losses, initializers and optimizers.

mod attention;
mod detection;
mod initializer;
mod layer;
mod loss;
mod metric;
mod optimizer;
mod probability;
mod random;
mod sequence;
mod spatial;

use pyo3::prelude::*;
use pyo3::types::PyString;

use crate::convert::broken_rule;
use crate::errors::Outcome;

/// The value that goes with the string `object` among `choices`. Anything else is a `ValueError`, as in MindSpore.
fn choice<T: Copy>(object: &Bound<'_, PyAny>, choices: &[(&str, T)]) -> Outcome<Option<T>> {
    let text = object.cast::<PyString>().ok().map(|text| text.to_cow()).transpose()?;
    if let Some((_, value)) = choices.iter().find(|(name, _)| text.as_deref() == Some(name)) {
        return Ok(Some(*value));
    }
    let names: Vec<_> = choices.iter().map(|(name, _)| format!("'{name}'")).collect();
    Err(broken_rule(&format!("must be one of {}", names.join(", ")), object))
}

pub fn register(module: &Bound<'_, PyModule>) -> PyResult<()> {
    attention::register(module)?;
    detection::register(module)?;
    initializer::register(module)?;
    layer::register(module)?;
    loss::register(module)?;
    metric::register(module)?;
    optimizer::register(module)?;
    sequence::register(module)?;
    probability::register(module)?;
    spatial::register(module)?;
    random::register(module)
}
