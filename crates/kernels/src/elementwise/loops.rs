//! The inner loop of each operation, for each dtype.

use std::f64::consts::FRAC_1_SQRT_2;
use std::hint::select_unpredictable;
use std::mem::MaybeUninit;
use std::slice::{from_raw_parts, from_raw_parts_mut};

use num_complex::{Complex, Complex32, Complex64};

use super::{Idiom, Op};
use crate::dtype::{Ring, greater, lesser, with_width};
use crate::math::wide;
use crate::simd::{dispatch, prefetch};
use crate::{DType, Element, f16, math, with_element};

/// Loops go through their elements in groups of this many.
pub(super) const GROUP: usize = 64;

/// Where a loop reads one input. A broadcast scalar is one group that is read again and again.
#[derive(Clone, Copy)]
pub(super) struct Source {
    pub(super) ptr: *const u8,
    /// One or zero. A whole word, since a byte that was just stored would stall the load of a word.
    pub(super) advances: usize,
}

impl Source {
    /// Asks for a later group of `f32`.
    #[inline(always)]
    fn fetch(self, start: usize) {
        let later = self.ptr.cast::<f32>().wrapping_add((start + 8 * GROUP) * self.advances);
        (0..GROUP).step_by(16).for_each(|line| prefetch(later.wrapping_add(line)));
    }

    /// A copy of some elements, which the compiler keeps in registers where it can. Reading a whole group before
    /// writing any of it is what lets a loop overwrite its input.
    #[inline(always)]
    unsafe fn group<T>(self, start: usize, len: usize) -> MaybeUninit<[T; GROUP]> {
        let mut group = MaybeUninit::<[T; GROUP]>::uninit();
        // SAFETY: the contract of `Loop`, and `len` is at most a group.
        unsafe {
            group
                .as_mut_ptr()
                .cast::<T>()
                .copy_from_nonoverlapping(self.ptr.cast::<T>().add(start * self.advances), len)
        };
        group
    }
}

/// Computes `len` elements. The sources must be readable as the loop's input types, and the output must be
/// writable. It may be the very memory of a source of the same width, but must not overlap one otherwise.
pub(super) type Loop = unsafe fn(out: *mut u8, sources: &[Source; 3], len: usize);

/// Builds a [`Loop`] from a function of elements. A `hot` loop is compiled for every instruction set, and a `warm`
/// one for the baseline alone. A `cold` one, for functions that call others, is not even unrolled.
/// `gating` names the inputs that a condition may discard: the compiler reads those with masked loads, which the
/// hardware does not fetch ahead of.
macro_rules! each {
    ($kind:ident $(gating $($gated:ident)+)? |$($x:ident: $type:ty),+| -> $out:ty $body:block) => {{
        #[inline(always)]
        fn group(out: &mut [$out], $($x: &[$type]),+) {
            for i in 0..out.len() {
                $(let $x = $x[i];)+
                out[i] = $body;
            }
        }
        each!(@groups $kind, group, $($x),+ $(; $($gated)+)?)
    }};
    (@groups $kind:ident, $group:ident, $($x:ident),+ $(; $($gated:ident)+)?) => {{
        #[inline(always)]
        unsafe fn part(out: *mut u8, sources: [Source; 3], start: usize, len: usize) {
            let [$($x,)+ ..] = sources;
            $($($gated.fetch(start);)+)?

            // SAFETY: the contract of `Loop`.
            unsafe {
                $(let $x = $x.group(start, len);)+
                $group(output(out, start, len), $(initialised(&$x, len)),+)
            }
        }
        unsafe fn run(out: *mut u8, &sources: &[Source; 3], len: usize) {
            // SAFETY: the contract of `Loop`; the parts lie within `len`.
            unsafe { each!(@$kind part, out, sources, len) }
        }
        Some(run as Loop)
    }};
    (@hot $part:ident, $out:ident, $sources:ident, $len:ident) => {
        dispatch!(_ => each!(@warm $part, $out, $sources, $len))
    };
    (@warm $part:ident, $out:ident, $sources:ident, $len:ident) => {{
        for group in 0..$len / GROUP {
            $part($out, $sources, group * GROUP, GROUP);
        }
        if !$len.is_multiple_of(GROUP) {
            $part($out, $sources, $len - $len % GROUP, $len % GROUP);
        }
    }};
    (@cold $part:ident, $out:ident, $sources:ident, $len:ident) => {
        for start in (0..$len).step_by(GROUP) {
            $part($out, $sources, start, ($len - start).min(GROUP));
        }
    };
}

