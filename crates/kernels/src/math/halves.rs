//! Conversions of `f16` bits that vectorise on every instruction set.

/// The difference of the exponents' biases, in place.
const REBIAS: u32 = (127 - 15) << 23;
/// Adding this float puts a small number's `f16` digits in its low bits, rounded.
const SUBNORMAL: f32 = 0.5;

#[inline(always)]
pub(crate) fn widen(half: u16) -> f32 {
    let size = u32::from(half & 0x7fff);
    let normal = (size << 13) + if size >= 0x7c00 { 2 * REBIAS } else { REBIAS };
    let subnormal = (f32::from_bits(SUBNORMAL.to_bits() | size) - SUBNORMAL).to_bits();
    f32::from_bits((if size < 0x400 { subnormal } else { normal }) | u32::from(half & 0x8000) << 16)
}

/// Rounds to the nearest, and ties to even.
#[inline(always)]
pub(crate) fn narrow(x: f32) -> u16 {
    let size = x.abs().to_bits();
    let normal = (size.wrapping_sub(REBIAS).wrapping_add(0xfff + (size >> 13 & 1)) >> 13).min(0x7c00);
    let subnormal = (x.abs() + SUBNORMAL).to_bits().wrapping_sub(SUBNORMAL.to_bits());
    let finite = if size < REBIAS + (1 << 23) { subnormal } else { normal };
    ((if x.is_nan() { 0x7e00 } else { finite }) | (x.to_bits() >> 16 & 0x8000)) as u16
}

#[cfg(test)]
mod tests {
    use half::f16;

    use super::*;

    #[test]
    fn conversions_match_the_half_crate() {
        let same = |a: f32, b: f32| a.to_bits() == b.to_bits() || (a.is_nan() && b.is_nan());
        assert!((0..=u16::MAX).all(|bits| same(widen(bits), f16::from_bits(bits).to_f32())));
        let around_ties = (0..1 << 20).flat_map(|high: u32| [0, 1, 0xfff].map(|low| f32::from_bits(high << 12 | low)));
        around_ties.for_each(|x| assert!(same(widen(narrow(x)), f16::from_f32(x).to_f32()), "{x:e}"));
    }
}
