"""Losses as cells."""

from mindspore.nn.loss.classes import *
from mindspore.nn.loss.loss import *
