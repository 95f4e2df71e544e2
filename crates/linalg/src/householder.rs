//! Householder reflections `I - scale v vᴴ`, in LAPACK's form, and QR factors. Matrices here are column-major.
//!
//! faer's own QR skips a column that is nearly dependent, which loses up to `16 * rows` roundings.

use faer::linalg::matmul::{matmul, matmul_with_conj};
use faer::{Accum, ColRef, Conj, Mat, MatMut, MatRef, Par};
use num_complex::Complex64;

use crate::matrix::{Number, transpose};
use crate::triangular::substitute;
use crate::{Job, Threads, Triangle, small};

/// How many reflections are applied together, as matrix products.
const BLOCK: usize = 32;

pub(crate) fn length<T: Number>(x: &[T]) -> f64 {
    let squares = (x.len() <= small::SIDE).then(|| x.iter().map(|x| x.wide().norm_sqr()).sum::<f64>());
    match squares {
        Some(squares) if (f64::TINY..f64::MAX).contains(&squares) => squares.sqrt(),
        _ if x.is_empty() => 0.0,
        _ => ColRef::from_slice(x).norm_l2().into(),
    }
}

/// Replaces `x` with its reflection's only element, followed by the reflector after its leading one. Gives the scale.
pub(crate) fn make_reflector<T: Number>(x: &mut [T]) -> T {
    let (head, tail) = (x[0].wide(), length(&x[1..]));
    if tail == 0.0 && head.im == 0.0 {
        return T::from_real(0.0);
    }
    let image = -if T::IS_REAL { head.re } else { head.norm() }.hypot(tail).copysign(head.re);
    // Dependent columns shrink to subnormal numbers, which have too few digits for an orthogonal reflection.
    if image.abs() < T::TINY {
        let factor = T::from_real(2f64.powi(64));
        x.iter_mut().for_each(|value| *value *= factor);
        let scale = make_reflector(x);
        x[0] /= factor;
        return scale;
    }
    T::divide(&mut x[1..], T::narrow(head - image));
    x[0] = T::from_real(image);
    T::narrow(Complex64::ONE - head / image)
}

/// Applies one reflection to `b`. `reflector` lacks its leading one, and `overlaps` is scratch for a row of `b`.
pub(crate) fn reflect_once<T: Number>(reflector: &[T], scale: T, b: MatMut<T>, overlaps: &mut [T]) {
    let (columns, one) = (b.ncols(), T::from_real(1.0));
    if columns == 0 || scale == T::from_real(0.0) {
        return;
    }
    if b.nrows() * columns <= small::SIDE * small::SIDE {
        return small::reflect(reflector, scale, b);
    }
    let (reflector, overlaps) =
        (MatRef::from_column_major_slice(reflector, reflector.len(), 1), &mut overlaps[..columns]);
    let (mut head, tail) = b.split_at_row_mut(1);
    let products = MatMut::from_column_major_slice_mut(overlaps, columns, 1);
    matmul_with_conj(
        products,
        Accum::Replace,
        tail.as_ref().transpose(),
        Conj::No,
        reflector,
        Conj::Yes,
        one,
        Par::Seq,
    );
    for (column, overlap) in overlaps.iter_mut().enumerate() {
        *overlap = -scale * (*overlap + head[(0, column)]);
        head[(0, column)] += *overlap;
    }
    matmul(tail, Accum::Add, reflector, MatRef::from_row_major_slice(overlaps, 1, columns), one, Par::Seq);
}

/// Columns of reflectors, `rows` apart, of which those that have `scales` are used.
pub(crate) struct Reflections<'a, T> {
    pub(crate) columns: &'a [T],
    pub(crate) rows: usize,
    pub(crate) scales: &'a [T],
    pub(crate) threads: Threads,
}

