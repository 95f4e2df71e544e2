//! Gaussian elimination with row exchanges.
//!
//! faer's own fills the factors of a singular matrix with NaN, and does not tell its exchanges.

use std::ops::Range;

use faer::linalg::matmul::matmul;
use faer::{Accum, MatMut, Par};
use num_complex::Complex64;

use crate::matrix::Number;
use crate::triangular::{substitute, substitute_each};
use crate::{Failure, Job, Outcome, Triangle, small};

const LOWER: Triangle = Triangle { lower: true, unit: true, adjoint: false };
const UPPER: Triangle = Triangle { lower: false, unit: false, adjoint: false };
/// How many columns are eliminated without matrix products.
const PANEL: usize = 8;

/// Exchanges a row with itself or a later one.
pub(crate) fn exchange<T>(a: &mut [T], width: usize, row: usize, later: usize) {
    if later != row {
        let (head, tail) = a.split_at_mut(later * width);
        head[row * width..][..width].swap_with_slice(&mut tail[..width]);
    }
}

/// The position of the first of the greatest values.
#[inline]
pub(crate) fn greatest<T: Number>(values: impl Iterator<Item = T>) -> usize {
    let (mut place, mut greatest) = (0, 0.0);
    for (i, value) in values.enumerate() {
        if value.magnitude() > greatest {
            (place, greatest) = (i, value.magnitude());
        }
    }
    place
}

#[inline]
pub(crate) fn subtract_multiple<T: Number>(target: &mut [T], source: &[T], factor: T) {
    target.iter_mut().zip(source).for_each(|(target, &source)| *target -= source * factor);
}

struct Elimination<'a, T> {
    job: &'a Job,
    a: &'a mut [T],
    pivots: &'a mut [i32],
    /// Room for a panel, column by column.
    panel: Vec<T>,
}

impl<T: Number> Elimination<'_, T> {
    fn eliminate(&mut self, columns: Range<usize>) {
        if columns.len() <= PANEL {
            return self.eliminate_panel(columns);
        }
        let middle = columns.start + (columns.len() / 2).next_multiple_of(PANEL);
        self.eliminate(columns.start..middle);
        self.update(columns.start..middle, columns.end);
        self.eliminate(middle..columns.end);
    }

    fn eliminate_panel(&mut self, columns: Range<usize>) {
        let (first, width, height) = (columns.start, self.job.columns, self.job.rows - columns.start);
        let panel = &mut self.panel[..height * columns.len()];
        for (i, row) in self.a[first * width..].chunks_exact(width).enumerate() {
            row[columns.clone()].iter().enumerate().for_each(|(j, &value)| panel[j * height + i] = value);
        }
        for step in 0..columns.len() {
            let pivot = step + greatest(panel[step * height..][step..height].iter().copied());
            self.pivots[first + step] = (first + pivot) as i32;
            exchange(self.a, width, first + step, first + pivot);
            panel.chunks_exact_mut(height).for_each(|column| column.swap(step, pivot));
            let (column, later) = panel[step * height..].split_at_mut(height);
            let (divisor, multipliers) = (column[step], &mut column[step + 1..]);
            if divisor != T::from_real(0.0) {
                T::divide(multipliers, divisor);
            }
            for other in later.chunks_exact_mut(height) {
                let factor = other[step];
                subtract_multiple(&mut other[step + 1..], multipliers, factor);
            }
        }
        for (i, row) in self.a[first * width..].chunks_exact_mut(width).enumerate() {
            row[columns.clone()].iter_mut().enumerate().for_each(|(j, value)| *value = panel[j * height + i]);
        }
    }

    /// Applies the elimination of the columns `done` to those after them, up to `end`.
    fn update(&mut self, done: Range<usize>, end: usize) {
        let a = MatMut::from_row_major_slice_mut(self.a, self.job.rows, self.job.columns);
        let (left, right) = a.get_mut(done.start.., done.start..end).split_at_col_mut(done.len());
        let (corner, below) = left.as_ref().split_at_row(done.len());
        self.job.threads.over_columns(right, left.nrows() * done.len(), &|right| {
            let (mut top, bottom) = right.split_at_row_mut(done.len());
            substitute(LOWER, corner, top.as_mut());
            matmul(bottom, Accum::Add, below, top.as_ref(), T::from_real(-1.0), Par::Seq);
        });
    }
}

