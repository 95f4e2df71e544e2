//! Layer normalisation of `f32` rows. The gradient computes a row's statistics again while the row is in the cache.

use crate::reduce::{Reduction, reduce};
use crate::rows::{Rows, for_rows};
use crate::simd::{Simd, Vector, dispatch, for_places, sum_places};
use crate::threads::{self, Shared};
use crate::{Array, DType, Result};

/// The mean of a row of `len`, and the reciprocal of its standard deviation, in every lane.
#[inline(always)]
unsafe fn statistics<S: Simd>(simd: S, x: *const f32, len: usize, epsilon: f32) -> [Vector<S>; 2] {
    // SAFETY: the caller passes a row of `len`.
    unsafe {
        let mean = Vector::splat(simd, sum_places!(1, place in (simd, len) { [place.load(x)] })[0] / len as f32);
        let [squares] = sum_places!(1, place in (simd, len) {
            let centred = place.load(x) - mean;
            [centred * centred]
        });
        [mean, Vector::splat(simd, 1.0 / (squares / len as f32 + epsilon).sqrt())]
    }
}

/// Normalises `x` over its last axes, whose shape `gamma` and `beta` have.
pub fn forward(x: Array, gamma: Array, beta: Array, epsilon: f32) -> Result<Array> {
    #[inline(always)]
    unsafe fn row<S: Simd>(simd: S, x: *const f32, [gamma, beta]: [&Rows; 2], epsilon: f32, y: *mut f32) {
        // SAFETY: the caller passes rows of one length.
        unsafe {
            let [mean, scale] = statistics(simd, x, gamma.len, epsilon);
            for_places!(place in (simd, 0..gamma.len) {
                place.store(y, ((place.load(x) - mean) * scale).mul_add(place.load(gamma.at(0)), place.load(beta.at(0))));
            });
        }
    }
    assert!(x.shape().ends_with(gamma.shape()) && gamma.shape() == beta.shape());
    let axes = gamma.shape().len();
    let (x, gamma, beta) = (&Rows::of(x, axes)?, &Rows::of(gamma, axes)?, &Rows::of(beta, axes)?);
    let y = &x.successor()?;
    // SAFETY: each task has its own rows of `y`.
    unsafe { for_rows!(x, 2, |simd, i| row(simd, x.at(i), [gamma, beta], epsilon, y.at(i))) };
    Ok(y.array.clone())
}

/// The gradients of `x`, `gamma` and `beta`.
pub fn backward(dy: Array, x: Array, gamma: Array, epsilon: f32) -> Result<[Array; 3]> {
    #[inline(always)]
    unsafe fn row<S: Simd>(
        simd: S,
        [dy, x, gamma]: [*mut f32; 3],
        len: usize,
        epsilon: f32,
        [dx, dgamma, dbeta]: [*mut f32; 3],
    ) {
        // SAFETY: the caller passes rows of `len`.
        unsafe {
            let [mean, scale] = statistics(simd, x, len, epsilon);
            let [along, total] = sum_places!(2, place in (simd, len) {
                let (dy, normal) = (place.load(dy), (place.load(x) - mean) * scale);
                place.store(dgamma, dy.mul_add(normal, place.load(dgamma)));
                place.store(dbeta, dy + place.load(dbeta));
                let dnormal = dy * place.load(gamma);
                [dnormal * normal, dnormal]
            });
            let (along, average) = (Vector::splat(simd, along / len as f32), Vector::splat(simd, total / len as f32));
            for_places!(place in (simd, 0..len) {
                let normal = (place.load(x) - mean) * scale;
                place.store(dx, (place.load(dy) * place.load(gamma) - normal.mul_add(along, average)) * scale);
            });
        }
    }
    assert!(x.shape().ends_with(gamma.shape()) && dy.shape() == x.shape());
    let axes = gamma.shape().len();
    let (dy, x, gamma) = (&Rows::of(dy, axes)?, &Rows::of(x, axes)?, &Rows::of(gamma, axes)?);
    // Sums of a bounded number of rows keep the rounding error small.
    let (dx, tasks) = (&dy.successor()?, threads::task_count(x.count, 4 * x.len + 256).max(x.count / 1024));
    let partials = Array::zeros(DType::F32, &[tasks, 2, x.len])?;
    threads::for_each(tasks, &|task| {
        let [dgamma, dbeta] = [0, 1].map(|which| Shared::of(&partials).at((2 * task + which) * x.len));
        // SAFETY: each task has its own rows of `dx` and its own sums.
        unsafe {
            dispatch!(simd => for i in threads::part(x.count, tasks, task) {
                row(simd, [dy.at(i), x.at(i), gamma.at(0)], x.len, epsilon, [dx.at(i), dgamma, dbeta]);
            })
        }
    });
    let sums = reduce(Reduction::Sum, partials, &[0])?;
    let sum = |which| sums.narrow(1, which, 1).reshape(gamma.array.shape());
    Ok([dx.array.clone(), sum(0)?, sum(1)?])
}
