//! Effects with a memory, as SoX defines them.

use std::f64::consts::TAU;

use rustspore_core::{Result, ensure};

use super::{amplitude, each_line, len_of, rate};
use crate::transforms::Transform;
use crate::transforms::rules::within;

/// The curve along which a delay changes.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Sweep {
    Sine,
    Triangle,
}

impl Sweep {
    /// The value in [0, 1] at a sample of a period, from a start that is some share into it.
    fn at(self, sample: usize, period: usize, start: f64) -> f64 {
        let turn = ((sample + (start * period as f64 + 0.5) as usize) % period) as f64 / period as f64;
        match self {
            Sweep::Sine => ((TAU * turn).sin() + 1.0) / 2.0,
            Sweep::Triangle => (2.0 * ((turn + 0.75).fract() - 0.5)).abs(),
        }
    }
}

#[derive(Clone, Copy, Debug)]
pub struct Phaser {
    pub gain_in: f64,
    pub gain_out: f64,
    pub delay_ms: f64,
    pub decay: f64,
    /// Sweeps in a second.
    pub speed: f64,
    pub sweep: Sweep,
}

/// Times are in milliseconds, and `regen`, `width` and `phase` in percent.
#[derive(Clone, Copy, Debug)]
pub struct Flanger {
    pub delay: f64,
    pub depth: f64,
    pub regen: f64,
    pub width: f64,
    pub speed: f64,
    pub phase: f64,
    pub sweep: Sweep,
    pub is_quadratic: bool,
}

impl Transform {
    pub fn overdrive(gain: f64, color: f64) -> Result<Transform> {
        let (gain, color) = (amplitude(within("gain", gain, 0.0..=100.0)?), within("color", color, 0.0..=100.0)?);
        Ok(Transform::of_signal("Overdrive", 1, move |input, _| {
            each_line(input, |_, line| {
                let (mut last_in, mut last_out) = (0.0, 0.0);
                for sample in line {
                    let driven = (*sample * gain + color / 200.0).clamp(-1.0, 1.0);
                    let clipped = driven - driven.powi(3) / 3.0;
                    (last_in, last_out) = (clipped, clipped - last_in + 0.995 * last_out);
                    *sample = (0.5 * *sample + 0.75 * last_out).clamp(-1.0, 1.0);
                }
            })
        }))
    }

    pub fn phaser(sample_rate: usize, settings: Phaser) -> Result<Transform> {
        let (rate, Phaser { gain_in, gain_out, delay_ms, decay, speed, sweep }) =
            (rate("sample_rate", sample_rate)?, settings);
        within("gain_in", gain_in, 0.0..=1.0).and(within("gain_out", gain_out, 0.0..=1e9))?;
        within("decay", decay, 0.0..=0.99)?;
        let len = ((within("delay_ms", delay_ms, 0.0..=5.0)? / 1000.0 * rate + 0.5) as usize).max(1);
        let period = (rate / within("mod_speed", speed, 0.1..=2.0)? + 0.5) as usize;
        Ok(Transform::of_signal("Phaser", 1, move |input, _| {
            each_line(input, |_, line| {
                let mut past = vec![0.0; len];
                for (time, sample) in line.iter_mut().enumerate() {
                    let offset = (sweep.at(time, period, 0.25) * (len - 1) as f64 + 1.5) as usize;
                    let sum = *sample * gain_in + past[(time + offset) % len];
                    past[(time + 1) % len] = sum * decay;
                    *sample = (sum * gain_out).clamp(-1.0, 1.0);
                }
            })
        }))
    }

    /// Takes channels × time, and shifts the sweep of each channel by `phase`.
    pub fn flanger(sample_rate: usize, settings: Flanger) -> Result<Transform> {
        let (rate, Flanger { delay, depth, regen, width, speed, phase, sweep, is_quadratic }) =
            (rate("sample_rate", sample_rate)?, settings);
        let (delay, depth) = (within("delay", delay, 0.0..=30.0)? / 1e3, within("depth", depth, 0.0..=10.0)? / 1e3);
        let (feedback, width) =
            (within("regen", regen, -95.0..=95.0)? / 1e2, within("width", width, 0.0..=100.0)? / 1e2);
        let (period, phase) = (rate / within("speed", speed, 0.1..=10.0)?, within("phase", phase, 0.0..=100.0)? / 1e2);
        let (shortest, longest) = ((delay * rate + 0.5).floor(), ((delay + depth) * rate + 0.5).floor());
        let (len, period) = (longest as usize + 2, (period as usize).max(1));
        let (dry, wet) = (1.0 / (1.0 + width), width / (1.0 + width) * (1.0 - feedback.abs()));
        Ok(Transform::of_signal("Flanger", 2, move |input, _| {
            let channels = len_of(input, 2);
            ensure!(channels <= 4, Mismatch, "the sound must have at most 4 channels, got {channels}");
            each_line(input, |index, line| {
                let shift = ((index % channels * period) as f64 * phase + 0.5) as usize;
                let (mut past, mut delayed) = (vec![0.0; len], 0.0);
                for (time, sample) in line.iter_mut().enumerate() {
                    let lag = shortest + sweep.at(time + shift, period, 0.75) * (longest - shortest);
                    let (now, part) = (len - 1 - time % len, lag.fract());
                    past[now] = *sample + delayed * feedback;
                    let [a, b, c] = [0, 1, 2].map(|more| past[(now + lag as usize + more) % len]);
                    let bend = if is_quadratic { (a - 2.0 * b + c) / 2.0 * (part - 1.0) } else { 0.0 };
                    delayed = a + (b - a + bend) * part;
                    *sample = (*sample * dry + delayed * wet).clamp(-1.0, 1.0);
                }
            })
        }))
    }
}