/// A hot `f32` loop of `$fast` where `$suits` holds. The other elements are done again, by `$slow`.
macro_rules! mostly {
    (|$($x:ident),+| if $suits:expr => $fast:expr, else $slow:expr) => {{
        #[inline(always)]
        fn group(out: &mut [f32], $($x: &[f32]),+) {
            let mut all_suit = true;
            for i in 0..out.len() {
                $(let $x = $x[i];)+
                out[i] = $fast;
                all_suit &= $suits;
            }
            for i in 0..if all_suit { 0 } else { out.len() } {
                $(let $x = $x[i];)+
                let suits = $suits;
                out[i] = if suits { out[i] } else { $slow };
            }
        }
        each!(@groups hot, group, $($x),+)
    }};
}

#[inline(always)]
unsafe fn initialised<T>(group: &MaybeUninit<[T; GROUP]>, len: usize) -> &[T] {
    // SAFETY: the caller has copied that many elements into the group.
    unsafe { from_raw_parts(group.as_ptr().cast(), len) }
}

#[inline(always)]
unsafe fn output<'a, T>(out: *mut u8, start: usize, len: usize) -> &'a mut [T] {
    // SAFETY: the contract of `Loop`.
    unsafe { from_raw_parts_mut(out.cast::<T>().add(start), len) }
}

macro_rules! ring {
    ($kind:ident, $op:expr, $T:ty) => {
        match $op {
            Op::Add => each!($kind |a: $T, b: $T| -> $T { a.plus(b) }),
            Op::Mul => each!($kind |a: $T, b: $T| -> $T { a.times(b) }),
            Op::MulAdd => each!(cold |a: $T, b: $T, c: $T| -> $T { a.times(b).plus(c) }),
            Op::Eq => each!($kind |a: $T, b: $T| -> bool { a == b }),
            Op::Ne => each!($kind |a: $T, b: $T| -> bool { a != b }),
            _ => None,
        }
    };
}

// Declared here, to see the macros above.
mod complex;
mod special;
pub use special::Special;

macro_rules! ordered {
    ($kind:ident, $op:expr, $T:ty) => {
        match $op {
            Op::Max => each!($kind |a: $T, b: $T| -> $T { greater(a, b) }),
            Op::Min => each!($kind |a: $T, b: $T| -> $T { lesser(a, b) }),
            Op::Lt => each!($kind |a: $T, b: $T| -> bool { a.lt(&b) }),
            Op::Le => each!($kind |a: $T, b: $T| -> bool { a.le(&b) }),
            other => ring!($kind, other, $T),
        }
    };
}

macro_rules! bits {
    ($kind:ident, $op:expr, $T:ty) => {
        match $op {
            Op::Not => each!($kind |x: $T| -> $T { !x }),
            Op::And => each!($kind |a: $T, b: $T| -> $T { a & b }),
            Op::Or => each!($kind |a: $T, b: $T| -> $T { a | b }),
            Op::Xor => each!($kind |a: $T, b: $T| -> $T { a ^ b }),
            other => ordered!($kind, other, $T),
        }
    };
}

macro_rules! integer {
    ($kind:ident, $op:expr, $T:ty) => {{
        fn negative(x: $T) -> bool {
            x.lt(&0)
        }
        fn floor_divide(a: $T, b: $T) -> ($T, $T) {
            if b == 0 {
                return (0, 0);
            }
            let (quotient, rest) = (a.wrapping_div(b), a.wrapping_rem(b));
            if rest != 0 && negative(rest) != negative(b) { (quotient - 1, rest + b) } else { (quotient, rest) }
        }
        match $op {
            Op::Neg => each!(cold |x: $T| -> $T { x.wrapping_neg() }),
            Op::Abs => each!(cold |x: $T| -> $T { if negative(x) { x.wrapping_neg() } else { x } }),
            Op::Sign => each!(cold |x: $T| -> $T { <$T>::from(x > 0).wrapping_sub(negative(x).into()) }),
            Op::Relu => each!(cold |x: $T| -> $T { greater(x, 0) }),
            Op::Relu6 => each!(cold |x: $T| -> $T { x.clamp(0, 6) }),
            Op::Sub => each!($kind |a: $T, b: $T| -> $T { a.wrapping_sub(b) }),
            Op::FloorDiv => each!(cold |a: $T, b: $T| -> $T { floor_divide(a, b).0 }),
            Op::Mod => each!(cold |a: $T, b: $T| -> $T { floor_divide(a, b).1 }),
            Op::Pow => each!(cold |a: $T, b: $T| -> $T { integer_power(a as i128, b as i128) as $T }),
            other => bits!($kind, other, $T),
        }
    }};
}

