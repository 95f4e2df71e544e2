"""Transforms of sound, with how far their results may be from MindSpore's."""

import numpy as np
from recording import Calls

from mindspore.dataset import audio as a

CALLS = Calls("audio")
RANDOM = np.random.RandomState(0)
WAVE = RANDOM.uniform(-0.9, 0.9, (2, 90))
SPECTRA = RANDOM.uniform(0, 2, (2, 9, 7))
PAIRS = RANDOM.normal(size=(2, 9, 7, 2))
TIME = np.arange(12000) / 8000
VOICE = sum(np.sin(2 * np.pi * 220 * k * TIME) / k for k in range(1, 9)) / 4
SPEECH = (VOICE * (TIME > 0.9) + RANDOM.normal(0, 1e-4, TIME.size))[None].astype(np.float32)
SHORT = {"n_fft": 16, "win_length": 12, "hop_length": 5}


def add(data, name, *options, within=1e-5, **named):
    label = f"{name}{[getattr(option, 'name', option) for option in (*options, *named.values())]}"
    CALLS.add(f"{label}-{data.dtype}", lambda: getattr(a, name)(*options, **named)(data.copy()), within)


for name in ("Allpass", "Band", "Bandpass", "Bandreject", "Lowpass", "Highpass"):
    add(WAVE, f"{name}Biquad", 8000, 900.0, 0.6)
add(WAVE, "BandBiquad", 8000, 900.0, 0.6, True)
add(WAVE, "BandpassBiquad", 8000, 900.0, 0.6, True)
add(WAVE, "BassBiquad", 8000, 4.0, 500.0)
add(WAVE, "TrebleBiquad", 8000, -4.0)
add(WAVE, "EqualizerBiquad", 8000, 900.0, 3.0)
for rate in (44100, 48000):
    add(WAVE, "DeemphBiquad", rate)
for rate in (44100, 48000, 88200, 96000):
    add(WAVE, "RiaaBiquad", rate, within=2e-3)
add(WAVE.astype(np.float32), "Biquad", 0.1, 0.2, 0.3, 2.0, 0.4, 0.1)
add(WAVE, "LFilter", [1.0, 0.2, 0.1, 0.05], [2.0, 0.3, 0.0, 0.1], False)
add(WAVE, "Filtfilt", [1.0, 0.2], [1.0, 0.3])
add((WAVE * 9).astype(np.int32), "Gain", 3.0)
for unit in a.GainType:
    add(WAVE, "Vol", 2.0, unit)
add(WAVE, "Contrast")
add(WAVE, "DCShift", 0.3)
add(WAVE, "DCShift", 0.3, 0.05)
for shape in a.FadeShape:
    # MindSpore lets a logarithmic fade rise above 1.
    add(WAVE, "Fade", 60, 50, shape, within=0.04 if shape is a.FadeShape.LOGARITHMIC else 1e-5)
add(WAVE, "MuLawEncoding", 64)
add(np.arange(64), "MuLawDecoding", 64)
add(WAVE, "Overdrive", 6.0, 30.0)
for sinusoidal in (True, False):
    add(WAVE, "Phaser", 1000, delay_ms=5.0, mod_speed=2.0, sinusoidal=sinusoidal)
for modulation, interpolation in zip(a.Modulation, a.Interpolation, strict=True):
    add(WAVE, "Flanger", 500, 4.0, 10.0, 30.0, 60.0, 10.0, 25.0, modulation, interpolation)
for method in a.ResampleMethod:
    add(WAVE, "Resample", 441, 160, method, within=1e-4)
    add(WAVE, "Resample", 2, 3, method, within=1e-4)
add(WAVE, "PitchShift", 200, 3, n_fft=16, within=1e-3)
add(SPEECH[:, -3000:], "DetectPitchFrequency", 8000, win_length=5, within=1e-3)
add(np.zeros(1000), "Vad", 600)
for window in a.WindowType:
    add(WAVE, "Spectrogram", window=window, **SHORT)
for border in a.BorderType:
    add(WAVE, "Spectrogram", 15, pad_mode=border, power=1.0, normalized=True, onesided=False)
    add(SPECTRA, "ComputeDeltas", 5, border)
add(WAVE.astype(np.float32), "Spectrogram", 16, pad=3, power=0.0, center=False)
add(PAIRS, "InverseSpectrogram", **SHORT)
add(PAIRS.astype(np.float32), "InverseSpectrogram", 20, pad=2, normalized=True, **SHORT)
add(SPECTRA, "GriffinLim", n_iter=1, rand_init=False, within=1e-4, **SHORT)
add(WAVE, "SpectralCentroid", 8000, within=1e-2, **SHORT)
add(PAIRS, "TimeStretch", 5, 9, 0.8, within=1e-4)
add(PAIRS, "Magphase", 1.5)
add(SPECTRA, "AmplitudeToDB", a.ScaleType.MAGNITUDE, 2.0, 0.01, 20.0)
add(SPECTRA, "DBToAmplitude", 2.0, 0.5)
for norm, scale in zip(a.NormType, a.MelType, strict=True):
    add(SPECTRA, "MelScale", 4, 8000, 50.0, 3000.0, 9, norm, scale)
add(WAVE.astype(np.float32), "MelSpectrogram", 8000, n_mels=4, mel_scale=a.MelType.SLANEY, within=1e-4, **SHORT)
add(SPEECH[:, -900:], "MFCC", 8000, 5, within=2e-2)
add(SPEECH[:, -900:], "LFCC", 8000, 20, 5, norm=a.NormMode.NONE, log_lf=True, within=1e-3)
add(SPECTRA, "FrequencyMasking", False, 3, 2, 7.0)
add(SPECTRA, "MaskAlongAxis", 1, 2, 7.0, 2)
for center in (False, True):
    add(SPECTRA, "SlidingWindowCmn", 4, 3, center, True, within=1e-4)
CALLS.add("mel bank", lambda: a.melscale_fbanks(9, 0.0, 4000.0, 3, 8000), 1e-6)
CALLS.add("cosines", lambda: a.create_dct(3, 5, a.NormMode.ORTHO), 1e-6)
