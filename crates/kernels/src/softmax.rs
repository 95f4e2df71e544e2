//! Softmax and cross-entropy of non-empty `f32` arrays, along the last axis unless stated otherwise.

use crate::layout::around;
use crate::math::exp_of_negative;
use crate::rows::{Rows, for_rows};
use crate::simd::{Simd, Vector, dispatch, for_places, prefetch, sum_places};
use crate::threads::{Shared, for_ranges};
use crate::{Array, DType, Result};

/// The greatest element of a row. If one is NaN, it may be any.
///
/// # Safety
/// The row must have `len` elements.
#[inline(always)]
pub(crate) unsafe fn greatest<S: Simd>(simd: S, x: *const f32, len: usize) -> f32 {
    let mut greatest = Vector::splat(simd, f32::NEG_INFINITY);
    for_places!(place in (simd, 0..len) {
        // SAFETY: the caller's contract.
        greatest = greatest.max(place.or(unsafe { place.load(x) }, greatest));
    });
    greatest.greatest()
}

/// The sum of `exp(x - greatest)` over a row. The terms go to `powers`, if given.
///
/// # Safety
/// Both rows must have `len` elements. They may be the same row.
#[inline(always)]
unsafe fn exponentials<S: Simd>(simd: S, x: *const f32, len: usize, greatest: f32, powers: Option<*mut f32>) -> f32 {
    // SAFETY: the caller's contract.
    let [total] = unsafe {
        sum_places!(1, place in (simd, len) {
            let power = (place.load(x) - Vector::splat(simd, greatest)).map(exp_of_negative);
            if let Some(powers) = powers {
                place.store(powers, power);
            }
            [power]
        })
    };
    total
}

/// A row's greatest element, and the logarithm of the sum of `exp(x - greatest)`, under the contract of [`greatest`].
#[inline(always)]
unsafe fn log_terms<S: Simd>(simd: S, x: *const f32, len: usize) -> (f32, f32) {
    // SAFETY: the caller's contract.
    unsafe {
        let greatest = greatest(simd, x, len);
        (greatest, crate::math::log(exponentials(simd, x, len, greatest, None)))
    }
}

/// How many rows of `len` [`scaled_softmax`] should take at once. Each pass over a short row waits for the one
/// before it, and the other rows fill that time.
pub(crate) fn rows_together(len: usize) -> usize {
    (2048 / len).clamp(1, MAX_TOGETHER)
}

const MAX_TOGETHER: usize = 8;

/// Writes `factor * softmax(x)` to `out`, for at most [`rows_together`] rows that are `stride` apart in both.
///
/// # Safety
/// The rows must have `len` elements. `out` may be `x`.
#[inline(always)]
pub(crate) unsafe fn scaled_softmax<S: Simd>(
    simd: S,
    x: *const f32,
    (rows, stride): (usize, usize),
    len: usize,
    factor: f32,
    out: *mut f32,
) {
    let numbers = &mut [0.0; MAX_TOGETHER][..rows];
    // SAFETY: the caller's contract.
    unsafe {
        for i in 0..rows {
            numbers[i] = greatest(simd, x.add(i * stride), len);
        }
        for i in 0..rows {
            numbers[i] = factor / exponentials(simd, x.add(i * stride), len, numbers[i], Some(out.add(i * stride)));
        }
        for i in 0..rows {
            for_places!(place in (simd, 0..len) {
                place.store(out.add(i * stride), place.load(out.add(i * stride)) * Vector::splat(simd, numbers[i]));
            });
        }
    }
}

/// The softmax of each row, or its logarithm.
pub fn forward(x: Array, log: bool) -> Result<Array> {
    #[inline(always)]
    unsafe fn log_softmax<S: Simd>(simd: S, x: *const f32, len: usize, y: *mut f32) {
        // SAFETY: the caller passes rows of `len`.
        unsafe {
            let (greatest, log_total) = log_terms(simd, x, len);
            for_places!(place in (simd, 0..len) {
                place.store(y, place.load(x) - Vector::splat(simd, greatest) - Vector::splat(simd, log_total));
            });
        }
    }
    let x = &Rows::of(x, 1)?;
    let (y, together) = (&x.successor()?, rows_together(x.len));
    // SAFETY: each task has its own rows of `y`.
    unsafe {
        if log {
            for_rows!(x, 4, |simd, i| log_softmax(simd, x.at(i), x.len, y.at(i)));
        } else {
            for_ranges(x.count, 4 * x.len + 64, &|range| {
                dispatch!(simd => for i in range.clone().step_by(together) {
                    scaled_softmax(simd, x.at(i), (together.min(range.end - i), x.len), x.len, 1.0, y.at(i));
                })
            });
        }
    }
    Ok(y.array.clone())
}

