//! Pooling by a factor that need not be whole (Graham, 2014).

use std::ops::Range;

use super::activation::widened;
use super::layer::first_spatial;
use super::pooling::{window_means, windows_of};
use super::sequences::counts;
use crate::check::Tuple;
use crate::ops::gather::CheckIndices;
use crate::ops::{composite, select};
use crate::random::Draw;
use crate::{DType, Result, Tensor, check, ensure, fail};

/// The sizes of the pooled axes.
#[derive(Clone, Copy, Debug)]
pub enum PooledSize<'a> {
    Exactly(&'a [usize]),
    /// These shares of the input's sizes, rounded down.
    Shares(&'a [f64]),
}

/// Where each of `count` windows starts, for each plane's `offset` in `[0, 1)`. The last starts at `slack`.
fn starts(offset: &Tensor, count: usize, slack: usize) -> Result<Tensor> {
    let (turns, offset) = (Tensor::iota(count)?, offset.unsqueeze(1)?);
    let scaled = |at: &Tensor| at.mul(slack)?.div(count.max(2) - 1)?.floor();
    let spread = scaled(&offset.add(&turns)?)?.sub(scaled(&offset)?)?.cast(DType::I64)?;
    select(&turns.eq(count - 1)?, slack, spread.clamp(Some(0.into()), Some(slack.into()))?)
}

/// The greatest element of windows of size `kernel` that are spread over the last two or three axes, and its
/// row-major `I64` position among them. `offsets` (batch, channels, axes), in `[0, 1)`, decide where the windows lie,
/// and are drawn if not given. For two axes, that of the width comes first.
pub fn fractional_max_pool(
    input: &Tensor,
    kernel: &[usize],
    size: PooledSize,
    offsets: Option<&Tensor>,
) -> Result<(Tensor, Tensor)> {
    composite("fractional_max_pool", || {
        let axes = kernel.len();
        let (leading, given) = input.shape().split_at(first_spatial(input, axes)?);
        let wanted: Vec<_> = match size {
            PooledSize::Exactly(sizes) => sizes.to_vec(),
            PooledSize::Shares(shares) => {
                given.iter().zip(shares).map(|(&len, share)| (len as f64 * share) as usize).collect()
            }
        };
        let fits = |axis: usize| {
            kernel[axis].min(wanted[axis]) > 0 && kernel[axis].saturating_add(wanted[axis] - 1) <= given[axis]
        };
        ensure!(
            wanted.len() == axes && (0..axes).all(fits),
            Value,
            "an input of size {} must hold at least one window of size {} at each place of the output, got {}",
            Tuple(given),
            Tuple(kernel),
            Tuple(&wanted)
        );
        let (planes, channels) = (leading.iter().product(), leading[leading.len() - 1]);
        let offsets = match offsets {
            None => Draw::fresh().rand(&[planes, axes], DType::F64)?,
            Some(offsets) => {
                check::floating("random_samples", offsets)?;
                let batch = if leading.len() == 2 && offsets.shape().first() != Some(&1) { leading[0] } else { 1 };
                check::has_shape("random_samples", offsets, &[batch, channels, axes])?;
                let offsets = offsets.detach()?.cast(DType::F64)?;
                CheckIndices { from_end: false, ..CheckIndices::new("fractional_max_pool", "random_samples", 1) }
                    .positions(&offsets.floor()?.cast(DType::I64)?)?;
                offsets
                    .expanded(&[if leading.len() == 2 { leading[0] } else { 1 }, channels, axes])?
                    .reshaped(&[planes, axes])?
            }
        };
        let (mut values, area) = (input.clone(), given.iter().product());
        let mut places = Tensor::iota(area)?.reshaped(given)?.expanded(input.shape())?;
        // From the last axis back, so that ties go to the first element in row-major order.
        for axis in (0..axes).rev() {
            let (before, after) = (given[..axis].iter().product(), wanted[axis + 1..].iter().product());
            let (count, taps) = (wanted[axis], kernel[axis]);
            let starts = starts(&offsets.at(1, if axes == 2 { 1 - axis } else { axis })?, count, given[axis] - taps)?;
            let positions = starts.unsqueeze(2)?.add(Tensor::iota(taps)?)?;
            let positions =
                positions.reshaped(&[planes, 1, count * taps, 1])?.expanded(&[planes, before, count * taps, after])?;
            let windows = |x: &Tensor| {
                let lines = x.reshaped(&[planes, before, given[axis], after])?;
                lines.taken_along(2, &positions)?.reshaped(&[planes, before, count, taps, after])
            };
            let (greatest, best) = windows(&values)?.max(3, true)?;
            (values, places) = (greatest, windows(&places)?.taken_along(3, &best)?);
        }
        let shape = [leading, &wanted].concat();
        Ok((values.reshaped(&shape)?, places.reshaped(&shape)?))
    })
}

/// Pooling over cells that tile an image, and whose sizes differ by at most one.
#[derive(Clone, Copy, Debug)]
pub struct RandomCells {
    /// By how much the height and the width shrink.
    pub ratios: [f64; 2],
    /// Whether the longer cells are spread evenly from a random start, rather than shuffled.
    pub even: bool,
    /// Whether a cell also takes in the first row and column of the next.
    pub overlapping: bool,
    /// Whether a cell gives its mean rather than its greatest element.
    pub averages: bool,
}

impl RandomCells {
    /// The borders of `count` cells over `len` positions, from as many `noise` values in `[0, 1)`.
    fn borders(&self, len: usize, noise: &[f64]) -> Vec<usize> {
        let count = noise.len();
        if self.even {
            let phase = (noise[0] * count as f64) as u128;
            return (0..=count as u128).map(|i| ((i * len as u128 + phase) / count as u128) as usize).collect();
        }
        let mut order = Vec::from_iter(0..count);
        order.sort_by(|&a, &b| noise[a].total_cmp(&noise[b]));
        let ends = order.into_iter().scan(0, |end, rank| {
            *end += len / count + usize::from(rank < len % count);
            Some(*end)
        });
        [0].into_iter().chain(ends).collect()
    }

    /// Pools `images` (batch, height, width, channels). Also gives the `I64` borders of the rows and the columns.
    pub fn pool(&self, images: &Tensor, draw: Draw) -> Result<(Tensor, Tensor, Tensor)> {
        composite("fractional_pool", || {
            let &[_, height, width, _] = images.shape() else {
                fail!(Value, "'x' must have 4 axes, got shape {}", Tuple(images.shape()))
            };
            let lens = [height, width];
            ensure!(
                (0..2).all(|axis| (1.0..=lens[axis] as f64).contains(&self.ratios[axis])),
                Value,
                "'pooling_ratio' must be between 1 and the size {}, got {}",
                Tuple(&lens),
                Tuple(&self.ratios)
            );
            let [rows, columns] = [0, 1].map(|axis| (lens[axis] as f64 / self.ratios[axis]) as usize);
            let noise = draw.rand(&[rows + columns], DType::F64)?.to_vec::<f64>()?;
            let borders = [self.borders(height, &noise[..rows]), self.borders(width, &noise[rows..])];
            let along = |x: Tensor, axis: usize| {
                let cell = |pair: &[usize]| pair[0]..(pair[1] + usize::from(self.overlapping)).min(lens[axis]);
                let cells: Vec<Range<usize>> = borders[axis].windows(2).map(cell).collect();
                match self.averages {
                    true => window_means(&x, 1 + axis, &cells),
                    false => Ok(windows_of(&x, 1 + axis, &cells)?.max(2 + axis as isize, false)?.0),
                }
            };
            let pool = |x: &Tensor| [1, 0].into_iter().try_fold(x.clone(), along);
            let pooled = match (self.averages, images.dtype().is_float()) {
                (false, _) => pool(images)?,
                (true, true) => widened("fractional_pool", images, pool)?,
                // Thirds and the like are inexact, which must not take a whole mean down to the integer below.
                (true, false) => {
                    pool(&images.cast(DType::F64)?)?.mul(1.0 + 8.0 * f64::EPSILON)?.cast(images.dtype())?
                }
            };
            Ok((pooled, counts(&borders[0], &[rows + 1])?, counts(&borders[1], &[columns + 1])?))
        })
    }
}
