//! Losses that compare each element with its own target.

use rustspore_kernels::elementwise::Op;

use super::{Reduction, finite_where_unused, matching, weighted};
use crate::nn::shared::{log1p_exp, widened};
use crate::ops::elementwise::map;
use crate::ops::{composite, promote, select, sub};
use crate::{DType, Result, Tensor, check, ensure};

/// Reduces a function of `input - target`. The two broadcast, and integers count as `F32`.
fn regression(
    name: &'static str,
    (input, target): (&Tensor, &Tensor),
    reduction: Reduction,
    loss: impl FnOnce(&Tensor) -> Result<Tensor>,
) -> Result<Tensor> {
    composite(name, || {
        let common = promote(input.dtype(), target.dtype())?;
        let dtype = if common.is_inexact() { common } else { DType::F32 };
        widened(name, &input.cast(dtype)?, |x| reduction.apply(&loss(&x.sub(target.cast(x.dtype())?)?)?))
    })
}

/// The squared error.
pub fn mse_loss(input: &Tensor, target: &Tensor, reduction: Reduction) -> Result<Tensor> {
    regression("mse_loss", (input, target), reduction, Tensor::square)
}

/// The absolute error.
pub fn l1_loss(input: &Tensor, target: &Tensor, reduction: Reduction) -> Result<Tensor> {
    regression("l1_loss", (input, target), reduction, Tensor::abs)
}

fn huber(error: &Tensor, delta: f64) -> Result<Tensor> {
    map(Op::Huber, &[error, &Tensor::scalar(delta, error.dtype())])
}

/// Half the squared error up to `delta`, and growing by `delta` per unit beyond.
pub fn huber_loss(input: &Tensor, target: &Tensor, delta: f64, reduction: Reduction) -> Result<Tensor> {
    regression("huber_loss", (input, target), reduction, |error| {
        ensure!(delta > 0.0, Value, "'delta' must be positive, got {delta}");
        huber(error, delta)
    })
}

/// [`huber_loss`] divided by its threshold `beta`; for zero, [`l1_loss`]. The shapes must be equal.
pub fn smooth_l1_loss(input: &Tensor, target: &Tensor, beta: f64, reduction: Reduction) -> Result<Tensor> {
    regression("smooth_l1_loss", (input, target), reduction, |error| {
        check::has_shape("target", target, input.shape())?;
        ensure!(beta >= 0.0, Value, "'beta' must not be negative, got {beta}");
        if beta == 0.0 { error.abs() } else { huber(error, beta)?.div(beta) }
    })
}

/// The cross-entropy of probabilities against `target`. 1e-12 is added under each logarithm, to keep it finite.
pub fn binary_cross_entropy(
    input: &Tensor,
    target: &Tensor,
    weight: Option<&Tensor>,
    reduction: Reduction,
) -> Result<Tensor> {
    widened("binary_cross_entropy", input, |x| {
        let (target, log) = (matching(target, x)?, |p: &Tensor| p.add(1e-12)?.log());
        let losses = target.sub(1)?.mul(log(&sub(1, x)?)?)?.sub(target.mul(log(x)?)?)?;
        reduction.apply(&weighted(losses, "weight", weight)?)
    })
}

/// [`binary_cross_entropy`] of `sigmoid(input)`, without its overflow. `positive_weight` scales the positive term.
pub fn binary_cross_entropy_with_logits(
    input: &Tensor,
    target: &Tensor,
    weight: Option<&Tensor>,
    positive_weight: Option<&Tensor>,
    reduction: Reduction,
) -> Result<Tensor> {
    widened("binary_cross_entropy_with_logits", input, |x| {
        let target = matching(target, x)?;
        let positive = weighted(log1p_exp(&x.neg()?)?.mul(&target)?, "pos_weight", positive_weight)?;
        reduction.apply(&weighted(log1p_exp(x)?.mul_add(sub(1, target)?, positive)?, "weight", weight)?)
    })
}

