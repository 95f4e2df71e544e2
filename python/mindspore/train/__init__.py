"""Training, evaluation and checkpoints."""

from mindspore._paths import limit_star_import as _limit_star_import
from mindspore.train.amp import *
from mindspore.train.callback import *
from mindspore.train.loss_scale_manager import *
from mindspore.train.metrics import *
from mindspore.train.model import *
from mindspore.train.serialization import *
from mindspore.train.summary import *

_limit_star_import(__name__)
