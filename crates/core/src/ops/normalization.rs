//! Batch and layer normalisation.

use super::composite;
use crate::check::Tuple;
use crate::{Result, Shape, Tensor, check, ensure};

/// `(x - mean) / sqrt(variance + epsilon)` over `axes`, with that mean and (biased) variance.
fn standardised(x: &Tensor, axes: &[usize], epsilon: f64) -> Result<[Tensor; 3]> {
    let count: usize = axes.iter().map(|&axis| x.shape()[axis]).product();
    let mean = x.summed(axes)?.div(count)?;
    let centred = x.sub(&mean)?;
    let variance = centred.square()?.summed(axes)?.div(count)?;
    Ok([centred.mul(variance.add(epsilon)?.rsqrt()?)?, mean, variance])
}

/// Normalises `input` over the axes from `first_axis` on, then scales by `gamma` and shifts by `beta`,
/// which must broadcast to its shape.
pub fn layer_norm(input: &Tensor, first_axis: isize, gamma: &Tensor, beta: &Tensor, epsilon: f64) -> Result<Tensor> {
    composite("layer_norm", || {
        check::floating("input", input)?;
        let first = check::real_axis("begin_norm_axis", first_axis, input.shape())?;
        check::broadcasts_to("gamma", gamma, input.shape())?;
        check::broadcasts_to("beta", beta, input.shape())?;
        let wide = input.dtype().computed_as();
        let [normal, ..] = standardised(&input.cast(wide)?, &(first..input.rank()).collect::<Shape>(), epsilon)?;
        normal.mul_add(gamma.cast(wide)?, beta.cast(wide)?)?.cast(input.dtype())
    })
}

/// The per-channel tensors of a batch normalisation.
#[derive(Clone, Copy)]
pub struct BatchNormState<'a> {
    pub gamma: &'a Tensor,
    pub beta: &'a Tensor,
    pub moving_mean: &'a Tensor,
    pub moving_variance: &'a Tensor,
}

/// Normalises each channel (axis 1) of `input`, then scales by `gamma` and shifts by `beta`.
///
/// Without `update` the moving statistics are used. With it, those of the batch are used, and the moving ones
/// are moved that fraction of the way towards the batch's mean and unbiased variance.
pub fn batch_norm(input: &Tensor, state: BatchNormState, update: Option<f64>, epsilon: f64) -> Result<Tensor> {
    composite("batch_norm", || {
        check::floating("input", input)?;
        ensure!(input.rank() >= 2, Value, "'input' must have at least 2 axes, got shape {}", Tuple(input.shape()));
        let (channels, wide) = (input.shape()[1], input.dtype().computed_as());
        let BatchNormState { gamma, beta, moving_mean, moving_variance } = state;
        for (name, tensor) in
            [("gamma", gamma), ("beta", beta), ("moving_mean", moving_mean), ("moving_variance", moving_variance)]
        {
            let (given, got) = (Tuple(input.shape()), Tuple(tensor.shape()));
            ensure!(
                tensor.shape() == [channels],
                Value,
                "'{name}' must have one value per channel of an input of shape {given}, got shape {got}"
            );
        }
        let mut shape = Shape::from_slice(&[channels]);
        shape.resize(input.rank() - 1, 1);
        let (x, gamma, beta) = (input.cast(wide)?, gamma.cast(wide)?, beta.cast(wide)?);
        let Some(fraction) = update.filter(|_| input.size() > 0) else {
            let scale = moving_variance.cast(wide)?.add(epsilon)?.rsqrt()?.mul(gamma)?;
            let shift = beta.sub(scale.mul(moving_mean.cast(wide)?)?)?;
            return x.mul_add(scale.reshaped(&shape)?, shift.reshaped(&shape)?)?.cast(input.dtype());
        };
        let [normal, mean, variance] =
            standardised(&x, &(0..x.rank()).filter(|&axis| axis != 1).collect::<Shape>(), epsilon)?;
        let count = (input.size() / channels) as f64;
        for (moving, batch, factor) in
            [(moving_mean, mean, 1.0), (moving_variance, variance, count / (count - 1.0).max(1.0))]
        {
            let share = batch.detach()?.reshaped(&[channels])?.mul(fraction * factor)?;
            moving.assign(moving.detach()?.mul_add(1.0 - fraction, share)?)?;
        }
        normal.mul_add(gamma.reshaped(&shape)?, beta.reshaped(&shape)?)?.cast(input.dtype())
    })
}
