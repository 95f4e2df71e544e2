import numpy as np
import scipy.fft
from op_cases import COMPLEX, FLOATS, SIGNED, Call, OpCase, Raises, randn

import mindspore as ms
import mindspore.numpy as mnp
import mindspore.scipy.fft as msf
from mindspore import ops

X = randn(2, 5, 6)
SPREADS = {"special": "which terms an infinity turns into NaN depends on the algorithm"}
ALONG_ONE = [Call(X), Call(X, 7, 1, "ortho"), Call(X, 4, -1, "forward"), Call(randn(67)), Call(X, 1, 0)]
ALONG_TWO = [Call(X), Call(X, (3, 7), (2, 0), "ortho"), Call(X, (6, 4), (-2, -1), "forward")]
ALONG_MANY = [Call(X, None, (1, 2)), Call(X), Call(X, (4, 7)), Call(X, (3,), (1,), "ortho")]


def real_result(dtype):
    return ms.float64 if dtype in (ms.float64, ms.complex128) else ms.float32


def complex_result(dtype):
    return ms.complex128 if dtype in (ms.float64, ms.complex128) else ms.complex64


def parts(transform):
    """The gradient checks need real results."""

    def split(*args):
        result = transform(*args)
        return (result.real, result.imag) if isinstance(result, np.ndarray) else (result.real(), result.imag())

    return split


def transform_cases(family, suffix):
    name, ends_real = family + suffix, family in ("irfft", "hfft")
    samples = {"": ALONG_ONE, "2": ALONG_TWO, "n": ALONG_MANY}[suffix]
    spellings, reference = [getattr(ops, name), getattr(mnp.fft, name)], getattr(scipy.fft, name)
    dtypes = FLOATS + SIGNED + (() if family in ("rfft", "ihfft") else COMPLEX)
    errors = [
        Raises(ValueError, "at least 1", Call(X, (2, 0) if suffix else 0)),
        Raises(ValueError, "'dim' must be in", Call(X, None, (0, 3) if suffix else 3)),
        Raises(ValueError, "'norm' must be", Call(X, norm="both")),
    ]
    if ends_real:
        return [OpCase(name, spellings, reference, samples, dtypes, real_result, errors, SPREADS, 4)]
    return [
        OpCase(name, spellings, reference, samples, dtypes, complex_result, errors, SPREADS, 4),
        OpCase(
            f"{name}_parts", [parts(spellings[0])], parts(reference), samples, FLOATS[:2], skip=SPREADS, looseness=4
        ),
    ]


def cosine_case(name, samples):
    return OpCase(
        name,
        [getattr(msf, name)],
        lambda *args: getattr(scipy.fft, name)(*args, norm="ortho"),
        samples,
        FLOATS + SIGNED + COMPLEX,
        lambda dtype: dtype if dtype in COMPLEX else real_result(dtype),
        [Raises(ValueError, "'type' must be 2", Call(X, 3)), Raises(ValueError, "'norm'", Call(X, norm="forward"))],
        SPREADS,
        4,
    )


def stft(x, size, hop=None, width=None, window=None, center=True, mode="REFLECT", normalized=False, onesided=None):
    width, hop = width or size, hop or size // 4
    window = np.pad(np.ones(width) if window is None else window, ((size - width) // 2, (size - width + 1) // 2))
    if center:
        x = np.pad(x, [(0, 0)] * (x.ndim - 1) + [(size // 2,) * 2], mode.lower())
    frames = np.lib.stride_tricks.sliding_window_view(x, size, -1)[..., ::hop, :] * window
    spectra = (scipy.fft.fft if onesided is False else scipy.fft.rfft)(frames, norm="ortho" if normalized else None)
    return np.stack([spectra.real, spectra.imag], -1).swapaxes(-2, -3)


def with_size(x, rank, inverse, real, norm="backward", onesided=True, sizes=None):
    name = ("i" if inverse else "") + ("rfftn" if real and onesided else "fftn")
    result = getattr(scipy.fft, name)(x, sizes, range(-rank, 0), norm)
    return result.real if real and inverse else result


def with_size_case(name, samples, dtypes, result, errors=()):
    spellings = [lambda x, *args: ops.FFTWithSize(*args)(x)]
    return OpCase(f"FFTWithSize_{name}", spellings, with_size, samples, dtypes, result, errors, SPREADS, 4)


CASES = [
    *(
        case
        for family in ("fft", "ifft", "rfft", "irfft", "hfft", "ihfft")
        for suffix in ("", "2", "n")
        for case in transform_cases(family, suffix)
    ),
    *(cosine_case(name, [Call(X), Call(X, 2, 7, 1), Call(X, 2, 1)]) for name in ("dct", "idct")),
    *(cosine_case(name, [Call(X, 2, None, (1, 2)), Call(X), Call(X, 2, (4, 7))]) for name in ("dctn", "idctn")),
    *(
        OpCase(
            name,
            [getattr(ops, name), getattr(mnp.fft, name)],
            getattr(np.fft, name),
            [Call(X, (1, 2)), Call(X), Call(X, 1)],
            FLOATS + SIGNED + COMPLEX,
            errors=[Raises(ValueError, "'dim' must be in", Call(X, 3))],
        )
        for name in ("fftshift", "ifftshift")
    ),
    *(
        OpCase(
            name,
            [getattr(ops, name), getattr(mnp.fft, name)],
            getattr(np.fft, name),
            [Call(6), Call(7, 0.25), Call(1)],
            [ms.float32],
            errors=[Raises(ValueError, "'n' must be at least 1", Call(0))],
        )
        for name in ("fftfreq", "rfftfreq")
    ),
    OpCase(
        "stft",
        [ops.stft],
        stft,
        [
            Call(randn(2, 30), 8),
            Call(randn(23), 4, 7),
            Call(randn(9), 8, 99, 8, None, False),
            Call(randn(31), 9, 4, 6, randn(6), True, "CONSTANT", True),
            Call(randn(2, 30), 8, 3, 8, randn(8), False, "REFLECT", False, False),
        ],
        FLOATS,
        real_result,
        [
            Raises(ValueError, "'n_fft' must be in [1, 5]", Call(randn(5), 8, center=False)),
            Raises(ValueError, "'hop_length'", Call(randn(30), 8, 0)),
            Raises(ValueError, "'pad_mode'", Call(randn(30), 8, pad_mode="wrap")),
        ],
        SPREADS,
    ),
    OpCase(
        "STFT",
        [lambda x, window: ops.STFT(8, 3, 6, True, True, False)(x, window)],
        lambda x, window: stft(x, 8, 3, 6, window, False, normalized=True),
        [Call(randn(2, 30), randn(6))],
        FLOATS[:2],
        skip=SPREADS,
    ),
    with_size_case("complex", [Call(X, 2, False, False), Call(X, 3, True, False, "ortho")], COMPLEX, None),
    with_size_case(
        "from_real",
        [Call(X, 2, False, True), Call(X, 1, False, True, "forward", False)],
        FLOATS[:2],
        complex_result,
        [
            Raises(TypeError, "complex dtype", Call(X, 1, True, True)),
            Raises(ValueError, "1, 2 or 3", Call(X, 4, True, True)),
        ],
    ),
    with_size_case(
        "to_real",
        [
            Call(X, 1, True, True),
            Call(X, 2, True, True, "ortho", True, (5, 11)),
            Call(X, 2, True, True, "ortho", False),
        ],
        COMPLEX,
        real_result,
    ),
]
