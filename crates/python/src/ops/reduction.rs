//! Sums, means and extremes. An axis of None, or an empty one, means all axes.

use rustspore_core::Tensor;

use crate::bind::bind;
use crate::convert::Ints;

type Axes = Option<Ints<isize>>;

bind! {
    mod reduction;
    sum(input: Tensor, axis: Axes, keepdims: bool) => input.sum(&axis.unwrap_or_default(), keepdims);
    prod(input: Tensor, axis: Axes, keepdims: bool) => input.prod(&axis.unwrap_or_default(), keepdims);
    mean(input: Tensor, axis: Axes, keepdims: bool) => input.mean(&axis.unwrap_or_default(), keepdims);
    amax(input: Tensor, axis: Axes, keepdims: bool) => input.amax(&axis.unwrap_or_default(), keepdims);
    amin(input: Tensor, axis: Axes, keepdims: bool) => input.amin(&axis.unwrap_or_default(), keepdims);
    any(input: Tensor, axis: Axes, keepdims: bool) => input.any(&axis.unwrap_or_default(), keepdims);
    all(input: Tensor, axis: Axes, keepdims: bool) => input.all(&axis.unwrap_or_default(), keepdims);
    var(input: Tensor, axis: Axes, ddof: usize, keepdims: bool) => input.var(&axis.unwrap_or_default(), ddof, keepdims);
    std_dev(input: Tensor, axis: Axes, ddof: usize, keepdims: bool) => input.std(&axis.unwrap_or_default(), ddof, keepdims);
    argmax(input: Tensor, axis: Option<isize>, keepdims: bool) => input.argmax(axis, keepdims);
    argmin(input: Tensor, axis: Option<isize>, keepdims: bool) => input.argmin(axis, keepdims);
    max(input: Tensor, axis: isize, keepdims: bool) => input.max(axis, keepdims);
    min(input: Tensor, axis: isize, keepdims: bool) => input.min(axis, keepdims);
    cumsum(input: Tensor, axis: isize) => input.cumsum(axis);
}
