"""Mixed precision: computing in 16 bits while the parameters stay in 32, and scaling the loss to suit."""

from mindspore.amp._scalers import *
from mindspore.train.amp import *
from mindspore.train.loss_scale_manager import *
