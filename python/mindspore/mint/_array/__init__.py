"""Creation, shape, indexing, sorting and random functions."""

from mindspore.mint._array.creation import *
from mindspore.mint._array.indexing import *
from mindspore.mint._array.layout import *
from mindspore.mint._array.sampling import *
