//! Bessel functions of `f32`, of orders 0 and 1. The tables are minimax fits, with a row for each order.

use std::f64::consts::FRAC_2_PI;

use super::wide::{exp, log, polynomial};

/// `I(x) exp(-x) sqrt(1 + x)`, over `(x / (1 + x))^order`, in `(x - 4) / (x + 4)`.
#[rustfmt::skip]
const MODIFIED: [[f64; 19]; 2] = [
    [-2.41063543020e-3, -2.08196527323e-3, 1.35346955244e-2, 1.24077230144e-2, -3.35067698175e-2,
     -3.44068603103e-2, 4.85848385815e-2, 6.23885979069e-2, -5.01185356821e-2, -8.68093680952e-2,
     5.04183560875e-2, 1.12414315918e-1, -1.14728308283e-1, -4.38674999878e-2, 1.66941978140e-1,
     -1.85499340207e-1, 1.57885163428e-1, -1.35074472176e-1, 4.62870361692e-1],
    [1.98717744087e-3, 2.78943827699e-3, -1.08416722133e-2, -1.60737513867e-2, 2.52691203071e-2,
     4.28338975270e-2, -3.22695703947e-2, -7.31888641032e-2, 2.37841398015e-2, 9.75975370353e-2,
     -1.29635992904e-2, -1.23682849508e-1, 4.50319880600e-2, 1.29160022502e-1, -1.65454961087e-1,
     5.77203728983e-2, 7.53047232783e-2, -1.67684655594e-1, 4.99623793459e-1],
];
/// `J(x) / x^order` up to 4, in `x² / 16`.
#[rustfmt::skip]
const FIRST_KIND: [[f64; 8]; 2] = [
    [-5.01540916998e-4, 7.67753507887e-3, -7.09258316615e-2, 4.44358756019e-1, -1.77775617541,
     3.99999732027, -3.99999987324, 9.99999999016e-1],
    [-3.22496482043e-5, 5.51747708076e-4, -5.91544497748e-3, 4.44395903873e-2, -2.22220997266e-1,
     6.66666514592e-1, -9.99999992801e-1, 4.99999999944e-1],
];
/// Likewise `Y(x)` without its logarithm and its pole.
#[rustfmt::skip]
const SECOND_KIND: [[f64; 8]; 2] = [
    [8.54651002446e-4, -1.25057912535e-2, 1.08284612373e-1, -6.22111257561e-1, 2.20607786532,
     -4.11493102069, 2.84169604320, -7.38042933492e-2],
    [5.63471298384e-5, -9.24476946852e-4, 9.34658952240e-3, -6.50470152657e-2, 2.93446209733e-1,
     -7.56557888218e-1, 8.69578997418e-1, -1.96057090544e-1],
];
/// The parts of `(J(x) + i Y(x)) exp(-i x) sqrt(x)` from 4 on, in `4 / x`.
#[rustfmt::skip]
const HANKEL_REAL: [[f64; 8]; 2] = [
    [0.0, 4.55678025078e-5, -2.12539507442e-4, 2.76579588430e-4, 6.41503554260e-4,
     -2.47933574847e-3, -1.76308905407e-2, 5.64189582738e-1],
    [3.10596544376e-5, -1.31044401492e-4, 1.37573370344e-4, 3.35992996431e-4, -9.10111381917e-4,
     -4.13135470980e-3, 5.28927267526e-2, -5.64189583153e-1],
];
/// See `HANKEL_REAL`.
#[rustfmt::skip]
const HANKEL_IMAGINARY: [[f64; 8]; 2] = [
    [-2.61939678731e-5, 1.08151415704e-4, -1.08431309877e-4, -2.64512098166e-4, 6.51399060230e-4,
     2.47853068318e-3, -1.76308820825e-2, -5.64189583904e-1],
    [0.0, 5.40314966797e-5, -2.60411236904e-4, 3.56518584704e-4, 8.97434791207e-4,
     -4.13195276589e-3, -5.28927511344e-2, -5.64189584372e-1],
];

#[inline(always)]
fn scaled<const ORDER: usize>(x: f64) -> f64 {
    let value = polynomial((x.abs() - 4.0) / (x.abs() + 4.0), MODIFIED[ORDER]) / (1.0 + x.abs()).sqrt();
    if ORDER == 0 { value } else { value * x / (1.0 + x.abs()) }
}

/// `I(x) exp(-abs(x))` for a finite `x`, within 2 ULP.
#[inline(always)]
pub(crate) fn scaled_modified<const ORDER: usize>(x: f32) -> f32 {
    scaled::<ORDER>(x.into()) as f32
}

/// `I(x)` for a finite `x`, within 2 ULP.
#[inline(always)]
pub(crate) fn modified<const ORDER: usize>(x: f32) -> f32 {
    (scaled::<ORDER>(x.into()) * exp(x.abs().into())) as f32
}

/// `(J(x), Y(x))` for a positive `x` up to [`TRIG_LIMIT`](super::TRIG_LIMIT). They are within 2e-7 of the true values
/// relative to their envelope, `hypot(J, Y)`; `J` below 2 also relative to itself.
#[inline(always)]
pub(crate) fn oscillating<const ORDER: usize>(x: f32) -> (f32, f32) {
    let (sine, cosine, x) = (f64::from(super::sin(x)), f64::from(super::cos(x)), f64::from(x));
    let (inverse, square, power) = (1.0 / x, x * x / 16.0, if ORDER == 0 { 1.0 } else { x });
    let first = power * polynomial(square, FIRST_KIND[ORDER]);
    let singular = log(x).mul_add(first, if ORDER == 0 { 0.0 } else { -inverse });
    let second = singular.mul_add(FRAC_2_PI, power * polynomial(square, SECOND_KIND[ORDER]));
    let (p, q) = (polynomial(4.0 * inverse, HANKEL_REAL[ORDER]), polynomial(4.0 * inverse, HANKEL_IMAGINARY[ORDER]));
    let far = ((p * cosine - q * sine) * inverse.sqrt(), (p * sine + q * cosine) * inverse.sqrt());
    ((if x < 4.0 { first } else { far.0 }) as f32, (if x < 4.0 { second } else { far.1 }) as f32)
}

#[cfg(test)]
mod tests {
    use super::super::tests::assert_within;
    use super::*;

    #[test]
    fn stated_error_bounds_hold() {
        assert_within("i0e", 2.0, f32::MAX, scaled_modified::<0>, xsf::bessel_i0e);
        assert_within("i1e", 2.0, f32::MAX, scaled_modified::<1>, xsf::bessel_i1e);
        assert_within("i0", 2.0, f32::MAX, modified::<0>, xsf::bessel_i0);
        assert_within("i1", 2.0, f32::MAX, modified::<1>, xsf::bessel_i1);
        for x in (1e-30f32.to_bits()..super::super::TRIG_LIMIT.to_bits()).step_by(1021).map(f32::from_bits) {
            let at = f64::from(x);
            let exact = [(libm::j0(at), libm::y0(at)), (libm::j1(at), libm::y1(at))];
            for (got, (first, second)) in [oscillating::<0>(x), oscillating::<1>(x)].into_iter().zip(exact) {
                let envelope = first.hypot(second);
                assert!((f64::from(got.0) - first).abs() <= 2e-7 * if x < 2.0 { first } else { envelope }, "J({x})");
                assert!((f64::from(got.1) - second).abs() <= 2e-7 * envelope, "Y({x})");
            }
        }
    }
}
