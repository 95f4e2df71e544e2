//! Dropout of elements and of whole channels.

use crate::check::Tuple;
use crate::ops::{composite, select};
use crate::random::{Draw, check_probability};
use crate::{Result, Shape, Tensor, check, ensure};

/// The result, and a boolean mask of what was kept, in which each of the last `shared` axes has size one.
fn dropped(x: &Tensor, p: f64, shared: usize, draw: Draw) -> Result<(Tensor, Tensor)> {
    check_probability("p", p)?;
    check::ordered("input", x)?;
    let mut shape = Shape::from_slice(&x.shape()[..x.rank() - shared]);
    shape.resize(x.rank(), 1);
    let kept = draw.bernoulli(&shape, 1.0 - p)?;
    let scale = if p < 1.0 { 1.0 / (1.0 - p) } else { 0.0 };
    Ok((select(&kept, x.mul(scale)?, 0)?.cast(x.dtype())?, kept))
}

/// Zeroes each element with probability `p`, and scales the others by `1 / (1 - p)`.
pub fn dropout(x: &Tensor, p: f64, draw: Draw) -> Result<Tensor> {
    composite("dropout", || {
        check::floating("input", x)?;
        if p == 0.0 { x.copy() } else { Ok(dropped(x, p, 0, draw)?.0) }
    })
}

/// Like [`dropout`], for whole channels of `x`: (batch, channels) or just (channels), then `axes` spatial axes.
pub fn channel_dropout(x: &Tensor, p: f64, axes: usize, draw: Draw) -> Result<Tensor> {
    composite("dropout", || Ok(dropout_with_mask(x, p, axes, draw)?.0))
}

/// Like [`channel_dropout`], or for no `axes` like [`dropout`], with a boolean mask of the kept elements.
pub fn dropout_with_mask(x: &Tensor, p: f64, axes: usize, draw: Draw) -> Result<(Tensor, Tensor)> {
    composite("dropout", || {
        ensure!(
            axes == 0 || matches!(x.rank().checked_sub(axes), Some(1 | 2)),
            Value,
            "'input' must have {} or {} axes, got shape {}",
            axes.saturating_add(1),
            axes.saturating_add(2),
            Tuple(x.shape())
        );
        let (result, kept) = dropped(x, p, axes, draw)?;
        Ok((result, kept.expanded(x.shape())?))
    })
}
