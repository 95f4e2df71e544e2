//! Moving tiles and weights into the transformed domain and back.

use std::ops::Range;

use super::matrices::{Input, Output, OutputGradient, Transform, Weight, WeightGradient, square};
use crate::copy::transpose;
use crate::gemm::{Ahead, Finish, Region};
use crate::simd::{MAX_LANES, Place, Simd, Vector, dispatch, prefetch};
use crate::threads::Shared;
use crate::window::Images;

/// The points of a transformed tile. Each has a product of its own.
pub(super) const POINTS: usize = 36;

/// One matrix for each point, with rows of `width` elements, a whole number of vectors.
#[derive(Clone, Copy)]
pub(super) struct Planes {
    ptr: Shared<f32>,
    pub(super) width: usize,
    stride: usize,
}

impl Planes {
    pub(super) fn new(ptr: *mut f32, rows: usize, width: usize) -> Planes {
        Planes { ptr: Shared(ptr), width, stride: Planes::len(rows, width) / POINTS }
    }

    /// The room that the planes take. They are an odd number of cache lines apart, so they share no cache sets.
    pub(super) fn len(rows: usize, width: usize) -> usize {
        POINTS * ((rows * width).div_ceil(MAX_LANES) | 1) * MAX_LANES
    }

    /// The `index`-th of several such sets of planes, one after the other.
    #[inline(always)]
    pub(super) fn nth(self, index: usize) -> Planes {
        Planes { ptr: Shared(self.ptr.at(index * POINTS * self.stride)), ..self }
    }

    /// The same planes, from `row` on.
    pub(super) fn below(self, row: usize) -> Planes {
        Planes { ptr: Shared(self.at(0, row)), ..self }
    }

    #[inline(always)]
    pub(super) fn at(self, point: usize, row: usize) -> *mut f32 {
        self.ptr.at(point * self.stride + row * self.width)
    }
}

/// How 4 x 4 tiles cover a batch of results.
#[derive(Clone, Copy)]
pub(super) struct Tiling {
    down: usize,
    across: usize,
    pub(super) count: usize,
}

impl Tiling {
    pub(super) fn over(batch: usize, [height, width]: [usize; 2]) -> Tiling {
        let (down, across) = (height.div_ceil(4), width.div_ceil(4));
        Tiling { down, across, count: batch * down * across }
    }

    /// Lists `channels` of the pixels of `tiles`, in an array at `ptr` that is laid out like `images`. Each tile
    /// but those at the top is taken `lower` rows further down.
    pub(super) fn list(
        &self,
        tiles: Range<usize>,
        images: &Images,
        ptr: *const f32,
        channels: Range<usize>,
        lower: usize,
        ahead: &mut Ahead,
    ) {
        let (mut tile, end) = (tiles.start, tiles.end.min(self.count));
        while tile < end {
            let ((image, top, left), count) = (self.corner(tile), (self.across - tile % self.across).min(end - tile));
            let width = (4 * count).min(images.width.saturating_sub(left));
            let rows = if top == 0 { 0 } else { top + lower }..images.height.min(top + 4 + lower);
            // Whole lines of pixels follow one another.
            let joined = if width == images.width { rows.len().max(1) } else { 1 };
            for row in rows.step_by(joined) {
                let first = ptr.wrapping_add(images.position(image, row, left) + channels.start);
                ahead.add(Region::new(first, (joined * width, images.channels as isize), (channels.len(), 1)));
            }
            tile += count;
        }
    }

    /// The image, row and column at which a tile starts.
    #[inline(always)]
    fn corner(&self, tile: usize) -> (usize, usize, usize) {
        let line = tile / self.across;
        (line / self.down, line % self.down * 4, tile % self.across * 4)
    }
}

/// Images that tiles are read from.
#[derive(Clone, Copy)]
pub(super) struct Source<'a> {
    pub(super) images: &'a Images,
    pub(super) tiling: Tiling,
    /// The padding above and to the left.
    pub(super) before: [usize; 2],
    /// As many zeros as the images have channels.
    pub(super) zeros: &'a [f32],
}

