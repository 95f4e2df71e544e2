//! Distances between all pairs of rows.

use crate::dtype::greater;
use crate::elementwise::cast;
use crate::simd::dispatch;
use crate::threads::{Shared, for_ranges};
use crate::{Array, DType, Result};

/// How many results are folded at a time.
const BLOCK: usize = 64;

/// The norm of `order`, which is not negative, of each row of `a` minus each row of `b`. Float arrays of shapes
/// (batch, rows, width) and (batch, columns, width) give (batch, rows, columns).
pub fn distances(a: Array, b: Array, order: f64) -> Result<Array> {
    let dtype = a.dtype();
    let (a, b) = (cast(a, DType::F64)?.contiguous()?, cast(b, DType::F64)?.contiguous()?);
    let sums = match order {
        0.0 => fold_pairs(&a, &b, |sum, gap| sum + f64::from(gap != 0.0), |sum| sum),
        1.0 => fold_pairs(&a, &b, |sum, gap| sum + gap.abs(), |sum| sum),
        2.0 => fold_pairs(&a, &b, |sum, gap| sum + gap * gap, f64::sqrt),
        f64::INFINITY => fold_pairs(&a, &b, |most, gap| greater(most, gap.abs()), |most| most),
        _ => fold_pairs(&a, &b, |sum, gap| sum + gap.abs().powf(order), |sum| sum.powf(order.recip())),
    };
    cast(sums?, dtype)
}

fn fold_pairs(
    a: &Array,
    b: &Array,
    fold: impl Fn(f64, f64) -> f64 + Copy + Sync,
    finish: impl Fn(f64) -> f64 + Copy + Sync,
) -> Result<Array> {
    let (batch, rows, columns, width) = (a.shape()[0], a.shape()[1], b.shape()[1], a.shape()[2]);
    // With `b` transposed, the inner loop runs over independent results, and so vectorises.
    let b = b.permute(&[0, 2, 1]).contiguous()?;
    let out = Array::zeros(DType::F64, &[batch, rows, columns])?;
    let (a, b, results) = (a.as_slice::<f64>(), b.as_slice::<f64>(), Shared::<f64>::of(&out));
    for_ranges(batch * rows, columns * width, &|items| {
        for row in items {
            // SAFETY: `out` is new, and each task has its own rows.
            let results = unsafe { results.slice_mut(row * columns, columns) };
            dispatch!(_ => {
                let (own, others) = (&a[row * width..][..width], &b[row / rows * width * columns..]);
                let (blocks, rest) = results.as_chunks_mut::<BLOCK>();
                let done = blocks.len() * BLOCK;
                for (number, block) in blocks.iter_mut().enumerate() {
                    // A local copy stays in registers.
                    let mut sums = [0.0; BLOCK];
                    fold_block(&mut sums, own, (others, number * BLOCK, columns), fold, finish);
                    *block = sums;
                }
                fold_block(rest, own, (others, done, columns), fold, finish);
            });
        }
    });
    Ok(out)
}

/// The results for the row `own` and the columns from `first` of a matrix that is `columns` wide.
#[inline(always)]
fn fold_block(
    sums: &mut [f64],
    own: &[f64],
    (others, first, columns): (&[f64], usize, usize),
    fold: impl Fn(f64, f64) -> f64,
    finish: impl Fn(f64) -> f64,
) {
    for (k, &own) in own.iter().enumerate() {
        let others = &others[k * columns + first..][..sums.len()];
        for i in 0..sums.len() {
            sums[i] = fold(sums[i], own - others[i]);
        }
    }
    for sum in sums {
        *sum = finish(*sum);
    }
}
