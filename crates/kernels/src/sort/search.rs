//! Binary search in sorted rows.

use crate::sort::{Keyed, with_keyed};
use crate::threads::{Shared, for_ranges};
use crate::{Array, DType, Result};

/// For each of `values`, the `I64` count of the elements of its row of `sorted` that come before it; with `right`,
/// equal ones count too. `sorted` is one row for all values, or has one for each row of them. NaN is the greatest.
pub fn search(sorted: Array, values: Array, right: bool) -> Result<Array> {
    let (sorted, values) = (sorted.contiguous()?, values.contiguous()?);
    let len = sorted.shape()[sorted.shape().len() - 1];
    if len == 0 || values.size() == 0 {
        return Array::zeros(DType::I64, values.shape());
    }
    let (out, per_row) = (Array::empty(DType::I64, values.shape())?, values.size() / (sorted.size() / len));
    with_keyed!(sorted.dtype(), T => {
        let (rows, values, to) = (sorted.as_slice::<T>(), values.as_slice::<T>(), Shared::<i64>::of(&out));
        for_ranges(values.len(), 2 * len.ilog2() as usize + 4, &|range| {
            let mut start = range.start;
            while start < range.end {
                let (row, end) = (start / per_row, range.end.min((start / per_row + 1) * per_row));
                // SAFETY: `out` is new and as large as `values`, and each index belongs to one task.
                let counts = unsafe { to.slice_mut(start, end - start) };
                search_row(&rows[row * len..][..len], &values[start..end], right, counts);
                start = end;
            }
        })
    });
    Ok(out)
}

fn search_row<T: Keyed>(row: &[T], values: &[T], right: bool, counts: &mut [i64]) {
    // With many values, the row's keys are worth computing once.
    if values.len() >= row.len() && row.len() <= 1 << 16 {
        let keys: Vec<T::Key> = row.iter().map(|element| element.key()).collect();
        return bisect(&keys, |key| key, values, right, counts);
    }
    bisect(row, T::key, values, right, counts)
}

/// Several searches go in step, so that each hides the latency of the others.
fn bisect<E: Copy, T: Keyed>(row: &[E], key_of: impl Fn(E) -> T::Key, values: &[T], right: bool, counts: &mut [i64]) {
    const TOGETHER: usize = 8;
    for (values, counts) in values.chunks(TOGETHER).zip(counts.chunks_mut(TOGETHER)) {
        let keys: [T::Key; TOGETHER] = std::array::from_fn(|i| values[i.min(values.len() - 1)].key());
        let precedes = |at: usize, key: T::Key| if right { key_of(row[at]) <= key } else { key_of(row[at]) < key };
        let (mut starts, mut len) = ([0; TOGETHER], row.len());
        while len > 1 {
            for i in 0..TOGETHER {
                starts[i] += std::hint::select_unpredictable(precedes(starts[i] + len / 2, keys[i]), len / 2, 0);
            }
            len -= len / 2;
        }
        for (i, count) in counts.iter_mut().enumerate() {
            *count = (starts[i] + usize::from(precedes(starts[i], keys[i]))) as i64;
        }
    }
}
