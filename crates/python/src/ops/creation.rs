//! New tensors, copies and values.

use rustspore_core::{DType, Operand, Scalar, Tensor};

use crate::bind::bind;
use crate::convert::Ints;

bind! {
    mod creation;
    full(size: Ints<usize>, fill_value: Operand, dtype: DType) => Tensor::full(&size, fill_value, dtype);
    zeros(size: Ints<usize>, dtype: DType) => Tensor::zeros(&size, dtype);
    ones(size: Ints<usize>, dtype: DType) => Tensor::ones(&size, dtype);
    arange(start: Scalar, end: Scalar, step: Scalar, dtype: Option<DType>) => Tensor::arange(start, end, step, dtype);
    eye(n: usize, m: usize, dtype: DType) => Tensor::eye(n, m, dtype);
    copy(input: Tensor) => input.copy();
    stop_gradient(value: Tensor) => value.detach();
    item(input: Tensor) => input.item();
}
