"""rustspore: the MindSpore API on a Rust engine. It is independent of Huawei and of the MindSpore project."""

from mindspore import context as context
from mindspore import dataset as dataset
from mindspore import nn as nn
from mindspore import ops as ops
from mindspore import profiler as profiler
from mindspore import train as train
from mindspore.common import *
from mindspore.context import *
from mindspore.train.model import *
from mindspore.train.serialization import *

__version__ = "2.10.0"
"""The version of the MindSpore API that this package provides."""
