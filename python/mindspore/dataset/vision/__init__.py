"""Transforms of images: PIL images, or arrays of height x width with or without a last axis of channels."""

from mindspore.dataset.vision import transforms as transforms
from mindspore.dataset.vision import utils as utils
from mindspore.dataset.vision.transforms import *
from mindspore.dataset.vision.utils import *
