//! Sorting, top-k and distinct elements.

use rustspore_core::{DType, Result, Tensor};

use crate::bind::bind;

/// The distinct elements or slices, followed by what is asked for of their positions and their counts.
fn with_details(x: &Tensor, sorted: bool, inverse: bool, counts: bool, axis: Option<isize>) -> Result<Vec<Tensor>> {
    let (values, positions) = x.unique(sorted, axis, DType::I64)?;
    let len = values.shape()[axis.map_or(0, |axis| axis.rem_euclid(x.rank() as isize) as usize)];
    let counts = counts.then(|| positions.occurrences(len)).transpose()?;
    Ok([Some(values), inverse.then_some(positions), counts].into_iter().flatten().collect())
}

bind! {
    mod sorting;
    sort(input: Tensor, axis: isize, descending: bool) => input.sort(axis, descending);
    argsort(input: Tensor, axis: isize, descending: bool) => input.argsort(axis, descending);
    topk(input: Tensor, k: usize, dim: isize, largest: bool) => input.topk(k, dim, largest);
    unique(input: Tensor) => input.unique(false, None, if input.dtype() == DType::I64 { DType::I64 } else { DType::I32 });
    @inner distinct(input: Tensor, sorted: bool, return_inverse: bool, return_counts: bool, dim: Option<isize>) =>
        with_details(&input, sorted, return_inverse, return_counts, dim);
}