/// Like [`forward`], along an `axis` that is not the last: each lane has a slice of its own.
pub fn forward_across(x: Array, axis: usize, log: bool) -> Result<Array> {
    /// Slices that are taken together, so that the rows are read in pieces of some length.
    const WIDTH: usize = 256;
    #[inline(always)]
    unsafe fn slices<S: Simd>(
        simd: S,
        x: *const f32,
        (len, stride): (usize, usize),
        width: usize,
        log: bool,
        y: *mut f32,
    ) {
        let mut room = [[f32::NEG_INFINITY; WIDTH], [0.0; WIDTH], [0.0; WIDTH]];
        let [greatest, totals, recent] = room.each_mut().map(|line| line.as_mut_ptr());
        macro_rules! each {
            ($rows:expr, |$place:ident, $x:pat_param, $y:pat_param| $body:block) => {
                for row in $rows {
                    let ($x, $y) = (x.add(row * stride), y.add(row * stride));
                    for_places!($place in (simd, 0..width) $body);
                }
            };
        }
        // SAFETY: the caller passes `len` rows of `width`, which is at most that of the room.
        unsafe {
            each!(0..len, |place, x, _| {
                prefetch(x.wrapping_add(4 * stride + place.index));
                place.store(greatest, place.load(greatest).if_less(place.load(x), place.load(x), place.load(greatest)));
            });
            // Sums of a bounded number of rows keep the rounding error small.
            for first in (0..len).step_by(256) {
                each!(first..len.min(first + 256), |place, x, y| {
                    prefetch(y.wrapping_add(4 * stride + place.index));
                    let shifted = place.load(x) - place.load(greatest);
                    let power = shifted.map(exp_of_negative);
                    place.store(recent, place.load(recent) + power);
                    place.store(y, if log { shifted } else { power });
                });
                each!(0..1, |place, _, _| {
                    place.store(totals, place.load(totals) + place.load(recent));
                    place.store(recent, Vector::splat(simd, 0.0));
                });
            }
            each!(0..1, |place, _, _| {
                let total = place.load(totals);
                place.store(totals, if log { total.map(crate::math::log) } else { Vector::splat(simd, 1.0) / total });
            });
            each!(0..len, |place, _, y| {
                place.store(
                    y,
                    if log { place.load(y) - place.load(totals) } else { place.load(y) * place.load(totals) },
                );
            });
        }
    }
    let ((_, len, inner), axes) = (around(x.shape(), axis), x.shape().len() - axis);
    let x = &Rows::of(x, axes)?;
    let (y, parts) = (&x.successor()?, inner.div_ceil(WIDTH));
    for_ranges(x.count * parts, 4 * len * inner.min(WIDTH), &|items| {
        for (slab, first) in items.map(|item| (item / parts, item % parts * WIDTH)) {
            let (from, to) = (x.at(slab).wrapping_add(first), y.at(slab).wrapping_add(first));
            // SAFETY: each item has its own slices of `y`.
            unsafe { dispatch!(simd => slices(simd, from, (len, inner), WIDTH.min(inner - first), log, to)) }
        }
    });
    Ok(y.array.clone())
}

/// The gradient of one row of the input, from that row of the result.
///
/// # Safety
/// The rows must have `len` elements. `dx` may be `dy`.
#[inline(always)]
pub(crate) unsafe fn row_gradient<S: Simd>(
    simd: S,
    dy: *const f32,
    y: *const f32,
    len: usize,
    log: bool,
    dx: *mut f32,
) {
    // SAFETY: the caller's contract.
    unsafe {
        let [total] = sum_places!(1, place in (simd, len) { [if log { place.load(dy) } else { place.load(dy) * place.load(y) }] });
        let total = Vector::splat(simd, total);
        for_places!(place in (simd, 0..len) {
            let (dy, y) = (place.load(dy), place.load(y));
            place.store(dx, if log { dy - y.map(exp_of_negative) * total } else { (dy - total) * y });
        });
    }
}

/// The gradient of the input, from the result `y` of [`forward`].
pub fn backward(dy: Array, y: Array, log: bool) -> Result<Array> {
    assert_eq!(dy.shape(), y.shape());
    let (dy, y) = (&Rows::of(dy, 1)?, &Rows::of(y, 1)?);
    let dx = &dy.successor()?;
    // SAFETY: each task has its own rows of `dx`.
    unsafe { for_rows!(y, 2, |simd, i| row_gradient(simd, dy.at(i), y.at(i), y.len, log, dx.at(i))) };
    Ok(dx.array.clone())
}

/// The class of each row, checked here because it becomes an address.
fn checked_classes(classes: Array, logits: &Rows) -> Result<Array> {
    let classes = if classes.is_aliased() { classes.copied()? } else { classes.contiguous()? };
    assert!(
        classes.size() == logits.count && classes.as_slice::<i64>().iter().all(|&class| (class as usize) < logits.len)
    );
    Ok(classes)
}

/// `-log_softmax(logits)[i, classes[i]]` for each row `i`.
pub fn cross_entropy(logits: Array, classes: Array) -> Result<Array> {
    let logits = &Rows::of(logits, 1)?;
    let (classes, losses) = (checked_classes(classes, logits)?, Array::empty(DType::F32, &[logits.count])?);
    let (classes, out) = (classes.as_slice::<i64>(), Shared::<f32>::of(&losses));
    // SAFETY: each class is inside its row, and each task has its own losses.
    unsafe {
        for_rows!(logits, 4, |simd, i| {
            let (greatest, log_total) = log_terms(simd, logits.at(i), logits.len);
            *out.at(i) = greatest - *logits.at(i).add(classes[i] as usize) + log_total;
        });
    }
    Ok(losses)
}

/// The gradient of the logits, given that of each row's loss.
pub fn cross_entropy_backward(dy: Array, logits: Array, classes: Array) -> Result<Array> {
    let (dy, logits) = (dy.contiguous()?, &Rows::of(logits, 1)?);
    let (classes, dx) = (checked_classes(classes, logits)?, &logits.successor()?);
    let (classes, dy) = (classes.as_slice::<i64>(), dy.as_slice::<f32>());
    // SAFETY: each class is inside its row, and each task has its own rows of `dx`.
    unsafe {
        for_rows!(logits, 4, |simd, i| {
            scaled_softmax(simd, logits.at(i), (1, 0), logits.len, dy[i], dx.at(i));
            *dx.at(i).add(classes[i] as usize) -= dy[i];
        });
    }
    Ok(dx.array.clone())
}
