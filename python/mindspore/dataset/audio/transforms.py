"""All transforms of sound."""

from mindspore.dataset.audio._spectra import *  # noqa: F403
from mindspore.dataset.audio._waveforms import *  # noqa: F403
