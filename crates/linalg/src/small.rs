//! Plain loops for small matrices, on which faer's dispatch and scratch memory cost more than the arithmetic.

use faer::MatMut;

use crate::lu::{exchange, greatest, subtract_multiple};
use crate::matrix::Number;
use crate::{Failure, Outcome, Triangle};

/// The longest side that these loops are for.
pub(crate) const SIDE: usize = 12;

/// Factors the row-major `a` in place.
pub(crate) fn lu<T: Number>(a: &mut [T], width: usize, pivots: &mut [i32]) {
    let height = a.len() / width;
    for (step, pivot) in pivots.iter_mut().enumerate() {
        let row = step + greatest((step..height).map(|row| a[row * width + step]));
        *pivot = row as i32;
        exchange(a, width, step, row);
        let (own, later) = a[step * width..].split_at_mut(width);
        for row in 0..height - step - 1 {
            let (multiplier, rest) = later[row * width..][step..width].split_at_mut(1);
            if own[step] != T::from_real(0.0) {
                T::divide(multiplier, own[step]);
            }
            subtract_multiple(rest, &own[step + 1..], multiplier[0]);
        }
    }
}

/// Factors the lower triangle of the column-major `a` in place.
pub(crate) fn cholesky<T: Number>(a: &mut [T], n: usize) -> Outcome {
    for step in 0..n {
        let (column, later) = a[step * n..].split_at_mut(n);
        let square = column[step].wide().re;
        if square.is_nan() || square <= 0.0 {
            return Err(Failure::NotPositiveDefinite);
        }
        column[step] = T::from_real(square.sqrt());
        let (root, below) = column[step..].split_at_mut(1);
        T::divide(below, root[0]);
        for i in step + 1..n {
            subtract_multiple(&mut later[(i - step - 1) * n..][i..n], &column[i..], column[i].conjugate());
        }
    }
    Ok(())
}

/// Overwrites the row-major `b` with the solution for a triangle of the row-major `a`.
pub(crate) fn substitute<T: Number>(triangle: Triangle, a: &[T], n: usize, b: &mut [T], sides: usize) {
    let element = |i: usize, j: usize| if triangle.adjoint { a[j * n + i].conjugate() } else { a[i * n + j] };
    let goes_down = triangle.lower != triangle.adjoint;
    for step in 0..n {
        let i = if goes_down { step } else { n - 1 - step };
        let (before, rest) = b.split_at_mut(i * sides);
        let (own, after) = rest.split_at_mut(sides);
        let (solved, first) = if goes_down { (before, 0) } else { (after, i + 1) };
        (0..step).for_each(|k| subtract_multiple(own, &solved[k * sides..][..sides], element(i, first + k)));
        if !triangle.unit {
            T::divide(own, element(i, i));
        }
    }
}

/// Applies one reflection to `b`. `reflector` lacks its leading one.
pub(crate) fn reflect<T: Number>(reflector: &[T], scale: T, b: MatMut<T>) {
    for mut column in b.col_iter_mut() {
        let overlap = reflector.iter().enumerate().fold(column[0], |sum, (i, v)| sum + v.conjugate() * column[i + 1]);
        let weight = scale * overlap;
        column[0] -= weight;
        reflector.iter().enumerate().for_each(|(i, &v)| column[i + 1] -= v * weight);
    }
}
