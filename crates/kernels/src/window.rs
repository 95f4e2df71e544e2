//! The geometry of a window that slides over an image, shared by convolution and pooling.

use std::ops::Range;

use crate::threads::Shared;
use crate::{Array, DType, Layout, Result};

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

/// The memory order of images in kernels: (batch, channels, height, width) with the channels innermost.
pub(crate) const CHANNELS_LAST: [usize; 4] = [0, 2, 3, 1];

/// The order for images with few channels: like [`CHANNELS_LAST`], but with the whole batch inside each channel.
pub(crate) const BATCH_LAST: [usize; 4] = [2, 3, 1, 0];

/// A batch of `f32` images, gapless in [`CHANNELS_LAST`] order.
pub(crate) struct Images {
    pub(crate) array: Array,
    pub(crate) ptr: Shared<f32>,
    pub(crate) batch: usize,
    pub(crate) channels: usize,
    pub(crate) height: usize,
    pub(crate) width: usize,
}

impl Images {
    /// The images of `array`, copied if they lie in another order.
    pub(crate) fn of(array: Array) -> Result<Images> {
        let (DType::F32, &[batch, channels, height, width]) = (array.dtype(), array.shape()) else {
            panic!("{array:?} is not a batch of f32 images")
        };
        let array = array.ordered(&CHANNELS_LAST)?;
        Ok(Images { ptr: Shared::of(&array), array, batch, channels, height, width })
    }

    /// Uninitialised images. The caller writes every element.
    pub(crate) fn empty(batch: usize, channels: usize, [height, width]: [usize; 2]) -> Result<Images> {
        Images::of(Array::uninit(DType::F32, Layout::ordered(&[batch, channels, height, width], &CHANNELS_LAST))?)
    }

    pub(crate) fn extent(&self) -> [usize; 2] {
        [self.height, self.width]
    }

    /// The position of a pixel's first channel.
    #[inline(always)]
    pub(crate) fn position(&self, image: usize, row: usize, column: usize) -> usize {
        ((image * self.height + row) * self.width + column) * self.channels
    }

    #[inline(always)]
    pub(crate) fn pixel(&self, image: usize, row: usize, column: usize) -> *mut f32 {
        self.ptr.at(self.position(image, row, column))
    }
}
