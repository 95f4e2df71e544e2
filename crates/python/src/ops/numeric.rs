//! The compositions that only `mindspore.numpy` has.

use rustspore_core::{Operand, Tensor};

use crate::bind::bind;
use crate::convert::Ints;

type Axes = Option<Ints<isize>>;

bind! {
    mod numeric;
    select(condlist: Vec<Tensor>, choicelist: Vec<Tensor>, default: Operand) => Tensor::first_that_holds(&condlist, &choicelist, default);
    isin(element: Tensor, test_elements: Tensor) => element.is_among(&test_elements);
    interp(x: Tensor, xp: Tensor, fp: Tensor, left: Option<Operand>, right: Option<Operand>) => x.interpolated(&xp, &fp, [left, right]);
    average(x: Tensor, axis: Axes, weights: Option<Tensor>) => x.weighted_mean(weights.as_ref(), &axis.unwrap_or_default());
    nanmax(a: Tensor, axis: Axes, keepdims: bool) => a.extreme_of_numbers(&axis.unwrap_or_default(), keepdims, true);
    nanmin(a: Tensor, axis: Axes, keepdims: bool) => a.extreme_of_numbers(&axis.unwrap_or_default(), keepdims, false);
    nanvar(a: Tensor, axis: Axes, ddof: usize, keepdims: bool) => a.variance_of_numbers(&axis.unwrap_or_default(), ddof, keepdims);
    cbrt(x: Tensor) => x.cbrt();
    matrix_power(a: Tensor, n: usize) => a.matrix_power(n);
    polyval(p: Tensor, x: Tensor) => p.polyval(&x);
}
