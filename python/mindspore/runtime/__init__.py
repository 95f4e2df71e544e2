"""Streams, events, memory figures and settings of execution."""

from mindspore.runtime.executor import *
from mindspore.runtime.memory import *
from mindspore.runtime.stream import *
