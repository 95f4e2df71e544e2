//! Logarithms of probabilities, and the basic draws.
//!
//! Each branch of a selection gets a harmless input where it is unused, or its zero gradient could become NaN.

use std::f64::consts::{FRAC_1_SQRT_2, LN_2};

use crate::ops::select;
use crate::random::Draw;
use crate::{DType, Result, Tensor, autodiff};

/// `ln(2π) / 2`.
pub(super) const LOG_ROOT_TAU: f64 = 0.918_938_533_204_672_8;

/// The logarithm of `share`, given also `1 - share`.
pub(super) fn log_of_share(share: &Tensor, rest: &Tensor) -> Result<Tensor> {
    let is_small = share.lt(0.5)?;
    select(&is_small, select(&is_small, share, 1)?.log()?, select(&is_small, 0, rest)?.neg()?.log1p()?)
}

/// `1 - exp(log)`.
pub(super) fn complement(log: &Tensor) -> Result<Tensor> {
    crate::ops::sub(0, log.expm1()?)
}

/// `log(1 - exp(log))`.
pub(super) fn log_complement(log: &Tensor) -> Result<Tensor> {
    log_of_share(&complement(log)?, &log.exp()?)
}

/// `formula(x)`, and minus infinity where `x` is `outside` its domain, which includes one half.
pub(super) fn on_support(
    x: &Tensor,
    outside: &Tensor,
    formula: impl FnOnce(&Tensor) -> Result<Tensor>,
) -> Result<Tensor> {
    select(outside, f64::NEG_INFINITY, formula(&select(outside, 0.5, x)?)?)
}

/// Where `x` is negative or infinite.
pub(super) fn off_half_line(x: &Tensor) -> Result<Tensor> {
    x.lt(0)?.logical_or(x.eq(f64::INFINITY)?)
}

pub(super) fn log_beta(a: &Tensor, b: &Tensor) -> Result<Tensor> {
    a.lgamma()?.add(b.lgamma()?)?.sub(a.add(b)?.lgamma()?)
}

pub(super) fn normal_cdf(z: &Tensor) -> Result<Tensor> {
    z.mul(-FRAC_1_SQRT_2)?.erfc()?.mul(0.5)
}

/// Far out, where [`normal_cdf`] nears underflow, its asymptotic series is within a rounding.
pub(super) fn log_normal_cdf(z: &Tensor) -> Result<Tensor> {
    let limit = if z.dtype() == DType::F64 { -30 } else { -10 };
    let is_far = z.lt(limit)?;
    let (near, far) = (select(&is_far, 0, z)?, select(&is_far, z, limit)?);
    let square = far.square()?;
    let nest = |inner: Tensor, odd: i32| inner.mul(-odd)?.div(&square)?.add(1);
    let series = [9, 7, 5, 3, 1].into_iter().try_fold(Tensor::scalar(1, z.dtype()), nest)?;
    let asymptote = series.div(far.neg()?)?.log()?.sub(square.mul_add(0.5, LOG_ROOT_TAU)?)?;
    select(&is_far, asymptote, log_of_share(&normal_cdf(&near)?, &normal_cdf(&near.neg()?)?)?)
}

/// The logarithm of the standard Laplace distribution function.
pub(super) fn log_laplace_cdf(z: &Tensor) -> Result<Tensor> {
    let is_negative = z.lt(0)?;
    select(&is_negative, z.sub(LN_2)?, select(&is_negative, 0, z)?.neg()?.exp()?.mul(-0.5)?.log1p()?)
}

/// Uniform in `(0, 1)`: a zero becomes half a step of the generator's grid.
pub(super) fn open_uniform(shape: &[usize], dtype: DType, draw: Draw) -> Result<Tensor> {
    draw.rand(shape, dtype)?.maximum(if dtype == DType::F64 { f64::EPSILON } else { f32::EPSILON.into() } / 4.0)
}

/// The logarithms of standard gamma draws, with gradients to the `F64` concentration.
pub(super) fn log_gamma_draws(shape: &[usize], concentration: &Tensor, draw: Draw) -> Result<Tensor> {
    // Draws of a small concentration underflow, so one of a greater is scaled down (Marsaglia and Tsang, 2000).
    // One that is not positive stays as it is, for the sampler to refuse.
    let raised = concentration.add(concentration.gt(0)?)?;
    let mut draws = draw.branch(0).gamma(shape, &raised, 1, DType::F64)?;
    if autodiff::is_tracing() {
        // A draw keeps its quantile as the concentration moves (Figurnov, Mohamed and Mnih, 2018).
        let density = concentration.xlogy(&draws)?.sub(&draws)?.sub(raised.lgamma()?)?.exp()?.detach()?;
        let quantile = raised.igamma(&draws)?;
        draws = draws.sub(quantile.sub(quantile.detach()?)?.div(density)?)?;
    }
    draws.log()?.add(open_uniform(shape, DType::F64, draw.branch(1))?.log()?.div(concentration)?)
}
