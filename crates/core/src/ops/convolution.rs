//! Convolution.

use rustspore_kernels::window::Window;

use super::window::{Sliding, taps};
use super::{composite, stack};
use crate::check::Tuple;
use crate::{Result, Tensor, check, ensure};

/// The cross-correlation of `input` (batch, channels, height, width) with `weight`
/// (outputs, channels / groups, height, width), plus one `bias` per output channel.
pub fn conv2d(
    input: &Tensor,
    weight: &Tensor,
    bias: Option<&Tensor>,
    sliding: &Sliding,
    groups: usize,
) -> Result<Tensor> {
    composite("conv2d", || {
        check::rank("weight", weight, 4)?;
        let window = sliding.over(input, [weight.shape()[2], weight.shape()[3]])?;
        let (outputs, given, wanted) = (weight.shape()[0], Tuple(input.shape()), Tuple(weight.shape()));
        ensure!(
            groups > 0 && outputs.is_multiple_of(groups),
            Value,
            "'groups' must divide the {outputs} output channels, got {groups}"
        );
        let channels = weight.shape()[1].saturating_mul(groups);
        ensure!(
            input.shape()[1] == channels,
            Mismatch,
            "'input' must have {channels} channels for a weight of shape {wanted} in {groups} group(s), got shape {given}"
        );
        check::has_dtype("input", input, weight.dtype())?;
        let result = decomposed(input, weight, &window, groups)?;
        let Some(bias) = bias else { return Ok(result) };
        check::has_shape("bias", bias, &[outputs])?;
        check::has_dtype("bias", bias, weight.dtype())?;
        result.add(bias.reshaped(&[outputs, 1, 1])?)
    })
}

/// The convolution as a product with the unfolded windows, which serves every dtype.
fn decomposed(x: &Tensor, weight: &Tensor, window: &Window, groups: usize) -> Result<Tensor> {
    let (batch, outputs, depth) = (x.shape()[0], weight.shape()[0], weight.shape()[1..].iter().product());
    let unfolded =
        stack(&taps(x, window, 0)?, 2)?.reshaped(&[batch, groups, depth, window[0].output * window[1].output])?;
    let product = weight.reshaped(&[groups, outputs / groups, depth])?.matmul(&unfolded)?;
    product.reshaped(&[batch, outputs, window[0].output, window[1].output])
}
