//! The register-blocked kernel under every `f32` product: matmul, convolution and recurrent cells.

use crate::simd::{self, Lanes, Simd, Vector, dispatch};

pub(super) const MAX_ROWS: usize = 8;

/// What happens to a finished product before it is stored, in this order. A null pointer skips its step.
#[derive(Clone, Copy)]
pub(crate) struct Finish {
    /// One factor and one term for each column.
    pub(crate) scale: *const f32,
    pub(crate) bias: *const f32,
    /// A matrix with the row stride of the result.
    pub(crate) addend: *const f32,
    pub(crate) bounds: Option<(f32, f32)>,
}

// SAFETY: the pointers are only read, while the kernel that made them holds their arrays.
unsafe impl Sync for Finish {}

impl Finish {
    pub(crate) const NOTHING: Finish =
        Finish { scale: std::ptr::null(), bias: std::ptr::null(), addend: std::ptr::null(), bounds: None };

    /// The same steps for the part of the result that starts at `column`, `position` elements into it.
    #[inline(always)]
    pub(crate) fn at(&self, position: usize, column: usize) -> Finish {
        let moved = |ptr: *const f32, by: usize| if ptr.is_null() { ptr } else { ptr.wrapping_add(by) };
        Finish {
            scale: moved(self.scale, column),
            bias: moved(self.bias, column),
            addend: moved(self.addend, position),
            bounds: self.bounds,
        }
    }

    /// Finishes one vector of the result.
    ///
    /// # Safety
    /// `position` and `column` must lie inside the result, for the selected lanes.
    #[inline(always)]
    pub(crate) unsafe fn apply<S: Simd>(
        &self,
        mut x: Vector<S>,
        position: usize,
        column: usize,
        lanes: Lanes<S>,
    ) -> Vector<S> {
        let simd = x.1;
        // SAFETY: the caller's contract.
        unsafe {
            if !self.scale.is_null() {
                x = x * Vector::load_lanes(simd, self.scale.add(column), lanes);
            }
            if !self.bias.is_null() {
                x = x + Vector::load_lanes(simd, self.bias.add(column), lanes);
            }
            if !self.addend.is_null() {
                x = x + Vector::load_lanes(simd, self.addend.add(position), lanes);
            }
        }
        match self.bounds {
            Some((low, high)) => x.clamp(Vector::splat(simd, low), Vector::splat(simd, high)),
            None => x,
        }
    }
}

/// A few rows of the left matrix times a few vectors' width of the right one.
pub(super) struct Tile<'a> {
    /// The start of each row. Those past `rows` repeat a valid one.
    pub(super) left: [*const f32; MAX_ROWS],
    /// Along a row there are `run` elements, `step` apart, at each of `segments`.
    pub(super) segments: &'a [isize],
    pub(super) run: usize,
    pub(super) step: isize,
    /// Whole vectors must be readable in each row, even past `columns`.
    pub(super) right: *const f32,
    pub(super) right_stride: isize,
    pub(super) out: *mut f32,
    pub(super) out_stride: usize,
    pub(super) rows: usize,
    pub(super) columns: usize,
    /// Whether the product is added to what `out` holds.
    pub(super) accumulate: bool,
    pub(super) finish: Option<Finish>,
}

/// How many columns a tile has at most. With six rows, the sums take three quarters of the registers.
#[inline]
pub(crate) fn panel_width() -> usize {
    simd::lanes() * if simd::registers() >= 32 { 4 } else { 2 }
}

/// How many rows a tile of `columns` has at most.
#[inline]
pub(super) fn max_rows(columns: usize) -> usize {
    if columns + simd::lanes() > panel_width() { 6 } else { MAX_ROWS }
}

impl Tile<'_> {
    /// # Safety
    /// The fields must describe valid memory, and nothing else may access the tile of `out`.
    #[inline]
    pub(super) unsafe fn multiply(&self) {
        let kernel = match (self.columns.div_ceil(simd::lanes()), self.rows) {
            (4, 5..) => sized::<6, 4>,
            (4, 3..) => sized::<4, 4>,
            (4, _) => sized::<2, 4>,
            (3, 5..) => sized::<8, 3>,
            (3, _) => sized::<4, 3>,
            (2, 7..) => sized::<8, 2>,
            (2, 5..) => sized::<6, 2>,
            (2, _) => sized::<4, 2>,
            _ => sized::<8, 1>,
        };
        // SAFETY: the caller's contract.
        unsafe { kernel(self) }
    }
}

