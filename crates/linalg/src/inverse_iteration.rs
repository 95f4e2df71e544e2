//! Replaces the eigenvectors that faer gets wrong. Its back substitution overflows for a large defective matrix, and
//! loses digits on the tiny complex pairs of a graded one.

use faer::linalg::matmul::matmul;
use faer::{Accum, ColRef, Mat, MatMut, MatRef, Par};
use num_complex::Complex64;

use crate::Threads;
use crate::householder::{Reflections, make_reflector, reflect_once};
use crate::matrix::Number;

/// `h = qᴴ a q`, which is zero below its subdiagonal. The reflections of `q` leave the first row alone.
struct Hessenberg {
    h: Mat<Complex64>,
    reflectors: Vec<Complex64>,
    scales: Vec<Complex64>,
}

impl Hessenberg {
    fn new(mut h: Mat<Complex64>) -> Hessenberg {
        let rows = h.nrows() - 1;
        let (mut reflectors, mut scales) = (vec![Complex64::ZERO; rows * rows], Vec::new());
        let mut overlaps = vec![Complex64::ZERO; rows + 1];
        for i in 0..rows {
            let column = &mut reflectors[i * rows..][i..rows];
            column.copy_from_slice(&h.col_as_slice(i)[i + 1..]);
            let scale = make_reflector(column);
            let conjugates: Vec<_> = column[1..].iter().map(Complex64::conj).collect();
            reflect_once(&column[1..], scale.conj(), h.get_mut(i + 1.., i..), &mut overlaps);
            reflect_once(&conjugates, scale, h.get_mut(.., i + 1..).transpose_mut(), &mut overlaps);
            scales.push(scale);
        }
        Hessenberg { h, reflectors, scales }
    }

    /// Overwrites `x` with a multiple of `u⁻¹ x`, for the upper LU factor `u` of `h - value`.
    fn solve(&self, value: Complex64, x: &mut [Complex64]) {
        let (n, mut u) = (x.len(), self.h.transpose().to_owned());
        (0..n).for_each(|i| u[(i, i)] -= value);
        for i in 0..n {
            if i + 1 < n && u[(i, i + 1)].magnitude() > u[(i, i)].magnitude() {
                (i..n).for_each(|j| (u[(j, i)], u[(j, i + 1)]) = (u[(j, i + 1)], u[(j, i)]));
            }
            if u[(i, i)].magnitude() < f64::EPSILON {
                u[(i, i)] = f64::EPSILON.into();
            }
            if i + 1 < n {
                let factor = u[(i, i + 1)] / u[(i, i)];
                (i + 1..n).for_each(|j| u[(j, i + 1)] = u[(j, i + 1)] - factor * u[(j, i)]);
            }
        }
        for i in (0..n).rev() {
            let known: Complex64 = u.col_as_slice(i).iter().zip(&*x).skip(i + 1).map(|(u, x)| u * x).sum();
            x[i] = (x[i] - known) / u[(i, i)];
            let size = x[i].magnitude();
            if size > 1e100 {
                x.iter_mut().for_each(|x| *x /= size);
            }
        }
    }
}

fn make_unit(vector: &mut [Complex64]) {
    let length = ColRef::from_slice(vector).norm_l2();
    vector.iter_mut().for_each(|x| *x /= length);
}

/// Scales the columns of `v` to unit eigenvectors of `a`, whose greatest element is near one.
pub(crate) fn settle(a: Mat<Complex64>, values: &[Complex64], v: &mut [Complex64], threads: Threads) {
    let n = values.len();
    v.chunks_exact_mut(n).for_each(make_unit);
    let mut errors = Mat::from_fn(n, n, |row, column| -v[column * n + row] * values[column]);
    matmul(errors.as_mut(), Accum::Add, a.as_ref(), MatRef::from_column_major_slice(v, n, n), Complex64::ONE, Par::Seq);
    let bound = 32.0 * f64::EPSILON * a.norm_l2();
    let is_right = |column: usize| errors.col_as_slice(column).iter().all(|error| error.magnitude() <= bound);
    if (0..n).all(is_right) {
        return;
    }
    let form = Hessenberg::new(a);
    let q = Reflections { columns: &form.reflectors, rows: n - 1, scales: &form.scales, threads };
    for (column, x) in v.chunks_exact_mut(n).enumerate().filter(|&(column, _)| !is_right(column)) {
        // Each has its own start, so that a repeated value gets different vectors.
        x.iter_mut().enumerate().for_each(|(row, x)| *x = (((row + 1) * (column + 1)) as f64).sin().into());
        form.solve(values[column], x);
        q.apply(false, MatMut::from_column_major_slice_mut(&mut x[1..], n - 1, 1));
        make_unit(x);
    }
}
