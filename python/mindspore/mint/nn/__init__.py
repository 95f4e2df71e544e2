"""Layers with PyTorch's conventions."""

from mindspore.mint.nn import functional as functional
from mindspore.mint.nn._activation import *
from mindspore.mint.nn._layers import *
from mindspore.mint.nn._loss import *
from mindspore.mint.nn._normalization import *
from mindspore.mint.nn._spatial import *
