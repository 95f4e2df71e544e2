"""The linear assignment problem."""

from __future__ import annotations

from mindspore._native import optimize
from mindspore.common.tensor import Tensor


def linear_sum_assignment(
    cost_matrix: Tensor, maximize: bool, dimension_limit: Tensor | None = None
) -> tuple[Tensor, Tensor]:
    """The rows and columns of the pairing with the least sum of costs, or the greatest.

    Only the first `dimension_limit` columns take part, and -1 stands for the pairs that are lost by that.
    """
    return optimize.linear_sum_assignment(cost_matrix, maximize, dimension_limit)
