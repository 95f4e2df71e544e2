import numpy as np
import pytest
import scipy.optimize

import mindspore as ms
import mindspore.scipy.optimize.linear_sum_assignment as linear_sum_assignment
from mindspore import Tensor
from mindspore.scipy.optimize import line_search, minimize

METHODS = pytest.mark.parametrize("method", ["BFGS", "LBFGS"])


def rosenbrock(x, stiffness=100):
    return (stiffness * (x[1:] - x[:-1] ** 2) ** 2 + (1 - x[:-1]) ** 2).sum()


@METHODS
@pytest.mark.parametrize("dtype", [np.float32, np.float64])
@pytest.mark.parametrize("size", [2, 12])
def test_minimize_finds_the_minimum(method, dtype, size):
    visited = []
    found = minimize(
        rosenbrock, Tensor(np.zeros(size, dtype)), (10,), method, callback=visited.append, options={"gtol": 1e-4}
    )
    assert found.success and found.status == 0
    assert found.x.asnumpy().dtype == dtype
    np.testing.assert_allclose(found.x.asnumpy(), 1, atol=1e-3)
    assert found.fun == pytest.approx(0, abs=1e-6)
    assert len(visited) == found.nit <= found.nfev


def test_bfgs_takes_about_as_many_evaluations_as_scipy():
    start = np.linspace(-1, 1, 8)
    theirs = scipy.optimize.minimize(rosenbrock, start, jac=scipy.optimize.rosen_der, method="BFGS")
    ours = minimize(
        rosenbrock, Tensor(start), method="BFGS", jac=lambda x: Tensor(scipy.optimize.rosen_der(x.asnumpy()))
    )
    assert ours.success and ours.nfev < 1.5 * theirs.nfev
    assert np.linalg.eigvalsh(ours.hess_inv.asnumpy()).min() > 0


@METHODS
def test_minimize_tells_why_it_gave_up(method):
    start = Tensor([-1.0, 2.0])
    stopped = minimize(rosenbrock, start, method=method, options={"maxiter": 2})
    assert (stopped.success, stopped.status, stopped.nit) == (False, 1, 2)
    assert minimize(lambda x: x.sum() * np.nan, start, method=method).status == -1
    assert minimize(lambda x: x.sum(), start, method=method).status == 5


@METHODS
def test_minimize_steps_back_from_where_the_function_is_undefined(method):
    found = minimize(lambda x: (20 * x - x.log()).sum(), Tensor([0.5], ms.float64), method=method)
    assert found.x.item() == pytest.approx(0.05, rel=1e-4)


def test_minimize_refuses_bad_arguments():
    start = Tensor([0.0, 0.0])
    with pytest.raises(ValueError, match="'method' must be"):
        minimize(rosenbrock, start)
    with pytest.raises(NotImplementedError, match="'bounds'"):
        minimize(rosenbrock, start, method="BFGS", bounds=[(0, 1)] * 2)
    with pytest.raises(TypeError, match="history_size"):
        minimize(rosenbrock, start, method="BFGS", options={"history_size": 3})
    with pytest.raises(ValueError, match="one real number"):
        minimize(lambda x: x, start, method="BFGS")
    with pytest.raises(ZeroDivisionError):
        minimize(lambda x: 1 / 0, start, method="BFGS")


@pytest.mark.parametrize("length", [1e-4, 1e-2, 1.0])
def test_line_search_meets_the_wolfe_conditions(length):
    start = np.array([-1.2, 1.0])
    gradient = scipy.optimize.rosen_der(start)
    way = -length * gradient
    found = line_search(rosenbrock, Tensor(start), Tensor(way), c2=0.1)
    end = start + found.a_k * way
    assert not found.failed
    assert found.f_k == pytest.approx(rosenbrock(end))
    assert found.f_k <= rosenbrock(start) + 1e-4 * found.a_k * gradient @ way
    assert abs(scipy.optimize.rosen_der(end) @ way) <= 0.1 * abs(gradient @ way)
    assert line_search(rosenbrock, Tensor(start), Tensor(-way)).failed


@pytest.mark.parametrize("maximize", [False, True])
@pytest.mark.parametrize("shape", [(1, 1), (30, 30), (7, 20), (20, 7), (0, 3)], ids=str)
def test_assignment_matches_scipy(shape, maximize):
    costs = np.random.default_rng(0).standard_normal(shape)
    found = linear_sum_assignment(Tensor(costs), maximize)
    np.testing.assert_array_equal([x.asnumpy() for x in found], scipy.optimize.linear_sum_assignment(costs, maximize))
    tied = costs.round().astype(np.int32)
    rows, columns = (x.asnumpy() for x in linear_sum_assignment(Tensor(tied), maximize))
    assert tied[rows, columns].sum() == tied[scipy.optimize.linear_sum_assignment(tied, maximize)].sum()


def test_assignment_with_a_limit_or_forbidden_pairs():
    found = linear_sum_assignment(Tensor([[3.0, 9, 0], [9, 9, 0], [9, 2, 0]]), False, Tensor(2))
    assert [x.tolist() for x in found] == [[0, 2, -1], [0, 1, -1]]
    assert linear_sum_assignment(Tensor([[np.inf, 5], [1, 0]]), False)[1].tolist() == [1, 0]
    with pytest.raises(ValueError, match="finite cost"):
        linear_sum_assignment(Tensor([[np.inf, np.inf], [1, 0]]), False)
    with pytest.raises(ValueError, match="NaN"):
        linear_sum_assignment(Tensor([[np.nan]]), False)
