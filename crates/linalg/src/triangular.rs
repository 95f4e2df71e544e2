//! Cholesky factors and triangular systems.

use faer::dyn_stack::MemStack;
use faer::linalg::cholesky::llt::factor::{cholesky_in_place, cholesky_in_place_scratch};
use faer::linalg::triangular_solve::{
    solve_lower_triangular_in_place_with_conj, solve_unit_lower_triangular_in_place_with_conj,
};
use faer::{Conj, MatMut, MatRef, Par};

use crate::householder::length;
use crate::matrix::{Number, for_each_tiled, scratch};
use crate::{Failure, Job, Outcome, Triangle, small};

pub(crate) fn cholesky<T: Number>(job: &Job, a: &[T], out: &mut [T]) -> Outcome {
    /// How far mirrored elements may differ, against the diagonal: far more than rounding explains.
    const ASYMMETRY: f64 = 0.02;
    let (n, half) = (job.rows, T::from_real(0.5));
    let root = |i: usize| a[i * (n + 1)].magnitude().sqrt();
    let mut is_hermitian = true;
    for_each_tiled(n, n, |row, column| {
        if row >= column {
            let (below, above) = (a[row * n + column], a[column * n + row].conjugate());
            let gap = (below - above).magnitude();
            is_hermitian &= gap == 0.0 || gap <= ASYMMETRY * root(row) * root(column);
            out[column * n + row] = below + (above - below) * half;
        }
    });
    if !is_hermitian {
        return Err(Failure::NotHermitian);
    }
    if n <= small::SIDE {
        return small::cholesky(out, n);
    }
    let mut memory = scratch(cholesky_in_place_scratch::<T>(n, Par::Seq, Default::default()))?;
    let factor = MatMut::from_column_major_slice_mut(out, n, n);
    cholesky_in_place(factor, Default::default(), Par::Seq, MemStack::new(&mut memory), Default::default())
        .map_err(|_| Failure::NotPositiveDefinite)?;
    // faer leaves intermediate results above the diagonal.
    out.chunks_exact_mut(n).enumerate().for_each(|(i, column)| column[..i].fill(T::from_real(0.0)));
    Ok(())
}

/// Overwrites `b` with the solution, on one thread.
pub(crate) fn substitute<T: Number>(triangle: Triangle, a: MatRef<T>, b: MatMut<T>) {
    let (a, conj) = if triangle.adjoint { (a.transpose(), Conj::Yes) } else { (a, Conj::No) };
    // Read backwards, an upper triangle is a lower one.
    let (a, b) =
        if triangle.lower == triangle.adjoint { (a.reverse_rows_and_cols(), b.reverse_rows_mut()) } else { (a, b) };
    if triangle.unit {
        solve_unit_lower_triangular_in_place_with_conj(a, conj, b, Par::Seq);
    } else {
        solve_lower_triangular_in_place_with_conj(a, conj, b, Par::Seq);
    }
}

/// Overwrites the row-major `b` with the solution for each of the triangles of `a` in turn.
pub(crate) fn substitute_each<T: Number>(job: &Job, triangles: &[Triangle], a: &[T], b: &mut [T]) {
    let (n, sides) = (job.rows, b.len() / job.rows);
    if n.max(sides) <= small::SIDE {
        return triangles.iter().for_each(|&triangle| small::substitute(triangle, a, n, b, sides));
    }
    let a = MatRef::from_row_major_slice(a, n, n);
    // A single column is contiguous either way, and faer looks at the strides.
    let b = if sides == 1 {
        MatMut::from_column_major_slice_mut(b, n, 1)
    } else {
        MatMut::from_row_major_slice_mut(b, n, sides)
    };
    job.threads.over_columns(b, n * n / 2, &|mut b| {
        triangles.iter().for_each(|&triangle| substitute(triangle, a, b.as_mut()));
    });
}

pub(crate) fn solve<T: Number>(job: &Job, triangle: Triangle, a: &[T], b: &[T], out: &mut [T]) {
    out.copy_from_slice(b);
    substitute_each(job, &[triangle], a, out);
}

/// The Frobenius norm of the upper triangle times the norm of its inverse, which two solves from an arbitrary vector
/// estimate. No pivot need be small for it to be huge.
pub(crate) fn condition<T: Number>(job: &Job, a: &[T]) -> f64 {
    let n = job.rows;
    let mut x: Vec<T> = (0..n).map(|i| T::from_real(((i * i + 1) as f64).sin())).collect();
    for adjoint in [false, true] {
        let size = T::from_real(length(&x));
        T::divide(&mut x, size);
        substitute_each(job, &[Triangle { lower: false, unit: false, adjoint }], a, &mut x);
    }
    length(&x) * (0..n).map(|i| length(&a[i * n..][i..n])).fold(0.0, f64::hypot)
}
