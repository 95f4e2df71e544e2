"""Losses as cells."""

from mindspore.nn.loss.loss import *
from mindspore.nn.loss.loss import __all__ as __all__
