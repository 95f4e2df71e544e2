"""Spectrograms, which end in frequency and time. Complex numbers are pairs along one more axis."""

from __future__ import annotations

from typing import Any

from mindspore._native import audio as native
from mindspore._native import transforms as general
from mindspore.dataset.arguments import flag
from mindspore.dataset.audio.utils import (
    BorderType,
    MelType,
    NormMode,
    NormType,
    ScaleType,
    WindowType,
)
from mindspore.dataset.transforms._base import Combination, TensorOperation

__all__ = [
    "LFCC",
    "MFCC",
    "AmplitudeToDB",
    "Angle",
    "ComplexNorm",
    "ComputeDeltas",
    "DBToAmplitude",
    "FrequencyMasking",
    "GriffinLim",
    "InverseMelScale",
    "InverseSpectrogram",
    "Magphase",
    "MaskAlongAxis",
    "MaskAlongAxisIID",
    "MelScale",
    "MelSpectrogram",
    "PhaseVocoder",
    "SlidingWindowCmn",
    "SpectralCentroid",
    "Spectrogram",
    "TimeMasking",
    "TimeStretch",
]  # fmt: skip


class Spectrogram(TensorOperation):
    """The magnitudes of a waveform's short-time spectra to some `power`, or with 0 the complex spectra."""

    def __init__(
        self,
        n_fft: int = 400,
        win_length: int | None = None,
        hop_length: int | None = None,
        pad: int = 0,
        window: WindowType = WindowType.HANN,
        power: float = 2.0,
        normalized: bool = False,
        center: bool = True,
        pad_mode: BorderType = BorderType.REFLECT,
        onesided: bool = True,
    ) -> None:
        super().__init__(
            native.spectrogram,
            n_fft,
            win_length,
            hop_length,
            pad,
            window,
            power,
            normalized,
            center,
            pad_mode,
            onesided,
        )


class InverseSpectrogram(TensorOperation):
    """The waveform of complex spectra."""

    def __init__(
        self,
        length: int | None = None,
        n_fft: int = 400,
        win_length: int | None = None,
        hop_length: int | None = None,
        pad: int = 0,
        window: WindowType = WindowType.HANN,
        normalized: bool = False,
        center: bool = True,
        pad_mode: BorderType = BorderType.REFLECT,
        onesided: bool = True,
    ) -> None:
        super().__init__(
            native.inverse_spectrogram,
            length,
            n_fft,
            win_length,
            hop_length,
            pad,
            window,
            normalized,
            center,
            pad_mode,
            onesided,
        )


class GriffinLim(TensorOperation):
    """Searches for a waveform that has the given magnitudes."""

    def __init__(
        self,
        n_fft: int = 400,
        n_iter: int = 32,
        win_length: int | None = None,
        hop_length: int | None = None,
        window_type: WindowType = WindowType.HANN,
        power: float = 2.0,
        momentum: float = 0.99,
        length: int | None = None,
        rand_init: bool = True,
    ) -> None:
        super().__init__(
            native.griffin_lim, n_fft, n_iter, win_length, hop_length, window_type, power, momentum, length, rand_init
        )


class SpectralCentroid(TensorOperation):
    """The mean frequency of each frame of a waveform, weighted by magnitude."""

    def __init__(
        self,
        sample_rate: int,
        n_fft: int = 400,
        win_length: int | None = None,
        hop_length: int | None = None,
        pad: int = 0,
        window: WindowType = WindowType.HANN,
    ) -> None:
        super().__init__(native.spectral_centroid, sample_rate, n_fft, win_length, hop_length, pad, window)


class PhaseVocoder(TensorOperation):
    """Plays complex spectra `rate` times as fast. `phase_advance` is each frequency's gain of phase in a hop."""

    def __init__(self, rate: float, phase_advance: Any) -> None:
        super().__init__(native.phase_vocoder, rate, phase_advance)


class TimeStretch(TensorOperation):
    """Plays complex spectra `fixed_rate` times as fast, at the same pitch."""

    def __init__(self, hop_length: int | None = None, n_freq: int = 201, fixed_rate: float | None = None) -> None:
        super().__init__(native.time_stretch, hop_length, n_freq, fixed_rate)