unsafe fn sized<const ROWS: usize, const VECTORS: usize>(tile: &Tile) {
    // SAFETY: the contract of `Tile::multiply`.
    dispatch!(simd => unsafe { store(simd, tile, sums::<_, ROWS, VECTORS>(simd, tile)) })
}

#[inline(always)]
unsafe fn sums<S: Simd, const ROWS: usize, const VECTORS: usize>(simd: S, tile: &Tile) -> [[Vector<S>; VECTORS]; ROWS] {
    let zero = Vector::splat(simd, 0.0);
    let mut sums = [[zero; VECTORS]; ROWS];
    let (left, step, right_stride, mut right) = (tile.left, tile.step, tile.right_stride, tile.right);
    for &segment in tile.segments {
        let mut position = segment;
        for _ in 0..tile.run {
            let mut factors = [zero; VECTORS];
            // SAFETY: the contract of `Tile::multiply`.
            unsafe {
                for j in 0..VECTORS {
                    factors[j] = Vector::load(simd, right.add(j * S::F32_LANES));
                }
                for i in 0..ROWS {
                    let factor = Vector::splat(simd, *left[i].offset(position));
                    for j in 0..VECTORS {
                        sums[i][j] = factor.mul_add(factors[j], sums[i][j]);
                    }
                }
            }
            position += step;
            right = right.wrapping_offset(right_stride);
        }
    }
    sums
}

#[inline(always)]
unsafe fn store<S: Simd, const ROWS: usize, const VECTORS: usize>(
    simd: S,
    tile: &Tile,
    mut sums: [[Vector<S>; VECTORS]; ROWS],
) {
    let (out, stride, last_row) = (tile.out, tile.out_stride, tile.rows - 1);
    let (whole, last) =
        (Lanes::first(simd, S::F32_LANES), Lanes::first(simd, tile.columns - (VECTORS - 1) * S::F32_LANES));
    // Each step is tested once and applied to all the registers. Surplus rows read the last row's memory.
    macro_rules! each_sum {
        (|$sum:ident, $row:pat_param, $position:pat_param, $column:pat_param, $lanes:pat_param| $body:expr) => {
            for i in 0..ROWS {
                for j in 0..VECTORS {
                    let ($sum, $row, $column) = (&mut sums[i][j], i, j * S::F32_LANES);
                    let $position = i.min(last_row) * stride + j * S::F32_LANES;
                    let $lanes = if j + 1 == VECTORS { last } else { whole };
                    $body;
                }
            }
        };
    }
    // SAFETY: the contract of `Tile::multiply`; rows and lanes outside the tile are never touched.
    unsafe {
        if tile.accumulate {
            each_sum!(|sum, _, at, _, lanes| *sum = *sum + Vector::load_lanes(simd, out.add(at), lanes));
        }
        if let Some(Finish { scale, bias, addend, bounds }) = tile.finish {
            if !scale.is_null() {
                each_sum!(|sum, _, _, at, lanes| *sum = *sum * Vector::load_lanes(simd, scale.add(at), lanes));
            }
            if !bias.is_null() {
                each_sum!(|sum, _, _, at, lanes| *sum = *sum + Vector::load_lanes(simd, bias.add(at), lanes));
            }
            if !addend.is_null() {
                each_sum!(|sum, _, at, _, lanes| *sum = *sum + Vector::load_lanes(simd, addend.add(at), lanes));
            }
            if let Some((low, high)) = bounds {
                each_sum!(|sum, _, _, _, _| *sum = sum.clamp(Vector::splat(simd, low), Vector::splat(simd, high)));
            }
        }
        each_sum!(|sum, row, at, _, lanes| if row <= last_row {
            sum.store_lanes(out.add(at), lanes)
        });
    }
}