impl<T: Number> Reflections<'_, T> {
    /// Multiplies `b`, which starts at row `first`, by the product of a block of reflections or by its adjoint.
    fn apply_block(&self, first: usize, adjoint: bool, mut b: MatMut<T>) {
        let (count, height, one) = (BLOCK.min(self.scales.len() - first), self.rows - first, T::from_real(1.0));
        let reflector = |i: usize| &self.columns[(first + i) * self.rows..][first + i + 1..self.rows];
        let scale = |i: usize, conjugate: bool| {
            if conjugate { self.scales[first + i].conjugate() } else { self.scales[first + i] }
        };
        if b.ncols() == 0 {
            return;
        }
        if b.ncols() <= BLOCK {
            let mut overlaps = [one; BLOCK];
            for step in 0..count {
                let i = if adjoint { step } else { count - 1 - step };
                reflect_once(reflector(i), scale(i, adjoint), b.as_mut().get_mut(i.., ..), &mut overlaps);
            }
            return;
        }
        // The product is I - V (I + D S)⁻¹ D Vᴴ, where D holds the scales and S is the strict upper triangle of Vᴴ V.
        let (mut v, mut scaled) = (Mat::<T>::zeros(height, count), Mat::<T>::zeros(height, count));
        for i in 0..count {
            v[(i, i)] = one;
            v.col_as_slice_mut(i)[i + 1..].copy_from_slice(reflector(i));
            let scale = scale(i, adjoint);
            scaled
                .col_as_slice_mut(i)
                .iter_mut()
                .zip(v.col_as_slice(i))
                .for_each(|(to, &x)| *to = x.conjugate() * scale);
        }
        let overlaps_with = |x: MatRef<T>| {
            let mut overlaps = Mat::<T>::zeros(count, x.ncols());
            matmul(overlaps.as_mut(), Accum::Replace, scaled.as_ref().transpose(), x, one, Par::Seq);
            overlaps
        };
        let mutual = overlaps_with(v.as_ref());
        self.threads.over_columns(b, 2 * height * count, &|b| {
            let mut weights = overlaps_with(b.as_ref());
            substitute(Triangle { lower: adjoint, unit: true, adjoint: false }, mutual.as_ref(), weights.as_mut());
            matmul(b, Accum::Add, v.as_ref(), weights.as_ref(), -one, Par::Seq);
        });
    }

    /// Multiplies `b` by the product of all the reflections, or by its adjoint.
    pub(crate) fn apply(&self, adjoint: bool, mut b: MatMut<T>) {
        let blocks = self.scales.len().div_ceil(BLOCK);
        for step in 0..blocks {
            let first = BLOCK * if adjoint { step } else { blocks - 1 - step };
            self.apply_block(first, adjoint, b.as_mut().get_mut(first.., ..));
        }
    }

    /// Writes the leading columns of the product into the zeros of `q`.
    fn expand(&self, mut q: MatMut<T>) {
        (0..q.ncols()).for_each(|i| q[(i, i)] = T::from_real(1.0));
        for first in (0..self.scales.len()).step_by(BLOCK).rev() {
            self.apply_block(first, false, q.as_mut().get_mut(first.., first..));
        }
    }
}

/// Replaces `a` with its upper factor and, below that, the reflectors.
pub(crate) fn triangulate<T: Number>(a: &mut [T], rows: usize, scales: &mut [T], threads: Threads) {
    let (columns, mut overlaps) = (a.len() / rows, [T::from_real(0.0); BLOCK]);
    for first in (0..scales.len()).step_by(BLOCK) {
        let end = scales.len().min(first + BLOCK);
        let (done, rest) = a.split_at_mut(end * rows);
        for i in first..end {
            let (column, later) = done[i * rows..].split_at_mut(rows);
            scales[i] = make_reflector(&mut column[i..]);
            let later = MatMut::from_column_major_slice_mut(later, rows, end - i - 1).get_mut(i.., ..);
            reflect_once(&column[i + 1..], scales[i].conjugate(), later, &mut overlaps);
        }
        let rest = MatMut::from_column_major_slice_mut(rest, rows, columns - end).get_mut(first.., ..);
        Reflections { columns: done, rows, scales: &scales[..end], threads }.apply_block(first, true, rest);
    }
}

/// Copies the upper triangle of `factored` into the zeros of `r`, which has `height` rows.
pub(crate) fn copy_upper<T: Number>(factored: &[T], rows: usize, r: &mut [T], height: usize) {
    for (i, (to, from)) in r.chunks_exact_mut(height).zip(factored.chunks_exact(rows)).enumerate() {
        let len = height.min(i + 1);
        to[..len].copy_from_slice(&from[..len]);
    }
}

pub(crate) fn reflectors<T: Number>(job: &Job, a: &[T], out: &mut [T]) {
    let (factored, scales) = out.split_at_mut(a.len());
    transpose(a, job.rows, job.columns, factored);
    triangulate(factored, job.rows, scales, job.threads);
}

pub(crate) fn reflect<T: Number>(job: &Job, adjoint: bool, a: &[T], scales: &[T], b: &[T], out: &mut [T]) {
    let (rows, sides, mut columns) = (job.rows, b.len() / job.rows, vec![T::from_real(0.0); a.len()]);
    transpose(a, rows, job.columns, &mut columns);
    transpose(b, rows, sides, out);
    let reflections = Reflections { columns: &columns, rows, scales, threads: job.threads };
    reflections.apply(adjoint, MatMut::from_column_major_slice_mut(out, rows, sides));
}

pub(crate) fn qr<T: Number>(job: &Job, a: &[T], out: &mut [T]) {
    let (rows, count) = (job.rows, job.rows.min(job.columns));
    let mut packed = vec![T::from_real(0.0); a.len() + count];
    reflectors(job, a, &mut packed);
    let ((columns, scales), (q, r)) = (packed.split_at(a.len()), out.split_at_mut(rows * count));
    copy_upper(columns, rows, r, count);
    Reflections { columns, rows, scales, threads: job.threads }
        .expand(MatMut::from_column_major_slice_mut(q, rows, count));
}