impl Source<'_> {
    /// Transforms the 6 x 6 inputs of `tiles`, one to a row. Each `planes.width` of `channels` has its own planes.
    ///
    /// # Safety
    /// The ranges must be inside the images, and the planes must have room for them.
    pub(super) unsafe fn inputs(&self, tiles: Range<usize>, channels: Range<usize>, planes: Planes) {
        // SAFETY: the caller's contract.
        unsafe { dispatch!(simd => self.transform::<Input, 6, _>(simd, tiles, channels, planes)) }
    }

    /// Like [`Source::inputs`], for the 4 x 4 gradients of the results.
    pub(super) unsafe fn gradients(&self, tiles: Range<usize>, channels: Range<usize>, planes: Planes) {
        // SAFETY: the caller's contract.
        unsafe { dispatch!(simd => self.transform::<OutputGradient, 4, _>(simd, tiles, channels, planes)) }
    }

    #[inline(always)]
    unsafe fn transform<T: Transform<SIDE, 6>, const SIDE: usize, S: Simd>(
        &self,
        simd: S,
        tiles: Range<usize>,
        channels: Range<usize>,
        planes: Planes,
    ) {
        let images = self.images;
        for tile in tiles.clone() {
            let (image, top, left) = self.tiling.corner(tile);
            let mut pixels = [self.zeros.as_ptr(); POINTS];
            for i in 0..SIDE {
                for j in 0..SIDE {
                    let (row, column) =
                        ((top + i).wrapping_sub(self.before[0]), (left + j).wrapping_sub(self.before[1]));
                    if row < images.height && column < images.width {
                        pixels[i * SIDE + j] = images.pixel(image, row, column);
                    }
                }
            }
            let (mut block, mut column) = (planes, 0);
            for channel in channels.clone().step_by(S::F32_LANES) {
                let (place, out) =
                    (Place::new(simd, channel, channels.end), block.at(0, tile - tiles.start).wrapping_add(column));
                // SAFETY: each pixel is in the images or the zeros, and the caller has room for whole vectors.
                unsafe {
                    square::<T, SIDE, 6, S>(
                        simd,
                        #[inline(always)]
                        |index| place.load(pixels[index]),
                        #[inline(always)]
                        |point, value| value.store(out.add(point * planes.stride)),
                    );
                }
                column += S::F32_LANES;
                if column == planes.width {
                    (block, column) = (block.nth(1), 0);
                }
            }
        }
    }

    /// Lists the lines that `tiles` are the first to read.
    pub(super) fn list(&self, tiles: Range<usize>, ahead: &mut Ahead) {
        self.tiling.list(tiles, self.images, self.images.ptr.0, 0..self.images.channels, self.before[0].min(1), ahead);
    }
}

/// Turns the products of `tiles` into `channels` of the results. Says whether they are all finite.
///
/// # Safety
/// The ranges must be inside `out` and the planes, and nothing else may access those results.
pub(super) unsafe fn results(
    planes: Planes,
    tiling: Tiling,
    tiles: Range<usize>,
    channels: Range<usize>,
    out: &Images,
    finish: Finish,
) -> bool {
    #[inline(always)]
    unsafe fn run<S: Simd>(
        simd: S,
        planes: Planes,
        tiling: Tiling,
        tiles: Range<usize>,
        channels: Range<usize>,
        out: &Images,
        finish: Finish,
    ) -> bool {
        let (zero, plain) = (Vector::splat(simd, 0.0), finish.is_nothing());
        let mut totals = [zero; 4];
        for tile in tiles.clone() {
            let (image, top, left) = tiling.corner(tile);
            let (corner, height, width) =
                (out.position(image, top, left), (out.height - top).min(4), (out.width - left).min(4));
            for channel in channels.clone().step_by(S::F32_LANES) {
                let place = Place::new(simd, channel, channels.end);
                let from = planes.at(0, tile - tiles.start).wrapping_add(channel - channels.start);
                // SAFETY: the caller's contract; pixels past the edge are not stored.
                unsafe {
                    square::<Output, 6, 4, S>(
                        simd,
                        #[inline(always)]
                        |point| Vector::load(simd, from.add(point * planes.stride)),
                        #[inline(always)]
                        |index, mut value| {
                            totals[index / 4] = totals[index / 4] + value;
                            if index / 4 < height && index % 4 < width {
                                let position = corner + out.position(0, index / 4, index % 4);
                                if !plain {
                                    value = finish.apply(value, position + channel, channel, place.lanes);
                                }
                                place.store(out.ptr.at(position), value);
                            }
                        },
                    );
                }
            }
        }
        (totals[0] + totals[1] + totals[2] + totals[3]).sum().is_finite()
    }
    // SAFETY: the caller's contract.
    unsafe { dispatch!(simd => run(simd, planes, tiling, tiles, channels, out, finish)) }
}

/// Nine matrices that take one side's channels (rows) to the other's (columns).
#[derive(Clone, Copy)]
pub(super) struct Taps {
    pub(super) ptr: Shared<f32>,
    pub(super) tap_stride: isize,
    /// Between rows and between columns. One of them is one.
    pub(super) strides: (usize, usize),
}

impl Taps {
    #[inline(always)]
    fn at(&self, tap: usize, row: usize, column: usize) -> *mut f32 {
        self.ptr.offset(tap as isize * self.tap_stride).wrapping_add(row * self.strides.0 + column * self.strides.1)
    }

