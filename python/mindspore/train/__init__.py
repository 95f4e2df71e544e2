"""Training, evaluation and checkpoints."""

from mindspore.train.callback import *
from mindspore.train.metrics import *
from mindspore.train.model import *
from mindspore.train.serialization import *
