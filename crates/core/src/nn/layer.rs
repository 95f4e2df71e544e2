//! Layers that are built on the two-dimensional ones.

use crate::check::Tuple;
use crate::ops::{self, Divisor, Sliding, composite, concat};
use crate::{Result, Shape, Tensor, check, ensure};

/// A vector shaped to broadcast along axis 1 of a tensor with `rank` axes.
pub(super) fn per_channel(values: &Tensor, rank: usize) -> Result<Tensor> {
    let mut shape = Shape::from_slice(&[values.size()]);
    shape.resize(rank.saturating_sub(1), 1);
    values.reshaped(&shape)
}

fn channels(input: &Tensor) -> Result<usize> {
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

/// How an input with one or two spatial axes, and with or without a batch axis, is seen as a batch of images.
#[derive(Clone, Copy)]
struct Images {
    is_flat: bool,
    is_batched: bool,
}

impl Images {
    fn of(input: &Tensor, axes: usize) -> Result<(Images, Tensor)> {
        ensure!(matches!(axes, 1 | 2), Unsupported, "pooling works on 1 or 2 spatial axes, got {axes}");
        ensure!(
            (axes + 1..=axes + 2).contains(&input.rank()),
            Value,
            "'input' must have {} or {} axes, got shape {}",
            axes + 1,
            axes + 2,
            Tuple(input.shape())
        );
        let images = Images { is_flat: axes == 1, is_batched: input.rank() == axes + 2 };
        let batch = if images.is_batched { input.clone() } else { input.unsqueeze(0)? };
        Ok((images, if images.is_flat { batch.unsqueeze(2)? } else { batch }))
    }

    fn restore(self, result: Tensor) -> Result<Tensor> {
        let batch = if self.is_flat { result.squeeze(&[2])? } else { result };
        if self.is_batched { Ok(batch) } else { batch.squeeze(&[0]) }
    }
}

/// [`ops::max_pool2d`] over the last one or two `axes`; one axis is an image one row high. The batch axis is optional.
pub fn max_pool(input: &Tensor, axes: usize, kernel: [usize; 2], sliding: &Sliding) -> Result<Tensor> {
    composite("max_pool", || {
        let (images, batch) = Images::of(input, axes)?;
        images.restore(ops::max_pool2d(&batch, kernel, sliding)?)
    })
}

/// Like [`max_pool`], for [`ops::max_pool2d_with_indices`].
pub fn max_pool_with_indices(
    input: &Tensor,
    axes: usize,
    kernel: [usize; 2],
    sliding: &Sliding,
) -> Result<(Tensor, Tensor)> {
    composite("max_pool", || {
        let (images, batch) = Images::of(input, axes)?;
        let (values, indices) = ops::max_pool2d_with_indices(&batch, kernel, sliding)?;
        Ok((images.restore(values)?, images.restore(indices)?))
    })
}

/// Like [`max_pool`], for [`ops::avg_pool2d`].
pub fn avg_pool(
    input: &Tensor,
    axes: usize,
    kernel: [usize; 2],
    sliding: &Sliding,
    divisor: Divisor,
) -> Result<Tensor> {
    composite("avg_pool", || {
        let (images, batch) = Images::of(input, axes)?;
        images.restore(ops::avg_pool2d(&batch, kernel, sliding, divisor)?)
    })
}

/// The means of windows that cover the last one or two axes and give them `sizes`. `None` keeps a size.
pub fn adaptive_avg_pool(input: &Tensor, sizes: &[Option<usize>]) -> Result<Tensor> {
    composite("adaptive_avg_pool", || {
        check::floating("input", input)?;
        let (images, batch) = Images::of(input, sizes.len())?;
        let given = [batch.shape()[2], batch.shape()[3]];
        let wanted =
            [sizes[0].filter(|_| !images.is_flat).unwrap_or(given[0]), sizes[sizes.len() - 1].unwrap_or(given[1])];
        ensure!(!given.contains(&0), Value, "the pooled axes must not be empty, got shape {}", Tuple(input.shape()));
        ensure!(!wanted.contains(&0), Value, "'output_size' must be positive, got 0");
        images.restore(if wanted == [1, 1] {
            batch.mean(&[2, 3], true)?
        } else if given[0].is_multiple_of(wanted[0]) && given[1].is_multiple_of(wanted[1]) {
            let kernel = [given[0] / wanted[0], given[1] / wanted[1]];
            ops::avg_pool2d(&batch, kernel, &Sliding { stride: kernel, ..Sliding::default() }, Divisor::Image)?
        } else {
            let rows = uneven_means(&batch.cast(input.dtype().computed_as())?, 2, wanted[0])?;
            uneven_means(&rows, 3, wanted[1])?.cast(input.dtype())?
        })
    })
}

fn uneven_means(x: &Tensor, axis: usize, count: usize) -> Result<Tensor> {
    /// Each window is an op of its own.
    const LIMIT: usize = 1 << 15;
    let len = x.shape()[axis];
    if len == count {
        return Ok(x.clone());
    }
    ensure!(
        count <= LIMIT,
        Value,
        "an 'output_size' that does not divide the input must be at most {LIMIT}, got {count}"
    );
    let mean = |i: usize| {
        let (start, end) = (i * len / count, ((i + 1) * len).div_ceil(count));
        x.sliced(axis, start, end - start, 1)?.mean(&[axis as isize], true)
    };
    concat(&(0..count).map(mean).collect::<Result<Vec<_>>>()?, axis as isize)
}

/// [`ops::layer_norm`] over the last axes, which must have `shape`. So must `gamma` and `beta`, if given.
pub fn layer_norm(
    input: &Tensor,
    shape: &[usize],
    gamma: Option<&Tensor>,
    beta: Option<&Tensor>,
    epsilon: f64,
) -> Result<Tensor> {
    composite("layer_norm", || {
        ensure!(
            !shape.is_empty() && input.shape().ends_with(shape),
            Value,
            "'normalized_shape' must be the end of the input's shape {}, got {}",
            Tuple(input.shape()),
            Tuple(shape)
        );
        let or_constant = |name, given: Option<&Tensor>, value: i32| match given {
            Some(given) => check::has_shape(name, given, shape).map(|()| given.clone()),
            None => Tensor::full(shape, value, input.dtype()),
        };
        let (gamma, beta) = (or_constant("weight", gamma, 1)?, or_constant("bias", beta, 0)?);
        ops::layer_norm(input, -(shape.len() as isize), &gamma, &beta, epsilon)
    })
}

/// Normalises each of `groups` runs of channels (axis 1) of each sample, then scales and shifts each channel.
pub fn group_norm(
    input: &Tensor,
    groups: usize,
    gamma: Option<&Tensor>,
    beta: Option<&Tensor>,
    epsilon: f64,
) -> Result<Tensor> {
    super::activation::widened("group_norm", input, |x| {
        let channels = channels(x)?;
        ensure!(
            groups > 0 && channels.is_multiple_of(groups),
            Value,
            "'num_groups' must divide the {channels} channels, got {groups}"
        );
        let or_constant = |name, given: Option<&Tensor>, value: i32| match given {
            Some(given) => {
                check::has_shape(name, given, &[channels]).and_then(|()| per_channel(&given.cast(x.dtype())?, x.rank()))
            }
            None => Ok(Tensor::scalar(value, x.dtype())),
        };
        let (gamma, beta) = (or_constant("weight", gamma, 1)?, or_constant("bias", beta, 0)?);
        let len = x.shape()[1..].iter().product::<usize>() / groups;
        let normal = layer_norm(&x.reshaped(&[x.shape()[0], groups, len])?, &[len], None, None, epsilon)?;
        normal.reshaped(x.shape())?.mul_add(gamma, beta)
    })
}

/// The mean and the biased variance over `axes`, as constants to every gradient.
pub fn moments(input: &Tensor, axes: &[isize], keepdims: bool) -> Result<(Tensor, Tensor)> {
    composite("moments", || {
        let x = input.detach()?;
        Ok((x.mean(axes, keepdims)?, x.var(axes, 0, keepdims)?))
    })
}

/// `input` divided by its Euclidean norm over `axes`. The squared norm counts as at least `epsilon`.
pub fn l2_normalize(input: &Tensor, axes: &[isize], epsilon: f64) -> Result<Tensor> {
    super::activation::widened("l2_normalize", input, |x| {
        x.mul(x.square()?.sum(axes, true)?.maximum(epsilon)?.rsqrt()?)
    })
}

/// `input` divided by its norm of the given `order` over `axes`. The norm counts as at least `epsilon`.
pub fn normalize(input: &Tensor, order: f64, axes: &[isize], epsilon: f64) -> Result<Tensor> {
    super::activation::widened("normalize", input, |x| x.div(x.vector_norm(order, axes, true)?.maximum(epsilon)?))
}

/// [`ops::batch_norm`] in which any tensor of the state may be missing. Without running statistics, `update` must be given.
pub fn partial_batch_norm(
    input: &Tensor,
    running: Option<[&Tensor; 2]>,
    [gamma, beta]: [Option<&Tensor>; 2],
    update: Option<f64>,
    epsilon: f64,
) -> Result<Tensor> {
    composite("batch_norm", || {
        ensure!(
            running.is_some() || update.is_some(),
            Value,
            "'running_mean' and 'running_var' must be given outside training"
        );
        let channels = channels(input)?;
        let or_constant = |given: Option<&Tensor>, value: i32| match given {
            Some(given) => Ok(given.clone()),
            None => Tensor::full(&[channels], value, input.dtype().computed_as()),
        };
        let state = ops::BatchNormState {
            gamma: &or_constant(gamma, 1)?,
            beta: &or_constant(beta, 0)?,
            moving_mean: &or_constant(running.map(|both| both[0]), 0)?,
            moving_variance: &or_constant(running.map(|both| both[1]), 1)?,
        };
        ops::batch_norm(input, state, update, epsilon)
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
