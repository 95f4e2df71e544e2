//! Finding where speech begins, from the power of the cepstrum, as SoX does.

use rustspore_core::linalg::{Normalization, Spectrum};
use rustspore_core::{DType, Result, Tensor, ensure};

use super::{each_line, len_of, positions, rate};
use crate::transforms::Transform;
use crate::transforms::rules::{not_negative, number, positive};

/// Times are in seconds, and frequencies in hertz.
#[derive(Clone, Copy, Debug)]
pub struct Detection {
    pub trigger_level: f64,
    pub trigger_time: f64,
    pub search_time: f64,
    pub allowed_gap: f64,
    pub pre_trigger_time: f64,
    pub boot_time: f64,
    pub noise_up_time: f64,
    pub noise_down_time: f64,
    pub noise_reduction_amount: f64,
    pub measure_freq: f64,
    pub measure_duration: f64,
    pub measure_smooth_time: f64,
    /// The lowest and highest frequency of the spectrum that count.
    pub filter: [f64; 2],
    /// The same for the pitch that the cepstrum shows.
    pub lifter: [f64; 2],
}

fn rounded(count: f64) -> usize {
    (count + 0.5) as usize
}

fn magnitudes(frames: &Tensor, len: usize) -> Result<Tensor> {
    frames.fourier(Spectrum::OfReal, false, Some(&[len]), Some(&[-1]), Normalization::Backward)?.abs()
}

fn window(len: usize) -> Result<Tensor> {
    Tensor::cosine_window(len, true, &[0.5, 0.5], DType::F64)?.mul(2.0 / (len as f64).sqrt())
}

impl Detection {
    fn check(self) -> Result<()> {
        number("trigger_level", self.trigger_level)?;
        let [[hp_filter, lp_filter], [hp_lifter, lp_lifter]] = [self.filter, self.lifter];
        #[rustfmt::skip]
        let (amounts, frequencies) = (
            [("trigger_time", self.trigger_time), ("search_time", self.search_time), ("allowed_gap", self.allowed_gap),
             ("pre_trigger_time", self.pre_trigger_time), ("boot_time", self.boot_time),
             ("noise_up_time", self.noise_up_time), ("noise_down_time", self.noise_down_time),
             ("noise_reduction_amount", self.noise_reduction_amount), ("measure_duration", self.measure_duration),
             ("measure_smooth_time", self.measure_smooth_time)],
            [("measure_freq", self.measure_freq), ("hp_filter_freq", hp_filter), ("lp_filter_freq", lp_filter),
             ("hp_lifter_freq", hp_lifter), ("lp_lifter_freq", lp_lifter)],
        );
        amounts.into_iter().try_for_each(|(name, value)| not_negative(name, value).map(drop))?;
        frequencies.into_iter().try_for_each(|(name, value)| positive(name, value).map(drop))
    }

    /// How much of an average with this time constant remains after one measurement.
    fn memory(self, time: f64) -> f64 {
        (-1.0 / (time * self.measure_freq)).exp()
    }

    /// The loudness of speech in each of channels × `frames` of samples.
    fn measure(self, frames: &Tensor, rate: f64) -> Result<Vec<f64>> {
        let len = len_of(frames, 1).next_power_of_two().max(16);
        let [low, high] = self.filter.map(|hertz| rounded(hertz / rate * len as f64).clamp(1, len / 2));
        let (first, end) = ((rate / 2.0 / self.lifter[1]).ceil() as usize, (rate / 2.0 / self.lifter[0]) as usize);
        let end = end.min(len / 4);
        ensure!(
            low < high && first < end,
            Mismatch,
            "the filter's and the lifter's bands must not be empty at {rate} Hz"
        );
        let spectra =
            magnitudes(&frames.mul(window(len_of(frames, 1))?)?, len)?.narrow(-1, low as isize, high - low)?;
        let booted = (self.boot_time * self.measure_freq - 0.5) as usize;
        let [smooth, up, down] =
            [self.measure_smooth_time, self.noise_up_time, self.noise_down_time].map(|t| self.memory(t));
        let cleaned = each_line(&spectra.swapaxes(-1, -2)?, |_, history| {
            let (mut level, mut noise) = (0.0, 0.0);
            for (time, size) in history.iter_mut().enumerate() {
                let kept = if time <= booted { time as f64 / (1 + time) as f64 } else { smooth };
                level = level * kept + *size * (1.0 - kept);
                let power: f64 = level * level;
                let kept = if time <= booted {
                    0.0
                } else if power > noise {
                    up
                } else {
                    down
                };
                noise = noise * kept + power * (1.0 - kept);
                *size = (power - self.noise_reduction_amount * noise).max(0.0).sqrt();
            }
        })?;
        let cepstra = magnitudes(&cleaned.swapaxes(-1, -2)?.mul(window(high - low)?)?, len / 2)?;
        let power = cepstra.narrow(-1, first as isize, end - first)?.square()?.mean(&[-1], false)?;
        power.log()?.add(21.0)?.relu()?.to_vec()
    }

    /// How many of the `searched` measurements up to `last` belong to the same stretch of speech.
    fn lead(self, measures: &[f64], last: usize, searched: usize) -> usize {
        let gap = rounded(self.allowed_gap * self.measure_freq);
        let (mut loud, mut silent) = (searched, searched);
        for back in 0..searched.min(last + 2) {
            let measure = last.checked_sub(back).map_or(0.0, |time| measures[time]);
            if measure >= self.trigger_level && back <= loud + gap {
                (loud, silent) = (back, back);
            } else if measure == 0.0 && loud >= silent {
                silent = back;
            }
        }
        silent.min(searched.saturating_sub(1))
    }
}

impl Transform {
    /// Drops the silence before the speech in any channel. Without speech, the last stretch that was searched stays.
    pub fn trim_silence(sample_rate: usize, settings: Detection) -> Result<Transform> {
        let (rate, ()) = (rate("sample_rate", sample_rate)?, settings.check()?);
        let [frame, hop] =
            [settings.measure_duration, 1.0 / settings.measure_freq].map(|time| rounded(rate * time).max(1));
        let searched = (settings.search_time * settings.measure_freq).ceil() as usize;
        let (margin, kept) = (rounded(settings.pre_trigger_time * rate), settings.memory(settings.trigger_time));
        Ok(Transform::of_signal("Vad", 1, move |input, _| {
            let len = len_of(input, 1);
            let count = len.saturating_sub(frame).div_ceil(hop);
            if count == 0 {
                return Ok(input.clone());
            }
            let channels = input.cast(DType::F64)?.reshape(&[-1, len as isize])?;
            let frames = channels.gather(&positions(&[count, frame], |at| at / frame * hop + at % frame)?, 1)?;
            let measures = settings.measure(&frames, rate)?;
            let trigger = |measures: &[f64]| {
                let mut mean = 0.0;
                measures.iter().position(|measure| {
                    mean = mean * kept + measure * (1.0 - kept);
                    mean >= settings.trigger_level
                })
            };
            let first =
                measures.chunks_exact(count).enumerate().filter_map(|(at, line)| Some((trigger(line)?, at))).min();
            let start = match first {
                Some((time, channel)) => {
                    let leads =
                        measures.chunks_exact(count).skip(channel).map(|line| settings.lead(line, time, searched));
                    time.saturating_sub(leads.max().unwrap_or(0)) * hop
                }
                None => (len - frame).saturating_sub(searched.saturating_mul(hop)),
            };
            let start = start.saturating_sub(margin);
            input.narrow(-1, start as isize, len - start)
        }))
    }
}
