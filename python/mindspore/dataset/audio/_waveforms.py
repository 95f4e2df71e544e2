"""Filters and effects for waveforms, whose last axis is time. Frequencies are in hertz, and gains in decibels."""

from __future__ import annotations

from collections.abc import Sequence

from mindspore._native import audio as native
from mindspore.dataset.audio.utils import (
    DensityFunction,
    FadeShape,
    GainType,
    Interpolation,
    Modulation,
    ResampleMethod,
    WindowType,
)
from mindspore.dataset.transforms._base import TensorOperation

__all__ = [
    "AllpassBiquad", "BandBiquad", "BandpassBiquad", "BandrejectBiquad", "BassBiquad", "Biquad", "Contrast", "DCShift",
    "DeemphBiquad", "DetectPitchFrequency", "Dither", "EqualizerBiquad", "Fade", "Filtfilt", "Flanger", "Gain",
    "HighpassBiquad", "LFilter", "LowpassBiquad", "MuLawDecoding", "MuLawEncoding", "Overdrive", "Phaser", "PitchShift",
    "Resample", "RiaaBiquad", "TrebleBiquad", "Vad", "Vol",
]  # fmt: skip


class AllpassBiquad(TensorOperation):
    """A second-order filter that changes only the phase."""

    def __init__(self, sample_rate: int, central_freq: float, Q: float = 0.707) -> None:
        super().__init__(native.allpass, sample_rate, central_freq, Q)


class BandBiquad(TensorOperation):
    """A two-pole resonator, scaled for pitched sound or for `noise`."""

    def __init__(self, sample_rate: int, central_freq: float, Q: float = 0.707, noise: bool = False) -> None:
        super().__init__(native.band, sample_rate, central_freq, Q, noise)


class BandpassBiquad(TensorOperation):
    """A second-order band-pass filter. Its peak gain is 1, or with `const_skirt_gain` Q."""

    def __init__(self, sample_rate: int, central_freq: float, Q: float = 0.707, const_skirt_gain: bool = False) -> None:
        super().__init__(native.bandpass, sample_rate, central_freq, Q, const_skirt_gain)


class BandrejectBiquad(TensorOperation):
    """A second-order notch filter."""

    def __init__(self, sample_rate: int, central_freq: float, Q: float = 0.707) -> None:
        super().__init__(native.bandreject, sample_rate, central_freq, Q)


class LowpassBiquad(TensorOperation):
    """A second-order low-pass filter."""

    def __init__(self, sample_rate: int, cutoff_freq: float, Q: float = 0.707) -> None:
        super().__init__(native.lowpass, sample_rate, cutoff_freq, Q)


class HighpassBiquad(TensorOperation):
    """A second-order high-pass filter."""

    def __init__(self, sample_rate: int, cutoff_freq: float, Q: float = 0.707) -> None:
        super().__init__(native.highpass, sample_rate, cutoff_freq, Q)


class BassBiquad(TensorOperation):
    """Raises or lowers the frequencies below `central_freq`."""

    def __init__(self, sample_rate: int, gain: float, central_freq: float = 100.0, Q: float = 0.707) -> None:
        super().__init__(native.bass, sample_rate, gain, central_freq, Q)


class TrebleBiquad(TensorOperation):
    """Raises or lowers the frequencies above `central_freq`."""

    def __init__(self, sample_rate: int, gain: float, central_freq: float = 3000, Q: float = 0.707) -> None:
        super().__init__(native.treble, sample_rate, gain, central_freq, Q)


class EqualizerBiquad(TensorOperation):
    """Raises or lowers the frequencies around `center_freq`."""

    def __init__(self, sample_rate: int, center_freq: float, gain: float, Q: float = 0.707) -> None:
        super().__init__(native.equalizer, sample_rate, center_freq, gain, Q)


class DeemphBiquad(TensorOperation):
    """Undoes a compact disc's pre-emphasis, at 44100 or 48000 Hz."""

    def __init__(self, sample_rate: int) -> None:
        super().__init__(native.deemphasis, sample_rate)


class RiaaBiquad(TensorOperation):
    """Equalises a vinyl record's playback, at 44100, 48000, 88200 or 96000 Hz."""

    def __init__(self, sample_rate: int) -> None:
        super().__init__(native.riaa, sample_rate)


class Biquad(TensorOperation):
    """A second-order filter with these coefficients. As in all biquads, results stay in [-1, 1]."""

    def __init__(self, b0: float, b1: float, b2: float, a0: float, a1: float, a2: float) -> None:
        super().__init__(native.biquad, b0, b1, b2, a0, a1, a2)


class LFilter(TensorOperation):
    """A recursive filter, by the coefficients of its outputs (a) and inputs (b). `clamp` limits to [-1, 1]."""

    def __init__(self, a_coeffs: Sequence[float], b_coeffs: Sequence[float], clamp: bool = True) -> None:
        super().__init__(native.lfilter, a_coeffs, b_coeffs, clamp)


class Filtfilt(TensorOperation):
    """`LFilter` forwards and then backwards, which shifts no phase."""

    def __init__(self, a_coeffs: Sequence[float], b_coeffs: Sequence[float], clamp: bool = True) -> None:
        super().__init__(native.filtfilt, a_coeffs, b_coeffs, clamp)


class Gain(TensorOperation):
    """Makes the sound louder or softer."""

    def __init__(self, gain_db: float = 1.0) -> None:
        super().__init__(native.gain, gain_db)


class Vol(TensorOperation):
    """Like `Gain`, in a unit of choice, and limited to [-1, 1]."""

    def __init__(self, gain: float, gain_type: GainType = GainType.AMPLITUDE) -> None:
        super().__init__(native.volume, gain, gain_type)


