//! Spectrograms, and the way back from them. Outside this file, complex numbers are pairs along a last axis.

use std::f64::consts::{PI, TAU};

use rustspore_core::check::Tuple;
use rustspore_core::linalg::{Frames, Normalization, Spectrum};
use rustspore_core::{DType, Result, Tensor, ensure, ops};

use super::resampling::Resampler;
use super::{extended, len_of, positions, rate, signal, tabulated};
use crate::Value;
use crate::transforms::{Border, Transform, columns, rules, tensor};

/// The window that multiplies each frame.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Taper {
    Bartlett,
    Blackman,
    Hamming,
    Hann,
    Kaiser,
}

/// How a waveform is cut into frames.
#[derive(Clone, Copy, Debug)]
pub struct Framing {
    len: usize,
    window_len: usize,
    hop: usize,
    taper: Taper,
    /// If given, each frame is centred on its time, and the waveform continues like this.
    pub centring: Option<Border>,
    /// Zeros at both ends of the waveform.
    pub pad: usize,
    /// Whether to divide by the window's norm.
    pub is_normalized: bool,
    pub is_onesided: bool,
}

impl Framing {
    /// Centred frames with one-sided spectra. By default the window fills the frame, and the hop is half of it.
    pub fn new(len: usize, window_len: Option<usize>, hop: Option<usize>, taper: Taper) -> Result<Framing> {
        let window_len = rules::within("win_length", window_len.unwrap_or(len), 1..=rules::count("n_fft", len)?)?;
        let hop = rules::count("hop_length", hop.unwrap_or((window_len / 2).max(1)))?;
        let centring = Some(Border::Reflect);
        Ok(Framing { len, window_len, hop, taper, centring, pad: 0, is_normalized: false, is_onesided: true })
    }

    fn checked(self) -> Result<Framing> {
        rules::within("pad", self.pad, 0..=rules::LARGEST).map(|_| self)
    }

    fn window(self, dtype: DType) -> Result<Tensor> {
        let cosines = |weights: &[f64]| Tensor::cosine_window(self.window_len, true, weights, dtype);
        match self.taper {
            Taper::Bartlett => Tensor::bartlett_window(self.window_len, true, dtype),
            Taper::Blackman => cosines(&[0.42, 0.5, 0.08]),
            Taper::Hamming => cosines(&[0.54, 0.46]),
            Taper::Hann => cosines(&[0.5, 0.5]),
            Taper::Kaiser => Tensor::kaiser_window(self.window_len, true, 12.0, dtype),
        }
    }

    fn spectra(self, waveform: &Tensor, window: &Tensor) -> Result<Tensor> {
        let mut padded = waveform.pad(&[[self.pad as isize; 2]], 0.0)?;
        if let Some(border) = self.centring {
            padded = extended(&padded, self.len / 2, border)?;
        }
        let (len, samples) = (self.len, len_of(&padded, 1));
        ensure!(len <= samples, Mismatch, "'n_fft' is {len}, but the waveform has only {samples} samples");
        let window = &if self.is_normalized { window.div(norm(window)?)? } else { window.clone() };
        padded.stft(Frames { len, hop: self.hop, window, normalized: false, onesided: self.is_onesided })
    }

    fn magnitudes(self, waveform: &Tensor, power: f64) -> Result<Tensor> {
        magnitude(&self.spectra(waveform, &self.window(waveform.dtype())?)?.view_as_real()?, power)
    }

    /// The waveform whose frames are nearest to those of `spectra`, cut or padded to `length`.
    fn waveform(self, spectra: &Tensor, window: &Tensor, length: Option<usize>) -> Result<Tensor> {
        let (Framing { len, hop, .. }, bins, count) = (self, len_of(spectra, 2), len_of(spectra, 1));
        let expected = if self.is_onesided { len / 2 + 1 } else { len };
        ensure!(bins == expected, Mismatch, "for an 'n_fft' of {len} there must be {expected} frequencies, got {bins}");
        let half = spectra.narrow(-2, 0, len / 2 + 1)?.swapaxes(-1, -2)?;
        let frames = half.fourier(Spectrum::OfReal, true, Some(&[len]), Some(&[-1]), Normalization::Backward)?;
        let margin = (len - self.window_len) as isize;
        let (window, total) = (window.pad(&[[margin / 2, margin - margin / 2]], 0.0)?, len + hop * (count - 1));
        let places = positions(&[count, len], |at| at / len * hop + at % len)?;
        let overlapped = |frames: Tensor| {
            let shape = [&frames.shape()[..frames.rank() - 2], &[total]].concat();
            Tensor::zeros(&shape, frames.dtype())?.index_add(-1, &places, &frames)
        };
        let weights = overlapped(window.square()?.broadcast_to(&[count as isize, len as isize])?)?;
        // Samples that no window covers are lost, and come back as zero.
        let mut samples = overlapped(frames.mul(&window)?)?.div(ops::select(&weights.gt(1e-11)?, &weights, 1.0)?)?;
        if self.is_normalized {
            samples = samples.mul(norm(&window)?)?;
        }
        let skipped = if self.centring.is_some() { len / 2 } else { 0 };
        let (start, length) = length.map_or((skipped, total - 2 * skipped), |length| (skipped + self.pad, length));
        samples.pad(&[[0, (start + length) as isize - total as isize]], 0.0)?.narrow(-1, start as isize, length)
    }
}

