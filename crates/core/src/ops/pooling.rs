//! Pooling over windows of an image of shape (batch, channels, height, width).

use rustspore_kernels::window::{Slide, Window};

use super::window::{Sliding, taps};
use super::{composite, stack};
use crate::check::Tuple;
use crate::{Array, DType, Result, Tensor, check, ensure};

/// What the sum of a window is divided by.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Divisor {
    /// The number of taps that fall on the image.
    Image,
    /// The number of taps that fall on the image or its padding.
    Padded,
    Fixed(usize),
}

fn pooling_window(input: &Tensor, kernel: [usize; 2], sliding: &Sliding) -> Result<Window> {
    let window = sliding.over(input, kernel)?;
    check::shape(&[input.shape()[0], input.shape()[1], window[0].output, window[1].output])?;
    let touches = window.iter().all(|slide| (0..slide.output).all(|position| !slide.taps(position).is_empty()));
    ensure!(touches, Value, "'padding' is so wide that a window of size {} would miss the input", Tuple(&kernel));
    Ok(window)
}

/// The greatest element of each window, or NaN if it holds one. Padding never wins.
pub fn max_pool2d(input: &Tensor, kernel: [usize; 2], sliding: &Sliding) -> Result<Tensor> {
    composite("max_pool2d", || Ok(max_pool2d_with_indices(input, kernel, sliding)?.0))
}

/// Like [`max_pool2d`], with the `I64` position `row * width + column` of the first such element.
pub fn max_pool2d_with_indices(input: &Tensor, kernel: [usize; 2], sliding: &Sliding) -> Result<(Tensor, Tensor)> {
    composite("max_pool2d", || {
        check::ordered("input", input)?;
        let window = pooling_window(input, kernel, sliding)?;
        let &[batch, channels, height, width] = input.shape() else { unreachable!("the rank was checked") };
        let places = Tensor::iota(height * width)?.reshaped(&[1, 1, height, width])?;
        // Padding points at a tap of the same window that is on the image.
        let places = stack(&taps(&places, &window, i64::MAX)?, 4)?;
        let places = super::select(&places.eq(i64::MAX)?, places.amin(&[4], true)?, &places)?.at(0, 0)?.at(0, 0)?;
        let candidates = input.reshaped(&[batch, channels, height * width])?.taken(2, &places)?;
        let (values, best) = candidates.max(4, true)?;
        Ok((values.at(4, 0)?, places.expanded(candidates.shape())?.taken_along(4, &best)?.at(4, 0)?))
    })
}

/// The mean of each window.
pub fn avg_pool2d(input: &Tensor, kernel: [usize; 2], sliding: &Sliding, divisor: Divisor) -> Result<Tensor> {
    composite("avg_pool2d", || {
        check::floating("input", input)?;
        ensure!(divisor != Divisor::Fixed(0), Value, "'divisor_override' must be positive, got 0");
        let window = pooling_window(input, kernel, sliding)?;
        let counted = [0, 1].map(|axis| match (divisor, window[axis]) {
            (Divisor::Padded, slide) => {
                let [before, after] = sliding.widths(axis, slide.input, slide.kernel);
                Slide { input: before + slide.input + after, before: 0, ..slide }
            }
            (_, slide) => slide,
        });
        let columns = window[1].output;
        let counts = Array::from_fn(&[window[0].output, columns], |i| match divisor {
            Divisor::Fixed(count) => count as f64,
            _ => (counted[0].taps(i / columns).len() * counted[1].taps(i % columns).len()) as f64,
        })?;
        let wide: DType = input.dtype().computed_as();
        let sums = stack(&taps(&input.cast(wide)?, &window, 0)?, 0)?.sum(&[0], false)?;
        sums.div(Tensor::from_array(counts)?.cast(wide)?)?.cast(input.dtype())
    })
}
