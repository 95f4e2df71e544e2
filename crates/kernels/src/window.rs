//! The geometry of a window that slides over an image, shared by convolution and pooling.

use std::ops::Range;

/// A sliding window along one axis.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Slide {
    pub input: usize,
    pub output: usize,
    pub kernel: usize,
    pub stride: usize,
    pub dilation: usize,
    /// Padding before the first element. Whatever the last window needs is implied after the last.
    pub before: usize,
}

/// Along the height and the width.
pub type Window = [Slide; 2];

impl Slide {
    /// How much of the padded input the windows cover.
    pub fn reach(&self) -> usize {
        (self.output - 1) * self.stride + (self.kernel - 1) * self.dilation + 1
    }

    /// The taps of the window at `position` that fall on the input rather than on padding.
    #[inline(always)]
    pub fn taps(&self, position: usize) -> Range<usize> {
        let start = position * self.stride;
        let (skipped, available) =
            (self.before.saturating_sub(start), (self.input + self.before).saturating_sub(start));
        let (first, end) = if self.dilation == 1 {
            (skipped, available)
        } else {
            (skipped.div_ceil(self.dilation), available.div_ceil(self.dilation))
        };
        first.min(self.kernel)..end.min(self.kernel)
    }

    /// The input position of one of the [`Slide::taps`].
    #[inline(always)]
    pub fn source(&self, position: usize, tap: usize) -> usize {
        position * self.stride + tap * self.dilation - self.before
    }
}