fn norm(window: &Tensor) -> Result<Tensor> {
    window.square()?.sum(&[0], false)?.sqrt()
}

fn parts(pairs: &Tensor) -> Result<[Tensor; 2]> {
    let shape = Tuple(pairs.shape());
    ensure!(len_of(pairs, 1) == 2, Mismatch, "the last axis must hold a real and an imaginary part, got shape {shape}");
    Ok([pairs.select_at(-1, 0)?, pairs.select_at(-1, 1)?])
}

fn magnitude(pairs: &Tensor, power: f64) -> Result<Tensor> {
    let [real, imaginary] = parts(pairs)?;
    let squared = real.square()?.add(imaginary.square()?)?;
    match power {
        2.0 => Ok(squared),
        1.0 => squared.sqrt(),
        _ => squared.pow(power / 2.0),
    }
}

fn phase(pairs: &Tensor) -> Result<Tensor> {
    let [real, imaginary] = parts(pairs)?;
    imaginary.atan2(real)
}

/// Plays pairs `speed` times as fast. `advance` is the phase that each frequency gains in a hop.
fn stretched(pairs: &Tensor, speed: f64, advance: impl FnMut(usize) -> f64) -> Result<Tensor> {
    // Phases add up over the whole length, which needs double precision.
    let padded = pairs.cast(DType::F64)?.pad(&[[0, 1], [0, 0]], 0.0)?;
    let (sizes, angles, old) = (magnitude(&padded, 1.0)?, phase(&padded)?, len_of(pairs, 2));
    let (count, advance) =
        ((old as f64 / speed).ceil() as usize, tabulated(&[len_of(pairs, 3), 1], DType::F64, advance)?);
    let before = positions(&[count], |at| ((at as f64 * speed) as usize).min(old - 1))?;
    let (after, shares) = (before.add(1usize)?, tabulated(&[count], DType::F64, |at| (at as f64 * speed).fract())?);
    let surplus = angles.gather(&after, -1)?.sub(angles.gather(&before, -1)?)?.sub(&advance)?;
    let steps = surplus.sub(surplus.div(TAU)?.round()?.mul(TAU)?)?.add(&advance)?;
    let angles = steps.cumsum_with(-1, true, false)?.add(angles.narrow(-1, 0, 1)?)?;
    let sizes = sizes.gather(&before, -1)?.lerp(&sizes.gather(&after, -1)?, shares)?;
    ops::stack(&[sizes.mul(angles.cos()?)?, sizes.mul(angles.sin()?)?], -1)?.cast(pairs.dtype())
}

fn complex(pairs: &Tensor) -> Result<Tensor> {
    let [real, imaginary] = parts(pairs)?;
    ops::complex(&real, &imaginary)
}

fn checked_length(length: Option<usize>) -> Result<Option<usize>> {
    length.filter(|&length| length > 0).map(|length| rules::within("length", length, 1..=i32::MAX as usize)).transpose()
}

impl Transform {
    /// The magnitudes to some `power`, or with 0 the complex spectra.
    pub fn spectrogram(framing: Framing, power: f64) -> Result<Transform> {
        rules::not_negative("power", power).and(framing.checked())?;
        Ok(Transform::of_signal("Spectrogram", 1, move |input, _| match power {
            0.0 => framing.spectra(input, &framing.window(input.dtype())?)?.view_as_real(),
            _ => framing.magnitudes(input, power),
        }))
    }

    pub fn inverse_spectrogram(framing: Framing, length: Option<usize>) -> Result<Transform> {
        let (framing, length) = (framing.checked()?, checked_length(length)?);
        Ok(Transform::of_signal("InverseSpectrogram", 3, move |input, _| {
            framing.waveform(&complex(input)?, &framing.window(input.dtype())?, length)
        }))
    }

    /// The mean frequency of each frame, weighted by magnitude, as a spectrogram of one frequency.
    pub fn spectral_centroid(sample_rate: usize, framing: Framing) -> Result<Transform> {
        let (highest, bins) = ((rate("sample_rate", sample_rate)? / 2.0).floor(), framing.checked()?.len / 2 + 1);
        Ok(Transform::of_signal("SpectralCentroid", 1, move |input, _| {
            let hertz = tabulated(&[bins, 1], input.dtype(), |bin| highest * bin as f64 / (bins - 1).max(1) as f64)?;
            let sizes = framing.magnitudes(input, 1.0)?;
            sizes.mul(hertz)?.sum(&[-2], true)?.div(sizes.sum(&[-2], true)?)
        }))
    }

