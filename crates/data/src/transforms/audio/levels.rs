//! Changes of loudness and of its scale.

use std::f64::consts::{FRAC_PI_2, LN_10, PI};

use rustspore_core::random::Draw;
use rustspore_core::{DType, Result, Tensor, ensure, ops};

use super::{amplitude, len_of, limited, signal, tabulated};
use crate::transforms::{Transform, rules};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum GainUnit {
    Amplitude,
    Power,
    Decibels,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum FadeShape {
    QuarterSine,
    HalfSine,
    Linear,
    Logarithmic,
    Exponential,
}

/// The distribution of a dither.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Noise {
    Triangular,
    Rectangular,
    Gaussian,
}

impl FadeShape {
    fn gain(self, progress: f64) -> f64 {
        match self {
            FadeShape::QuarterSine => (progress * FRAC_PI_2).sin(),
            FadeShape::HalfSine => (1.0 - (progress * PI).cos()) / 2.0,
            FadeShape::Linear => progress,
            FadeShape::Logarithmic => ((0.1 + progress).log10() + 1.0).min(1.0),
            FadeShape::Exponential => (progress - 1.0).exp2() * progress,
        }
    }
}

/// Decibels relative to 1, and at most `range` below the loudest of the last three axes.
pub(super) fn decibels(input: &Tensor, per_decade: f64, least: f64, range: f64) -> Result<Tensor> {
    let levels = input.maximum(least)?.log()?.mul(per_decade / LN_10)?;
    levels.maximum(levels.amax(&[-1, -2, -3][..input.rank().min(3)], true)?.sub(range)?)
}

impl Transform {
    pub fn gain(decibels: f64) -> Result<Transform> {
        let factor = amplitude(rules::number("gain_db", decibels)?);
        Ok(Transform::of_signal("Gain", 1, move |input, _| input.mul(factor)))
    }

    /// Like [`Transform::gain`], but results stay in [-1, 1].
    pub fn volume(gain: f64, unit: GainUnit) -> Result<Transform> {
        let factor = match unit {
            GainUnit::Amplitude => rules::not_negative("gain", gain)?,
            GainUnit::Power => rules::positive("gain", gain)?.sqrt(),
            GainUnit::Decibels => amplitude(rules::number("gain", gain)?),
        };
        Ok(Transform::of_signal("Vol", 1, move |input, _| limited(&input.mul(factor)?)))
    }

    pub fn contrast(amount: f64) -> Result<Transform> {
        let depth = rules::within("enhancement_amount", amount, 0.0..=100.0)? / 750.0;
        Ok(Transform::of_signal("Contrast", 1, move |input, _| {
            let angle = input.mul(FRAC_PI_2)?;
            angle.mul(4.0)?.sin()?.mul_add(depth, &angle)?.sin()
        }))
    }

    /// Adds `shift`. Samples that this would bring within `limiter_gain` of clipping stop at that threshold.
    pub fn dc_shift(shift: f64, limiter_gain: Option<f64>) -> Result<Transform> {
        let (side, size) = (rules::within("shift", shift, -2.0..=2.0)?.signum(), shift.abs());
        let limiter = limiter_gain.map(|gain| rules::number("limiter_gain", gain)).transpose()?;
        Ok(Transform::of_signal("DCShift", 1, move |input, _| {
            let shifted = limited(&input.add(shift)?)?;
            let Some(gain) = limiter.filter(|&gain| size > 0.0 && gain != size) else { return Ok(shifted) };
            let (threshold, peaks) = (1.0 - (size - gain), input.mul(side)?);
            let held = peaks.sub(threshold)?.mul_add(gain / (1.0 - threshold), threshold + size)?.minimum(threshold)?;
            ops::select(&peaks.gt(threshold)?, held.mul(side)?, shifted)
        }))
    }

