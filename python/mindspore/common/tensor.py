"""The Tensor class."""

from __future__ import annotations

from typing import Any

import numpy as np
from numpy.typing import NDArray

from mindspore import _native
from mindspore._native import arithmetic, arrays, creation

__all__ = ["Tensor"]


class Tensor(_native.TensorBase):
    """An n-dimensional array of one dtype. The data is copied."""

    def __init__(self, input_data: Any, dtype: _native.Type | None = None) -> None:
        if isinstance(input_data, Tensor):
            data = creation.copy(input_data)
        else:
            data = arrays.copy_numpy(np.asarray(input_data))
            if dtype is None and data.dtype is _native.Float64 and not isinstance(input_data, np.ndarray | np.generic):
                dtype = _native.Float32
        self._become(data if dtype is None else arithmetic.cast(data, dtype))

    def asnumpy(self) -> NDArray[Any]:
        """A NumPy array that shares this tensor's memory."""
        return arrays.asnumpy(self)


_native.set_result_class(Tensor)