class Angle(TensorOperation):
    """The phases of complex numbers."""

    def __init__(self) -> None:
        super().__init__(native.angle)


class ComplexNorm(TensorOperation):
    """The magnitudes of complex numbers, to some `power`."""

    def __init__(self, power: float = 1.0) -> None:
        super().__init__(native.complex_norm, power)


class Magphase(TensorOperation):
    """Gives the results of both `ComplexNorm` and `Angle`."""

    def __init__(self, power: float = 1.0) -> None:
        super().__init__(native.magphase, power)


class AmplitudeToDB(TensorOperation):
    """Decibels relative to `ref_value`, and at most `top_db` below the loudest."""

    def __init__(
        self, stype: ScaleType = ScaleType.POWER, ref_value: float = 1.0, amin: float = 1e-10, top_db: float = 80.0
    ) -> None:
        super().__init__(native.to_decibels, stype, ref_value, amin, top_db)


class DBToAmplitude(TensorOperation):
    """`ref * (10 ** (x / 10)) ** power`."""

    def __init__(self, ref: float, power: float) -> None:
        super().__init__(native.from_decibels, ref, power)


class MelScale(TensorOperation):
    """Sums the frequencies into triangular bands on the mel scale."""

    def __init__(
        self,
        n_mels: int = 128,
        sample_rate: int = 16000,
        f_min: float = 0.0,
        f_max: float | None = None,
        n_stft: int = 201,
        norm: NormType = NormType.NONE,
        mel_type: MelType = MelType.HTK,
    ) -> None:
        super().__init__(native.mel_scale, n_mels, sample_rate, f_min, f_max, n_stft, norm, mel_type)


class InverseMelScale(TensorOperation):
    """Searches by gradient descent for spectra that have the given mel bands."""

    def __init__(
        self,
        n_stft: int,
        n_mels: int = 128,
        sample_rate: int = 16000,
        f_min: float = 0.0,
        f_max: float | None = None,
        max_iter: int = 100000,
        tolerance_loss: float = 1e-5,
        tolerance_change: float = 1e-8,
        sgdargs: dict[str, float] | None = None,
        norm: NormType = NormType.NONE,
        mel_type: MelType = MelType.HTK,
    ) -> None:
        settings = {"sgd_lr": 0.1, "sgd_momentum": 0.9} | _options("InverseMelScale", "sgdargs", sgdargs)
        if len(settings) != 2:
            raise ValueError(f"InverseMelScale: 'sgdargs' can hold 'sgd_lr' and 'sgd_momentum', got {sgdargs}")
        tolerances, descent = (tolerance_loss, tolerance_change), settings.values()
        super().__init__(
            native.inverse_mel_scale,
            n_stft,
            n_mels,
            sample_rate,
            f_min,
            f_max,
            max_iter,
            *tolerances,
            *descent,
            norm,
            mel_type,
        )


class FrequencyMasking(TensorOperation):
    """Masks frequencies from `mask_start`, or with `iid_masks` a random band up to that wide in each spectrogram."""

    def __init__(
        self, iid_masks: bool = False, freq_mask_param: int = 0, mask_start: int = 0, mask_value: float = 0.0
    ) -> None:
        super().__init__(native.frequency_masking, iid_masks, freq_mask_param, mask_start, mask_value)


class TimeMasking(TensorOperation):
    """Masks frames from `mask_start`, or with `iid_masks` a random stretch up to that long in each spectrogram."""

    def __init__(
        self, iid_masks: bool = False, time_mask_param: int = 0, mask_start: int = 0, mask_value: float = 0.0
    ) -> None:
        super().__init__(native.time_masking, iid_masks, time_mask_param, mask_start, mask_value)


class MaskAlongAxis(TensorOperation):
    """Masks a band of frequencies (axis 1) or of frames (axis 2)."""

    def __init__(self, mask_start: int, mask_width: int, mask_value: float, axis: int) -> None:
        super().__init__(native.mask_along_axis, mask_start, mask_width, mask_value, axis)


class MaskAlongAxisIID(TensorOperation):
    """Like `MaskAlongAxis`, with a random band of up to `mask_param` for each spectrogram."""

    def __init__(self, mask_param: int, mask_value: float, axis: int) -> None:
        super().__init__(native.mask_along_axis_iid, mask_param, mask_value, axis)