/// Wraps on overflow. A negative exponent gives the true power truncated towards zero.
fn integer_power(mut base: i128, exponent: i128) -> i128 {
    if exponent < 0 && base.abs() != 1 {
        return 0;
    }
    let (mut power, mut bits) = (1i128, exponent.unsigned_abs());
    while bits > 0 {
        power = if bits & 1 == 1 { power.wrapping_mul(base) } else { power };
        (base, bits) = (base.wrapping_mul(base), bits >> 1);
    }
    power
}

/// The loops that both float types share. `$exp`, `$erf` and `$sigmoid` are that type's implementations.
macro_rules! float {
    ($kind:ident, $op:expr, $T:ty, $exp:path, $erf:path, $sigmoid:path) => {{
        /// 1 / sqrt(2π), and the coefficients of GELU's tanh form, doubled to suit the sigmoid.
        const DENSITY: $T = 0.398_942_280_401_432_7_f64 as $T;
        const LINEAR: $T = 1.595_769_121_605_730_8_f64 as $T;
        const CUBIC: $T = LINEAR * 0.044715;
        #[inline(always)]
        fn normal_cdf(x: $T) -> $T {
            0.5 + 0.5 * $erf(x * FRAC_1_SQRT_2 as $T)
        }
        match $op {
            Op::Neg => each!($kind |x: $T| -> $T { -x }),
            Op::Abs => each!($kind |x: $T| -> $T { x.abs() }),
            Op::Sign => each!($kind |x: $T| -> $T { if x.abs() > 0.0 { <$T>::copysign(1.0, x) } else { x + 0.0 } }),
            Op::Sqrt => each!($kind |x: $T| -> $T { x.sqrt() }),
            Op::Rsqrt => each!($kind |x: $T| -> $T { 1.0 / x.sqrt() }),
            Op::Erf => each!($kind |x: $T| -> $T { $erf(x) }),
            Op::Floor => each!($kind |x: $T| -> $T { x.floor() }),
            Op::Ceil => each!($kind |x: $T| -> $T { x.ceil() }),
            Op::Trunc => each!($kind |x: $T| -> $T { x.trunc() }),
            Op::Relu => each!($kind |x: $T| -> $T { if x < 0.0 { 0.0 } else { x } }),
            Op::Relu6 => each!($kind |x: $T| -> $T { x.clamp(0.0, 6.0) }),
            Op::Gelu => each!($kind |x: $T| -> $T { x * normal_cdf(x) }),
            Op::GeluTanh => each!($kind |x: $T| -> $T { x * $sigmoid(x * (LINEAR + CUBIC * x * x)) }),
            Op::Sub => each!($kind |a: $T, b: $T| -> $T { a - b }),
            Op::Div => each!($kind |a: $T, b: $T| -> $T { a / b }),
            Op::Huber => each!($kind |x: $T, delta: $T| -> $T {
                let slope = lesser(x.abs(), delta);
                slope * (x.abs() - 0.5 * slope)
            }),
            Op::Complex => each!(warm |re: $T, im: $T| -> Complex<$T> { Complex::new(re, im) }),
            Op::MulOrZero => each!($kind gating a |a: $T, b: $T| -> $T { if b == 0.0 { 0.0 } else { a * b } }),
            Op::ReluGrad => each!($kind gating dy |dy: $T, y: $T| -> $T { if y <= 0.0 { 0.0 } else { dy } }),
            Op::Relu6Grad => each!($kind gating dy |dy: $T, y: $T| -> $T { if (y <= 0.0) | (y >= 6.0) { 0.0 } else { dy } }),
            Op::GeluGrad => each!($kind |dy: $T, x: $T| -> $T {
                dy * (normal_cdf(x) + x * DENSITY * $exp(-0.5 * x * x))
            }),
            Op::GeluTanhGrad => each!($kind |dy: $T, x: $T| -> $T {
                // The slope is flat long before the cube overflows.
                let x = x.clamp(-30.0, 30.0);
                let gate = $sigmoid(x * (LINEAR + CUBIC * x * x));
                dy * (gate + x * gate * (1.0 - gate) * (LINEAR + 3.0 * CUBIC * x * x))
            }),
            other => ordered!($kind, other, $T),
        }
    }};
}

