"""rustspore: the MindSpore API on a Rust engine. It is independent of Huawei and of the MindSpore project."""

import importlib as _importlib
import typing as _typing
from types import ModuleType as _ModuleType

# First, as any other import may fail obscurely in a mixed installation.
from mindspore import _installation as _installation
from mindspore import _pillow as _pillow
from mindspore import communication as communication
from mindspore import context as context
from mindspore import nn as nn
from mindspore import ops as ops
from mindspore import profiler as profiler
from mindspore import train as train
from mindspore._paths import limit_star_import as _limit_star_import
from mindspore.common import *
from mindspore.common.differentiation import _no_grad as _no_grad
from mindspore.common.dtype import bool as bool
from mindspore.common.dtype import float as float
from mindspore.common.dtype import int as int
from mindspore.context import *
from mindspore.profiler import Profiler as Profiler
from mindspore.train.amp import build_train_network as build_train_network
from mindspore.train.callback import *
from mindspore.train.loss_scale_manager import *
from mindspore.train.metrics import *
from mindspore.train.model import *
from mindspore.train.serialization import *
from mindspore.train.summary import *
from mindspore.version import __version__ as __version__

if _typing.TYPE_CHECKING:
    from mindspore import amp as amp
    from mindspore import boost as boost
    from mindspore import dataset as dataset
    from mindspore import device_context as device_context
    from mindspore import experimental as experimental
    from mindspore import hal as hal
    from mindspore import log as log
    from mindspore import mindrecord as mindrecord
    from mindspore import mint as mint
    from mindspore import numpy as numpy
    from mindspore import onnx as onnx
    from mindspore import runtime as runtime
    from mindspore import scipy as scipy
    from mindspore import utils as utils

_IMPORTED_ON_FIRST_USE = {
    "amp", "boost", "dataset", "device_context", "experimental", "hal", "log", "mindrecord", "mint", "numpy", "onnx",
    "runtime", "scipy", "utils",
}  # fmt: skip
_limit_star_import(__name__, hidden=("bool", "float", "int"), modules=("context", "dtype", "nn", "ops", "train"))


def __getattr__(name: str) -> _ModuleType:
    if name not in _IMPORTED_ON_FIRST_USE:
        raise AttributeError(f"module 'mindspore' has no attribute '{name}'")
    return _importlib.import_module(f"mindspore.{name}")


def __dir__() -> list[str]:
    return sorted({*globals(), *_IMPORTED_ON_FIRST_USE})
