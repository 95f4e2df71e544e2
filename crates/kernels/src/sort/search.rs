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
        for_ranges(values.len(), 4 * len.ilog2() as usize + 4, &|range| for i in range {
            let (row, key) = (&rows[if rows.len() == len { 0 } else { i / per_row * len }..][..len], values[i].key());
            let count = row.partition_point(|element| if right { element.key() <= key } else { element.key() < key });
            // SAFETY: `out` is new and as large as `values`, and each index belongs to one task.
            unsafe { *to.at(i) = count as i64 };
        })
    });
    Ok(out)
}
