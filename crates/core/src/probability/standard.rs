//! The continuous distributions at location zero and scale one.

use std::f64::consts::{E, FRAC_1_SQRT_2, FRAC_2_PI, LN_2, PI};

use super::no_closed_form;
use super::numerics::*;
use crate::nn::logsigmoid;
use crate::ops::{atan2, select, sub};
use crate::random::Draw;
use crate::{DType, Operand, Result, Tensor, fail};

const EULER_GAMMA: f64 = 0.577_215_664_901_532_9;

pub(super) enum Standard {
    Beta(Tensor, Tensor),
    Cauchy,
    Exponential,
    Gamma(Tensor),
    Gumbel,
    HalfNormal,
    Laplace,
    Logistic,
    Normal,
    StudentT(Tensor),
    Uniform,
}
use Standard::*;

/// Minus the logarithm of Student's density at zero.
fn log_student_norm(df: &Tensor) -> Result<Tensor> {
    log_beta(&df.mul(0.5)?, &Tensor::scalar(0.5, df.dtype()))?.add(df.log()?.mul(0.5)?)
}

impl Standard {
    pub(super) fn log_prob(&self, z: &Tensor) -> Result<Tensor> {
        let off_unit = || z.lt(0)?.logical_or(z.gt(1)?);
        match self {
            Beta(a, b) => on_support(z, &off_unit()?, |z| {
                a.sub(1)?.xlogy(z)?.add(b.sub(1)?.xlogy(sub(1, z)?)?)?.sub(log_beta(a, b)?)
            }),
            Cauchy => sub(-PI.ln(), z.square()?.log1p()?),
            Exponential => on_support(z, &z.lt(0)?, Tensor::neg),
            Gamma(a) => on_support(z, &off_half_line(z)?, |z| a.sub(1)?.xlogy(z)?.sub(z)?.sub(a.lgamma()?)),
            Gumbel => on_support(z, &z.isinf()?, |z| z.neg()?.sub(z.neg()?.exp()?)),
            HalfNormal => on_support(z, &z.lt(0)?, |z| Normal.log_prob(z)?.add(LN_2)),
            Laplace => sub(-LN_2, z.abs()?),
            Logistic => logsigmoid(z)?.add(logsigmoid(&z.neg()?)?),
            Normal => z.square()?.mul_add(-0.5, -LOG_ROOT_TAU),
            StudentT(df) => z.square()?.div(df)?.log1p()?.mul(df.mul_add(-0.5, -0.5)?)?.sub(log_student_norm(df)?),
            Uniform => on_support(z, &off_unit()?, |z| z.mul(0)),
        }
    }

    /// For a symmetric distribution, the point whose lower tail is the wanted one.
    fn mirrored(z: &Tensor, upper: bool) -> Result<Tensor> {
        if upper { z.neg() } else { Ok(z.clone()) }
    }

    pub(super) fn tail(&self, z: &Tensor, upper: bool) -> Result<Tensor> {
        let mirrored = || Standard::mirrored(z, upper);
        match (self, upper) {
            (Beta(..) | StudentT(_), _) => no_closed_form("distribution function"),
            (Cauchy, _) => atan2(1, mirrored()?.neg()?)?.div(PI),
            (Exponential, true) | (Gumbel, false) | (Laplace, _) => self.log_tail(z, upper)?.exp(),
            (Exponential, false) | (Gumbel, true) => complement(&self.log_tail(z, !upper)?),
            (Gamma(a), true) => a.igammac(z.relu()?),
            (Gamma(a), false) => a.igamma(z.relu()?),
            (HalfNormal, true) => z.relu()?.mul(FRAC_1_SQRT_2)?.erfc(),
            (HalfNormal, false) => z.relu()?.mul(FRAC_1_SQRT_2)?.erf(),
            (Logistic, _) => mirrored()?.sigmoid(),
            (Normal, _) => normal_cdf(&mirrored()?),
            (Uniform, _) => if upper { sub(1, z)? } else { z.clone() }.clamp(Some(0.into()), Some(1.into())),
        }
    }

