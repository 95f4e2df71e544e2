"""Quasi-Newton minimisation."""

from __future__ import annotations

import math
from collections.abc import Callable, Mapping, Sequence
from typing import Any, NamedTuple

from mindspore._native import optimize
from mindspore.common.tensor import Tensor
from mindspore.scipy.optimize.line_search import objective

_COMMON_OPTIONS: dict[str, Any] = {"gtol": 1e-5, "norm": math.inf, "maxiter": None, "line_search_maxiter": 20}
_OPTIONS = {
    "BFGS": _COMMON_OPTIONS,
    "LBFGS": {**_COMMON_OPTIONS, "history_size": 20, "ftol": 2.220446049250313e-09, "maxfun": None, "maxgrad": None},
}


class OptimizeResults(NamedTuple):
    """What `minimize` found.

    `status` is 0 for convergence, 1 and 2 for too many iterations and evaluations, 3 and 5 for a line search that
    found no step or took too many, and -1 for a value or gradient that is not finite.
    """

    x: Tensor
    success: bool
    status: int
    fun: float
    jac: Tensor
    hess_inv: Tensor | None
    nfev: int
    njev: int
    nit: int


def minimize(
    func: Callable[..., Any],
    x0: Tensor,
    args: Sequence[Any] = (),
    method: str | None = None,
    jac: Callable[..., Any] | None = None,
    hess: Any = None,
    hessp: Any = None,
    bounds: Any = None,
    constraints: Any = (),
    tol: float | None = None,
    callback: Callable[[Tensor], Any] | None = None,
    options: Mapping[str, Any] | None = None,
) -> OptimizeResults:
    """Finds a local minimum of `func(x, *args)` from the vector `x0`, by the method "BFGS" or "LBFGS".

    The gradient is `jac(x, *args)`, or else automatic. The search ends when its `norm` falls to `gtol`, which `tol`
    also sets, or after `maxiter` steps. LBFGS also has the options `history_size`, `ftol`, `maxfun` and `maxgrad`.
    """
    defaults = _OPTIONS.get(str(method).upper())
    if defaults is None:
        raise ValueError(f"minimize: 'method' must be 'BFGS' or 'LBFGS', got {method!r}")
    for name, value in ("hess", hess), ("hessp", hessp), ("bounds", bounds), ("constraints", constraints or None):
        if value is not None:
            raise NotImplementedError(f"minimize: the method {method} does not support '{name}'")
    if not isinstance(args, tuple | list):
        raise TypeError(f"minimize: 'args' must be a tuple, got {args!r}")
    if unknown := sorted(set(options or ()) - set(defaults)):
        raise TypeError(f"minimize: the options of {method} are {sorted(defaults)}, got {unknown}")
    tolerances = {} if tol is None else {name: tol for name in ("gtol", "ftol") if name in defaults}
    given = {name: value for name, value in (options or {}).items() if value is not None}
    chosen: dict[str, Any] = defaults | tolerances | given
    evaluations = min((chosen[name] for name in ("maxfun", "maxgrad") if chosen.get(name) is not None), default=None)
    (x, fun, gradient), status, hess_inv, nit, nfev = optimize.minimize(
        objective(func, jac, args),
        x0,
        chosen.get("history_size"),
        callback,
        chosen["gtol"],
        chosen["norm"],
        chosen.get("ftol", 0),
        chosen["maxiter"],
        evaluations,
        chosen["line_search_maxiter"],
    )
    return OptimizeResults(x, status == 0, status, fun, gradient, hess_inv, nfev, nfev, nit)
