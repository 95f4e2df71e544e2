"""Interfaces that MindSpore marks as experimental."""

from mindspore.experimental import optim as optim
