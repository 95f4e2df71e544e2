//! Invertible functions of each element, and the distributions of their results.

use super::numerics::log_complement;
use super::require;
use crate::nn::logsigmoid;
use crate::ops::{composite, select, sub};
use crate::{Result, Tensor, check};

/// An invertible function. Its parameters broadcast with the points.
#[derive(Clone, Debug)]
pub enum Bijection {
    /// `exp(x)`.
    Exp,
    /// `(1 + power * x) ** (1 / power)`, which for a power of zero is `exp(x)`.
    Power { power: Tensor },
    /// `scale * x + shift`.
    Affine { scale: Tensor, shift: Tensor },
    /// `log(1 + exp(sharpness * x)) / sharpness`.
    Softplus { sharpness: Tensor },
    /// `exp(-exp((loc - x) / scale))`.
    GumbelCdf { loc: Tensor, scale: Tensor },
}

/// What to compute of a [`Bijection`]. A log-Jacobian is the logarithm of the magnitude of the slope.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Direction {
    Forward,
    Inverse,
    ForwardLogJacobian,
    InverseLogJacobian,
}
use Direction::*;

/// `bend(power * x) / power`, for a function that begins as `t + curvature * t²`.
fn scaled_bend(x: &Tensor, power: &Tensor, bend: fn(&Tensor) -> Result<Tensor>, curvature: f64) -> Result<Tensor> {
    let is_zero = power.eq(0)?;
    let bent = bend(&select(&is_zero, 0, x)?.mul(power)?)?.div(select(&is_zero, 1, power)?)?;
    // The second term is zero where it is used, and gives the power its gradient.
    select(&is_zero, x.square()?.mul_no_nan(power)?.mul_add(curvature, x)?, bent)
}

impl Bijection {
    fn name(&self) -> &'static str {
        match self {
            Bijection::Exp => "Exp",
            Bijection::Power { .. } => "PowerTransform",
            Bijection::Affine { .. } => "ScalarAffine",
            Bijection::Softplus { .. } => "Softplus",
            Bijection::GumbelCdf { .. } => "GumbelCDF",
        }
    }

    /// Reads the parameters, and fails unless they are in their ranges.
    pub fn validate(&self) -> Result<()> {
        composite(self.name(), || match self {
            Bijection::Power { power } => require(&power.ge(0)?, "power", "not be negative", power),
            Bijection::GumbelCdf { scale, .. } => require(&scale.gt(0)?, "scale", "be positive", scale),
            _ => Ok(()),
        })
    }

    /// The result has the dtype of `value`. An affine log-Jacobian has the shape of the scale.
    pub fn apply(&self, direction: Direction, value: &Tensor) -> Result<Tensor> {
        composite(self.name(), || {
            check::floating("value", value)?;
            value.in_full_precision(|x| self.formula(direction, &x))
        })
    }

    fn formula(&self, direction: Direction, x: &Tensor) -> Result<Tensor> {
        let like_x = |parameter: &Tensor| parameter.cast(x.dtype());
        match self {
            Bijection::Exp => match direction {
                Forward => x.exp(),
                Inverse => x.log(),
                ForwardLogJacobian => x.copy(),
                InverseLogJacobian => x.log()?.neg(),
            },
            Bijection::Power { power } => {
                let power = like_x(power)?;
                let log_image = || scaled_bend(x, &power, Tensor::log1p, -0.5);
                match direction {
                    Forward => log_image()?.exp(),
                    Inverse => scaled_bend(&x.log()?, &power, Tensor::expm1, 0.5),
                    ForwardLogJacobian => log_image()?.mul_no_nan(sub(1, &power)?),
                    InverseLogJacobian => power.sub(1)?.xlogy(x),
                }
            }
            Bijection::Affine { scale, shift } => {
                let (scale, shift) = (like_x(scale)?, like_x(shift)?);
                match direction {
                    Forward => x.mul_add(scale, shift),
                    Inverse => x.sub(shift)?.div(scale),
                    ForwardLogJacobian => scale.abs()?.log(),
                    InverseLogJacobian => scale.abs()?.log()?.neg(),
                }
            }
            Bijection::Softplus { sharpness } => {
                let sharpness = like_x(sharpness)?;
                let sharp = x.mul(&sharpness)?;
                match direction {
                    Forward => logsigmoid(&sharp.neg()?)?.neg()?.div(sharpness),
                    Inverse => log_complement(&sharp.neg()?)?.div(sharpness)?.add(x),
                    ForwardLogJacobian => logsigmoid(&sharp),
                    InverseLogJacobian => log_complement(&sharp.neg()?)?.neg(),
                }
            }
            Bijection::GumbelCdf { loc, scale } => {
                let (loc, scale) = (like_x(loc)?, like_x(scale)?);
                let exponent = match direction {
                    Forward | ForwardLogJacobian => loc.sub(x)?.div(&scale)?,
                    Inverse | InverseLogJacobian => x.log()?.neg()?.log()?,
                };
                let log_slope = || exponent.sub(exponent.exp()?)?.sub(scale.log()?);
                match direction {
                    Forward => exponent.exp()?.neg()?.exp(),
                    Inverse => loc.sub(exponent.mul(&scale)?),
                    ForwardLogJacobian => log_slope(),
                    InverseLogJacobian => log_slope()?.neg(),
                }
            }
        }
    }
}

/// Where `value` is a number that the bijection never gives, so that its `preimage` is NaN.
fn is_never_reached(value: &Tensor, preimage: &Tensor) -> Result<Tensor> {
    preimage.isnan()?.logical_and(value.eq(value)?)
}

/// The log-density of a bijection's result at `value`, from that of its argument at the `preimage`.
pub fn transformed_log_prob(value: &Tensor, preimage: &Tensor, base: &Tensor, log_jacobian: &Tensor) -> Result<Tensor> {
    composite("TransformedDistribution", || {
        let is_impossible = is_never_reached(value, preimage)?.logical_or(base.eq(f64::NEG_INFINITY)?)?;
        select(&is_impossible, f64::NEG_INFINITY, base.add(log_jacobian.cast(base.dtype())?)?)
    })
}

/// A tail of a monotonic bijection's result at `value`, or with `log` its logarithm.
///
/// `tails` has that tail of the argument at the `preimage` and then the other, which serves where the inverse's
/// `slope` is negative. A value that is never reached lies on one side of all results, of which `reached` is one.
pub fn transformed_tail(
    [value, preimage, slope, reached]: &[Tensor; 4],
    [same, opposite]: &[Tensor; 2],
    upper: bool,
    log: bool,
) -> Result<Tensor> {
    composite("TransformedDistribution", || {
        let side = value.sub(reached)?.detach()?.sign()?.cast(same.dtype())?;
        let beyond = side.mul_add(if upper { -0.5 } else { 0.5 }, 0.5)?;
        let beyond = if log { beyond.log()? } else { beyond };
        select(&is_never_reached(value, preimage)?, beyond, select(&slope.lt(0)?, opposite, same)?)
    })
}