    pub(super) fn log_tail(&self, z: &Tensor, upper: bool) -> Result<Tensor> {
        let mirrored = || Standard::mirrored(z, upper);
        match (self, upper) {
            (Exponential, true) => sub(0, z.relu()?),
            (Gumbel, false) => z.neg()?.exp()?.neg(),
            (Gumbel, true) => {
                // Far out the tail is `exp(-z)` to within a rounding, and would underflow.
                let is_far = z.gt(40)?;
                select(&is_far, z.neg()?, log_complement(&self.log_tail(&select(&is_far, 0, z)?, false)?)?)
            }
            (HalfNormal, true) => select(&z.le(0)?, 0, log_normal_cdf(&z.neg()?)?.add(LN_2)?),
            (Laplace, _) => log_laplace_cdf(&mirrored()?),
            (Logistic, _) => logsigmoid(&mirrored()?),
            (Normal, _) => log_normal_cdf(&mirrored()?),
            _ => log_of_share(&self.tail(z, upper)?, &self.tail(z, !upper)?),
        }
    }

    pub(super) fn mean(&self) -> Result<Operand> {
        Ok(match self {
            Beta(a, b) => a.div(a.add(b)?)?.into(),
            Cauchy => fail!(Value, "the mean is undefined"),
            Exponential => 1.into(),
            Gamma(a) => a.into(),
            Gumbel => EULER_GAMMA.into(),
            HalfNormal => FRAC_2_PI.sqrt().into(),
            Laplace | Logistic | Normal => 0.into(),
            StudentT(df) => select(&df.gt(1)?, 0, f64::NAN)?.into(),
            Uniform => 0.5.into(),
        })
    }

    /// NaN where the density has no peak.
    pub(super) fn mode(&self) -> Result<Operand> {
        Ok(match self {
            Beta(a, b) => {
                let has_peak = a.minimum(b)?.ge(1)?.logical_and(a.maximum(b)?.gt(1)?)?;
                select(&has_peak, a.sub(1)?.div(select(&has_peak, a.add(b)?.sub(2)?, 1)?)?, f64::NAN)?.into()
            }
            Gamma(a) => select(&a.ge(1)?, a.sub(1)?, f64::NAN)?.into(),
            Uniform => no_closed_form("mode")?,
            _ => 0.into(),
        })
    }

    pub(super) fn variance(&self) -> Result<Operand> {
        Ok(match self {
            Beta(a, b) => {
                let total = a.add(b)?;
                a.mul(b)?.div(total.square()?.mul(total.add(1)?)?)?.into()
            }
            Cauchy => fail!(Value, "the variance and standard deviation are undefined"),
            Exponential | Normal => 1.into(),
            Gamma(a) => a.into(),
            Gumbel => (PI * PI / 6.0).into(),
            HalfNormal => (1.0 - FRAC_2_PI).into(),
            Laplace => 2.into(),
            Logistic => (PI * PI / 3.0).into(),
            StudentT(df) => select(&df.gt(1)?, df.div(df.sub(2)?.relu()?)?, f64::NAN)?.into(),
            Uniform => (1.0 / 12.0).into(),
        })
    }

    pub(super) fn entropy(&self) -> Result<Operand> {
        let weighted_digamma = |x: &Tensor, less: i32| x.sub(less)?.mul(x.digamma()?);
        Ok(match self {
            Beta(a, b) => {
                let parts = weighted_digamma(a, 1)?.add(weighted_digamma(b, 1)?)?;
                log_beta(a, b)?.add(weighted_digamma(&a.add(b)?, 2)?)?.sub(parts)?.into()
            }
            Cauchy => (4.0 * PI).ln().into(),
            Exponential => 1.into(),
            Gamma(a) => a.add(a.lgamma()?)?.sub(weighted_digamma(a, 1)?)?.into(),
            Gumbel => (1.0 + EULER_GAMMA).into(),
            HalfNormal => (LOG_ROOT_TAU + 0.5 - LN_2).into(),
            Laplace => (2.0 * E).ln().into(),
            Logistic => 2.into(),
            Normal => (LOG_ROOT_TAU + 0.5).into(),
            StudentT(df) => {
                let power = df.mul_add(0.5, 0.5)?;
                power.digamma()?.sub(df.mul(0.5)?.digamma()?)?.mul_add(power, log_student_norm(df)?)?.into()
            }
            Uniform => 0.into(),
        })
    }

