"""Where the time goes."""

from mindspore.profiler.profiler import Profiler, ProfilerActivity, profile, tensorboard_trace_handler
from mindspore.profiler.schedule import ProfilerAction, schedule

__all__ = ["Profiler", "ProfilerAction", "ProfilerActivity", "profile", "schedule", "tensorboard_trace_handler"]
