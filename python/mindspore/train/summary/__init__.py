"""Recording a run in event files that TensorBoard shows."""

from mindspore.train.summary.summary_record import *
