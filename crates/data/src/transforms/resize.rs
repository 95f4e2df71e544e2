//! Resampling images, one axis after the other.

use std::ops::{AddAssign, Mul};

use rustspore_core::check::{self, Tuple};
use rustspore_core::{Array, DType, Element, Result, Scalar, Tensor, ensure};

const MAX_SIDE: usize = 1 << 24;

/// The size of a resized image.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Size {
    /// The length of the shorter side. The other keeps its proportion, rounded down.
    Shorter(usize),
    /// The height and the width.
    Exact(usize, usize),
}

impl Size {
    pub(super) fn check(self) -> Result<()> {
        let (Size::Shorter(first @ second) | Size::Exact(first, second)) = self;
        for side in [first, second] {
            ensure!((1..=MAX_SIDE).contains(&side), Value, "'size' must be in [1, {MAX_SIDE}], got {side}");
        }
        Ok(())
    }

    fn for_image(self, height: usize, width: usize) -> [usize; 2] {
        match self {
            Size::Exact(height, width) => [height, width],
            Size::Shorter(side) => [height, width].map(|len| len.saturating_mul(side) / height.min(width)),
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Interpolation {
    Nearest,
    Linear,
    Cubic,
    /// The mean of the pixels that a new one covers.
    Area,
}

/// For each new position along an axis, `count` old positions with their weights.
struct Taps<T> {
    count: usize,
    taps: Vec<(usize, T)>,
}

/// Keys' cubic kernel, with OpenCV's constant.
fn cubic(distance: f64) -> f64 {
    const A: f64 = -0.75;
    match distance.abs() {
        x @ ..=1.0 => ((A + 2.0) * x - (A + 3.0)) * x * x + 1.0,
        x => A * (((x - 5.0) * x + 8.0) * x - 4.0),
    }
}

impl<T: Element> Taps<T> {
    /// `shrinks` tells whether neither axis grows; otherwise OpenCV's area mode blends only two pixels.
    fn new(old: usize, new: usize, interpolation: Interpolation, shrinks: bool) -> Self {
        let scale = old as f64 / new as f64;
        let count = match interpolation {
            Interpolation::Nearest => 1,
            Interpolation::Cubic => 4,
            Interpolation::Area if shrinks => scale.ceil() as usize + 1,
            Interpolation::Linear | Interpolation::Area => 2,
        };
        let tap = |position: usize, tap: usize| {
            let (start, k) = (position as f64 * scale, tap as f64);
            let (centre, first) = (start + 0.5 * scale - 0.5, (position * old / new) as f64);
            let (at, weight) = match interpolation {
                Interpolation::Nearest => (first, 1.0),
                Interpolation::Linear => (centre.floor() + k, 1.0 - (centre.floor() + k - centre).abs()),
                Interpolation::Cubic => (centre.floor() + k - 1.0, cubic(centre.floor() + k - 1.0 - centre)),
                Interpolation::Area if shrinks => {
                    let overlap = (start + scale).min(first + k + 1.0) - start.max(first + k);
                    (first + k, overlap.max(0.0) / scale)
                }
                Interpolation::Area => {
                    let beyond = ((position + 1) as f64 - (first + 1.0) / scale).max(0.0).fract();
                    (first + k, if tap == 0 { 1.0 - beyond } else { beyond })
                }
            };
            ((at.max(0.0) as usize).min(old - 1), T::from_scalar(Scalar::Float(weight)))
        };
        Taps { count, taps: (0..new * count).map(|i| tap(i / count, i % count)).collect() }
    }
}

/// Resamples the first axis of `input`, whose slices have `inner` elements, into `out`.
fn resample<T: Element + AddAssign + Mul<Output = T>>(input: &[T], taps: &Taps<T>, inner: usize, out: &mut [T]) {
    if inner == 1 && taps.count == 2 {
        for (out, [(a, p), (b, q)]) in out.iter_mut().zip(taps.taps.as_chunks().0) {
            *out = input[*a] * *p;
            *out += input[*b] * *q;
        }
        return;
    }
    for (out, taps) in out.chunks_exact_mut(inner).zip(taps.taps.chunks_exact(taps.count)) {
        out.fill(T::default());
        for &(at, weight) in taps {
            out.iter_mut().zip(&input[at * inner..][..inner]).for_each(|(out, &x)| *out += x * weight);
        }
    }
}

/// A vector of `len` zeros, or an error where `vec!` would abort.
fn zeros<T: Element>(len: usize) -> Result<Vec<T>> {
    let mut values = Vec::new();
    ensure!(values.try_reserve_exact(len).is_ok(), Memory, "cannot allocate {len} pixels");
    values.resize(len, T::default());
    Ok(values)
}

fn resize_as<T: Element + AddAssign + Mul<Output = T>>(
    rows: &Tensor,
    [height, width, channels]: [usize; 3],
    [new_height, new_width]: [usize; 2],
    interpolation: Interpolation,
    shape: &[usize],
) -> Result<Tensor> {
    let input = rows.cast(T::DTYPE)?.array()?.contiguous()?;
    let (mut out, line) = (zeros::<T>(shape.iter().product())?, new_width * channels);
    let mut narrowed = zeros::<T>(height.saturating_mul(line))?;
    let shrinks = new_height <= height && new_width <= width;
    let down = Taps::new(height, new_height, interpolation, shrinks);
    let across = Taps::new(width, new_width, interpolation, shrinks);
    let images = input.as_slice::<T>().chunks_exact(height * width * channels);
    for (image, out) in images.zip(out.chunks_exact_mut(new_height * line)) {
        for (old, new) in image.chunks_exact(width * channels).zip(narrowed.chunks_exact_mut(line)) {
            resample(old, &across, channels, new);
        }
        resample(&narrowed, &down, line, out);
    }
    Tensor::from_array(Array::from_slice(&out, shape)?)
}

pub(super) fn resize(rows: &Tensor, size: Size, interpolation: Interpolation) -> Result<Tensor> {
    let (image, dtype) = (super::image_shape(rows)?, rows.dtype());
    ensure!(!image.contains(&0), Mismatch, "the image must not be empty, got shape {}", Tuple(image));
    let range = match dtype {
        DType::U8 => Some((0.0, 255.0)),
        DType::U16 => Some((0.0, 65535.0)),
        DType::I16 => Some((-32768.0, 32767.0)),
        _ => None,
    };
    let is_nearest = interpolation == Interpolation::Nearest;
    ensure!(
        range.is_some() || dtype.is_float() || (is_nearest && dtype.size() <= 4),
        Runtime,
        "the image must have a float dtype, UInt8, UInt16 or Int16, got {dtype}"
    );
    let height_axis = if image.len() == 2 { 1 } else { rows.rank() - 3 };
    let mut shape = rows.shape().to_vec();
    let old = [shape[height_axis], shape[height_axis + 1], shape.get(height_axis + 2).copied().unwrap_or(1)];
    let new = size.for_image(old[0], old[1]);
    Size::Exact(new[0], new[1]).check()?;
    shape[height_axis..][..2].copy_from_slice(&new);
    check::shape(&shape)?;
    // `f64` holds every 32-bit integer exactly.
    let is_wide = dtype.size() >= 4 && dtype != DType::F32;
    let resized = if is_wide { resize_as::<f64> } else { resize_as::<f32> }(rows, old, new, interpolation, &shape)?;
    match range {
        Some((low, high)) => resized.add(0.5)?.floor()?.clamp(Some(low.into()), Some(high.into()))?.cast(dtype),
        None => resized.cast(dtype),
    }
}
