# Written by scripts/write_stubs.py.
from mindspore._native import Tensor

def surface_distances(y_pred: Tensor, y: Tensor, distance_metric: str, /) -> Tensor: ...
