"""The path under which older programs import `mindspore.dataset.config`."""

import sys

from mindspore.dataset import config

sys.modules[f"{__name__}.config"] = config
