//! Transforms of sound. Time is the last axis of a waveform, and a spectrogram ends in frequency and time.
//!
//! They are written in the engine's ops, except where each sample depends on those before it.

mod activity;
mod effects;
mod features;
mod filters;
mod levels;
mod mel;
mod resampling;
mod spectra;
mod wave;

pub use activity::Detection;
pub use effects::{Flanger, Phaser, Sweep};
pub use filters::Biquad;
pub use levels::{FadeShape, GainUnit, Noise};
pub use mel::{Descent, FilterBank, Spacing, cosine_basis};
pub use spectra::{Framing, Taper};
pub use wave::decode_audio;

use rustspore_core::check::Tuple;
use rustspore_core::{Array, DType, Result, Tensor, capture, ensure};

use super::{Border, Transform, rules};
use crate::Rng;

impl Transform {
    /// A transform of at least `rank` axes of `F32` or `F64`. Other real dtypes are first cast to `F32`.
    fn of_signal(
        name: &'static str,
        rank: usize,
        run: impl Fn(&Tensor, &mut Rng) -> Result<Tensor> + Send + Sync + 'static,
    ) -> Transform {
        Transform::of_tensor(name, move |input, rng| capture::scope(|| run(&signal(input, rank)?, rng)))
    }
}

fn signal(input: &Tensor, rank: usize) -> Result<Tensor> {
    let (shape, dtype) = (Tuple(input.shape()), input.dtype());
    ensure!(input.rank() >= rank, Mismatch, "the input must have at least {rank} axes, got shape {shape}");
    ensure!(input.size() > 0, Mismatch, "the input must not be empty, got shape {shape}");
    ensure!(!dtype.is_complex(), Runtime, "complex numbers must be pairs along the last axis, got dtype {dtype}");
    input.cast(if dtype == DType::F64 { dtype } else { DType::F32 })
}

/// The length of an axis, counted from the end: 1 is the last.
fn len_of(input: &Tensor, from_end: usize) -> usize {
    input.shape()[input.rank() - from_end]
}

fn tabulated(shape: &[usize], dtype: DType, element: impl FnMut(usize) -> f64) -> Result<Tensor> {
    rustspore_core::check::shape(shape)?;
    Tensor::from_array(Array::from_fn(shape, element)?)?.cast(dtype)
}

fn positions(shape: &[usize], position: impl Fn(usize) -> usize) -> Result<Tensor> {
    rustspore_core::check::shape(shape)?;
    Tensor::from_array(Array::from_fn(shape, |index| position(index) as i64)?)
}

/// Lets `change` rewrite each line of the last axis, in `f64`. It is told the line's number.
fn each_line(input: &Tensor, mut change: impl FnMut(usize, &mut [f64])) -> Result<Tensor> {
    let mut samples = input.cast(DType::F64)?.to_vec::<f64>()?;
    samples.chunks_exact_mut(len_of(input, 1)).enumerate().for_each(|(index, line)| change(index, line));
    Tensor::from_slice(&samples, input.shape())?.cast(input.dtype())
}

/// Continues the last axis by `width` at both ends.
fn extended(input: &Tensor, width: usize, border: Border) -> Result<Tensor> {
    if let Border::Constant(_) = border {
        return input.pad(&[[width as isize; 2]], 0.0);
    }
    let len = len_of(input, 1);
    let margin = |start: isize| {
        input.gather(&positions(&[width], |at| border.source(start + at as isize, len).unwrap_or(0))?, -1)
    };
    rustspore_core::ops::concat(&[margin(-(width as isize))?, input.clone(), margin(len as isize)?], -1)
}

fn limited(input: &Tensor) -> Result<Tensor> {
    input.clamp(Some((-1.0).into()), Some(1.0.into()))
}

fn rate(name: &str, per_second: usize) -> Result<f64> {
    Ok(rules::count(name, per_second)? as f64)
}

/// The factor on amplitudes that a gain in decibels stands for.
fn amplitude(decibels: f64) -> f64 {
    10f64.powf(decibels / 20.0)
}
