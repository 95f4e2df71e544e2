"""Operators that update a weight and its optimizer state in place. Each gives the new values."""

from mindspore.ops.updates._dense import *
from mindspore.ops.updates._rows import *
