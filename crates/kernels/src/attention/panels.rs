//! Products over parts of small matrices, on one thread.

use std::ops::Range;

use super::BLOCK;
use crate::gemm::{Batch, Strip, pack, packed_len, panel_width};
use crate::simd::{self, Simd, Vector, dispatch, for_places};

#[derive(Clone, Copy)]
pub(super) struct Matrix {
    pub(super) ptr: *mut f32,
    pub(super) strides: (isize, isize),
}

impl Matrix {
    pub(super) fn of(batch: &Batch<f32>, index: usize) -> Matrix {
        Matrix { ptr: batch.at(index), strides: batch.strides }
    }

    #[inline(always)]
    pub(super) fn row(self, row: usize) -> *mut f32 {
        self.ptr.wrapping_offset(row as isize * self.strides.0)
    }

    /// The matrix from `row` on.
    pub(super) fn below(self, row: usize) -> Matrix {
        Matrix { ptr: self.row(row), ..self }
    }

    pub(super) fn transposed(self) -> Matrix {
        Matrix { strides: (self.strides.1, self.strides.0), ..self }
    }

    /// The greatest magnitude, or NaN if an element is not finite.
    ///
    /// # Safety
    /// The rows must be readable and gapless.
    pub(super) unsafe fn magnitude(self, rows: usize, columns: usize) -> f32 {
        #[inline(always)]
        unsafe fn run<S: Simd>(simd: S, matrix: Matrix, rows: usize, columns: usize) -> f32 {
            let zero = Vector::splat(simd, 0.0);
            let (mut greatest, mut spoilt) = (zero, zero);
            for row in 0..rows {
                for_places!(place in (simd, 0..columns) {
                    // SAFETY: the contract of `magnitude`.
                    let size = unsafe { place.load(matrix.row(row)) }.map(f32::abs);
                    (greatest, spoilt) = (greatest.max(size), spoilt + size * zero);
                });
            }
            greatest.greatest() + spoilt.sum()
        }
        // SAFETY: the caller's contract.
        unsafe { dispatch!(simd => run(simd, self, rows, columns)) }
    }
}

/// A packed right matrix.
pub(super) struct Panels {
    ptr: *mut f32,
    depth: usize,
    columns: usize,
}

impl Panels {
    /// Packs `matrix` at `room`, and moves that past it.
    ///
    /// # Safety
    /// The matrix must be readable, and there must be room for [`packed_len`] elements.
    pub(super) unsafe fn new(matrix: Matrix, depth: usize, columns: usize, room: &mut *mut f32) -> Panels {
        let ptr = std::mem::replace(room, room.wrapping_add(packed_len(depth, columns)));
        // SAFETY: the caller's contract.
        unsafe { pack(matrix.ptr, matrix.strides, depth, columns, ptr) };
        Panels { ptr, depth, columns }
    }

    /// Sets `out[rows, columns]` to `left[rows, depth] @ self[depth, columns]`, or adds that to it. The columns
    /// start at a panel.
    ///
    /// # Safety
    /// Those parts must be valid, the rows of `out` must be gapless, and nothing else may access them.
    pub(super) unsafe fn multiply(
        &self,
        left: Matrix,
        [rows, depth, columns]: [Range<usize>; 3],
        out: Matrix,
        accumulate: bool,
    ) {
        /// So much of a panel stays near the multipliers while all the rows pass it.
        const DEPTH: usize = 192;
        let (panel, span) = (panel_width(), depth.len().div_ceil(depth.len().div_ceil(DEPTH)));
        let starts: [isize; BLOCK] = std::array::from_fn(|row| row as isize * left.strides.0);
        for row in rows.clone().step_by(BLOCK) {
            for column in columns.clone().step_by(panel) {
                let width = panel.min(self.columns - column).next_multiple_of(simd::lanes());
                for first in depth.clone().step_by(span) {
                    let run = (span.min(depth.end - first), left.strides.1);
                    let strip = Strip {
                        left: left.below(row).transposed().row(first),
                        right: self.ptr.wrapping_add(column * self.depth + first * width),
                        out: out.row(row).wrapping_add(column),
                        out_stride: out.strides.0 as usize,
                        columns: panel.min(columns.end - column),
                        accumulate: accumulate || first > depth.start,
                        ..Strip::packed(&starts[..BLOCK.min(rows.end - row)], run, width)
                    };
                    // SAFETY: the strip lies within the caller's parts.
                    unsafe { strip.multiply() };
                }
            }
        }
    }
}
