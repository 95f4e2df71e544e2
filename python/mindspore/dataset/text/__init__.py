"""Transforms of text: normalising, tokenizing, and looking tokens up."""

from mindspore.dataset.text import transforms as transforms
from mindspore.dataset.text import utils as utils
from mindspore.dataset.text.transforms import *
from mindspore.dataset.text.utils import *
