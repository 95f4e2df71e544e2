"""Layers, losses and optimizers."""

from mindspore._paths import limit_star_import as _limit_star_import
from mindspore.nn import probability as probability
from mindspore.nn import utils as utils
from mindspore.nn.cell import *
from mindspore.nn.containers import *
from mindspore.nn.graph_cell import *
from mindspore.nn.layer import *
from mindspore.nn.loss import *
from mindspore.nn.optim import *
from mindspore.nn.sparse import *
from mindspore.nn.wrap import *
from mindspore.train.metrics import *

_limit_star_import(__name__)