    /// Fades in over the first `lens[0]` samples, and out over the last `lens[1]`. The dtype stays.
    pub fn fade(lens: [usize; 2], shape: FadeShape) -> Transform {
        Transform::of_tensor("Fade", move |input, _| {
            let (samples, [rise, fall]) = (signal(input, 1)?, lens);
            let len = len_of(input, 1);
            ensure!(rise.max(fall) <= len, Mismatch, "fades of {rise} and {fall} samples do not fit in {len}");
            let progress = |time: usize, len: usize| time as f64 / (len - 1).max(1) as f64;
            let gains = tabulated(&[len], samples.dtype(), |time| {
                let rising = if time < rise { shape.gain(progress(time, rise)) } else { 1.0 };
                rising * (time + fall).checked_sub(len).map_or(1.0, |time| shape.gain(1.0 - progress(time, fall)))
            });
            samples.mul(gains?)?.cast(input.dtype())
        })
    }

    /// Adds noise, and rounds to 16 bits. With `shapes_noise`, each sample also gets the error of the one before.
    pub fn dither(noise: Noise, shapes_noise: bool) -> Transform {
        const STEPS: f64 = 32768.0;
        Transform::of_signal("Dither", 1, move |input, rng| {
            let (shape, dtype) = (input.shape(), input.dtype());
            let noise = match noise {
                Noise::Triangular => tabulated(shape, dtype, |_| rng.f64() - rng.f64())?,
                Noise::Rectangular => tabulated(shape, dtype, |_| rng.f64() - 0.5)?,
                Noise::Gaussian => Draw::fixed(rng.u64(..), 0).randn(shape, dtype)?.mul(0.5)?,
            };
            // The scale leaves room for the noise.
            let rounded = input.mul_add(STEPS - 2.0, noise)?.round()?.div(STEPS)?;
            if shapes_noise { rounded.add(rounded.sub(input)?.pad(&[[1, -1]], 0.0)?) } else { Ok(rounded) }
        })
    }

    /// Gives `I32` codes below `levels` for samples in [-1, 1].
    pub fn mu_law_encoding(levels: usize) -> Result<Transform> {
        let mu = rules::within("quantization_channels", levels, 2..=rules::LARGEST)? as f64 - 1.0;
        Ok(Transform::of_signal("MuLawEncoding", 1, move |input, _| {
            let squeezed = input.abs()?.mul(mu)?.log1p()?.div(mu.ln_1p())?.mul(input.sign()?)?;
            squeezed.mul_add(mu / 2.0, mu / 2.0 + 0.5)?.cast(DType::I32)
        }))
    }

    pub fn mu_law_decoding(levels: usize) -> Result<Transform> {
        let mu = rules::within("quantization_channels", levels, 2..=rules::LARGEST)? as f64 - 1.0;
        Ok(Transform::of_signal("MuLawDecoding", 1, move |input, _| {
            let squeezed = input.mul_add(2.0 / mu, -1.0)?;
            squeezed.abs()?.mul(mu.ln_1p())?.expm1()?.div(mu)?.mul(squeezed.sign()?)
        }))
    }

    /// Decibels relative to `reference`, of powers or else of magnitudes.
    pub fn to_decibels(is_power: bool, reference: f64, least: f64, range: f64) -> Result<Transform> {
        rules::positive("ref_value", reference).and(rules::positive("amin", least))?;
        let (per_decade, range) = (if is_power { 10.0 } else { 20.0 }, rules::not_negative("top_db", range)?);
        Ok(Transform::of_signal("AmplitudeToDB", 2, move |input, _| {
            decibels(input, per_decade, least, range)?.sub(per_decade * reference.max(least).log10())
        }))
    }

    /// `reference * (10 ** (x / 10)) ** power`.
    pub fn from_decibels(reference: f64, power: f64) -> Result<Transform> {
        rules::number("ref", reference).and(rules::number("power", power))?;
        Ok(Transform::of_signal("DBToAmplitude", 1, move |input, _| {
            input.mul(power * LN_10 / 10.0)?.exp()?.mul(reference)
        }))
    }
}
