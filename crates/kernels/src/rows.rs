//! `f32` arrays seen as rows, for kernels that treat each row by itself.

use crate::threads::Shared;
use crate::{Array, DType, Result};

/// A row-major, non-empty `f32` array.
pub(crate) struct Rows {
    pub(crate) array: Array,
    ptr: Shared<f32>,
    pub(crate) count: usize,
    pub(crate) len: usize,
}

impl Rows {
    /// The rows that the last `axes` axes of `array` form, copied if it is not row-major.
    pub(crate) fn of(array: Array, axes: usize) -> Result<Rows> {
        assert!(array.dtype() == DType::F32 && array.size() > 0, "{array:?} has no rows of f32");
        let array = array.contiguous()?;
        let len = array.shape()[array.shape().len() - axes..].iter().product();
        Ok(Rows { ptr: Shared::of(&array), count: array.size() / len, len, array })
    }

    /// See [`Array::successor`].
    pub(crate) fn successor(&self) -> Result<Rows> {
        let array = self.array.successor()?;
        Ok(Rows { ptr: Shared::of(&array), array, ..*self })
    }

    #[inline(always)]
    pub(crate) fn at(&self, row: usize) -> *mut f32 {
        self.ptr.at(row * self.len)
    }
}

/// Runs the body, in parallel and on the best instruction set, with the index of each of the rows. An element
/// costs about as much as touching `$cost` elements.
macro_rules! for_rows {
    ($rows:expr, $cost:expr, |$simd:ident, $index:ident| $body:expr) => {
        $crate::threads::for_ranges($rows.count, $rows.len * $cost + 256, &|range| {
            $crate::simd::dispatch!($simd => for $index in range {
                $body;
            })
        })
    };
}
pub(crate) use for_rows;
