//! One row times a row-major matrix, as a weighted sum of the matrix's rows.
//!
//! Each element of the matrix is used once, so all that matters is to read it in long runs.

use std::ops::Range;

use super::{Product, Right};
use crate::simd::{MAX_LANES, Simd, Vector, dispatch, for_places};
use crate::threads::{self, for_each};

/// Whether the product has one row, and the right matrix is contiguous along its rows.
pub(super) fn suits((rows, _, columns): (usize, usize, usize), right: (isize, isize)) -> bool {
    rows == 1 && right.1 == 1 && columns >= 256
}

/// # Safety
/// As for [`Product::run`], on a plain product that [`suits`] accepts and that does not accumulate.
pub(super) unsafe fn run(product: &Product) {
    let vectors = product.columns.div_ceil(MAX_LANES);
    let tasks = threads::task_count(vectors, product.left.columns[0].0 * MAX_LANES).min(threads::count());
    for_each(tasks, &|task| {
        let own = threads::part(vectors, tasks, task);
        let columns = own.start * MAX_LANES..product.columns.min(own.end * MAX_LANES);
        // SAFETY: the caller's contract; each task has its own columns of the result.
        unsafe { dispatch!(simd => add_rows(simd, product, columns)) }
    });
}

#[inline(always)]
unsafe fn add_rows<S: Simd>(simd: S, product: &Product, columns: Range<usize>) {
    let Right::Strided(right, stride, _) = product.right else { unreachable!("thin products are not packed") };
    let ((depth, step), out, zero) = (product.left.columns[0], product.out.0, Vector::splat(simd, 0.0));
    let mut first = 0;
    // SAFETY: the rows and columns are inside the operands, and the caller has these columns of `out` to itself.
    unsafe {
        macro_rules! add {
            ($rows:literal) => {
                while depth - first >= $rows {
                    let mut terms = [(zero, right.0); $rows];
                    for (term, row) in terms.iter_mut().zip(first as isize..) {
                        *term = (Vector::splat(simd, *product.left.ptr.offset(row * step)), right.offset(row * stride));
                    }
                    for_places!(place in (simd, columns.clone()) {
                        let mut sum = zero;
                        for (factor, row) in terms {
                            sum = place.load(row).mul_add(factor, sum);
                        }
                        place.store(out, place.load(out) + sum);
                    });
                    first += $rows;
                }
            };
        }
        out.add(columns.start).write_bytes(0, columns.len());
        add!(8);
        add!(1);
        for_places!(place in (simd, columns) {
            place.store(out, product.finish.apply(place.load(out), place.index, place.index, place.lanes));
        });
    }
}
