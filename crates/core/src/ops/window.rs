//! How a window slides over an image, for convolution and pooling.

use rustspore_kernels::window::{Slide, Window};

use crate::check::Tuple;
use crate::{Operand, Result, Tensor, check, ensure};

/// What is added around an image before a window slides over it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Padding {
    /// Enough for the output to have `ceil(size / stride)` positions. An odd one goes at the bottom and right.
    Same,
    /// `[[top, bottom], [left, right]]`.
    Explicit([[usize; 2]; 2]),
}

impl Padding {
    /// No padding.
    pub const VALID: Padding = Padding::all(0);

    /// The same width on all four sides.
    pub const fn all(width: usize) -> Padding {
        Padding::Explicit([[width; 2]; 2])
    }
}

/// How a window moves along the height and the width.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Sliding {
    pub stride: [usize; 2],
    pub dilation: [usize; 2],
    pub padding: Padding,
    /// Whether a last window that overhangs the padding still counts, provided it starts within the image.
    pub ceil_mode: bool,
}

impl Default for Sliding {
    fn default() -> Self {
        Sliding { stride: [1, 1], dilation: [1, 1], padding: Padding::VALID, ceil_mode: false }
    }
}

impl Sliding {
    /// The padding before and after `axis` (0 is the height) of an image that has `size` there.
    pub(super) fn widths(&self, axis: usize, size: usize, kernel: usize) -> [usize; 2] {
        let Padding::Explicit(widths) = self.padding else {
            let reach = (size.div_ceil(self.stride[axis]).max(1) - 1) * self.stride[axis]
                + (kernel - 1) * self.dilation[axis]
                + 1;
            let total = reach.saturating_sub(size);
            return [total / 2, total - total / 2];
        };
        widths[axis]
    }

    /// Checks the settings against an input of shape (batch, channels, height, width).
    pub(super) fn over(&self, input: &Tensor, kernel: [usize; 2]) -> Result<Window> {
        /// Far above any real setting, and low enough that no arithmetic on them overflows.
        const LIMIT: usize = 1 << 24;
        check::rank("input", input, 4)?;
        for (name, values) in [("kernel_size", kernel), ("stride", self.stride), ("dilation", self.dilation)] {
            ensure!(
                values.iter().all(|value| (1..=LIMIT).contains(value)),
                Value,
                "'{name}' must be in [1, {LIMIT}], got {}",
                Tuple(&values)
            );
        }
        let slide = |axis: usize| -> Result<Slide> {
            let (size, stride, dilation) = (input.shape()[2 + axis], self.stride[axis], self.dilation[axis]);
            let [before, after] = self.widths(axis, size, kernel[axis]);
            ensure!(before.max(after) <= LIMIT, Value, "'padding' must be at most {LIMIT}, got {}", before.max(after));
            let (padded, span) = (before + size + after, (kernel[axis] - 1) * dilation + 1);
            ensure!(
                size > 0 && span < padded + if self.ceil_mode { stride } else { 1 },
                Mismatch,
                "a window of size {} with dilation {} does not fit an input of shape {}, even with its padding",
                Tuple(&kernel),
                Tuple(&self.dilation),
                Tuple(input.shape())
            );
            let mut output =
                if self.ceil_mode { (padded + stride - 1 - span) / stride + 1 } else { (padded - span) / stride + 1 };
            if self.ceil_mode && (output - 1) * stride >= before + size {
                output -= 1;
            }
            Ok(Slide { input: size, output, kernel: kernel[axis], stride, dilation, before })
        };
        Ok([slide(0)?, slide(1)?])
    }
}

/// What each tap of the window sees, in row-major order: views of shape (batch, channels, rows, columns).
pub(super) fn taps(x: &Tensor, [down, across]: &Window, fill: impl Into<Operand>) -> Result<Vec<Tensor>> {
    let widths = [down, across].map(|slide| {
        [slide.before, slide.reach().saturating_sub(slide.before + slide.input)].map(|width| width as isize)
    });
    let padded = x.pad(&widths, fill)?;
    let along = |x: &Tensor, axis, slide: &Slide, tap: usize| {
        x.sliced(axis, tap * slide.dilation, slide.output, slide.stride as isize)
    };
    let tap = |tap: usize| along(&along(&padded, 2, down, tap / across.kernel)?, 3, across, tap % across.kernel);
    (0..down.kernel * across.kernel).map(tap).collect()
}
