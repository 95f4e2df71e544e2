"""Transforms of sound: waveforms and spectrograms."""

from mindspore.dataset.audio import transforms as transforms
from mindspore.dataset.audio import utils as utils
from mindspore.dataset.audio.transforms import *
from mindspore.dataset.audio.utils import *
