//! Gathers, scatters and assignment.

use rustspore_core::ops::Index;
use rustspore_core::{Operand, Result, Tensor, check, ensure};

use crate::bind::{bind, done};
use crate::convert::Ints;

/// The subscript that `strided_slice` spells with bit masks.
fn masked_subscript(begin: &[isize], end: &[isize], strides: &[isize], masks: [u64; 5]) -> Result<Vec<Index>> {
    let lens = [begin.len(), end.len(), strides.len()];
    ensure!(lens == [lens[0]; 3], Value, "'begin', 'end' and 'strides' must be equally long, got lengths {lens:?}");
    let item = |at: usize| match masks.map(|mask| at < 64 && mask >> at & 1 == 1) {
        [_, _, true, _, _] => Index::Ellipsis,
        [_, _, _, true, _] => Index::NewAxis,
        [_, _, _, _, true] => Index::At(begin[at]),
        [from_first, to_last, ..] => Index::Slice {
            start: (!from_first).then_some(begin[at]),
            stop: (!to_last).then_some(end[at]),
            step: strides[at],
        },
    };
    Ok((0..begin.len()).map(item).collect())
}

/// Unlike assignment to a subscript, `ops.assign` does not repeat the value.
fn assign_whole(variable: &Tensor, value: Operand) -> Result<()> {
    let value = value.into_dtype(variable.dtype())?;
    if value.size() == 1 && variable.size() == 1 {
        return variable.assign(value);
    }
    check::has_shape("value", &value, variable.shape()).and_then(|()| variable.assign(value))
}

bind! {
    mod indexing;
    assign(variable: Tensor, value: Operand) => variable.assign(value);
    @inner assign_exactly(variable: Tensor, value: Operand) => assign_whole(&variable, value).map_err(|error| error.in_call("assign"));
    gather(input: Tensor, indices: Tensor, axis: isize) => input.gather(&indices, axis);
    gather_elements(input: Tensor, dim: isize, index: Tensor) => input.gather_elements(dim, &index);
    scatter(input: Tensor, dim: isize, index: Tensor, src: Operand) => input.scatter(dim, &index, src);
    scatter_add(input: Tensor, dim: isize, index: Tensor, src: Operand) => input.scatter_add(dim, &index, src);
    index_add(input: Tensor, axis: isize, indices: Tensor, source: Tensor) => input.index_add(axis, &indices, &source);
    nonzero(input: Tensor) => input.nonzero();
    can_update(variable: Tensor, result: Tensor) => done(variable.can_update(&result));
    @inner update(variable: Tensor, result: Tensor) => variable.update(&result);
    @inner gather_batched(input: Tensor, indices: Tensor, axis: isize, batch_dims: isize) => input.gather_batched(&indices, axis, batch_dims);
    index_select(input: Tensor, axis: isize, index: Tensor) => check::rank("index", &index, 1).and_then(|()| input.gather(&index, axis));
    gather_nd(input: Tensor, indices: Tensor) => input.gather_nd(&indices);
    scatter_nd(input: Tensor, indices: Tensor, updates: Tensor, add: bool) => input.scatter_nd(&indices, &updates, add);
    masked_select(input: Tensor, mask: Tensor) => input.masked_select(&mask);
    strided_slice(input: Tensor, begin: Ints<isize>, end: Ints<isize>, strides: Ints<isize>, masks: [u64; 5]) =>
        input.get(&masked_subscript(&begin, &end, &strides, masks)?)?.copy();
}
