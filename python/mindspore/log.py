"""Logging for programs, to standard error. `GLOG_v` sets the level: 0 for debug to 4 for critical, and 2 by default."""

from __future__ import annotations

import logging
import os

__all__ = ["get_level", "get_log_config"]

_LEVELS = {"0": logging.DEBUG, "1": logging.INFO, "2": logging.WARNING, "3": logging.ERROR, "4": logging.CRITICAL}

# Other libraries read this variable too, and give it a wider range.
_level = os.environ.get("GLOG_v", "2")  # noqa: SIM112
_level = _level if _level in _LEVELS else "2"

_handler = logging.StreamHandler()
_handler.setFormatter(logging.Formatter("[%(levelname)s] %(asctime)s [%(filename)s:%(lineno)d] %(message)s"))
_logger = logging.getLogger("mindspore")
_logger.setLevel(_LEVELS[_level])
_logger.addHandler(_handler)
_logger.propagate = False

debug = _logger.debug
info = _logger.info
warning = _logger.warning
error = _logger.error
critical = _logger.critical
exception = _logger.exception


def get_level() -> str:
    """The level, from "0" for debug to "4" for critical."""
    return _level


def get_log_config() -> dict[str, str]:
    """The settings in effect, by the names of MindSpore's environment variables."""
    return {"GLOG_v": _level, "GLOG_logtostderr": "1"}
