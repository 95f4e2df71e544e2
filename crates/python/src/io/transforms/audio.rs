//! Transforms of sound.

use rustspore_core::{Alias, Array, DType, Result, Tensor};
use rustspore_data::Transform;
use rustspore_data::transforms::{
    self, Biquad, Border, Descent, Detection, FadeShape, FilterBank, Flanger, Framing, GainUnit, Noise, Phaser,
    Spacing, Sweep, Taper,
};

use super::enums;
use crate::arrays::Borrowed;
use crate::bind::{bind, done};

struct Padding(Border);
struct IsPower(bool);
struct IsQuadratic(bool);
struct IsOrthonormal(bool);
struct HasUnitArea(bool);
struct IsKaiser(bool);

enums! {
    Padding, "BorderType" {
        "CONSTANT" => Padding(Border::Constant([0; 3])),
        "EDGE" => Padding(Border::Edge),
        "REFLECT" => Padding(Border::Reflect),
        "SYMMETRIC" => Padding(Border::Symmetric),
    }
    Noise, "DensityFunction" {
        "TPDF" => Noise::Triangular,
        "RPDF" => Noise::Rectangular,
        "GPDF" => Noise::Gaussian,
    }
    FadeShape, "FadeShape" {
        "QUARTER_SINE" => FadeShape::QuarterSine,
        "HALF_SINE" => FadeShape::HalfSine,
        "LINEAR" => FadeShape::Linear,
        "LOGARITHMIC" => FadeShape::Logarithmic,
        "EXPONENTIAL" => FadeShape::Exponential,
    }
    GainUnit, "GainType" {
        "AMPLITUDE" => GainUnit::Amplitude,
        "POWER" => GainUnit::Power,
        "DB" => GainUnit::Decibels,
    }
    Taper, "WindowType" {
        "BARTLETT" => Taper::Bartlett,
        "BLACKMAN" => Taper::Blackman,
        "HAMMING" => Taper::Hamming,
        "HANN" => Taper::Hann,
        "KAISER" => Taper::Kaiser,
    }
    Spacing, "MelType" { "HTK" => Spacing::Htk, "SLANEY" => Spacing::Slaney, }
    Sweep, "Modulation" { "SINUSOIDAL" => Sweep::Sine, "TRIANGULAR" => Sweep::Triangle, }
    IsPower, "ScaleType" { "POWER" => IsPower(true), "MAGNITUDE" => IsPower(false), }
    IsQuadratic, "Interpolation" { "LINEAR" => IsQuadratic(false), "QUADRATIC" => IsQuadratic(true), }
    IsOrthonormal, "NormMode" { "ORTHO" => IsOrthonormal(true), "NONE" => IsOrthonormal(false), }
    HasUnitArea, "NormType" { "SLANEY" => HasUnitArea(true), "NONE" => HasUnitArea(false), }
    IsKaiser, "ResampleMethod" { "SINC_INTERPOLATION" => IsKaiser(false), "KAISER_WINDOW" => IsKaiser(true), }
}

fn framed(framing: Result<Framing>, pad: usize, centring: Option<Padding>, flags: [bool; 2]) -> Result<Framing> {
    let mut framing = framing?;
    (framing.pad, framing.centring) = (pad, centring.map(|padding| padding.0));
    [framing.is_normalized, framing.is_onesided] = flags;
    Ok(framing)
}

fn linear_bank(bins: usize, filters: usize, sample_rate: usize, lowest: f64, highest: Option<f64>) -> FilterBank {
    FilterBank { bins, filters, sample_rate, lowest, highest, spacing: Spacing::Linear, has_unit_area: false }
}

fn mel_bank(linear: FilterBank, norm: HasUnitArea, spacing: Spacing) -> FilterBank {
    FilterBank { spacing, has_unit_area: norm.0, ..linear }
}

fn as_float32(matrix: Result<Array>) -> Result<Alias> {
    Tensor::from_array(matrix?)?.cast(DType::F32)?.share()
}

