import cvxpy as cp
import numpy as np
import pytest

from rebalance.solvers import liblinear


def oracle(x, positive, costs, power):
    w, b = cp.Variable(x.shape[1]), cp.Variable()
    loss = cp.pos(1 - cp.multiply(np.where(positive, 1, -1), x @ w + b))
    problem = cp.Problem(cp.Minimize(cp.sum_squares(w) + b**2 + costs @ (loss if power == 1 else cp.square(loss))))
    problem.solve(cp.CLARABEL, tol_gap_abs=1e-11, tol_gap_rel=1e-11, tol_feas=1e-11)
    return problem.value, w.value, float(b.value)


@pytest.mark.parametrize("labels", [[True, False, False], [False, True, True], [False] * 3, [True] * 3])
def test_liblinear_solves_the_papers_problem_for_any_label_order(labels):
    x, positive, costs = np.array([[1.0, 0], [0, 2], [1, 1]]), np.array(labels), np.where(labels, 3.0, 1.0)
    z = np.column_stack([x, np.ones(3)]) * np.where(positive, 1, -1)[:, None]
    _, w, b = oracle(x, positive, costs, 2)
    assert liblinear.train(z, positive, costs, liblinear.PRIMAL_SQUARED_HINGE, 1e-10) == pytest.approx(
        [*w, b], abs=1e-5
    )


def test_liblinear_is_never_given_nan():
    with pytest.raises(ValueError, match="finite"):
        liblinear.train(np.array([[np.nan, 1]]), np.array([True]), np.ones(1), liblinear.DUAL_HINGE, 0.1)
