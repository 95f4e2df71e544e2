"""The paths under which older programs import the datasets and their iterators."""

import sys

import mindspore.dataset as datasets
from mindspore.dataset import *
from mindspore.dataset import iterators, samplers

for _name, _module in {"datasets": datasets, "iterators": iterators, "samplers": samplers}.items():
    sys.modules[f"{__name__}.{_name}"] = _module
