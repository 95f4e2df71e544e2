"""The operator classes of `mindspore.ops`, conventionally imported as `P`."""

from mindspore.ops.composite import *  # noqa: F403
from mindspore.ops.neural import *  # noqa: F403
from mindspore.ops.primitives import *  # noqa: F403
