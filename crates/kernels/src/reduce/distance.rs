//! Distances between all pairs of rows, computed in `f64`.

use crate::dtype::greater;
use crate::elementwise::cast;
use crate::memory::Scratch;
use crate::simd::dispatch;
use crate::threads::{Shared, for_ranges};
use crate::{Array, DType, Result};

/// So many rows meet so many columns at a time, with their running results in registers.
const ROWS: usize = 4;
const COLUMNS: usize = 16;

type Line = [f64; COLUMNS];

/// Which pairs of rows have a distance.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Pairs {
    /// Each row of one matrix with each row of another.
    All,
    /// Each row of a matrix with each later one.
    Later,
}

/// Where the pair of `row` and the next of `len` rows stands among the [`Pairs::Later`].
#[inline(always)]
fn first_later(row: usize, len: usize) -> usize {
    row * len - row * (row + 1) / 2
}

/// The rows of a batch of matrices in panels, as (batch, panels, width, `COLUMNS`). The last row fills its panel.
fn panels(b: &Array) -> Result<Array> {
    let (values, &[batch, len, width]) = (b.as_slice::<f64>(), b.shape()) else { panic!("{b:?} holds no matrices") };
    let out = Array::empty(DType::F64, &[batch, len.div_ceil(COLUMNS), width, COLUMNS])?;
    let (to, count) = (Shared::<Line>::of(&out), len.div_ceil(COLUMNS));
    for_ranges(batch * count, 2 * width * COLUMNS, &|panels| {
        for panel in panels {
            // SAFETY: `out` is new, and each task has its own panels.
            let lines = unsafe { to.slice_mut(panel * width, width) };
            for lane in 0..COLUMNS {
                let row = panel / count * len + (panel % count * COLUMNS + lane).min(len - 1);
                lines.iter_mut().zip(&values[row * width..]).for_each(|(line, &value)| line[lane] = value);
            }
        }
    });
    Ok(out)
}

/// The rows from `top` on, of one of a batch of matrices. The last row fills its band.
fn band(values: &[f64], matrix: usize, top: usize, (rows, width): (usize, usize)) -> [&[f64]; ROWS] {
    std::array::from_fn(|i| &values[(matrix * rows + (top + i).min(rows - 1)) * width..][..width])
}

fn widened(x: Array) -> Result<Array> {
    cast(x, DType::F64)?.contiguous()
}

/// The norm of `order`, which is not negative, of rows of `a` minus rows of `b`. Float arrays of shapes (batch, rows,
/// width) and (batch, columns, width) give (batch, rows, columns); for [`Pairs::Later`], (batch, pairs).
pub fn distances(a: Array, b: Array, order: f64, pairs: Pairs) -> Result<Array> {
    let (dtype, given) = (a.dtype(), (&widened(a)?, &widened(b)?, pairs));
    let sums = match order {
        0.0 => fold_pairs::<false>(given, |sum, gap| sum + f64::from(gap != 0.0), |sum| sum),
        1.0 => fold_pairs::<false>(given, |sum, gap| sum + gap.abs(), |sum| sum),
        2.0 => fold_pairs::<false>(given, |sum, gap| gap.mul_add(gap, sum), f64::sqrt),
        f64::INFINITY => fold_pairs::<false>(given, |most, gap| greater(most, gap.abs()), |most| most),
        _ => fold_pairs::<true>(given, |sum, gap| sum + gap.abs().powf(order), |sum| sum.powf(order.recip())),
    };
    cast(sums?, dtype)
}

/// Functions that are `COSTLY` do not vectorise, and are spared the parts of a tile that hold no pair.
fn fold_pairs<const COSTLY: bool>(
    (a, b, pairs): (&Array, &Array, Pairs),
    fold: impl Fn(f64, f64) -> f64 + Copy + Sync,
    finish: impl Fn(f64) -> f64 + Copy + Sync,
) -> Result<Array> {
    let (batch, rows, columns, width) = (a.shape()[0], a.shape()[1], b.shape()[1], a.shape()[2]);
    let is_all = pairs == Pairs::All;
    assert!(is_all || rows == columns);
    let each = if is_all { rows * columns } else { first_later(rows, rows) };
    let out = if is_all {
        Array::empty(DType::F64, &[batch, rows, columns])
    } else {
        Array::empty(DType::F64, &[batch, each])
    }?;
    let (b, bands, count) = (panels(b)?, rows.div_ceil(ROWS), columns.div_ceil(COLUMNS));
    let (a, (b, _), results) =
        (a.as_slice::<f64>(), b.as_slice::<f64>().as_chunks::<COLUMNS>(), Shared::<f64>::of(&out));
    for_ranges(batch * bands, columns * (width + 4), &|items| {
        for item in items {
            let (matrix, turn) = (item / bands, item % bands);
            // Early rows have the most later ones, so they alternate with late rows.
            let top = ROWS
                * if is_all {
                    turn
                } else if turn.is_multiple_of(2) {
                    turn / 2
                } else {
                    bands - 1 - turn / 2
                };
            let own = band(a, matrix, top, (rows, width));
            dispatch!(_ => for panel in if is_all { 0 } else { top / COLUMNS }..count {
                let (lines, left) = (&b[(matrix * count + panel) * width..][..width], panel * COLUMNS);
                let used = if COSTLY { (ROWS.min(rows - top), COLUMNS.min(columns - left)) } else { (ROWS, COLUMNS) };
                for (row, mut line) in (top..rows).zip(fold_tile(own, lines, used, fold)) {
                    line[..used.1].iter_mut().for_each(|sum| *sum = finish(*sum));
                    let (first, start) = if is_all { (0, row * columns) } else { (row + 1, first_later(row, rows)) };
                    let wanted = left.max(first)..columns.min(left + COLUMNS);
                    let to = results.at(matrix * each + start + wanted.start - first);
                    // SAFETY: `out` is new, with a place for each wanted column, and each task has its own rows.
                    unsafe {
                        if wanted.len() == COLUMNS {
                            to.cast::<Line>().write(line);
                        } else {
                            wanted.enumerate().for_each(|(i, column)| to.add(i).write(line[column - left]));
                        }
                    }
                }
            });
        }
    });
    Ok(out)
}

