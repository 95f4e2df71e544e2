//! One pass that updates `f32` weights and their optimizer's moments in place.

use std::ops::Range;

use crate::simd::{MAX_LANES, Simd, Vector, dispatch, for_places};
use crate::threads::{Shared, for_ranges};
use crate::{Array, DType, Result};

/// The numbers of one update. With `g = gradient * scale + weight * decay`:
///
/// - `first = first * keep[0] + g * fresh[0]`, and `second = second * keep[1] + g² * fresh[1]`;
/// - the direction is `first`, over `sqrt(second) + epsilon` if there is a second moment;
/// - `weight -= rate * (direction + weight * decoupled_decay)`.
#[derive(Clone, Copy, Debug)]
pub struct Coefficients {
    pub scale: f32,
    pub decay: f32,
    pub keep: [f32; 2],
    pub fresh: [f32; 2],
    pub epsilon: f32,
    pub decoupled_decay: f32,
    pub rate: f32,
}

impl Coefficients {
    pub fn to_array(self) -> Result<Array> {
        let Coefficients { scale, decay, keep, fresh, epsilon, decoupled_decay, rate } = self;
        Array::from_slice(&[scale, decay, keep[0], keep[1], fresh[0], fresh[1], epsilon, decoupled_decay, rate], &[9])
    }

    pub fn from_array(array: &Array) -> Coefficients {
        let &[scale, decay, keep0, keep1, fresh0, fresh1, epsilon, decoupled_decay, rate] = array.as_slice() else {
            panic!("{array:?} does not hold coefficients")
        };
        Coefficients { scale, decay, keep: [keep0, keep1], fresh: [fresh0, fresh1], epsilon, decoupled_decay, rate }
    }
}

/// Updates `state`: the weight and then one or two moments. They take the memory order of `gradient`.
pub fn update(coefficients: Coefficients, gradient: Array, state: Vec<Array>) -> Result<Vec<Array>> {
    let order = gradient.layout().order();
    let gradient = gradient.ordered(&order)?;
    let state = state.into_iter().map(|array| array.writable(&order)).collect::<Result<Vec<_>>>()?;
    assert!(matches!(state.len(), 2 | 3) && gradient.dtype() == DType::F32);
    assert!(state.iter().all(|array| array.shape() == gradient.shape() && array.dtype() == DType::F32));
    let (len, has_second) = (gradient.size(), state.len() == 3);
    let arrays = [&gradient, &state[0], &state[1], &state[state.len() - 1]].map(Shared::of);
    for_ranges(len.div_ceil(MAX_LANES), 4 * MAX_LANES, &|vectors| {
        let elements = vectors.start * MAX_LANES..len.min(vectors.end * MAX_LANES);
        // SAFETY: the arrays are laid out alike, the state is ours alone, and each task has its own elements.
        unsafe { dispatch!(simd => run(simd, coefficients, arrays, has_second, elements)) }
    });
    Ok(state)
}

#[inline(always)]
unsafe fn run<S: Simd>(
    simd: S,
    numbers: Coefficients,
    arrays: [Shared<f32>; 4],
    has_second: bool,
    elements: Range<usize>,
) {
    macro_rules! splat {
        ($value:expr) => {
            Vector::splat(simd, $value)
        };
    }
    // A moment that gets no gradient would decay to a subnormal number and stay there, slowing every later step.
    macro_rules! flushed {
        ($moment:expr) => {{
            let moment = $moment;
            moment.map(f32::abs).if_less(splat!(1e-37), splat!(0.0), moment)
        }};
    }
    let [gradient, weights, firsts, seconds] = arrays;
    // SAFETY: the caller's elements are inside all the arrays.
    unsafe {
        for_places!(place in (simd, elements) {
            let (weight, mut g) = (place.load(weights.0), place.load(gradient.0) * splat!(numbers.scale));
            if numbers.decay != 0.0 {
                g = weight.mul_add(splat!(numbers.decay), g);
            }
            let mut direction = flushed!(place.load(firsts.0).mul_add(splat!(numbers.keep[0]), g * splat!(numbers.fresh[0])));
            place.store(firsts.0, direction);
            if has_second {
                let second = (g * splat!(numbers.fresh[1])).mul_add(g, place.load(seconds.0) * splat!(numbers.keep[1]));
                place.store(seconds.0, flushed!(second));
                direction = direction / (second.map(f32::sqrt) + splat!(numbers.epsilon));
            }
            if numbers.decoupled_decay != 0.0 {
                direction = weight.mul_add(splat!(numbers.decoupled_decay), direction);
            }
            place.store(weights.0, direction.mul_add(splat!(-numbers.rate), weight));
        });
    }
}
