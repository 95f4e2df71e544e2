"""Operations on tensors, as functions and as operator classes."""

from mindspore._paths import limit_star_import as _limit_star_import
from mindspore.ops.aliases import *
from mindspore.ops.collectives import *
from mindspore.ops.composite import *
from mindspore.ops.control import *
from mindspore.ops.custom import *
from mindspore.ops.feeding import *
from mindspore.ops.function import *
from mindspore.ops.linalg import *
from mindspore.ops.neural import *
from mindspore.ops.primitives import *
from mindspore.ops.rules import *
from mindspore.ops.sparse import *
from mindspore.ops.summary import *
from mindspore.ops.updates import *

# These two re-export the names above, so they come last.
from mindspore.ops import functional as functional  # isort: skip
from mindspore.ops import operations as operations  # isort: skip

_limit_star_import(__name__)
