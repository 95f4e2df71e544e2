//! Products with weights, and what layers share.

use crate::check::Tuple;
use crate::ops::{self, Sliding, composite};
use crate::{Result, Shape, Tensor, check, ensure};

/// A vector shaped to broadcast along axis 1 of a tensor with `rank` axes.
pub(super) fn per_channel(values: &Tensor, rank: usize) -> Result<Tensor> {
    let mut shape = Shape::from_slice(&[values.size()]);
    shape.resize(rank.saturating_sub(1), 1);
    values.reshaped(&shape)
}

pub(super) fn channels(input: &Tensor) -> Result<usize> {
    ensure!(input.rank() >= 2, Value, "'input' must have at least 2 axes, got shape {}", Tuple(input.shape()));
    Ok(input.shape()[1])
}

/// Adds one value of `bias` to each channel (axis 1).
pub fn bias_add(input: &Tensor, bias: &Tensor) -> Result<Tensor> {
    composite("bias_add", || {
        check::has_shape("bias", bias, &[channels(input)?])?;
        check::has_dtype("bias", bias, input.dtype())?;
        input.add(per_channel(bias, input.rank())?)
    })
}

/// [`ops::conv2d`] of `input` (batch, channels, length) as an image one row high. `weight` is
/// (outputs, channels / groups, length), or already has that row.
pub fn conv1d(
    input: &Tensor,
    weight: &Tensor,
    bias: Option<&Tensor>,
    sliding: &Sliding,
    groups: usize,
) -> Result<Tensor> {
    composite("conv1d", || {
        check::rank("input", input, 3)?;
        if !matches!(weight.shape(), [_, _, 1, _]) {
            check::rank("weight", weight, 3)?;
        }
        let weight = if weight.rank() == 3 { weight.unsqueeze(2)? } else { weight.clone() };
        ops::conv2d(&input.unsqueeze(2)?, &weight, bias, sliding, groups)?.squeeze(&[2])
    })
}

/// Runs `layer` on `input`, which may lack the batch axis before its channels and its spatial `axes`.
pub fn batched(input: &Tensor, axes: usize, layer: impl FnOnce(&Tensor) -> Result<Tensor>) -> Result<Tensor> {
    if input.rank() == axes + 1 { layer(&input.unsqueeze(0)?)?.squeeze(&[0]) } else { layer(input) }
}

/// `I64` marks along a new last axis of `classes` positions: by default, as many as the greatest label needs.
pub fn one_hot(labels: &Tensor, classes: Option<usize>) -> Result<Tensor> {
    composite("one_hot", || {
        check::integer("tensor", labels)?;
        let classes = match classes {
            Some(classes) => classes,
            None => (labels.amax(&[], false)?.item()?.to_f64() + 1.0) as usize,
        };
        // As in MindSpore, -1 marks nothing.
        let range = ops::gather::CheckIndices {
            from_end: false,
            skipped: Some(-1),
            ..ops::gather::CheckIndices::new("one_hot", "tensor", classes)
        };
        range.positions(labels)?;
        labels.one_hot(classes, 1, 0, -1)?.cast(crate::DType::I64)
    })
}

/// Requires channels and spatial `axes`, with or without a batch axis before them. Gives the first spatial axis.
pub(super) fn first_spatial(input: &Tensor, axes: usize) -> Result<usize> {
    let first = input.rank().saturating_sub(axes);
    ensure!(
        matches!(first, 1 | 2),
        Value,
        "'input' must have {} or {} axes, got shape {}",
        axes.saturating_add(1),
        axes.saturating_add(2),
        Tuple(input.shape())
    );
    Ok(first)
}

/// `first @ weight[k] @ second + bias[k]` for each output `k`, along the last axis of the inputs.
pub fn bidense(first: &Tensor, second: &Tensor, weight: &Tensor, bias: Option<&Tensor>) -> Result<Tensor> {
    super::activation::widened("bidense", first, |x| {
        check::rank("weight", weight, 3)?;
        let (outputs, rows, columns) = (weight.shape()[0], weight.shape()[1], weight.shape()[2]);
        let batch = &x.shape()[..x.rank().saturating_sub(1)];
        check::has_shape("input1", x, &[batch, &[rows]].concat())?;
        check::has_shape("input2", second, &[batch, &[columns]].concat())?;
        for (name, other) in [("input2", second), ("weight", weight)] {
            check::has_dtype(name, other, first.dtype())?;
        }
        let matrix = weight.cast(x.dtype())?.reshaped(&[outputs * rows, columns])?;
        let mapped =
            ops::linear(&second.cast(x.dtype())?, &matrix, None)?.reshaped(&[batch, &[outputs, rows]].concat())?;
        let products = mapped.mul(x.unsqueeze(-2)?)?.sum(&[-1], false)?;
        let Some(bias) = bias else { return Ok(products) };
        check::has_shape("bias", bias, &[outputs])?;
        products.add(bias)
    })
}
