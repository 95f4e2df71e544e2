//! New tensors, copies and values.

use rustspore_core::{DType, Operand, Scalar, Tensor};

use crate::bind::bind;
use crate::convert::Ints;

bind! {
    mod creation;
    full(size: Ints<usize>, fill_value: Operand, dtype: Option<DType>) =>
        Tensor::full(&size, fill_value.clone(), dtype.unwrap_or(fill_value.dtype()));
    full_like(input: Tensor, fill_value: Operand, dtype: Option<DType>) =>
        Tensor::full(input.shape(), fill_value, dtype.unwrap_or(input.dtype()));
    zeros(size: Ints<usize>, dtype: DType) => Tensor::zeros(&size, dtype);
    ones(size: Ints<usize>, dtype: DType) => Tensor::ones(&size, dtype);
    arange(start: Scalar, end: Scalar, step: Scalar, dtype: Option<DType>) => Tensor::arange(start, end, step, dtype);
    eye(n: usize, m: usize, dtype: DType) => Tensor::eye(n, m, dtype);
    copy(input: Tensor) => input.copy();
    stop_gradient(value: Tensor) => value.detach();
    item(input: Tensor) => input.item();
    linspace(start: Operand, end: Operand, steps: usize) => Tensor::linspace(start, end, steps);
    one_hot(indices: Tensor, depth: usize, on_value: Operand, off_value: Operand, axis: isize) =>
        indices.one_hot(depth, on_value, off_value, axis);
    @inner describe(input: Tensor) => input.describe();
}