    /// The divergence of this distribution, at the location `shift` and the scale `ratio`, from `other`. For uniform
    /// ones it holds only if the one lies within the other.
    pub(super) fn divergence(&self, other: &Standard, shift: &Tensor, ratio: &Tensor) -> Result<Tensor> {
        let log_ratio = ratio.log()?;
        let normal = || shift.square()?.add(ratio.sub(1)?.mul(ratio.add(1)?)?)?.mul(0.5)?.sub(&log_ratio);
        match (self, other) {
            (Beta(a, b), Beta(c, d)) => {
                let term = |own: &Tensor, other: &Tensor| own.sub(other)?.mul(own.digamma()?);
                let terms = term(a, c)?.add(term(b, d)?)?.sub(term(&a.add(b)?, &c.add(d)?)?)?;
                log_beta(c, d)?.sub(log_beta(a, b)?)?.add(terms)
            }
            (Cauchy, _) => ratio.sub(1)?.square()?.add(shift.square()?)?.div(ratio.mul(4)?)?.log1p(),
            (Exponential, _) => ratio.sub(1)?.sub(log_ratio),
            (Gamma(a), Gamma(b)) => {
                let of_shapes = a.sub(b)?.mul(a.digamma()?)?.add(b.lgamma()?)?.sub(a.lgamma()?)?;
                of_shapes.add(a.mul(ratio.sub(1)?)?)?.sub(b.mul(log_ratio)?)
            }
            (Gumbel, _) => {
                let bend = ratio.add(1)?.lgamma()?.sub(shift)?.expm1()?;
                ratio.sub(1)?.mul_add(EULER_GAMMA, shift)?.add(bend)?.sub(log_ratio)
            }
            (HalfNormal, _) => {
                select(&shift.lt(0)?, f64::INFINITY, shift.mul(ratio)?.mul_add(FRAC_2_PI.sqrt(), normal()?)?)
            }
            (Laplace, _) => {
                let gap = shift.abs()?;
                gap.div(ratio)?.neg()?.exp()?.mul_add(ratio, gap)?.sub(1)?.sub(log_ratio)
            }
            (Normal, _) => normal(),
            (Uniform, _) => sub(0, log_ratio),
            _ => no_closed_form("divergence"),
        }
    }

    pub(super) fn sample(&self, shape: &[usize], dtype: DType, draw: Draw) -> Result<Tensor> {
        let uniform = || open_uniform(shape, dtype, draw);
        let log_gamma = |concentration: &Tensor, branch| log_gamma_draws(shape, concentration, draw.branch(branch));
        match self {
            Beta(a, b) => log_gamma(a, 0)?.sub(log_gamma(b, 1)?)?.sigmoid(),
            Cauchy => uniform()?.sub(0.5)?.mul(PI)?.tan(),
            Exponential => uniform()?.log()?.neg(),
            Gamma(a) => log_gamma(a, 0)?.exp(),
            Gumbel => uniform()?.log()?.neg()?.log()?.neg(),
            HalfNormal => draw.randn(shape, dtype)?.abs(),
            Laplace => uniform()?.div(open_uniform(shape, dtype, draw.branch(0))?)?.log(),
            Logistic => uniform()?.logit(None),
            Normal => draw.randn(shape, dtype),
            StudentT(df) => {
                let half = df.mul(0.5)?;
                half.log()?.sub(log_gamma(&half, 0)?)?.mul(0.5)?.exp()?.mul(draw.randn(shape, dtype)?)
            }
            Uniform => draw.rand(shape, dtype),
        }
    }
}
