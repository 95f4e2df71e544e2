//! What the routines share: element types, changes of layout, scratch memory and threads.

use std::ops::Neg;
use std::sync::Mutex;

use bytemuck::Pod;
use faer::MatMut;
use faer::dyn_stack::{MemBuffer, StackReq};
use faer::reborrow::ReborrowMut;
use faer::traits::ComplexField;
use num_complex::Complex64;
use rustfft::num_traits::NumAssign;

use crate::{Failure, Threads};

pub(crate) trait Number:
    ComplexField<Real: Into<f64>> + Send + Sync + Pod + NumAssign + Neg<Output = Self>
{
    /// Below this, a rounding error is subnormal.
    const TINY: f64;

    fn wide(self) -> Complex64;

    fn narrow(value: Complex64) -> Self;

    /// Divides without overflow in the intermediate results.
    fn divide(values: &mut [Self], divisor: Self);

    fn from_real(value: f64) -> Self {
        Self::narrow(value.into())
    }

    fn conjugate(self) -> Self {
        if Self::IS_REAL { self } else { Self::narrow(self.wide().conj()) }
    }

    /// A cheap stand-in for the modulus.
    fn magnitude(self) -> f64 {
        if Self::IS_REAL { self.wide().re.abs() } else { self.wide().l1_norm() }
    }
}

macro_rules! real_numbers {
    ($($type:ty),*) => {$(
        impl Number for $type {
            const TINY: f64 = (Self::MIN_POSITIVE / Self::EPSILON) as f64;

            fn wide(self) -> Complex64 {
                f64::from(self).into()
            }

            fn narrow(value: Complex64) -> Self {
                value.re as Self
            }

            fn divide(values: &mut [Self], divisor: Self) {
                values.iter_mut().for_each(|value| *value /= divisor);
            }
        }
    )*};
}
real_numbers!(f32, f64);

impl Number for Complex64 {
    const TINY: f64 = f64::TINY;

    fn wide(self) -> Complex64 {
        self
    }

    fn narrow(value: Complex64) -> Self {
        value
    }

    fn divide(values: &mut [Self], divisor: Self) {
        if divisor.im == 0.0 {
            return values.iter_mut().for_each(|value| *value /= divisor.re);
        }
        let modulus = divisor.norm();
        let turn = divisor.conj() / modulus;
        values.iter_mut().for_each(|value| *value = *value * turn / modulus);
    }
}

// An empty slice need not be aligned.
pub(crate) fn read<T: Pod>(bytes: &[u8]) -> &[T] {
    if bytes.is_empty() { &[] } else { bytemuck::cast_slice(bytes) }
}

pub(crate) fn write<T: Pod>(bytes: &mut [u8]) -> &mut [T] {
    if bytes.is_empty() { &mut [] } else { bytemuck::cast_slice_mut(bytes) }
}

/// Visits each row and column, in tiles that stay in the cache whichever way a matrix lies.
#[inline]
pub(crate) fn for_each_tiled(rows: usize, columns: usize, mut visit: impl FnMut(usize, usize)) {
    const TILE: usize = 8;
    for left in (0..columns).step_by(TILE) {
        for top in (0..rows).step_by(TILE) {
            for column in left..columns.min(left + TILE) {
                (top..rows.min(top + TILE)).for_each(|row| visit(row, column));
            }
        }
    }
}

/// Writes a row-major matrix column by column.
pub(crate) fn transpose<T: Number>(a: &[T], rows: usize, columns: usize, out: &mut [T]) {
    for_each_tiled(rows, columns, |row, column| out[column * rows + row] = a[row * columns + column]);
}

pub(crate) fn scratch(request: StackReq) -> Result<MemBuffer, Failure> {
    MemBuffer::try_new(request).map_err(|_| Failure::OutOfMemory)
}

impl Threads {
    /// Calls `work` on blocks of columns that cover `matrix`. Each column takes about `cost` multiplications.
    pub(crate) fn over_columns<T: Number>(&self, matrix: MatMut<T>, cost: usize, work: &(dyn Fn(MatMut<T>) + Sync)) {
        const MIN_COST: usize = 1 << 18;
        const MIN_COLUMNS: usize = 16;
        let columns = matrix.ncols();
        let tasks = self.count.min(columns / MIN_COLUMNS).min(columns.saturating_mul(cost) / MIN_COST);
        if tasks <= 1 {
            return work(matrix);
        }
        let (mut blocks, mut rest) = (Vec::new(), matrix);
        for remaining in (1..=tasks).rev() {
            let width = rest.ncols() / remaining;
            let (block, others) = rest.split_at_col_mut(width);
            blocks.push(Mutex::new(block));
            rest = others;
        }
        (self.for_each)(tasks, &|task| work(blocks[task].lock().expect("each block has one task").rb_mut()));
    }
}