    /// Transforms a block of the weights, at most one panel wide.
    ///
    /// # Safety
    /// The block must be inside the weights, and the planes must have room for it.
    pub(super) unsafe fn transform(&self, rows: Range<usize>, columns: Range<usize>, planes: Planes) {
        #[inline(always)]
        unsafe fn run<S: Simd>(simd: S, taps: Taps, (rows, columns): (usize, usize), out: *mut f32, planes: Planes) {
            const ROWS_AHEAD: usize = 6;
            let is_stream = taps.is_stream();
            for row in 0..rows {
                for column in (0..columns).step_by(S::F32_LANES) {
                    let (place, out) =
                        (Place::new(simd, column, columns), out.wrapping_add(row * planes.width + column));
                    // SAFETY: the contract of `transform`.
                    unsafe {
                        square::<Weight, 3, 6, S>(
                            simd,
                            #[inline(always)]
                            |tap| {
                                if is_stream {
                                    prefetch(taps.at(tap, row + ROWS_AHEAD, column));
                                }
                                place.load(taps.at(tap, row, 0))
                            },
                            #[inline(always)]
                            |point, value| value.store(out.add(point * planes.stride)),
                        );
                    }
                }
            }
        }
        const SIDE: usize = MAX_LANES;
        #[repr(align(64))]
        struct Squares([f32; 9 * SIDE * SIDE]);
        let mut squares = std::mem::MaybeUninit::<Squares>::uninit();
        // SAFETY: the caller's contract; each square is written before it is read.
        unsafe {
            if self.strides.1 == 1 {
                let block = Taps { ptr: Shared(self.at(0, rows.start, columns.start)), ..*self };
                return dispatch!(simd => run(simd, block, (rows.len(), columns.len()), planes.at(0, 0), planes));
            }
            let ptr = Shared((&raw mut (*squares.as_mut_ptr()).0).cast());
            let turned = Taps { ptr, tap_stride: (SIDE * SIDE) as isize, strides: (SIDE, 1) };
            for column in columns.clone().step_by(SIDE) {
                for row in rows.clone().step_by(SIDE) {
                    let (height, width) = (SIDE.min(rows.end - row), SIDE.min(columns.end - column));
                    for tap in 0..9 {
                        transpose(
                            self.at(tap, row, column),
                            self.strides.1 as isize,
                            (width, height),
                            turned.at(tap, 0, 0),
                            SIDE as isize,
                        );
                    }
                    let out = planes.at(0, row - rows.start).add(column - columns.start);
                    dispatch!(simd => run(simd, turned, (height, width), out, planes));
                }
            }
        }
    }

    /// Lists the lines of a block.
    pub(super) fn list(&self, rows: Range<usize>, columns: Range<usize>, ahead: &mut Ahead) {
        let (down, along) = ((rows.len(), self.strides.0 as isize), (columns.len(), self.strides.1 as isize));
        (0..9).for_each(|tap| ahead.add(Region::new(self.at(tap, rows.start, columns.start), down, along)));
    }

    /// Whether the taps of a row follow one another, so that a panel is read straight through.
    pub(super) fn is_stream(&self) -> bool {
        self.strides == (9 * self.tap_stride.unsigned_abs(), 1)
    }

    /// Turns products back into a block of the weights' gradient, whose columns are contiguous. Says whether it is
    /// all finite.
    ///
    /// # Safety
    /// As for [`Taps::transform`], and nothing else may access the block.
    pub(super) unsafe fn collect(
        &self,
        rows: Range<usize>,
        columns: Range<usize>,
        planes: Planes,
        accumulate: bool,
    ) -> bool {
        #[inline(always)]
        unsafe fn run<S: Simd>(
            simd: S,
            taps: Taps,
            rows: Range<usize>,
            columns: Range<usize>,
            planes: Planes,
            accumulate: bool,
        ) -> bool {
            let mut totals = [Vector::splat(simd, 0.0); 3];
            for row in rows.clone() {
                for column in columns.clone().step_by(S::F32_LANES) {
                    let place = Place::new(simd, column, columns.end);
                    let from = planes.at(0, row - rows.start).wrapping_add(column - columns.start);
                    // SAFETY: the contract of `collect`.
                    unsafe {
                        square::<WeightGradient, 6, 3, S>(
                            simd,
                            #[inline(always)]
                            |point| Vector::load(simd, from.add(point * planes.stride)),
                            #[inline(always)]
                            |tap, value| {
                                totals[tap / 3] = totals[tap / 3] + value;
                                let to = taps.at(tap, row, 0);
                                place.store(to, if accumulate { place.load(to) + value } else { value });
                            },
                        );
                    }
                }
            }
            (totals[0] + totals[1] + totals[2]).sum().is_finite()
        }
        // SAFETY: the caller's contract.
        unsafe { dispatch!(simd => run(simd, *self, rows, columns, planes, accumulate)) }
    }
}
