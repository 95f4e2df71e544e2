//! The one-dimensional transforms of F(4, 3), and their transposes.
//!
//! They interpolate at 0, ±A, ±B and infinity. With `A = 1/√2` and `B = √2`, rounding errors are several times
//! smaller than with the usual 1 and 2.

use std::f32::consts::{FRAC_1_SQRT_2 as A, SQRT_2 as B};

use crate::simd::{Simd, Vector};

/// The Lagrange weights of ±A and of ±B. That of zero is one.
const AT_A: f32 = -2.0 / 3.0;
const AT_B: f32 = 1.0 / 6.0;

/// `x * factor + addend`.
#[inline(always)]
fn scaled<S: Simd>(x: Vector<S>, factor: f32, addend: Vector<S>) -> Vector<S> {
    x.mul_add(Vector::splat(x.1, factor), addend)
}

#[inline(always)]
fn times<S: Simd>(x: Vector<S>, factor: f32) -> Vector<S> {
    x * Vector::splat(x.1, factor)
}

/// A linear map from `FROM` vectors to `TO`.
pub(super) trait Transform<const FROM: usize, const TO: usize> {
    fn line<S: Simd>(values: [Vector<S>; FROM]) -> [Vector<S>; TO];
}

pub(super) struct Input;
pub(super) struct Weight;
pub(super) struct Output;
/// The transposes of [`Output`] and [`Weight`].
pub(super) struct OutputGradient;
pub(super) struct WeightGradient;

impl Transform<6, 6> for Input {
    #[inline(always)]
    fn line<S: Simd>(d: [Vector<S>; 6]) -> [Vector<S>; 6] {
        let (even_a, odd_a) = (scaled(d[2], -2.0, d[4]), scaled(d[1], -2.0, d[3]));
        let (even_b, odd_b) = (scaled(d[2], -0.5, d[4]), scaled(d[1], -0.5, d[3]));
        [
            scaled(d[2], -2.5, d[0] + d[4]),
            scaled(odd_a, A, even_a),
            scaled(odd_a, -A, even_a),
            scaled(odd_b, B, even_b),
            scaled(odd_b, -B, even_b),
            scaled(d[3], -2.5, d[1] + d[5]),
        ]
    }
}

impl Transform<3, 6> for Weight {
    #[inline(always)]
    fn line<S: Simd>(g: [Vector<S>; 3]) -> [Vector<S>; 6] {
        let (even_a, odd_a) = (scaled(g[2], 0.5 * AT_A, times(g[0], AT_A)), times(g[1], A * AT_A));
        let (even_b, odd_b) = (scaled(g[2], 2.0 * AT_B, times(g[0], AT_B)), times(g[1], B * AT_B));
        [g[0], even_a + odd_a, even_a - odd_a, even_b + odd_b, even_b - odd_b, g[2]]
    }
}

impl Transform<6, 4> for Output {
    #[inline(always)]
    fn line<S: Simd>(m: [Vector<S>; 6]) -> [Vector<S>; 4] {
        let (sum_a, difference_a, sum_b, difference_b) = (m[1] + m[2], m[1] - m[2], m[3] + m[4], m[3] - m[4]);
        [
            m[0] + sum_a + sum_b,
            scaled(difference_a, A, times(difference_b, B)),
            scaled(sum_a, 0.5, sum_b + sum_b),
            scaled(difference_a, 0.5 * A, scaled(difference_b, 2.0 * B, m[5])),
        ]
    }
}

impl Transform<4, 6> for OutputGradient {
    #[inline(always)]
    fn line<S: Simd>(y: [Vector<S>; 4]) -> [Vector<S>; 6] {
        let (even_a, odd_a) = (scaled(y[2], 0.5, y[0]), scaled(y[3], 0.5, y[1]));
        let (even_b, odd_b) = (scaled(y[2], 2.0, y[0]), scaled(y[3], 2.0, y[1]));
        [
            y[0],
            scaled(odd_a, A, even_a),
            scaled(odd_a, -A, even_a),
            scaled(odd_b, B, even_b),
            scaled(odd_b, -B, even_b),
            y[3],
        ]
    }
}

impl Transform<6, 3> for WeightGradient {
    #[inline(always)]
    fn line<S: Simd>(u: [Vector<S>; 6]) -> [Vector<S>; 3] {
        let (sum_a, sum_b) = (u[1] + u[2], u[3] + u[4]);
        [
            scaled(sum_a, AT_A, scaled(sum_b, AT_B, u[0])),
            scaled(u[1] - u[2], A * AT_A, times(u[3] - u[4], B * AT_B)),
            scaled(sum_a, 0.5 * AT_A, scaled(sum_b, 2.0 * AT_B, u[5])),
        ]
    }
}

/// Transforms a square along both axes. `load` and `store` take row-major indices.
#[inline(always)]
pub(super) fn square<T: Transform<FROM, TO>, const FROM: usize, const TO: usize, S: Simd>(
    simd: S,
    load: impl Fn(usize) -> Vector<S>,
    mut store: impl FnMut(usize, Vector<S>),
) {
    let zero = Vector::splat(simd, 0.0);
    let mut columns = [[zero; FROM]; TO];
    for row in 0..FROM {
        let mut line = [zero; FROM];
        for column in 0..FROM {
            line[column] = load(row * FROM + column);
        }
        let line = T::line(line);
        for column in 0..TO {
            columns[column][row] = line[column];
        }
    }
    for column in 0..TO {
        let line = T::line(columns[column]);
        for row in 0..TO {
            store(row * TO + column, line[row]);
        }
    }
}