    /// Finds a waveform for magnitudes to some `power`, by the fast Griffin-Lim iteration.
    pub fn griffin_lim(
        framing: Framing,
        iterations: usize,
        [power, momentum]: [f64; 2],
        length: Option<usize>,
        starts_randomly: bool,
    ) -> Result<Transform> {
        rules::count("n_iter", iterations).and(rules::positive("power", power))?;
        let (pull, length) = (rules::not_negative("momentum", momentum)? / (1.0 + momentum), checked_length(length)?);
        Ok(Transform::of_signal("GriffinLim", 2, move |input, rng| {
            let (sizes, window) = (input.pow(1.0 / power)?, framing.window(input.dtype())?);
            ensure!(len_of(input, 1) > 1, Mismatch, "there must be at least 2 frames, got 1");
            let start =
                tabulated(input.shape(), input.dtype(), |_| if starts_randomly { TAU * rng.f64() } else { 0.0 })?;
            let mut spectra = ops::complex(&sizes.mul(start.cos()?)?, &sizes.mul(start.sin()?)?)?;
            let mut last = Tensor::zeros(&[], spectra.dtype())?;
            for _ in 0..iterations {
                let rebuilt = framing.spectra(&framing.waveform(&spectra, &window, None)?, &window)?;
                let aim = rebuilt.sub(last.mul(pull)?)?;
                (spectra, last) = (aim.mul(sizes.div(aim.abs()?.add(1e-16)?)?)?, rebuilt);
            }
            framing.waveform(&spectra, &window, length)
        }))
    }

    /// Changes the speed of complex spectra. `advance` is the phase that each frequency gains in a hop.
    pub fn phase_vocoder(speed: f64, advance: &Tensor) -> Result<Transform> {
        rules::positive("rate", speed)?;
        let shape = Tuple(advance.shape());
        ensure!(matches!(advance.shape(), [_, 1]), Mismatch, "'phase_advance' must have shape (freq, 1), got {shape}");
        let advance = advance.cast(DType::F64)?.to_vec::<f64>()?;
        Ok(Transform::of_signal("PhaseVocoder", 3, move |input, _| {
            let (given, bins) = (advance.len(), len_of(input, 3));
            ensure!(given == bins, Mismatch, "'phase_advance' has {given} frequencies, but the input has {bins}");
            stretched(input, speed, |bin| advance[bin])
        }))
    }

    /// Changes the speed of complex spectra of `bins` frequencies.
    pub fn time_stretch(hop: Option<usize>, bins: usize, speed: f64) -> Result<Transform> {
        let last = (rules::count("n_freq", bins)? - 1).max(1);
        let step = PI * rules::count("hop_length", hop.unwrap_or(last))? as f64 / last as f64;
        rules::positive("fixed_rate", speed)?;
        Ok(Transform::of_signal("TimeStretch", 3, move |input, _| stretched(input, speed, |bin| step * bin as f64)))
    }

    /// Raises the pitch by `steps` of which `per_octave` double it, and keeps the length.
    pub fn pitch_shift(sample_rate: usize, steps: isize, per_octave: isize, framing: Framing) -> Result<Transform> {
        let (rate, octaves) = (rate("sample_rate", sample_rate)?, steps as f64 / per_octave as f64);
        ensure!(octaves.abs() <= 8.0, Value, "the shift must be at most 8 octaves, got {steps} steps of {per_octave}");
        let speed = (-octaves).exp2();
        let resampler = Resampler::new([(rate / speed).floor().max(1.0), rate], 6, 0.99, None)?;
        let step = PI * framing.hop as f64 / (framing.len / 2).max(1) as f64;
        Ok(Transform::of_signal("PitchShift", 1, move |input, _| {
            let (len, window) = (len_of(input, 1), framing.window(input.dtype())?);
            let slowed = stretched(&framing.spectra(input, &window)?.view_as_real()?, speed, |bin| step * bin as f64)?;
            let length = ((len as f64 / speed).round() as usize).max(1);
            let shifted = resampler.apply(&framing.waveform(&complex(&slowed)?, &window, Some(length))?)?;
            shifted.pad(&[[0, len as isize - len_of(&shifted, 1) as isize]], 0.0)
        }))
    }

    pub fn angle() -> Transform {
        Transform::of_signal("Angle", 1, |input, _| phase(input))
    }

    pub fn complex_norm(power: f64) -> Result<Transform> {
        rules::not_negative("power", power)?;
        Ok(Transform::of_signal("ComplexNorm", 1, move |input, _| magnitude(input, power)))
    }

    /// Gives two columns: the magnitudes to some `power`, and the phases.
    pub fn magnitude_and_phase(power: f64) -> Result<Transform> {
        rules::not_negative("power", power)?;
        Ok(Transform::of_rows("Magphase", move |row, _| {
            let [value] = columns(row)?;
            let pairs = signal(&tensor(value)?, 1)?;
            [magnitude(&pairs, power)?, phase(&pairs)?].iter().map(Value::from_tensor).collect()
        }))
    }
}
