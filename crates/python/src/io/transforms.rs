//! The transforms that run in Rust.

use pyo3::prelude::*;
use rustspore_core::{DType, Result, fail};
use rustspore_data::{Interpolation, Size, Step, Transform, Value, apply_steps, eager_rng};

use super::{Handle, values};
use crate::bind::{bind, done};
use crate::convert::Ints;
use crate::errors::Outcome;

fn resizing(size: &[usize], interpolation: &str) -> Result<Transform> {
    let size = match *size {
        [side] => Size::Shorter(side),
        [height, width] => Size::Exact(height, width),
        _ => fail!(Type, "'size' must be one integer or two, got {size:?}"),
    };
    let interpolation = match interpolation {
        "NEAREST" => Interpolation::Nearest,
        "BILINEAR" => Interpolation::Linear,
        "BICUBIC" => Interpolation::Cubic,
        "AREA" => Interpolation::Area,
        other => fail!(Unsupported, "the interpolation {other}, which is Pillow's, is not supported"),
    };
    Transform::resize(size, interpolation)
}

fn transformed(steps: Vec<Step>, inputs: Vec<Value>) -> Outcome<Py<PyAny>> {
    let row = apply_steps(&steps, inputs, &mut eager_rng())?;
    Python::attach(|py| Ok(values::to_list(py, row, true)?.into_any().unbind()))
}

fn step(transform: Transform) -> Handle<Step> {
    Handle(transform.into())
}

bind! {
    mod transforms;
    @inner apply(steps: Vec<Step>, inputs: Vec<Value>) => transformed(steps, inputs);
    rescale(rescale: f64, shift: f64) => done(step(Transform::rescale(rescale, shift)));
    normalize(mean: Vec<f64>, std: Vec<f64>, is_hwc: bool) => Transform::normalize(&mean, &std, is_hwc).map(step);
    hwc_to_chw() => done(step(Transform::hwc_to_chw()));
    to_tensor(output_type: DType) => done(step(Transform::to_tensor(output_type)));
    resize(size: Ints<usize>, interpolation: String) => resizing(&size, &interpolation).map(step);
    type_cast(data_type: DType) => done(step(Transform::cast(data_type)));
    one_hot(num_classes: usize, smoothing_rate: f64) => Transform::one_hot(num_classes, smoothing_rate).map(step);
}
