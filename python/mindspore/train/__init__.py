"""Training, evaluation and checkpoints."""

from mindspore.train.amp import *
from mindspore.train.callback import *
from mindspore.train.loss_scale_manager import *
from mindspore.train.metrics import *
from mindspore.train.model import *
from mindspore.train.serialization import *
from mindspore.train.summary import *
