//! Windows for signal processing, and combinations.

use std::f64::consts::TAU;

use crate::ops::{concat, named};
use crate::{Array, DType, Result, Tensor, check, ensure};

/// `exp(-x)` times the Bessel function I0 of `x >= 0`, by its power series, or its asymptotic one where that is exact.
fn scaled_bessel(x: f64) -> f64 {
    let series =
        |terms: u32, ratio: &dyn Fn(f64) -> f64| (1..terms).rev().fold(1.0, |sum, k| 1.0 + sum * ratio(k.into()));
    if x < 30.0 {
        series(64, &|k| (x / (2.0 * k)).powi(2)) * (-x).exp()
    } else {
        series(24, &|k| (2.0 * k - 1.0).powi(2) / (8.0 * k * x)) / (TAU * x).sqrt()
    }
}

/// `len` values of `shape` over `[0, 1]`. A periodic window leaves out the end.
fn window(len: usize, periodic: bool, dtype: DType, shape: impl Fn(f64) -> f64 + Sync) -> Result<Tensor> {
    ensure!(dtype.is_float(), Type, "'dtype' must be a floating-point dtype, got {dtype}");
    check::shape(&[len])?;
    let span = len as f64 - f64::from(!periodic);
    // Every window is symmetric, so its second half is a copy.
    let rising = if len == 0 { 0 } else { span as usize / 2 + 1 };
    let half = Array::tabulated(&[rising], 32, |i| if len == 1 { 1.0 } else { shape(i as f64 / span) })?;
    let half = Tensor::from_array(half)?.cast(dtype)?;
    concat(&[half.clone(), half.sliced(0, usize::from(periodic).min(rising), len - rising, 1)?.flip(&[0])?], 0)
}

impl Tensor {
    /// A window that sums harmonics with alternating signs: the `weights` 0.5 and 0.5 give Hann's.
    pub fn cosine_window(len: usize, periodic: bool, weights: &[f64], dtype: DType) -> Result<Tensor> {
        window(len, periodic, dtype, |at| {
            let harmonic = |k: u32| if k == 0 { 1.0 } else { (TAU * f64::from(k) * (at - 0.5)).cos() };
            (0..).zip(weights).map(|(k, weight)| weight * harmonic(k)).sum()
        })
    }

    pub fn bartlett_window(len: usize, periodic: bool, dtype: DType) -> Result<Tensor> {
        window(len, periodic, dtype, |at| 1.0 - (2.0 * at - 1.0).abs())
    }

    pub fn kaiser_window(len: usize, periodic: bool, beta: f64, dtype: DType) -> Result<Tensor> {
        let beta = beta.abs();
        window(len, periodic, dtype, |at| {
            let x = 2.0 * beta * (at * (1.0 - at)).sqrt();
            scaled_bessel(x) / scaled_bessel(beta) * (x - beta).exp()
        })
    }

    /// A row for each choice of `count` elements of this vector, in the order of their positions.
    pub fn combinations(&self, count: usize, with_replacement: bool) -> Result<Tensor> {
        named("combinations", || {
            check::rank("input", self, 1)?;
            if count == 0 {
                return Tensor::zeros(&[0], self.dtype());
            }
            check::shape(&[count])?;
            // Choices with replacement are those without it from more positions, each less its place in the row.
            let pool = self.size() + if with_replacement { count - 1 } else { 0 };
            let Some(spare) = pool.checked_sub(count) else { return Tensor::zeros(&[0, count], self.dtype()) };
            let mut rows = 1;
            for k in 0..count.min(spare) {
                rows = usize::try_from(rows as u128 * (pool - k) as u128 / (k + 1) as u128).unwrap_or(usize::MAX);
                check::shape(&[rows, count])?;
            }
            let mut row = Vec::new();
            let positions = Array::from_fn(&[rows, count], |i| {
                if i < count {
                    row.push(0);
                } else if let Some(moved) = (i % count == 0).then(|| row.iter().rposition(|&at| at < spare)).flatten() {
                    let next = row[moved] + 1;
                    row[moved..].fill(next);
                }
                (row[i % count] + if with_replacement { 0 } else { i % count }) as i64
            })?;
            self.taken(0, &Tensor::from_array(positions)?)
        })
    }
}