pub(crate) fn factor<T: Number>(job: &Job, a: &[T], lu: &mut [T], pivots: &mut [i32]) {
    lu.copy_from_slice(a);
    if job.rows.max(job.columns) <= small::SIDE {
        return small::lu(lu, job.columns, pivots);
    }
    let steps = pivots.len();
    let panel = vec![T::from_real(0.0); job.rows * PANEL.min(steps)];
    let mut elimination = Elimination { job, a: lu, pivots, panel };
    elimination.eliminate(0..steps);
    if job.columns > steps {
        elimination.update(0..steps, job.columns);
    }
}

pub(crate) fn is_singular<T: Number>(job: &Job, lu: &[T]) -> bool {
    lu.iter().step_by(job.rows + 1).any(|pivot| pivot.magnitude() == 0.0)
}

pub(crate) fn solve<T: Number>(job: &Job, adjoint: bool, lu: &[T], pivots: &[i32], b: &[T], out: &mut [T]) {
    out.copy_from_slice(b);
    let (sides, exchanges) = (b.len() / job.rows, pivots.iter().enumerate());
    if adjoint {
        substitute_each(job, &[UPPER, LOWER].map(|triangle| Triangle { adjoint, ..triangle }), lu, out);
        exchanges.rev().for_each(|(row, &pivot)| exchange(out, sides, row, pivot as usize));
    } else {
        exchanges.for_each(|(row, &pivot)| exchange(out, sides, row, pivot as usize));
        substitute_each(job, &[LOWER, UPPER], lu, out);
    }
}

pub(crate) fn determinant<T: Number>(log: bool, lu: &[T], pivots: &[i32], out: &mut [T]) {
    let (mut sign, mut modulus, mut logarithm) = (Complex64::ONE, 1.0, 0.0);
    for (row, (&value, &pivot)) in lu.iter().step_by(pivots.len() + 1).zip(pivots).enumerate() {
        let size = if T::IS_REAL { value.magnitude() } else { value.wide().norm() };
        let mut direction = if size == 0.0 { Complex64::ZERO } else { value.wide() / size };
        if T::IS_REAL && size.is_infinite() {
            direction = value.wide().re.signum().into();
        }
        sign *= if pivot as usize == row { direction } else { -direction };
        // The product is exact for small integers. What would leave its range is set aside as a logarithm.
        if (modulus * size).is_normal() {
            modulus *= size;
        } else {
            (logarithm, modulus) = (logarithm + f64::ln(modulus) + size.ln(), 1.0);
        }
    }
    let total = || logarithm + f64::ln(modulus);
    // Adding zero turns a negative zero into a plain one.
    if log {
        out.copy_from_slice(&[T::narrow(sign + 0.0), T::from_real(total())]);
    } else {
        out[0] = T::narrow(sign * if logarithm == 0.0 { modulus } else { total().exp() } + 0.0);
    }
}

pub(crate) fn solve_tridiagonal<T: Number>(job: &Job, diagonals: &[T], b: &[T], x: &mut [T]) -> Outcome {
    let (n, zero) = (job.columns, T::from_real(0.0));
    let sides = b.len() / n;
    x.copy_from_slice(b);
    let above = |row: usize| if row + 1 < n { diagonals[row] } else { zero };
    // The rows of the upper factor, from the diagonal on. An exchange gives a row a third element.
    let mut upper = Vec::with_capacity(n);
    let mut current = [diagonals[n], above(0), zero];
    for row in 1..n {
        let mut next = [diagonals[2 * n + row], diagonals[n + row], above(row)];
        if next[0].magnitude() > current[0].magnitude() {
            std::mem::swap(&mut current, &mut next);
            exchange(x, sides, row - 1, row);
        }
        T::divide(&mut next[..1], current[0]);
        let (done, rest) = x.split_at_mut(row * sides);
        subtract_multiple(&mut rest[..sides], &done[(row - 1) * sides..], next[0]);
        upper.push(current);
        current = [next[1] - current[1] * next[0], next[2] - current[2] * next[0], zero];
    }
    upper.push(current);
    if upper.iter().any(|row| row[0] == zero) {
        return Err(Failure::Singular);
    }
    for (row, factors) in upper.iter().enumerate().rev() {
        let (own, later) = x[row * sides..].split_at_mut(sides);
        later
            .chunks_exact(sides)
            .zip(&factors[1..])
            .for_each(|(solved, &factor)| subtract_multiple(own, solved, factor));
        T::divide(own, factors[0]);
    }
    Ok(())
}
