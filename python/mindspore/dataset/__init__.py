"""Data pipelines: sources, the operations on them, and transforms."""

from mindspore.dataset import config, transforms, vision
from mindspore.dataset.iterators import DictIterator, TupleIterator
from mindspore.dataset.pipeline import Dataset
from mindspore.dataset.sources import FashionMnistDataset, GeneratorDataset, MnistDataset, NumpySlicesDataset

__all__ = [
    "Dataset",
    "DictIterator",
    "FashionMnistDataset",
    "GeneratorDataset",
    "MnistDataset",
    "NumpySlicesDataset",
    "TupleIterator",
    "config",
    "transforms",
    "vision",
]