/// The quotient rounded down, and its remainder, which has the sign of `b`.
fn floor_divide(a: f64, b: f64) -> (f64, f64) {
    let rest = a % b;
    let wraps = rest != 0.0 && (rest < 0.0) != (b < 0.0);
    let quotient = if b == 0.0 { a / b } else { ((a - rest) / b).round() - f64::from(wraps) };
    (quotient.copysign(a / b), if wraps { rest + b } else { rest }.copysign(b))
}

/// Powers of two need no logarithm. Where `$general` gives NaN, `$thorough` has the last word. Which method an element
/// gets depends on no other element.
macro_rules! power {
    ($T:ty, $of_two:path, $general:path $(, $thorough:path)?) => {{
        #[inline(always)]
        fn group(out: &mut [$T], a: &[$T], b: &[$T]) {
            let twos = a.iter().filter(|&&a| a == 2.0).count();
            for i in 0..if twos < out.len() { out.len() } else { 0 } {
                out[i] = $general(a[i], b[i]);
            }
            $(if twos < out.len() && out.iter().fold(false, |any, power| any | power.is_nan()) {
                (0..out.len()).for_each(|i| if out[i].is_nan() { out[i] = $thorough(a[i], b[i]) });
            })?
            for i in 0..if twos > 0 { out.len() } else { 0 } {
                out[i] = if twos == out.len() || a[i] == 2.0 { $of_two(b[i]) } else { out[i] };
            }
        }
        each!(@groups hot, group, a, b)
    }};
}

fn idiom(idiom: Idiom) -> Option<Loop> {
    match idiom {
        Idiom::Clamp => each!(hot |x: f32, a: f32, b: f32| -> f32 { lesser(greater(x, a), b) }),
        Idiom::Leaky => each!(hot |x: f32, a: f32, b: f32| -> f32 { select_unpredictable(a < x, x, x * b) }),
        Idiom::Shrink => each!(hot |x: f32, a: f32, b: f32| -> f32 { select_unpredictable(x.abs() <= a, b, x) }),
        Idiom::HardSwish => each!(hot |x: f32, a: f32, b: f32| -> f32 { x * ((x + a).clamp(0.0, 6.0) / b) }),
        Idiom::ReplaceNan => each!(hot |x: f32, a: f32| -> f32 { select_unpredictable(x.is_nan(), a, x) }),
        Idiom::HardSigmoid => each!(hot |x: f32, a: f32, b: f32| -> f32 { (x + a).clamp(0.0, 6.0) / b }),
        Idiom::SoftShrink => each!(hot |x: f32, a: f32, b: f32| -> f32 { x - lesser(greater(x, a), b) }),
        Idiom::Threshold => each!(hot |x: f32, a: f32, b: f32| -> f32 { select_unpredictable(x <= a, b, x) }),
        Idiom::AddProduct => each!(hot |x: f32, a: f32, b: f32| -> f32 { x + a * b }),
        Idiom::AddQuotient => each!(hot |x: f32, a: f32, b: f32| -> f32 { x + a / b }),
        Idiom::Lerp => each!(hot |x: f32, a: f32, b: f32| -> f32 { (a - x).mul_add(b, x) }),
    }
}

