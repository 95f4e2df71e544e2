"""Gradient accumulation. MindSpore's other ways to speed up training change the model or need several devices."""

from mindspore.boost.boost import *
from mindspore.boost.grad_accumulation import *
