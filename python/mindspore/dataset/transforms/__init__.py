"""Transforms of any column. Each can be given to `Dataset.map`, or called on an array."""

from mindspore.dataset.transforms import transforms as transforms
from mindspore.dataset.transforms._base import TensorOperation as TensorOperation
from mindspore.dataset.transforms._base import native_steps as native_steps
from mindspore.dataset.transforms.transforms import *
