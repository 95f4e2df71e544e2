"""Settings of all data pipelines."""

from __future__ import annotations

import enum
import json
import os
import random
from collections.abc import Callable
from typing import Any

import numpy as np

from mindspore._native import data
from mindspore.dataset import arguments
from mindspore.dataset.debug import DebugHook, PrintMetaDataHook

_UNSEEDED = 5489


class ErrorSamplesMode(enum.IntEnum):
    """What `map` does with a row that it fails on: raise the error, repeat a good row instead, or leave it out."""

    RETURN = 0
    REPLACE = 1
    SKIP = 2


_settings: dict[str, Any] = {
    "autotune": False,
    "autotune_prefix": None,
    "debug_hooks": None,
    "error_samples_mode": ErrorSamplesMode.RETURN,
    "start_method": "fork",
}


def _set_count(name: str, argument: str, value: Any, least: int) -> None:
    _settings[name] = arguments.count(f"set_{name}", argument, value, least)


def _set_flag(name: str, argument: str, value: Any) -> None:
    _settings[name] = arguments.flag(f"set_{name}", argument, value)


def set_seed(seed: int) -> None:
    """Fixes shuffling and random transforms, and seeds `random` and `numpy.random` for the user's own."""
    seed = arguments.integer("set_seed", "seed", seed, 0)
    np.random.seed(seed)
    random.seed(seed)
    data.set_seed(seed)


def get_seed() -> int:
    """The seed of pipelines. If none was set, it is MindSpore's stand-in, 5489."""
    seed = data.get_seed()
    return _UNSEEDED if seed is None else seed


def set_num_parallel_workers(num: int) -> None:
    """Sets how many threads read and transform rows. The rows are the same for any number."""
    data.set_worker_count(arguments.count("set_num_parallel_workers", "num", num, 1))


def get_num_parallel_workers() -> int:
    """How many threads read and transform rows: by default as many as the engine has."""
    return data.worker_count()


def set_prefetch_size(size: int) -> None:
    """Sets the most batches that are computed ahead of the reader."""
    data.set_prefetch_size(arguments.count("set_prefetch_size", "size", size, 1))


def get_prefetch_size() -> int:
    """The most batches that are computed ahead of the reader."""
    return data.prefetch_size()


def set_error_samples_mode(error_samples_mode: ErrorSamplesMode) -> None:
    """Sets what `map` does with a row that it fails on. Each row that is left out gives a warning."""
    _settings["error_samples_mode"] = arguments.instance(
        "set_error_samples_mode", "error_samples_mode", error_samples_mode, ErrorSamplesMode
    )


def get_error_samples_mode() -> ErrorSamplesMode:
    """What `map` does with a row that it fails on."""
    return ErrorSamplesMode(_settings["error_samples_mode"])


def set_debug_mode(debug_mode_flag: bool, debug_hook_list: list[DebugHook] | None = None) -> None:
    """Runs pipelines one row at a time in the calling thread, with hooks around each operation of a `map`.

    The default hook prints shapes and types. Without a seed, the seed becomes 1.
    """
    is_on = arguments.flag("set_debug_mode", "debug_mode_flag", debug_mode_flag)
    hooks = [PrintMetaDataHook()] if debug_hook_list is None else debug_hook_list
    for hook in arguments.instance("set_debug_mode", "debug_hook_list", hooks, list):
        arguments.instance("set_debug_mode", "each hook", hook, DebugHook)
    _settings["debug_hooks"] = list(hooks) if is_on else None
    if is_on and data.get_seed() is None:
        set_seed(1)


def get_debug_mode() -> bool:
    """Whether debug mode is on."""
    return _settings["debug_hooks"] is not None


def set_multiprocessing_start_method(start_method: str = "fork") -> None:
    """Sets how worker processes start: "fork", or "spawn", for which the user's functions must be picklable."""
    call = "set_multiprocessing_start_method"
    _settings["start_method"] = arguments.choice(call, "start_method", start_method, ("fork", "spawn"))


def get_multiprocessing_start_method() -> str:
    """How worker processes start."""
    return str(_settings["start_method"])


def set_multiprocessing_timeout_interval(interval: int) -> None:
    """Sets after how many seconds of waiting for a worker process a warning is given."""
    _set_count("multiprocessing_timeout_interval", "interval", interval, 1)


def get_multiprocessing_timeout_interval() -> int:
    """After how many seconds of waiting for a worker process a warning is given."""
    return int(_settings.get("multiprocessing_timeout_interval", 300))


