"""Functions and operators on sparse tensors."""

from mindspore.ops.sparse.elementwise import *
from mindspore.ops.sparse.matrices import *
