//! The continuous families, each a [`Standard`] distribution that is moved and stretched.

use super::numerics::on_support;
use super::standard::Standard;
use super::{Family, Law};
use crate::ops::select;
use crate::random::Draw;
use crate::{Result, Tensor};

/// The distribution of `location + scale * z`.
pub(super) struct Placed {
    family: Family,
    standard: Standard,
    location: Tensor,
    scale: Tensor,
    /// A uniform distribution's upper end, which the sum of the other two gives only to within a rounding.
    high: Option<Tensor>,
}

impl Placed {
    /// `parameters` are those of a continuous family other than the log-normal.
    pub(super) fn new(family: Family, parameters: &[Tensor]) -> Result<Placed> {
        let at = |index: usize| parameters[index].clone();
        let number = |value: i32| Tensor::scalar(value, parameters[0].dtype());
        let (standard, location, scale) = match family {
            Family::Beta => (Standard::Beta(at(0), at(1)), number(0), number(1)),
            Family::Cauchy => (Standard::Cauchy, at(0), at(1)),
            Family::Exponential => (Standard::Exponential, number(0), at(0).reciprocal()?),
            Family::Gamma => (Standard::Gamma(at(0)), number(0), at(1).reciprocal()?),
            Family::Gumbel => (Standard::Gumbel, at(0), at(1)),
            Family::HalfNormal => (Standard::HalfNormal, at(0), at(1)),
            Family::Laplace => (Standard::Laplace, at(0), at(1)),
            Family::Logistic => (Standard::Logistic, at(0), at(1)),
            Family::Normal => (Standard::Normal, at(0), at(1)),
            Family::StudentT => (Standard::StudentT(at(0)), at(1), at(2)),
            Family::Uniform => (Standard::Uniform, at(0), at(1).sub(at(0))?),
            _ => unreachable!("{family:?} has a law of its own"),
        };
        Ok(Placed { family, standard, location, scale, high: (family == Family::Uniform).then(|| at(1)) })
    }

    fn standardised(&self, x: &Tensor) -> Result<Tensor> {
        x.sub(&self.location)?.div(&self.scale)
    }
}

impl Law for Placed {
    fn log_prob(&self, x: &Tensor) -> Result<Tensor> {
        self.standard.log_prob(&self.standardised(x)?)?.sub(self.scale.log()?)
    }

    fn tail(&self, x: &Tensor, upper: bool) -> Result<Tensor> {
        self.standard.tail(&self.standardised(x)?, upper)
    }

    fn log_tail(&self, x: &Tensor, upper: bool) -> Result<Tensor> {
        self.standard.log_tail(&self.standardised(x)?, upper)
    }

    fn mean(&self) -> Result<Tensor> {
        self.scale.mul_add(self.standard.mean()?, &self.location)
    }

    fn mode(&self) -> Result<Tensor> {
        self.scale.mul_add(self.standard.mode()?, &self.location)
    }

    fn variance(&self) -> Result<Tensor> {
        self.scale.square()?.mul(self.standard.variance()?)
    }

    fn standard_deviation(&self) -> Result<Tensor> {
        self.standard.variance()?.into_dtype(self.scale.dtype())?.sqrt()?.mul(&self.scale)
    }

    fn entropy(&self) -> Result<Tensor> {
        self.scale.log()?.add(self.standard.entropy()?)
    }

    fn divergence(&self, other: &[Tensor]) -> Result<Tensor> {
        let other = Placed::new(self.family, other)?;
        let (shift, ratio) = (other.standardised(&self.location)?, self.scale.div(&other.scale)?);
        let divergence = self.standard.divergence(&other.standard, &shift, &ratio)?;
        let Some((high, bound)) = self.high.as_ref().zip(other.high) else { return Ok(divergence) };
        select(&shift.lt(0)?.logical_or(high.gt(bound)?)?, f64::INFINITY, divergence)
    }

    fn sample(&self, shape: &[usize], draw: Draw) -> Result<Tensor> {
        self.standard.sample(shape, self.scale.dtype(), draw)?.mul_add(&self.scale, &self.location)
    }
}

/// The distribution of the exponential of a normal number.
pub(super) struct LogNormal(pub(super) Placed);

impl LogNormal {
    /// A tail of the normal distribution at the logarithm of `x`, and `at_zero` where there is none.
    fn of_logarithm(x: &Tensor, at_zero: f64, tail: impl FnOnce(&Tensor) -> Result<Tensor>) -> Result<Tensor> {
        let outside = x.le(0)?;
        select(&outside, at_zero, tail(&select(&outside, 1, x)?.log()?)?)
    }
}

impl Law for LogNormal {
    fn log_prob(&self, x: &Tensor) -> Result<Tensor> {
        on_support(x, &x.le(0)?, |x| {
            let log = x.log()?;
            self.0.log_prob(&log)?.sub(log)
        })
    }

    fn tail(&self, x: &Tensor, upper: bool) -> Result<Tensor> {
        LogNormal::of_logarithm(x, upper.into(), |log| self.0.tail(log, upper))
    }

    fn log_tail(&self, x: &Tensor, upper: bool) -> Result<Tensor> {
        LogNormal::of_logarithm(x, f64::from(upper).ln(), |log| self.0.log_tail(log, upper))
    }

    fn mean(&self) -> Result<Tensor> {
        self.0.variance()?.mul_add(0.5, &self.0.location)?.exp()
    }

    fn mode(&self) -> Result<Tensor> {
        self.0.location.sub(self.0.variance()?)?.exp()
    }

    fn variance(&self) -> Result<Tensor> {
        self.standard_deviation()?.square()
    }

    fn standard_deviation(&self) -> Result<Tensor> {
        self.0.variance()?.expm1()?.sqrt()?.mul(self.mean()?)
    }

    fn entropy(&self) -> Result<Tensor> {
        self.0.entropy()?.add(&self.0.location)
    }

    fn divergence(&self, other: &[Tensor]) -> Result<Tensor> {
        self.0.divergence(other)
    }

    fn sample(&self, shape: &[usize], draw: Draw) -> Result<Tensor> {
        self.0.sample(shape, draw)?.exp()
    }
}