fn single(op: Op) -> Option<Loop> {
    match op {
        Op::Idiom(which) => idiom(which),
        Op::Exp => each!(hot |x: f32| -> f32 { math::exp(x) }),
        Op::Sigmoid => each!(hot |x: f32| -> f32 { math::sigmoid(x) }),
        Op::Round => each!(hot |x: f32| -> f32 { x.round_ties_even() }),
        Op::Expm1 => each!(hot |x: f32| -> f32 { math::expm1(x) }),
        Op::Log => each!(hot |x: f32| -> f32 { math::log(x) }),
        Op::Log1p => each!(hot |x: f32| -> f32 { math::log1p(x) }),
        Op::Tanh => each!(hot |x: f32| -> f32 { math::tanh(x) }),
        Op::Sin => mostly!(|x| if x.abs() <= math::TRIG_LIMIT => math::sin(x), else x.sin()),
        Op::Cos => mostly!(|x| if x.abs() <= math::TRIG_LIMIT => math::cos(x), else x.cos()),
        Op::Tan => mostly!(|x| if x.abs() <= math::TRIG_LIMIT => math::tan(x), else x.tan()),
        Op::Sinh => each!(hot |x: f32| -> f32 { math::sinh(x) }),
        Op::Cosh => each!(hot |x: f32| -> f32 { math::cosh(x) }),
        Op::Asinh => each!(hot |x: f32| -> f32 { math::asinh(x) }),
        Op::Acosh => each!(hot |x: f32| -> f32 { math::acosh(x) }),
        Op::Atanh => each!(hot |x: f32| -> f32 { math::atanh(x) }),
        Op::Erfc => each!(hot |x: f32| -> f32 { math::erfc(x) }),
        Op::Pow => power!(f32, math::exp2, math::pow),
        Op::Asin => each!(hot |x: f32| -> f32 { math::atan2(x, math::other_leg(x)) }),
        Op::Acos => each!(hot |x: f32| -> f32 { math::atan2(math::other_leg(x), x) }),
        Op::Atan => each!(hot |x: f32| -> f32 { math::atan2(x, 1.0) }),
        Op::Atan2 => each!(hot |y: f32, x: f32| -> f32 { math::atan2(y, x) }),
        Op::FloorDiv => mostly!(|a, b| if math::divides_exactly(a, b) => math::floor_divide(a, b).0,
            else floor_divide(a.into(), b.into()).0 as f32),
        Op::Mod => mostly!(|a, b| if math::divides_exactly(a, b) => math::floor_divide(a, b).1,
            else floor_divide(a.into(), b.into()).1 as f32),
        Op::MulAdd => each!(hot |a: f32, b: f32, c: f32| -> f32 { a.mul_add(b, c) }),
        other => float!(hot, other, f32, math::exp, math::erf, math::sigmoid),
    }
}

fn double(op: Op) -> Option<Loop> {
    fn logistic(x: f64) -> f64 {
        1.0 / (1.0 + (-x).exp())
    }
    match op {
        Op::Expm1 => each!(cold |x: f64| -> f64 { x.exp_m1() }),
        Op::Log => each!(hot |x: f64| -> f64 { wide::log(x) }),
        Op::Log1p => each!(cold |x: f64| -> f64 { x.ln_1p() }),
        Op::Tanh => each!(hot |x: f64| -> f64 { wide::tanh(x) }),
        Op::Exp => each!(hot |x: f64| -> f64 { wide::exp(x) }),
        Op::Sigmoid => each!(hot |x: f64| -> f64 { wide::sigmoid(x) }),
        Op::Tan => each!(cold |x: f64| -> f64 { x.tan() }),
        Op::Sinh => each!(cold |x: f64| -> f64 { x.sinh() }),
        Op::Cosh => each!(cold |x: f64| -> f64 { x.cosh() }),
        Op::Asinh => each!(cold |x: f64| -> f64 { libm::asinh(x) }),
        Op::Acosh => each!(cold |x: f64| -> f64 { if x < 1.0 { f64::NAN } else { libm::acosh(x) } }),
        Op::Atanh => each!(cold |x: f64| -> f64 { libm::atanh(x) }),
        Op::Erfc => each!(cold |x: f64| -> f64 { libm::erfc(x) }),
        Op::Pow => power!(f64, wide::exp2, wide::moderate_pow, f64::powf),
        Op::Round => each!(hot |x: f64| -> f64 { x.round_ties_even() }),
        Op::Sin => each!(cold |x: f64| -> f64 { x.sin() }),
        Op::Cos => each!(cold |x: f64| -> f64 { x.cos() }),
        Op::Asin => each!(cold |x: f64| -> f64 { x.asin() }),
        Op::Acos => each!(cold |x: f64| -> f64 { x.acos() }),
        Op::Atan => each!(cold |x: f64| -> f64 { x.atan() }),
        Op::Atan2 => each!(cold |a: f64, b: f64| -> f64 { a.atan2(b) }),
        Op::FloorDiv => each!(cold |a: f64, b: f64| -> f64 { floor_divide(a, b).0 }),
        Op::Mod => each!(cold |a: f64, b: f64| -> f64 { floor_divide(a, b).1 }),
        Op::Add => each!(hot |a: f64, b: f64| -> f64 { a + b }),
        Op::Sub => each!(hot |a: f64, b: f64| -> f64 { a - b }),
        Op::Mul => each!(hot |a: f64, b: f64| -> f64 { a * b }),
        Op::Div => each!(hot |a: f64, b: f64| -> f64 { a / b }),
        other => float!(warm, other, f64, f64::exp, libm::erf, logistic),
    }
}