/// `target * (log(target) - input)` for log-probabilities `input`, and zero where `target` is not positive.
pub fn kl_div(input: &Tensor, target: &Tensor, reduction: Reduction) -> Result<Tensor> {
    widened("kl_div", input, |x| {
        let target = matching(target, x)?.relu()?;
        let logs = select(&target.eq(0)?, 1, &target)?.log()?;
        reduction.apply(&logs.sub(finite_where_unused(x, &target)?)?.mul(target)?)
    })
}

/// [`kl_div`] as PyTorch has it: the shapes broadcast, and `target` may hold logarithms too. A `reduction` of `None`
/// stands for the sum divided by the size of the first axis.
pub fn broadcast_kl_div(
    input: &Tensor,
    target: &Tensor,
    log_target: bool,
    reduction: Option<Reduction>,
) -> Result<Tensor> {
    composite("kl_div", || {
        widened("kl_div", &input.cast(promote(input.dtype(), target.dtype())?)?, |x| {
            let shape = check::broadcast(x.shape(), target.shape())?;
            let (wide, target) = (x.expanded(&shape)?, target.cast(x.dtype())?.expanded(&shape)?);
            let losses = match log_target {
                true => select(&target.eq(f64::NEG_INFINITY)?, 0, target.sub(wide)?)?.mul(target.exp()?)?,
                false => kl_div(&wide, &target, Reduction::None)?,
            };
            match reduction {
                Some(reduction) => reduction.apply(&losses),
                None => losses.sum(&[], false)?.div(x.shape().first().copied().unwrap_or(1)),
            }
        })
    })
}

/// The sum of [`kl_div`] divided by the size of the first axis: the mean divergence of a batch.
pub fn batch_mean_kl_div(input: &Tensor, target: &Tensor) -> Result<Tensor> {
    widened("kl_div", input, |x| kl_div(x, target, Reduction::Sum)?.div(x.shape().first().copied().unwrap_or(1)))
}

/// The negative log-likelihood of `target` under a normal distribution, whose `variance` counts as at least
/// `epsilon`. It may lack the last axis. `full` adds the constant term.
pub fn gaussian_nll_loss(
    mean: &Tensor,
    target: &Tensor,
    variance: &Tensor,
    full: bool,
    epsilon: f64,
    reduction: Reduction,
) -> Result<Tensor> {
    widened("gaussian_nll_loss", mean, |x| {
        ensure!(epsilon > 0.0, Value, "'eps' must be positive, got {epsilon}");
        let is_per_row = x.shape().split_last().is_some_and(|(_, rows)| rows == variance.shape());
        let variance = if is_per_row { variance.unsqueeze(-1)? } else { variance.clone() };
        check::broadcasts_to("var", &variance, x.shape())?;
        let variance = variance.cast(x.dtype())?.maximum(epsilon)?;
        let terms = x.sub(target.cast(x.dtype())?)?.square()?.div(&variance)?.add(variance.log()?)?;
        reduction.apply(&terms.mul_add(0.5, if full { 0.5 * std::f64::consts::TAU.ln() } else { 0.0 })?)
    })
}

/// The negative log-likelihood of counts under a Poisson distribution. `input` is the rate, to which `epsilon` is
/// added under the logarithm, or without `epsilon` its logarithm. `full` adds Stirling's `log(target!)`.
pub fn poisson_nll_loss(
    input: &Tensor,
    target: &Tensor,
    epsilon: Option<f64>,
    full: bool,
    reduction: Reduction,
) -> Result<Tensor> {
    widened("poisson_nll_loss", input, |x| {
        let target = target.cast(x.dtype())?;
        let mut losses = match epsilon {
            None => x.exp()?.sub(target.mul(x)?)?,
            Some(epsilon) => x.sub(target.mul(x.add(epsilon)?.log()?)?)?,
        };
        if full {
            let count = target.maximum(1)?;
            let stirling = count.add(0.5)?.mul(count.log()?)?.sub(count)?.add(0.5 * std::f64::consts::TAU.ln())?;
            losses = losses.add(select(&target.gt(1)?, stirling, 0)?)?;
        }
        reduction.apply(&losses)
    })
}