class ComputeDeltas(TensorOperation):
    """The slope over time, fitted to `win_length` frames."""

    def __init__(self, win_length: int = 5, pad_mode: BorderType = BorderType.EDGE) -> None:
        super().__init__(native.deltas, win_length, pad_mode)


class SlidingWindowCmn(TensorOperation):
    """Normalises time x features by the mean, and maybe the variance, of a moving window, as Kaldi does."""

    def __init__(
        self, cmn_window: int = 600, min_cmn_window: int = 100, center: bool = False, norm_vars: bool = False
    ) -> None:
        super().__init__(native.moving_normalization, cmn_window, min_cmn_window, center, norm_vars)


class MelSpectrogram(Combination):
    """`Spectrogram` and then `MelScale`, which needs only one side of the spectra."""

    def __init__(
        self,
        sample_rate: int = 16000,
        n_fft: int = 400,
        win_length: int | None = None,
        hop_length: int | None = None,
        f_min: float = 0.0,
        f_max: float | None = None,
        pad: int = 0,
        n_mels: int = 128,
        window: WindowType = WindowType.HANN,
        power: float = 2.0,
        normalized: bool = False,
        center: bool = True,
        pad_mode: BorderType = BorderType.REFLECT,
        onesided: bool = True,
        norm: NormType = NormType.NONE,
        mel_scale: MelType = MelType.HTK,
    ) -> None:
        flag("MelSpectrogram", "onesided", onesided)
        spectra = _magnitudes(n_fft, win_length, hop_length, pad, window, power, normalized, center, pad_mode)
        bands = MelScale(n_mels, sample_rate, f_min, f_max, n_fft // 2 + 1, norm, mel_scale)
        super().__init__(general.compose, [spectra, bands])


class MFCC(Combination):
    """The cosine transform of `MelSpectrogram(sample_rate, **melkwargs)`, in decibels or else logarithms."""

    def __init__(
        self,
        sample_rate: int = 16000,
        n_mfcc: int = 40,
        dct_type: int = 2,
        norm: NormMode = NormMode.ORTHO,
        log_mels: bool = False,
        melkwargs: dict[str, Any] | None = None,
    ) -> None:
        options = _options("MFCC", "melkwargs", melkwargs)
        bands = MelSpectrogram(sample_rate, **options)
        cepstrum = _cepstrum("MFCC", dct_type, n_mfcc, options.get("n_mels", 128), norm, log_mels)
        super().__init__(general.compose, [bands, cepstrum])


class LFCC(Combination):
    """Like `MFCC`, with evenly spaced bands over `Spectrogram(**speckwargs)`."""

    def __init__(
        self,
        sample_rate: int = 16000,
        n_filter: int = 128,
        n_lfcc: int = 40,
        f_min: float = 0.0,
        f_max: float | None = None,
        dct_type: int = 2,
        norm: NormMode = NormMode.ORTHO,
        log_lf: bool = False,
        speckwargs: dict[str, Any] | None = None,
    ) -> None:
        options = _options("LFCC", "speckwargs", speckwargs)
        flag("LFCC", "onesided", options.pop("onesided", True))
        spectra, bins = _magnitudes(**options), options.get("n_fft", 400) // 2 + 1
        bands = TensorOperation(native.linear_scale, n_filter, sample_rate, f_min, f_max, bins)
        cepstrum = _cepstrum("LFCC", dct_type, n_lfcc, n_filter, norm, log_lf)
        super().__init__(general.compose, [spectra, bands, cepstrum])


def _options(call: str, name: str, options: Any) -> dict[str, Any]:
    if not isinstance(options, dict | None):
        raise TypeError(f"{call}: '{name}' must be a dict, got {options!r}")
    return dict(options or {})


def _magnitudes(*options: Any, **named: Any) -> Spectrogram:
    if (options[5] if options else named.get("power")) == 0:
        raise ValueError("Spectrogram: 'power' must be positive for a bank of filters, got 0")
    return Spectrogram(*options, **named)


def _cepstrum(call: str, dct_type: int, *options: Any) -> TensorOperation:
    if dct_type != 2:
        raise ValueError(f"{call}: 'dct_type' must be 2, got {dct_type!r}")
    return TensorOperation(native.cepstrum, *options)
