//! Reading sound files.

use hound::{SampleFormat, WavReader};
use rustspore_core::{Array, Result, fail};

/// The samples of a WAV file, as `F32` channels × time in [-1, 1], and how many there are in a second.
pub fn decode_audio(bytes: &[u8]) -> Result<(Array, u32)> {
    let read = || {
        let reader = WavReader::new(bytes)?;
        let spec = reader.spec();
        let scale = 0.5f32.powi(i32::from(spec.bits_per_sample) - 1);
        let samples: hound::Result<Vec<f32>> = match spec.sample_format {
            SampleFormat::Float => reader.into_samples().collect(),
            SampleFormat::Int => reader.into_samples::<i32>().map(|sample| Ok(sample? as f32 * scale)).collect(),
        };
        hound::Result::Ok((samples?, spec))
    };
    let (samples, spec) = match read() {
        Ok(sound) => sound,
        Err(error) => fail!(Runtime, "the sound is not a whole WAV file of integer or float samples: {error}"),
    };
    let channels = usize::from(spec.channels);
    let interleaved = Array::from_slice(&samples, &[samples.len() / channels, channels])?;
    Ok((interleaved.permute(&[1, 0]).contiguous()?, spec.sample_rate))
}
