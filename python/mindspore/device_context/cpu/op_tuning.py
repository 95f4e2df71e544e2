"""Tuning of the CPU kernels."""

from mindspore import context

__all__ = ["threads_num"]


def threads_num(num: int) -> None:
    """Sets the number of threads, up to that of the processors."""
    context._set("threads_num", runtime_num_threads=num)
