//! Cosine transforms and short-time Fourier transforms.

use std::f64::consts::PI;

use rustspore_linalg::fourier::Transform;

use super::fourier::{along, as_complex, extents, fitted, inexact, transformed};
use super::matrices::{joined, transposed};
use crate::check::Tuple;
use crate::ops::{complex, composite};
use crate::{Array, Complex64, Result, Tensor, check, ensure};

/// The orthonormal transform of type 2 along one axis of real `x`, or its inverse, by Makhoul's method: it is
/// a Fourier transform of the even samples followed by the odd ones in reverse, with each term turned.
fn cosine_transform(x: &Tensor, axis: usize, inverse: bool) -> Result<Tensor> {
    let len = x.shape()[axis];
    let turned = |x: &Tensor, sign: f64| {
        let weight = |k: usize| (if k == 0 { 1.0 } else { 2.0 } / len as f64).sqrt();
        let turns =
            Array::from_fn(&[len], |k| Complex64::from_polar(weight(k), sign * PI * k as f64 / (2 * len) as f64))?;
        x.mul(along(turns, axis, x)?)
    };
    let arranged = |x: &Tensor, source: &dyn Fn(usize) -> usize| {
        x.taken(axis, &Tensor::from_array(Array::from_fn(&[len], |i| source(i) as i64)?)?)
    };
    if inverse {
        let samples = transformed(&turned(&as_complex(x)?, 1.0)?, Transform::Inverse, axis, len, 1.0)?.real()?;
        arranged(&samples, &|i| if i % 2 == 0 { i / 2 } else { len - 1 - i / 2 })
    } else {
        let samples = arranged(x, &|i| if 2 * i < len { 2 * i } else { 2 * (len - i) - 1 })?;
        turned(&transformed(&samples, Transform::Forward, axis, len, 1.0)?, -1.0)?.real()
    }
}

/// The last axis of `x` as two: frames that start `hop` apart, and their `len` samples. Gathering stretches of `hop`
/// samples is much quicker than gathering single ones.
fn framed(x: &Tensor, len: usize, hop: usize) -> Result<Tensor> {
    let (&samples, batch) = x.shape().split_last().expect("the op checked the rank");
    let (axis, count, parts) = (batch.len(), 1 + (samples - len) / hop, len.div_ceil(hop));
    check::shape(&[count, parts, hop])?;
    let stretches = fitted(x, axis, (count + parts - 1) * hop)?.reshaped(&joined(batch, &[count + parts - 1, hop]))?;
    let places = Tensor::iota(count)?.unsqueeze(1)?.add(Tensor::iota(parts)?)?;
    fitted(&stretches.taken(axis, &places)?.reshaped(&joined(batch, &[count, parts * hop]))?, axis + 1, len)
}

/// How [`Tensor::stft`] cuts a signal up.
#[derive(Clone, Copy, Debug)]
pub struct Frames<'a> {
    pub len: usize,
    pub hop: usize,
    /// Multiplies the middle of each frame; the rest counts as zero.
    pub window: &'a Tensor,
    /// Whether to divide by the root of `len`.
    pub normalized: bool,
    /// Whether to give only the first half of each spectrum, which needs real input.
    pub onesided: bool,
}

impl Tensor {
    /// The orthonormal cosine transform of type 2, or its inverse. The arguments are those of [`Tensor::fourier`].
    pub fn dct(&self, inverse: bool, lengths: Option<&[usize]>, axes: Option<&[isize]>) -> Result<Tensor> {
        composite("dct", || {
            let extents = extents(self, lengths, axes, false)?;
            let of_real = |x: Tensor| {
                extents.iter().try_fold(x, |x, &(axis, len)| cosine_transform(&fitted(&x, axis, len)?, axis, inverse))
            };
            match self.dtype().is_complex() {
                true => complex(&of_real(self.real()?)?, &of_real(self.imag()?)?),
                false => of_real(inexact(self)?),
            }
        })
    }

    /// The spectra of the frames of the last axis, which becomes two: frequencies and frames.
    pub fn stft(&self, frames: Frames) -> Result<Tensor> {
        composite("stft", || {
            let Frames { len, hop, window, normalized, onesided } = frames;
            let axis = check::real_axis("axis", -1, self.shape())?;
            let samples = self.shape()[axis];
            ensure!(
                (1..=samples).contains(&len),
                Value,
                "'n_fft' must be in [1, {samples}] for this signal, got {len}"
            );
            ensure!(hop > 0, Value, "'hop_length' must be at least 1, got 0");
            let fits = window.rank() == 1 && (1..=len).contains(&window.size());
            ensure!(
                fits,
                Value,
                "the window must have one axis of 1 to {len} elements, got shape {}",
                Tuple(window.shape())
            );
            let margin = (len - window.size()) as isize;
            let window = inexact(window)?.pad(&[[margin / 2, margin - margin / 2]], 0)?;
            let cut = framed(&inexact(self)?, len, hop.min(samples))?.mul(window)?;
            ensure!(!onesided || cut.dtype().is_float(), Value, "'onesided' needs a real signal and window");
            let transform = if onesided { Transform::FromReal } else { Transform::Forward };
            let scale = if normalized { (len as f64).sqrt().recip() } else { 1.0 };
            transposed(&transformed(&cut, transform, axis + 1, len, scale)?)?.copy()
        })
    }
}