class Contrast(TensorOperation):
    """Compresses the sound, so that it seems louder."""

    def __init__(self, enhancement_amount: float = 75.0) -> None:
        super().__init__(native.contrast, enhancement_amount)


class DCShift(TensorOperation):
    """Adds `shift`. With `limiter_gain`, peaks stop short of clipping."""

    def __init__(self, shift: float, limiter_gain: float | None = None) -> None:
        super().__init__(native.dc_shift, shift, limiter_gain)


class Fade(TensorOperation):
    """Fades in and out over some samples."""

    def __init__(self, fade_in_len: int = 0, fade_out_len: int = 0, fade_shape: FadeShape = FadeShape.LINEAR) -> None:
        super().__init__(native.fade, fade_in_len, fade_out_len, fade_shape)


class Dither(TensorOperation):
    """Adds noise, and rounds to 16 bits."""

    def __init__(self, density_function: DensityFunction = DensityFunction.TPDF, noise_shaping: bool = False) -> None:
        super().__init__(native.dither, density_function, noise_shaping)


class MuLawEncoding(TensorOperation):
    """Turns samples in [-1, 1] into int32 codes on a logarithmic scale."""

    def __init__(self, quantization_channels: int = 256) -> None:
        super().__init__(native.mu_law_encoding, quantization_channels)


class MuLawDecoding(TensorOperation):
    """The inverse of `MuLawEncoding`."""

    def __init__(self, quantization_channels: int = 256) -> None:
        super().__init__(native.mu_law_decoding, quantization_channels)


class Overdrive(TensorOperation):
    """Distorts by soft clipping. `color` adds even harmonics."""

    def __init__(self, gain: float = 20.0, color: float = 20.0) -> None:
        super().__init__(native.overdrive, gain, color)


class Phaser(TensorOperation):
    """Feeds the sound back through a delay that sweeps `mod_speed` times a second."""

    def __init__(
        self,
        sample_rate: int,
        gain_in: float = 0.4,
        gain_out: float = 0.74,
        delay_ms: float = 3.0,
        decay: float = 0.4,
        mod_speed: float = 0.5,
        sinusoidal: bool = True,
    ) -> None:
        super().__init__(native.phaser, sample_rate, gain_in, gain_out, delay_ms, decay, mod_speed, sinusoidal)


class Flanger(TensorOperation):
    """Mixes up to four channels with a copy whose delay sweeps over `depth` milliseconds."""

    def __init__(
        self,
        sample_rate: int,
        delay: float = 0.0,
        depth: float = 2.0,
        regen: float = 0.0,
        width: float = 71.0,
        speed: float = 0.5,
        phase: float = 25.0,
        modulation: Modulation = Modulation.SINUSOIDAL,
        interpolation: Interpolation = Interpolation.LINEAR,
    ) -> None:
        super().__init__(
            native.flanger, sample_rate, delay, depth, regen, width, speed, phase, modulation, interpolation
        )


class Resample(TensorOperation):
    """Changes the sample rate, with a windowed sinc filter."""

    def __init__(
        self,
        orig_freq: float = 16000,
        new_freq: float = 16000,
        resample_method: ResampleMethod = ResampleMethod.SINC_INTERPOLATION,
        lowpass_filter_width: int = 6,
        rolloff: float = 0.99,
        beta: float | None = None,
    ) -> None:
        super().__init__(native.resample, orig_freq, new_freq, resample_method, lowpass_filter_width, rolloff, beta)


class PitchShift(TensorOperation):
    """Raises the pitch by `n_steps`, and keeps the length."""

    def __init__(
        self,
        sample_rate: int,
        n_steps: int,
        bins_per_octave: int = 12,
        n_fft: int = 512,
        win_length: int | None = None,
        hop_length: int | None = None,
        window: WindowType = WindowType.HANN,
    ) -> None:
        super().__init__(
            native.pitch_shift, sample_rate, n_steps, bins_per_octave, n_fft, win_length, hop_length, window
        )


class DetectPitchFrequency(TensorOperation):
    """The pitch of each frame, as the median over `win_length` frames."""

    def __init__(
        self,
        sample_rate: int,
        frame_time: float = 0.01,
        win_length: int = 30,
        freq_low: int = 85,
        freq_high: int = 3400,
    ) -> None:
        super().__init__(native.detect_pitch, sample_rate, frame_time, win_length, freq_low, freq_high)


class Vad(TensorOperation):
    """Drops the silence before speech begins, as SoX's `vad` does. Times are in seconds."""

    def __init__(
        self,
        sample_rate: int,
        trigger_level: float = 7.0,
        trigger_time: float = 0.25,
        search_time: float = 1.0,
        allowed_gap: float = 0.25,
        pre_trigger_time: float = 0.0,
        boot_time: float = 0.35,
        noise_up_time: float = 0.1,
        noise_down_time: float = 0.01,
        noise_reduction_amount: float = 1.35,
        measure_freq: float = 20.0,
        measure_duration: float | None = None,
        measure_smooth_time: float = 0.4,
        hp_filter_freq: float = 50.0,
        lp_filter_freq: float = 6000.0,
        hp_lifter_freq: float = 150.0,
        lp_lifter_freq: float = 2000.0,
    ) -> None:
        super().__init__(
            native.trim_silence,
            sample_rate,
            trigger_level,
            trigger_time,
            search_time,
            allowed_gap,
            pre_trigger_time,
            boot_time,
            noise_up_time,
            noise_down_time,
            noise_reduction_amount,
            measure_freq,
            measure_duration,
            measure_smooth_time,
            hp_filter_freq,
            lp_filter_freq,
            hp_lifter_freq,
            lp_lifter_freq,
        )
