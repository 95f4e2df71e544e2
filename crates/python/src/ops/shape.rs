//! Views, and joining tensors.

use rustspore_core::{Operand, Tensor, ops};

use crate::bind::{bind, done};
use crate::convert::Ints;

bind! {
    mod shape;
    reshape(input: Tensor, shape: Ints<isize>) => input.reshape(&shape);
    flatten(input: Tensor, start_dim: isize, end_dim: isize) => input.flatten(start_dim, end_dim);
    squeeze(input: Tensor, axis: Option<Ints<isize>>) => input.squeeze(&axis.unwrap_or_default());
    unsqueeze(input: Tensor, axis: isize) => input.unsqueeze(axis);
    permute(input: Tensor, axes: Ints<isize>) => input.permute(&axes);
    swapaxes(input: Tensor, axis0: isize, axis1: isize) => input.swapaxes(axis0, axis1);
    t(input: Tensor) => input.t();
    broadcast_to(input: Tensor, shape: Ints<isize>) => input.broadcast_to(&shape);
    narrow(input: Tensor, axis: isize, start: isize, length: usize) => input.narrow(axis, start, length);
    split(input: Tensor, sizes: Vec<usize>, axis: isize) => input.split(&sizes, axis);
    unstack(input: Tensor, axis: isize) => input.unstack(axis);
    flip(input: Tensor, dims: Ints<isize>) => input.flip(&dims);
    concat(tensors: Vec<Tensor>, axis: isize) => ops::concat(&tensors, axis);
    stack(tensors: Vec<Tensor>, axis: isize) => ops::stack(&tensors, axis);
    pad(input: Tensor, widths: Vec<[isize; 2]>, value: Operand) => input.pad(&widths, value);
    tile(input: Tensor, dims: Ints<usize>) => input.tile(&dims);
    stride(input: Tensor) => done(input.layout().strides.to_vec());
    storage_offset(input: Tensor) => done(input.layout().offset);
    is_contiguous(input: Tensor) => done(input.layout().is_contiguous());
}
