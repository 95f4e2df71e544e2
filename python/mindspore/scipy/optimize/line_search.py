"""The search for a step along a line."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

from mindspore._native import optimize
from mindspore.common.differentiation import value_and_grad
from mindspore.common.tensor import Tensor


class LineSearchResults(NamedTuple):
    """The step `a_k` that `line_search` found, with the value and gradient there. `status` is as for `minimize`."""

    failed: bool
    nit: int
    nfev: int
    ngev: int
    k: int
    a_k: float
    f_k: float
    g_k: Tensor
    status: int


def objective(func: Callable[..., Any], jac: Callable[..., Any] | None, args: Sequence[Any]) -> Callable[[Tensor], Any]:
    """A function that gives the value and the gradient."""

    def value(x: Tensor) -> Tensor:
        result = func(x, *args)
        return result if isinstance(result, Tensor) or jac is None else Tensor(result, x.dtype)

    return value_and_grad(value) if jac is None else lambda x: (value(x), jac(x, *args))


def line_search(
    f: Callable[..., Any],
    xk: Tensor,
    pk: Tensor,
    jac: Callable[..., Any] | None = None,
    gfk: Tensor | None = None,
    old_fval: float | None = None,
    old_old_fval: float | None = None,
    c1: float = 0.0001,
    c2: float = 0.9,
    maxiter: int = 20,
) -> LineSearchResults:
    """Finds a step from `xk` along `pk` that meets the strong Wolfe conditions with the constants `c1` and `c2`.

    `old_fval` and `gfk` spare the evaluation at `xk`, and `old_old_fval`, the value before, sets the first step.
    """
    (_, f_k, g_k), status, a_k, nit, nfev = optimize.line_search(
        objective(f, jac, ()), xk, pk, gfk, old_fval, old_old_fval, c1, c2, maxiter
    )
    return LineSearchResults(status != 0, nit, nfev, nfev, nit + 1, a_k, f_k, g_k, status)
