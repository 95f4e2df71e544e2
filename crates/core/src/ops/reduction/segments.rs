//! Reductions over runs of slices that have the same id.

use crate::ops::{Combine, composite, select};
use crate::{DType, Result, Tensor, check, ensure};

impl Tensor {
    /// The number of slices in each segment, shaped to broadcast with the segments' results.
    fn segment_sizes(&self, ids: &Tensor) -> Result<Tensor> {
        check::integer("segment_ids", ids)?;
        let len = self.shape()[check::real_axis("axis", 0, self.shape())?];
        check::has_shape("segment_ids", ids, &[len])?;
        let mut last = 0;
        for id in ids.to_vec::<i64>()? {
            ensure!(id >= last, Value, "'segment_ids' must rise from at least 0, got {id} after {last}");
            last = id;
        }
        let mut shape = vec![1; self.rank()];
        shape[0] = last as usize + usize::from(len > 0);
        check::shape(&shape)?;
        ids.occurrences(shape[0])?.reshaped(&shape)
    }

    /// For each id up to the last of the rising `ids`, merges the slices of the first axis that have it. An empty
    /// segment gives zeros, or for a product ones.
    pub fn reduce_sorted_segments(&self, ids: &Tensor, how: Combine) -> Result<Tensor> {
        composite("segment", || {
            let sizes = self.segment_sizes(ids)?;
            if sizes.size() == 0 {
                return self.copy();
            }
            let merged = self.reduce_segments(ids, sizes.size(), how)?;
            if matches!(how, Combine::Max | Combine::Min) { select(&sizes.eq(0)?, false, merged) } else { Ok(merged) }
        })
    }

    /// Like [`Tensor::reduce_sorted_segments`], for the mean, which for integers is truncated.
    pub fn mean_of_sorted_segments(&self, ids: &Tensor) -> Result<Tensor> {
        composite("segment_mean", || {
            let wide = if self.dtype().is_inexact() { self.dtype().computed_as() } else { DType::F64 };
            let sums = self.cast(wide)?.reduce_sorted_segments(ids, Combine::Add)?;
            sums.div(self.segment_sizes(ids)?.maximum(1)?)?.cast(self.dtype())
        })
    }
}
