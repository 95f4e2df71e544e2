"""Optimizers and learning rates."""

from mindspore.nn.dynamic_lr import *
from mindspore.nn.learning_rate_schedule import *
from mindspore.nn.optim.adam import *
from mindspore.nn.optim.adaptive import *
from mindspore.nn.optim.layerwise import *
from mindspore.nn.optim.momentum import *
from mindspore.nn.optim.optimizer import *
from mindspore.nn.optim.sgd import *