bind! {
    mod audio;
    create_dct(n_mfcc: usize, n_mels: usize, norm: IsOrthonormal) =>
        as_float32(transforms::cosine_basis(n_mfcc, n_mels, norm.0));
    linear_fbanks(n_freqs: usize, f_min: f64, f_max: f64, n_filter: usize, sample_rate: usize) =>
        as_float32(linear_bank(n_freqs, n_filter, sample_rate, f_min, Some(f_max)).weights());
    melscale_fbanks(
        n_freqs: usize, f_min: f64, f_max: f64, n_mels: usize, sample_rate: usize, norm: HasUnitArea, mel_type: Spacing
    ) => as_float32(mel_bank(linear_bank(n_freqs, n_mels, sample_rate, f_min, Some(f_max)), norm, mel_type).weights());

    allpass as "AllpassBiquad"(sample_rate: usize, central_freq: f64, q: f64) =>
        Transform::biquad(Biquad::Allpass, sample_rate, central_freq, q);
    band as "BandBiquad"(sample_rate: usize, central_freq: f64, q: f64, noise: bool) =>
        Transform::biquad(Biquad::Band(noise), sample_rate, central_freq, q);
    bandpass as "BandpassBiquad"(sample_rate: usize, central_freq: f64, q: f64, const_skirt_gain: bool) =>
        Transform::biquad(Biquad::Bandpass(const_skirt_gain), sample_rate, central_freq, q);
    bandreject as "BandrejectBiquad"(sample_rate: usize, central_freq: f64, q: f64) =>
        Transform::biquad(Biquad::Bandreject, sample_rate, central_freq, q);
    lowpass as "LowpassBiquad"(sample_rate: usize, cutoff_freq: f64, q: f64) =>
        Transform::biquad(Biquad::Lowpass, sample_rate, cutoff_freq, q);
    highpass as "HighpassBiquad"(sample_rate: usize, cutoff_freq: f64, q: f64) =>
        Transform::biquad(Biquad::Highpass, sample_rate, cutoff_freq, q);
    bass as "BassBiquad"(sample_rate: usize, gain: f64, central_freq: f64, q: f64) =>
        Transform::biquad(Biquad::Bass(gain), sample_rate, central_freq, q);
    treble as "TrebleBiquad"(sample_rate: usize, gain: f64, central_freq: f64, q: f64) =>
        Transform::biquad(Biquad::Treble(gain), sample_rate, central_freq, q);
    equalizer as "EqualizerBiquad"(sample_rate: usize, center_freq: f64, gain: f64, q: f64) =>
        Transform::biquad(Biquad::Equalizer(gain), sample_rate, center_freq, q);
    deemphasis as "DeemphBiquad"(sample_rate: usize) => Transform::deemphasis(sample_rate);
    riaa as "RiaaBiquad"(sample_rate: usize) => Transform::riaa(sample_rate);
    biquad as "Biquad"(b0: f64, b1: f64, b2: f64, a0: f64, a1: f64, a2: f64) =>
        Transform::second_order("Biquad", [[b0, b1, b2], [a0, a1, a2]]);
    lfilter as "LFilter"(a_coeffs: Vec<f64>, b_coeffs: Vec<f64>, clamp: bool) =>
        Transform::filter(&b_coeffs, &a_coeffs, clamp);
    filtfilt as "Filtfilt"(a_coeffs: Vec<f64>, b_coeffs: Vec<f64>, clamp: bool) =>
        Transform::filter_both_ways(&b_coeffs, &a_coeffs, clamp);

    gain as "Gain"(gain_db: f64) => Transform::gain(gain_db);
    volume as "Vol"(gain: f64, gain_type: GainUnit) => Transform::volume(gain, gain_type);
    contrast as "Contrast"(enhancement_amount: f64) => Transform::contrast(enhancement_amount);
    dc_shift as "DCShift"(shift: f64, limiter_gain: Option<f64>) => Transform::dc_shift(shift, limiter_gain);
    fade as "Fade"(fade_in_len: usize, fade_out_len: usize, fade_shape: FadeShape) =>
        done(Transform::fade([fade_in_len, fade_out_len], fade_shape));
    dither as "Dither"(density_function: Noise, noise_shaping: bool) =>
        done(Transform::dither(density_function, noise_shaping));
    mu_law_encoding as "MuLawEncoding"(quantization_channels: usize) =>
        Transform::mu_law_encoding(quantization_channels);
    mu_law_decoding as "MuLawDecoding"(quantization_channels: usize) =>
        Transform::mu_law_decoding(quantization_channels);
    to_decibels as "AmplitudeToDB"(stype: IsPower, ref_value: f64, amin: f64, top_db: f64) =>
        Transform::to_decibels(stype.0, ref_value, amin, top_db);
    from_decibels as "DBToAmplitude"(reference: f64, power: f64) => Transform::from_decibels(reference, power);
    overdrive as "Overdrive"(gain: f64, color: f64) => Transform::overdrive(gain, color);
    phaser as "Phaser"(
        sample_rate: usize, gain_in: f64, gain_out: f64, delay_ms: f64, decay: f64, mod_speed: f64, sinusoidal: bool
    ) => {
        let sweep = if sinusoidal { Sweep::Sine } else { Sweep::Triangle };
        Transform::phaser(sample_rate, Phaser { gain_in, gain_out, delay_ms, decay, speed: mod_speed, sweep })
    };
    flanger as "Flanger"(
        sample_rate: usize, delay: f64, depth: f64, regen: f64, width: f64, speed: f64, phase: f64, modulation: Sweep,
        interpolation: IsQuadratic
    ) => {
        let (sweep, is_quadratic) = (modulation, interpolation.0);
        Transform::flanger(sample_rate, Flanger { delay, depth, regen, width, speed, phase, sweep, is_quadratic })
    };
    resample as "Resample"(
        orig_freq: f64, new_freq: f64, resample_method: IsKaiser, lowpass_filter_width: usize, rolloff: f64,
        beta: Option<f64>
    ) => {
        let beta = resample_method.0.then_some(beta.unwrap_or(14.769656459379492));
        Transform::resample([orig_freq, new_freq], lowpass_filter_width, rolloff, beta)
    };
    pitch_shift as "PitchShift"(
        sample_rate: usize, n_steps: isize, bins_per_octave: isize, n_fft: usize, win_length: Option<usize>,
        hop_length: Option<usize>, window: Taper
    ) => {
        let hop = hop_length.unwrap_or((win_length.unwrap_or(n_fft) / 4).max(1));
        let framing = Framing::new(n_fft, win_length, Some(hop), window)?;
        Transform::pitch_shift(sample_rate, n_steps, bins_per_octave, framing)
    };
    trim_silence as "Vad"(
        sample_rate: usize, trigger_level: f64, trigger_time: f64, search_time: f64, allowed_gap: f64,
        pre_trigger_time: f64, boot_time: f64, noise_up_time: f64, noise_down_time: f64, noise_reduction_amount: f64,
        measure_freq: f64, measure_duration: Option<f64>, measure_smooth_time: f64, hp_filter_freq: f64,
        lp_filter_freq: f64, hp_lifter_freq: f64, lp_lifter_freq: f64
    ) => {
        let (filter, lifter) = ([hp_filter_freq, lp_filter_freq], [hp_lifter_freq, lp_lifter_freq]);
        let measure_duration = measure_duration.filter(|&time| time != 0.0).unwrap_or(2.0 / measure_freq);
        Transform::trim_silence(sample_rate, Detection {
            trigger_level, trigger_time, search_time, allowed_gap, pre_trigger_time, boot_time, noise_up_time,
            noise_down_time, noise_reduction_amount, measure_freq, measure_duration, measure_smooth_time, filter,
            lifter,
        })
    };

    spectrogram as "Spectrogram"(
        n_fft: usize, win_length: Option<usize>, hop_length: Option<usize>, pad: usize, window: Taper, power: f64,
        normalized: bool, center: bool, pad_mode: Padding, onesided: bool
    ) => {
        let framing = Framing::new(n_fft, win_length, hop_length, window);
        Transform::spectrogram(framed(framing, pad, center.then_some(pad_mode), [normalized, onesided])?, power)
    };
    inverse_spectrogram as "InverseSpectrogram"(
        length: Option<usize>, n_fft: usize, win_length: Option<usize>, hop_length: Option<usize>, pad: usize,
        window: Taper, normalized: bool, center: bool, pad_mode: Padding, onesided: bool
    ) => {
        let framing = Framing::new(n_fft, win_length, hop_length, window);
        let framing = framed(framing, pad, center.then_some(pad_mode), [normalized, onesided])?;
        Transform::inverse_spectrogram(framing, length)
    };
    spectral_centroid as "SpectralCentroid"(
        sample_rate: usize, n_fft: usize, win_length: Option<usize>, hop_length: Option<usize>, pad: usize,
        window: Taper
    ) => {
        let mut framing = Framing::new(n_fft, win_length, hop_length, window)?;
        framing.pad = pad;
        Transform::spectral_centroid(sample_rate, framing)
    };
    griffin_lim as "GriffinLim"(
        n_fft: usize, n_iter: usize, win_length: Option<usize>, hop_length: Option<usize>, window_type: Taper,
        power: f64, momentum: f64, length: Option<usize>, rand_init: bool
    ) => {
        let framing = Framing::new(n_fft, win_length, hop_length, window_type)?;
        Transform::griffin_lim(framing, n_iter, [power, momentum], length, rand_init)
    };
    phase_vocoder as "PhaseVocoder"(rate: f64, phase_advance: Borrowed) =>
        Transform::phase_vocoder(rate, &Tensor::from_array(phase_advance.copied()?)?);
    time_stretch as "TimeStretch"(hop_length: Option<usize>, n_freq: usize, fixed_rate: Option<f64>) =>
        Transform::time_stretch(hop_length, n_freq, fixed_rate.unwrap_or(1.0));
    angle() => done(Transform::angle());
    complex_norm as "ComplexNorm"(power: f64) => Transform::complex_norm(power);
    magphase as "Magphase"(power: f64) => Transform::magnitude_and_phase(power);

    mel_scale as "MelScale"(
        n_mels: usize, sample_rate: usize, f_min: f64, f_max: Option<f64>, n_stft: usize, norm: HasUnitArea,
        mel_type: Spacing
    ) => Transform::filter_bank(mel_bank(linear_bank(n_stft, n_mels, sample_rate, f_min, f_max), norm, mel_type));
    linear_scale as "LFCC"(n_filter: usize, sample_rate: usize, f_min: f64, f_max: Option<f64>, n_stft: usize) =>
        Transform::filter_bank(linear_bank(n_stft, n_filter, sample_rate, f_min, f_max));
    inverse_mel_scale as "InverseMelScale"(
        n_stft: usize, n_mels: usize, sample_rate: usize, f_min: f64, f_max: Option<f64>, max_iter: usize,
        tolerance_loss: f64, tolerance_change: f64, sgd_lr: f64, sgd_momentum: f64, norm: HasUnitArea, mel_type: Spacing
    ) => {
        let bank = mel_bank(linear_bank(n_stft, n_mels, sample_rate, f_min, f_max), norm, mel_type);
        let (steps, rate, momentum) = (max_iter, sgd_lr, sgd_momentum);
        let (least_loss, least_change) = (tolerance_loss, tolerance_change);
        Transform::inverse_filter_bank(bank, Descent { steps, rate, momentum, least_loss, least_change })
    };
    @inner cepstrum(count: usize, filters: usize, norm: IsOrthonormal, takes_logarithm: bool) =>
        Transform::cepstrum(count, filters, norm.0, takes_logarithm);

    frequency_masking as "FrequencyMasking"(
        iid_masks: bool, freq_mask_param: usize, mask_start: usize, mask_value: f64
    ) => Transform::mask_band("FrequencyMasking", 1, (!iid_masks).then_some(mask_start), freq_mask_param, mask_value);
    time_masking as "TimeMasking"(iid_masks: bool, time_mask_param: usize, mask_start: usize, mask_value: f64) =>
        Transform::mask_band("TimeMasking", 2, (!iid_masks).then_some(mask_start), time_mask_param, mask_value);
    mask_along_axis as "MaskAlongAxis"(mask_start: usize, mask_width: usize, mask_value: f64, axis: usize) =>
        Transform::mask_band("MaskAlongAxis", axis, Some(mask_start), mask_width, mask_value);
    mask_along_axis_iid as "MaskAlongAxisIID"(mask_param: usize, mask_value: f64, axis: usize) =>
        Transform::mask_band("MaskAlongAxisIID", axis, None, mask_param, mask_value);
    deltas as "ComputeDeltas"(win_length: usize, pad_mode: Padding) => Transform::deltas(win_length, pad_mode.0);
    moving_normalization as "SlidingWindowCmn"(
        cmn_window: usize, min_cmn_window: usize, center: bool, norm_vars: bool
    ) => Transform::moving_normalization(cmn_window, min_cmn_window, center, norm_vars);
    detect_pitch as "DetectPitchFrequency"(
        sample_rate: usize, frame_time: f64, win_length: usize, freq_low: usize, freq_high: usize
    ) => Transform::detect_pitch(sample_rate, frame_time, win_length, [freq_low, freq_high]);
}