/// The loop for `op` on inputs of `dtype`. Halves have only casts, `Select` and `NextAfter`.
pub(super) fn find(op: Op, dtype: DType) -> Option<Loop> {
    match (op, dtype) {
        (Op::Cast(to), _) => convert(dtype, to),
        // A plain `if` would be compiled as a choice between addresses, and a gather.
        (Op::Select, DType::F32) => {
            each!(hot gating a b |c: u8, a: f32, b: f32| -> f32 { select_unpredictable(c != 0, a, b) })
        }
        (Op::Select, _) => {
            with_width!(dtype, T => each!(warm |c: u8, a: T, b: T| -> T { select_unpredictable(c != 0, a, b) }))
        }
        (Op::Special(function), _) => special::find(function, dtype),
        (_, DType::F32) => single(op),
        (_, DType::F64) => double(op),
        (_, DType::F16 | DType::BF16) => None,
        (_, DType::Bool) => bits!(hot, op, bool),
        (_, DType::C64 | DType::C128) => complex::find(op, dtype),
        (Op::FloorDiv, DType::I32) => each!(hot |a: i32, b: i32| -> i32 { wide::floor_quotient(a, b) }),
        (Op::Mod, DType::I32) => each!(hot |a: i32, b: i32| -> i32 {
            if b == 0 { 0 } else { a.wrapping_sub(b.wrapping_mul(wide::floor_quotient(a, b))) }
        }),
        (_, DType::I32 | DType::I64) => with_element!(dtype, T => integer!(hot, op, T); I32 i32, I64 i64),
        _ => with_element!(dtype, T => integer!(cold, op, T); I8 i8, I16 i16, U8 u8, U16 u16, U32 u32, U64 u64),
    }
}

fn convert(from: DType, to: DType) -> Option<Loop> {
    macro_rules! between {
        ($kind:ident, $From:ty, $To:ty) => {
            each!($kind |x: $From| -> $To { <$To>::from_scalar(x.to_scalar()) })
        };
    }
    use DType::*;
    match (from, to) {
        (F32, F32) => each!(hot |x: f32| -> f32 { x }),
        _ if from == to => with_width!(from, T => each!(warm |x: T| -> T { x })),
        (F16, F32) => each!(hot |x: u16| -> f32 { math::halves::widen(x) }),
        (F32, F16) => each!(hot |x: f32| -> u16 { math::halves::narrow(x) }),
        (F32, I32) => each!(hot |x: f32| -> i32 { math::to_i32(x) }),
        (BF16, F32) => each!(hot |x: u16| -> f32 { f32::from_bits(u32::from(x) << 16) }),
        (F32, BF16) => each!(hot |x: f32| -> u16 { half::bf16::from_f32(x).to_bits() }),
        (U8 | Bool, F32) => each!(hot |x: u8| -> f32 { x.into() }),
        (U8 | Bool, I64) => each!(hot |x: u8| -> i64 { x.into() }),
        (I32 | I64 | F64 | C64, F32) => {
            with_element!(from, T => between!(hot, T, f32); I32 i32, I64 i64, F64 f64, C64 Complex32)
        }
        (F32, Bool | I64 | F64) => {
            with_element!(to, T => between!(hot, f32, T); Bool bool, I64 i64, F64 f64)
        }
        (I64, F64) => between!(hot, i64, f64),
        (I32, I64) => between!(hot, i32, i64),
        (I64, I32) => between!(hot, i64, i32),
        _ => with_element!(from, From => with_element!(to, To => between!(cold, From, To))),
    }
}