def set_enable_autotune(enable: bool, filepath_prefix: str | None = None) -> None:
    """Pipelines always tune themselves. With a prefix, each epoch writes its pipeline to `<prefix>_<rank>.json`."""
    call = "set_enable_autotune"
    arguments.flag(call, "enable", enable)
    if filepath_prefix is not None:
        prefix = os.path.abspath(arguments.instance(call, "filepath_prefix", filepath_prefix, str))
        if enable and (not filepath_prefix or os.path.isdir(prefix) or not os.access(os.path.dirname(prefix), os.W_OK)):
            raise RuntimeError(f"{call}: 'filepath_prefix' must be a file name in a writable folder, got {prefix!r}")
        filepath_prefix = prefix if enable else None
    _settings.update(autotune=enable, autotune_prefix=filepath_prefix)


def get_enable_autotune() -> bool:
    """What `set_enable_autotune` was given."""
    return bool(_settings["autotune"])


def set_video_backend(backend: str) -> None:
    """Chooses where videos are decoded. There is only "CPU"."""
    if arguments.choice("set_video_backend", "backend", backend, ("CPU", "Ascend")) != "CPU":
        raise NotImplementedError("set_video_backend: only 'CPU' is supported")


def get_video_backend() -> str:
    """Where videos are decoded."""
    return "CPU"


def load(file: str) -> None:
    """Takes the settings in a JSON file, such as `numParallelWorkers`, `opConnectorSize` and `seed`."""
    setters: dict[str, Callable[[Any], None]] = {
        "numParallelWorkers": set_num_parallel_workers,
        "opConnectorSize": set_prefetch_size,
        "seed": set_seed,
        "monitorSamplingInterval": set_monitor_sampling_interval,
        "fast_recovery": set_fast_recovery,
        "debug_mode_flag": set_debug_mode,
        "error_samples_mode": lambda mode: set_error_samples_mode(ErrorSamplesMode(mode)),
    }
    try:
        with open(file, encoding="utf-8-sig") as stream:
            given = dict(json.load(stream))
    except (OSError, ValueError, TypeError) as error:
        raise RuntimeError(f"load: cannot read the settings in {file!r}: {error}") from error
    for name in setters.keys() & given.keys():
        setters[name](given[name])


# The rest are tuning hints for MindSpore's own machinery. They are only recorded.


def set_auto_num_workers(enable: bool) -> None:
    """A hint that is only recorded."""
    _set_flag("auto_num_workers", "enable", enable)


def get_auto_num_workers() -> bool:
    """What `set_auto_num_workers` recorded."""
    return bool(_settings.get("auto_num_workers", False))


def set_auto_offload(offload: bool) -> None:
    """A hint that is only recorded."""
    _set_flag("auto_offload", "offload", offload)


def get_auto_offload() -> bool:
    """What `set_auto_offload` recorded."""
    return bool(_settings.get("auto_offload", False))


def set_autotune_interval(interval: int) -> None:
    """A hint that is only recorded."""
    _set_count("autotune_interval", "interval", interval, 0)


def get_autotune_interval() -> int:
    """What `set_autotune_interval` recorded."""
    return int(_settings.get("autotune_interval", 0))


def set_callback_timeout(timeout: int) -> None:
    """A hint that is only recorded."""
    _set_count("callback_timeout", "timeout", timeout, 1)


def get_callback_timeout() -> int:
    """What `set_callback_timeout` recorded."""
    return int(_settings.get("callback_timeout", 60))


def set_enable_shared_mem(enable: bool) -> None:
    """A hint that is only recorded."""
    _set_flag("enable_shared_mem", "enable", enable)


def get_enable_shared_mem() -> bool:
    """What `set_enable_shared_mem` recorded."""
    return bool(_settings.get("enable_shared_mem", True))


def set_enable_watchdog(enable: bool) -> None:
    """A hint that is only recorded."""
    _set_flag("enable_watchdog", "enable", enable)


def get_enable_watchdog() -> bool:
    """What `set_enable_watchdog` recorded."""
    return bool(_settings.get("enable_watchdog", True))


def set_fast_recovery(fast_recovery: bool) -> None:
    """A hint that is only recorded."""
    _set_flag("fast_recovery", "fast_recovery", fast_recovery)


def get_fast_recovery() -> bool:
    """What `set_fast_recovery` recorded."""
    return bool(_settings.get("fast_recovery", True))


def set_monitor_sampling_interval(interval: int) -> None:
    """A hint that is only recorded."""
    _set_count("monitor_sampling_interval", "interval", interval, 1)


def get_monitor_sampling_interval() -> int:
    """What `set_monitor_sampling_interval` recorded."""
    return int(_settings.get("monitor_sampling_interval", 1000))


def set_numa_enable(numa_enable: bool) -> None:
    """A hint that is only recorded."""
    _set_flag("numa_enable", "numa_enable", numa_enable)


def get_numa_enable() -> bool:
    """What `set_numa_enable` recorded."""
    return bool(_settings.get("numa_enable", False))


def set_sending_batches(batch_num: int) -> None:
    """A hint that is only recorded."""
    _set_count("sending_batches", "batch_num", batch_num, 0)
