//! Recursive filters. The second-order designs are those of Bristow-Johnson's cookbook, and of SoX.

use std::f64::consts::TAU;

use rustspore_core::{Complex64, Result, Tensor, ensure, fail};

use super::{amplitude, each_line, limited, rate};
use crate::transforms::{Transform, rules};

/// The shape of a second-order filter. Gains are in decibels.
#[derive(Clone, Copy, Debug)]
pub enum Biquad {
    Allpass,
    /// With `true`, it is scaled for noise and not for pitched sound.
    Band(bool),
    /// With `true`, the peak's gain is the quality and not 1.
    Bandpass(bool),
    Bandreject,
    Lowpass,
    Highpass,
    Bass(f64),
    Treble(f64),
    Equalizer(f64),
}

/// The coefficients of the inputs and of the outputs, latest first.
type Coefficients = [[f64; 3]; 2];

impl Biquad {
    fn name(self) -> &'static str {
        match self {
            Biquad::Allpass => "AllpassBiquad",
            Biquad::Band(_) => "BandBiquad",
            Biquad::Bandpass(_) => "BandpassBiquad",
            Biquad::Bandreject => "BandrejectBiquad",
            Biquad::Lowpass => "LowpassBiquad",
            Biquad::Highpass => "HighpassBiquad",
            Biquad::Bass(_) => "BassBiquad",
            Biquad::Treble(_) => "TrebleBiquad",
            Biquad::Equalizer(_) => "EqualizerBiquad",
        }
    }

    /// `angle` is the frequency in radians for each sample.
    fn design(self, angle: f64, quality: f64) -> Coefficients {
        let (sin, cos) = angle.sin_cos();
        let alpha = sin / 2.0 / quality;
        let poles = [1.0 + alpha, -2.0 * cos, 1.0 - alpha];
        // A high shelf is a low one with the frequencies mirrored, which `side` does.
        let shelf = |gain: f64, side: f64| {
            let (a, cos) = (amplitude(gain / 2.0), side * cos);
            let slope = 2.0 * a.sqrt() * alpha;
            let half = |cos: f64, side: f64| {
                let outer = a + 1.0 + (a - 1.0) * cos;
                [outer + slope, -2.0 * side * (a - 1.0 + (a + 1.0) * cos), outer - slope]
            };
            [half(-cos, -side).map(|x| a * x), half(cos, side)]
        };
        match self {
            Biquad::Allpass => [[poles[2], poles[1], poles[0]], poles],
            Biquad::Band(is_noise) => {
                let a2 = (-angle / quality).exp();
                let a1 = -4.0 * a2 / (1.0 + a2) * cos;
                let b0 = match is_noise {
                    true => (((1.0 + a2).powi(2) - a1 * a1) * (1.0 - a2) / (1.0 + a2)).sqrt(),
                    false => (1.0 - a1 * a1 / (4.0 * a2)).sqrt() * (1.0 - a2),
                };
                [[b0, 0.0, 0.0], [1.0, a1, a2]]
            }
            Biquad::Bandpass(true) => [[sin / 2.0, 0.0, -sin / 2.0], poles],
            Biquad::Bandpass(false) => [[alpha, 0.0, -alpha], poles],
            Biquad::Bandreject => [[1.0, -2.0 * cos, 1.0], poles],
            Biquad::Lowpass => [[0.5, 1.0, 0.5].map(|x| x * (1.0 - cos)), poles],
            Biquad::Highpass => [[0.5, -1.0, 0.5].map(|x| x * (1.0 + cos)), poles],
            Biquad::Bass(gain) => shelf(gain, 1.0),
            Biquad::Treble(gain) => shelf(gain, -1.0),
            Biquad::Equalizer(gain) => {
                let a = amplitude(gain / 2.0);
                [alpha * a, alpha / a].map(|alpha| [1.0 + alpha, -2.0 * cos, 1.0 - alpha])
            }
        }
    }
}

/// Pairs of an input's and an output's coefficient, divided by the first output's.
struct Filter(Vec<[f64; 2]>);

impl Filter {
    fn new(inputs: &[f64], outputs: &[f64]) -> Result<Filter> {
        let counts = (outputs.len(), inputs.len());
        ensure!(counts.0 == counts.1, Mismatch, "'a_coeffs' and 'b_coeffs' must be equally long, got {counts:?}");
        let Some(&first) = outputs.first().filter(|first| first.is_normal()) else {
            fail!(Mismatch, "the first coefficient of the outputs must not be 0, got {outputs:?}");
        };
        Ok(Filter(inputs.iter().zip(outputs).map(|(b, a)| [b / first, a / first]).collect()))
    }

