"""Optimizers and learning-rate schedulers in PyTorch's manner."""

from mindspore.experimental.optim import lr_scheduler as lr_scheduler
from mindspore.experimental.optim._optimizers import *
from mindspore.experimental.optim.optimizer import Optimizer as Optimizer

from mindspore._paths import add_paths as _add_paths  # isort: skip

_add_paths(__name__, {"": "adadelta adagrad adam adamax adamw asgd nadam radam rmsprop rprop sgd"})
