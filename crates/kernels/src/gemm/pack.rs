//! Copying the right matrix of a product into the panels that tiles read.

use super::tile::panel_width;
use crate::copy::transpose;
use crate::simd::{self, Simd, dispatch, for_places};
use crate::threads::{Shared, for_ranges};
use crate::{Array, DType, Result};

/// How many elements a packed matrix of this size takes.
pub(crate) fn packed_len(depth: usize, columns: usize) -> usize {
    depth * columns.next_multiple_of(simd::lanes())
}

/// Copies a matrix into the panels that tiles read.
///
/// # Safety
/// The matrix must be readable, and `out` must have room for [`packed_len`] elements.
pub(crate) unsafe fn pack(from: *const f32, strides: (isize, isize), depth: usize, columns: usize, out: *mut f32) {
    #[inline(always)]
    unsafe fn rows<S: Simd>(simd: S, from: *const f32, stride: isize, depth: usize, columns: usize, out: *mut f32) {
        let (panel, padded) = (panel_width(), columns.next_multiple_of(S::F32_LANES));
        for row in 0..depth {
            for first in (0..columns).step_by(panel) {
                let width = panel.min(padded - first);
                for_places!(place in (simd, 0..width.min(columns - first)) {
                    // SAFETY: the contract of `pack`; the lanes stop at the end of the row.
                    unsafe {
                        let values = place.load(from.offset(row as isize * stride).add(first));
                        values.store(out.add(first * depth + row * width + place.index));
                    }
                });
            }
        }
    }
    // SAFETY: the caller's contract.
    unsafe {
        if strides.1 == 1 || columns == 1 {
            return dispatch!(simd => rows(simd, from, strides.0, depth, columns, out));
        }
        for first in (0..columns).step_by(panel_width()) {
            let used = panel_width().min(columns - first);
            let width = used.next_multiple_of(simd::lanes());
            let (from, out) = (from.offset(first as isize * strides.1), out.add(first * depth));
            if used < width {
                out.write_bytes(0, depth * width);
            }
            if strides.0 == 1 {
                transpose(from, strides.1, (used, depth), out, width as isize);
            } else {
                for row in 0..depth {
                    crate::copy::move_run(
                        from.offset(row as isize * strides.0),
                        strides.1,
                        out.add(row * width),
                        1,
                        used,
                    );
                }
            }
        }
    }
}

/// A packed copy of a 2-d `f32` array.
pub(crate) fn packed(matrix: &Array) -> Result<Array> {
    let (depth, columns, strides) = (matrix.shape()[0], matrix.shape()[1], (matrix.strides()[0], matrix.strides()[1]));
    let out = Array::empty(DType::F32, &[packed_len(depth, columns)])?;
    let (from, to, panel) = (Shared::<f32>::of(matrix), Shared::<f32>::of(&out), panel_width());
    for_ranges(columns.div_ceil(panel), depth * panel, &|panels| {
        let (first, end) = (panels.start * panel, columns.min(panels.end * panel));
        // SAFETY: each task fills its own panels of the new array.
        unsafe { pack(from.offset(first as isize * strides.1), strides, depth, end - first, to.at(first * depth)) };
    });
    Ok(out)
}
