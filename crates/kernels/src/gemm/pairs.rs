//! `bf16` matrices as matrices of pairs, which the CPU's dot-product instruction multiplies at twice the rate.

use crate::simd::dispatch;
use crate::threads::{Shared, for_ranges};
use crate::{Array, DType, Layout, Result, Shape, copy};

/// Joins neighbours along the `from_end`-th axis from the end into 4-byte words, typed as `f32`.
pub(super) fn along(mut x: Array, from_end: usize) -> Result<Array> {
    let (rank, axis) = (x.shape().len(), x.shape().len() - from_end);
    if !x.shape()[axis].is_multiple_of(2) {
        let mut shape = Shape::from_slice(x.shape());
        shape[axis] = 1;
        let zeros = Array::zeros(DType::BF16, &shape)?;
        shape[axis] += x.shape()[axis];
        x = copy::concat(&[x, zeros], axis, &shape)?;
    }
    let mut shape = Shape::from_slice(x.shape());
    shape[axis] /= 2;
    let other = 2 * rank - 3 - axis;
    let order = |outer: usize, inner: usize| (0..rank - 2).chain([outer, inner]).collect::<Shape>();
    if x.strides()[axis] == 1 || shape[other] == 1 {
        let (order, mut x) = (order(other, axis), x);
        if !x.layout().is_ordered(&order) || !x.ptr::<f32>().is_aligned() || !x.layout().offset.is_multiple_of(2) {
            x = x.copied_to(Layout::ordered(x.shape(), &order))?;
        }
        return Ok(x.view_as(DType::F32, Layout { offset: x.layout().offset / 2, ..Layout::ordered(&shape, &order) }));
    }
    let (order, len) = (order(axis, other), shape[other]);
    let (x, out) = (x.ordered(&order)?, Array::uninit(DType::F32, Layout::ordered(&shape, &order))?);
    let (from, to) = (Shared::<u16>::of(&x), Shared::<u32>::of(&out));
    for_ranges(out.size() / len, len, &|lines| {
        dispatch!(_ => for line in lines {
            // SAFETY: both arrays are gapless, and each line of the new one is made from two of the old.
            let (pair, words) = unsafe { (from.slice(2 * line * len, 2 * len), to.slice_mut(line * len, len)) };
            for ((word, &low), &high) in words.iter_mut().zip(&pair[..len]).zip(&pair[len..]) {
                *word = u32::from(low) | u32::from(high) << 16;
            }
        })
    });
    Ok(out)
}
