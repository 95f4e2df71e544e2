"""Hooks into the training loop."""

from mindspore.train.callback._callback import Callback, LambdaCallback, RunContext
from mindspore.train.callback._callback import InternalCallbackParam as _InternalCallbackParam  # noqa: F401
from mindspore.train.callback._checkpoint import CheckpointConfig, ModelCheckpoint
from mindspore.train.callback._monitors import History, LossMonitor, TimeMonitor
from mindspore.train.callback._resuming import BackupAndRestore, OnRequestExit
from mindspore.train.callback._steering import EarlyStopping, LearningRateScheduler, ReduceLROnPlateau
from mindspore.train.callback._summary import SummaryCollector

__all__ = [
    "BackupAndRestore",
    "Callback",
    "CheckpointConfig",
    "EarlyStopping",
    "History",
    "LambdaCallback",
    "LearningRateScheduler",
    "LossMonitor",
    "ModelCheckpoint",
    "OnRequestExit",
    "ReduceLROnPlateau",
    "RunContext",
    "SummaryCollector",
    "TimeMonitor",
]