#[inline(always)]
fn fold_tile(
    own: [&[f64]; ROWS],
    panel: &[Line],
    (rows, columns): (usize, usize),
    fold: impl Fn(f64, f64) -> f64,
) -> [Line; ROWS] {
    let mut sums = [[0.0; COLUMNS]; ROWS];
    for (k, others) in panel.iter().enumerate() {
        for row in 0..rows {
            let value = own[row][k];
            for lane in 0..columns {
                sums[row][lane] = fold(sums[row][lane], value - others[lane]);
            }
        }
    }
    sums
}

/// For each row of `a`, the sum over the rows of `b` of their difference times the weight of the pair. The `weights` are
/// shaped like the [`distances`], and a pair of [`Pairs::Later`] counts for both its rows.
pub fn weighted_gaps(a: Array, b: Array, weights: Array, pairs: Pairs) -> Result<Array> {
    let (dtype, a, b, weights) = (a.dtype(), widened(a)?, widened(b)?, widened(weights)?);
    let (batch, rows, columns, width) = (a.shape()[0], a.shape()[1], b.shape()[1], a.shape()[2]);
    let (out, count) = (Array::empty(DType::F64, a.shape())?, columns.div_ceil(COLUMNS));
    let b = panels(&b)?.permute(&[0, 2, 1, 3]).contiguous()?;
    let (a, (b, _), weights) =
        (a.as_slice::<f64>(), b.as_slice::<f64>().as_chunks::<COLUMNS>(), weights.as_slice::<f64>());
    let (results, bands) = (Shared::<f64>::of(&out), rows.div_ceil(ROWS));
    for_ranges(batch * bands, columns * (width + 4), &|items| {
        let (aligned, mut sums) = (Scratch::of::<Line>(ROWS * count), vec![[[0.0; COLUMNS]; ROWS]; width]);
        // SAFETY: the scratch has room for these lines, and zero bits are zeros.
        let of_rows = unsafe {
            aligned.ptr::<Line>().write_bytes(0, ROWS * count);
            std::slice::from_raw_parts_mut(aligned.ptr::<Line>(), ROWS * count)
        };
        for item in items {
            let (matrix, top) = (item / bands, item % bands * ROWS);
            for (row, lines) in (top..rows).zip(of_rows.chunks_mut(count.max(1))) {
                let flat = &mut lines.as_flattened_mut()[..columns];
                if pairs == Pairs::All {
                    flat.copy_from_slice(&weights[(matrix * rows + row) * columns..][..columns]);
                    continue;
                }
                let weights = &weights[matrix * first_later(rows, rows)..];
                (0..row).for_each(|earlier| flat[earlier] = weights[first_later(earlier, rows) + row - earlier - 1]);
                flat[row] = 0.0;
                flat[row + 1..].copy_from_slice(&weights[first_later(row, rows)..][..rows - row - 1]);
            }
            let of_rows: [_; ROWS] = std::array::from_fn(|i| &of_rows[i * count..][..count]);
            let (own, b) = (band(a, matrix, top, (rows, width)), &b[matrix * count * width..]);
            // The lanes are added up apart from this loop, which the compiler would otherwise give narrow vectors.
            let partial = &mut sums[..];
            dispatch!(_ => for (k, sums) in partial.iter_mut().enumerate() {
                let (mut lines, own) = ([[0.0; COLUMNS]; ROWS], own.map(|row| row[k]));
                for (panel, others) in b[k * count..][..count].iter().enumerate() {
                    for row in 0..ROWS {
                        for lane in 0..COLUMNS {
                            lines[row][lane] += of_rows[row][panel][lane] * (own[row] - others[lane]);
                        }
                    }
                }
                *sums = lines;
            });
            for row in top..rows.min(top + ROWS) {
                // SAFETY: `out` is new and shaped like `a`, and each task has its own rows.
                let results = unsafe { results.slice_mut((matrix * rows + row) * width, width) };
                for (result, lines) in results.iter_mut().zip(&sums) {
                    *result = super::fold_row(&lines[row - top], |a, b| a + b);
                }
            }
        }
    });
    cast(out, dtype)
}