    /// Runs the transposed direct form, in which `state` holds what earlier samples add to later ones.
    #[inline(always)]
    fn run(pairs: &[[f64; 2]], state: &mut [f64], line: &mut [f64]) {
        for sample in line {
            let (input, output) = (*sample, pairs[0][0] * *sample + state[0]);
            for at in 1..pairs.len() {
                state[at - 1] = state[at] + pairs[at][0] * input - pairs[at][1] * output;
            }
            *sample = output;
        }
    }

    fn apply(&self, input: &Tensor, clamps: bool) -> Result<Tensor> {
        let output = each_line(input, |_, line| match self.0[..] {
            [a, b, c] => Filter::run(&[a, b, c], &mut [0.0; 3], line),
            _ => Filter::run(&self.0, &mut vec![0.0; self.0.len()], line),
        })?;
        if clamps { limited(&output) } else { Ok(output) }
    }
}

impl Transform {
    /// Filters by the coefficients of the inputs (b) and outputs (a). With `clamps`, results stay in [-1, 1].
    pub fn filter(inputs: &[f64], outputs: &[f64], clamps: bool) -> Result<Transform> {
        let filter = Filter::new(inputs, outputs)?;
        Ok(Transform::of_signal("LFilter", 1, move |input, _| filter.apply(input, clamps)))
    }

    /// Filters forwards and then backwards, which shifts no phase.
    pub fn filter_both_ways(inputs: &[f64], outputs: &[f64], clamps: bool) -> Result<Transform> {
        let filter = Filter::new(inputs, outputs)?;
        Ok(Transform::of_signal("Filtfilt", 1, move |input, _| {
            filter.apply(&filter.apply(input, false)?.flip(&[-1])?, clamps)?.flip(&[-1])
        }))
    }

    pub fn second_order(name: &'static str, [inputs, outputs]: Coefficients) -> Result<Transform> {
        Ok(Transform::filter(&inputs, &outputs, true)?.named(name))
    }

    pub fn biquad(shape: Biquad, sample_rate: usize, frequency: f64, quality: f64) -> Result<Transform> {
        ensure!(quality > 0.0 && quality <= 1.0, Value, "'Q' must be in (0, 1], got {quality}");
        let angle = TAU * rules::number("frequency", frequency)? / rate("sample_rate", sample_rate)?;
        Transform::second_order(shape.name(), shape.design(angle, quality))
    }

    /// Undoes a compact disc's pre-emphasis.
    pub fn deemphasis(sample_rate: usize) -> Result<Transform> {
        let (frequency, slope, gain) = match sample_rate {
            44100 => (5283.0, 0.4845, -9.477),
            48000 => (5356.0, 0.479, -9.62),
            _ => fail!(Value, "'sample_rate' must be 44100 or 48000, got {sample_rate}"),
        };
        let a = amplitude(gain / 2.0);
        let quality = ((a + 1.0 / a) * (1.0 / slope - 1.0) + 2.0).sqrt().recip();
        Ok(Transform::biquad(Biquad::Treble(gain), sample_rate, frequency, quality)?.named("DeemphBiquad"))
    }

    /// Equalises the playback of a vinyl record.
    pub fn riaa(sample_rate: usize) -> Result<Transform> {
        let roots = match sample_rate {
            44100 => [[-0.2014898, 0.9233820], [0.7083149, 0.9924091]],
            48000 => [[-0.1766069, 0.9321590], [0.7396325, 0.9931330]],
            88200 => [[-0.1168735, 0.9648312], [0.8590646, 0.9964002]],
            96000 => [[-0.1141486, 0.9676817], [0.8699137, 0.9966946]],
            _ => fail!(Value, "'sample_rate' must be 44100, 48000, 88200 or 96000, got {sample_rate}"),
        };
        // The gain at 1 kHz is 1.
        let kilohertz = Complex64::cis(TAU * 1000.0 / sample_rate as f64);
        let [zeros, poles] = roots.map(|[p, q]: [f64; 2]| ((kilohertz - p) * (kilohertz - q)).norm());
        let [inputs, outputs] = roots.map(|[p, q]| [1.0, -p - q, p * q]);
        Transform::second_order("RiaaBiquad", [inputs.map(|b| b * poles / zeros), outputs])
    }
}
