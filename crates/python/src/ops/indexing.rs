//! Gathers, scatters and assignment.

use rustspore_core::{Operand, Tensor};

use crate::bind::bind;

bind! {
    mod indexing;
    assign(variable: Tensor, value: Operand) => variable.assign(value);
    gather(input: Tensor, indices: Tensor, axis: isize) => input.gather(&indices, axis);
    gather_elements(input: Tensor, dim: isize, index: Tensor) => input.gather_elements(dim, &index);
    scatter(input: Tensor, dim: isize, index: Tensor, src: Operand) => input.scatter(dim, &index, src);
    scatter_add(input: Tensor, dim: isize, index: Tensor, src: Operand) => input.scatter_add(dim, &index, src);
    index_add(input: Tensor, axis: isize, indices: Tensor, source: Tensor) => input.index_add(axis, &indices, &source);
    nonzero(input: Tensor) => input.nonzero();
}
