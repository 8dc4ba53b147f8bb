import itertools

import cvxpy as cp
import numpy as np
import pytest
from helpers import all_rows, aroc, blobs, method
from hypothesis import given
from hypothesis import strategies as st
from scipy import sparse
from sklearn.metrics import roc_auc_score
from sklearn.metrics.pairwise import rbf_kernel

from rebalance.data.builtin.synthetic import one_informative_column
from rebalance.learners import homogeneous_problem
from rebalance.learners.kernels import Kernel
from rebalance.solvers import finish, liblinear, libsvm, rows
from rebalance.solvers.newton import Point
from rebalance.validation.trainer import train

POWERS = {"hsvm1": 1, "hsvm2": 2}


BALANCINGS = [
    *("none", "cost", "undersample", "oversample", "smote", "mixture 0", "mixture 1", "mixture all"),
    *("proportion 0:1", "proportion 0.3:1", "proportion 1:0.5", "proportion 1:0"),
    *("weight -1", "weight 0", "weight 0.99", "weight 1"),
]


def noisy_bits(rows=400, columns=150, density=0.08, noise_pos=0.1, seed=0):
    return one_informative_column(
        rows=rows,
        positive_share=0.1,
        noise_columns=columns,
        noise_density=density,
        noise_pos=noise_pos,
        noise_neg=0.2,
        seed=seed,
    )


def oracle(x, positive, costs, power):
    w, b = cp.Variable(x.shape[1]), cp.Variable()
    loss = cp.pos(1 - cp.multiply(np.where(positive, 1, -1), x @ w + b))
    problem = cp.Problem(cp.Minimize(cp.sum_squares(w) + b**2 + costs @ (loss if power == 1 else cp.square(loss))))
    problem.solve(cp.CLARABEL, tol_gap_abs=1e-11, tol_gap_rel=1e-11, tol_feas=1e-11)
    return problem.value, w.value, float(b.value)


@pytest.mark.filterwarnings("ignore:Solution may be inaccurate")
@pytest.mark.parametrize("C", [0.01, 10, 1e4])
@pytest.mark.parametrize("balancing", BALANCINGS)
@pytest.mark.parametrize("machine", POWERS)
def test_objective_and_aroc_match_cvxpy(machine, balancing, C):
    x, positive = noisy_bits()
    data = all_rows(x[:200], positive[:200])
    chosen = method(machine, balancing, C)
    fit, sample = train(data, chosen), chosen.sampler.draw(data.training)
    value, w, b = oracle(
        sample.source.x[sample.rows], sample.positive, C * sample.weights(sample.positive), POWERS[machine]
    )
    assert fit.gap <= 1e-9
    assert fit.objective == pytest.approx(value, rel=1e-6)
    expected = x[200:] @ w + b
    assert fit.scores(x[200:]) == pytest.approx(expected, abs=1e-5)
    found = aroc(fit.scores(x[200:]), positive[200:])
    assert found == pytest.approx(roc_auc_score(positive[200:], expected.round(7)), abs=0.003)


@pytest.mark.filterwarnings("ignore:Solution may be inaccurate")
@pytest.mark.parametrize("C", [0.1, 1e4])
@pytest.mark.parametrize("balancing", ["none", "mixture 0", "proportion 1:0", "weight 0.5", "smote"])
@pytest.mark.parametrize("kernel", [Kernel("rbf", gamma=0.7), Kernel("poly", 1), Kernel("poly", 3), Kernel("poly", 4)])
@pytest.mark.parametrize("machine", POWERS)
def test_kernel_objective_matches_cvxpy(machine, kernel, balancing, C):
    data = all_rows(*blobs(10, 40, shift=0.8))
    chosen = method(machine, balancing, C, kernel)
    fit, sample = train(data, chosen), chosen.sampler.draw(data.training)
    x = sample.source.x[sample.rows]
    values, vectors = np.linalg.eigh(rbf_kernel(x, gamma=0.7) if kernel.name == "rbf" else (x @ x.T) ** kernel.degree)
    features = (vectors * np.sqrt(values.clip(0)))[:, values > 1e-13 * values.max()]
    value, w, b = oracle(features, sample.positive, C * sample.weights(sample.positive), POWERS[machine])
    assert fit.gap <= 1e-6
    assert fit.objective == pytest.approx(value, rel=2e-6)
    assert fit.scores(x) == pytest.approx(features @ w + b, rel=1e-3, abs=1e-3)


@pytest.mark.parametrize("degree", [1, 2, 3])
@pytest.mark.parametrize("machine", POWERS)
def test_polynomial_kernel_equals_the_explicit_feature_map(machine, degree):
    x, positive = noisy_bits(300, 4, density=0.3)
    mapped = np.column_stack([x.toarray()[:, c].prod(axis=1) for c in itertools.product(range(5), repeat=degree)])
    by_kernel = train(all_rows(x, positive), method(machine, "cost", 100, Kernel("poly", degree)))
    by_map = train(all_rows(mapped, positive), method(machine, "cost", 100))
    assert by_kernel.objective == pytest.approx(by_map.objective, rel=1e-9)
    assert by_kernel.scores(x) == pytest.approx(by_map.scores(mapped), abs=1e-7)


@pytest.mark.parametrize("sign", [1, -1])
@pytest.mark.parametrize(("machine", "C", "beta"), [("hsvm1", 10, 0.2), ("hsvm1", 0.1, 0.05), ("hsvm2", 1, 1 / 6)])
def test_one_row_solved_by_hand(machine, C, beta, sign):
    # z = ±(2, 1) has |z|^2 = 5, so beta is min(1/5, C/2) for the hinge and 1 / (5 + 1/C) for its square.
    fit = train(all_rows(np.array([[2.0]]), np.array([sign > 0])), method(machine, C=C))
    assert (fit.model.weights[0], fit.model.bias) == pytest.approx((2 * beta * sign, beta * sign))


@pytest.mark.parametrize("kernel", [Kernel(), Kernel("poly", 2)])
@pytest.mark.parametrize("C", [100, 1e4])
def test_an_empty_positive_row_makes_one_class_hinge_flat(kernel, C):
    x, positive = noisy_bits(600, 10, density=0.02, noise_pos=0.3)
    fit = train(all_rows(x, positive), method("hsvm1", "mixture 0", C, kernel))
    assert (fit.status, fit.objective) == ("flat", pytest.approx(1))
    assert aroc(fit.scores(x), positive) == 0.5


@pytest.mark.parametrize("machine", POWERS)
def test_tiny_but_real_weights_are_not_flat(machine):
    x, positive = blobs(50, 50, shift=3)
    fit = train(all_rows(x, positive), method(machine, C=1e-12))
    assert fit.status == "ok"
    direction = x[positive].sum(axis=0) - x[~positive].sum(axis=0)  # the limit as C goes to 0
    assert aroc(fit.scores(x), positive) == pytest.approx(roc_auc_score(positive, x @ direction))


@pytest.mark.parametrize("kernel", [Kernel(), Kernel("poly", 3)])
@pytest.mark.parametrize("machine", POWERS)
def test_row_order_moves_no_score_and_no_tie(machine, kernel):
    x, positive = noisy_bits(900, 19, density=0.03)
    orders = [np.random.default_rng(seed).permutation(300) for seed in range(3)]
    columns = np.random.default_rng(0).permutation(20)  # the order of merged rows follows the columns
    found = []
    for order, matrix in zip(orders, [x, x[:, columns], x[:, columns[::-1]]], strict=True):
        fit = train(all_rows(matrix[order], positive[order]), method(machine, "cost", 1000, kernel))
        found.append(aroc(fit.scores(matrix[300:]), positive[300:]))
    assert np.ptp(found) < 1e-12


@given(
    seed=st.integers(0, 10**6),
    machine=st.sampled_from(list(POWERS)),
    kernel=st.sampled_from([Kernel(), Kernel(), Kernel("poly", 2), Kernel("rbf", gamma=0.3)]),
    balancing=st.sampled_from([b for b in BALANCINGS if b != "smote"]),
    exponent=st.integers(-4, 4),
    columns=st.sampled_from([1, 3, 30, 300]),
    binary=st.booleans(),
)
def test_any_small_problem_is_certified(seed, machine, kernel, balancing, exponent, columns, binary):
    x, positive = blobs(8, 60, columns, shift=0.3, seed=seed)
    x = sparse.csr_matrix((x > 1.2).astype(float)) if binary else x
    assert train(all_rows(x, positive), method(machine, balancing, 10.0**exponent, kernel)).gap <= 1e-6


@pytest.mark.parametrize("machine", POWERS)
def test_columns_of_very_uneven_scale_are_certified(machine):
    x, positive = blobs(30, 300, 6, shift=0.5)
    assert train(all_rows(x * 10.0 ** np.arange(-2, 10, 2), positive), method(machine, C=100)).gap <= 1e-6


@pytest.mark.parametrize("shape", [(300, 600), (900, 210)])
@pytest.mark.parametrize("machine", POWERS)
def test_conjugate_gradients_reach_the_factorised_optimum(machine, shape, monkeypatch):
    x, positive = noisy_bits(*shape, density=0.03)
    direct = train(all_rows(x, positive), method(machine, C=1))
    monkeypatch.setattr(rows, "ALWAYS_FACTORISE", 0)
    monkeypatch.setattr(rows, "NEVER_FACTORISE", 0)
    iterative = train(all_rows(x, positive), method(machine, C=1))
    assert iterative.gap <= 1e-9
    assert iterative.scores(x) == pytest.approx(direct.scores(x), abs=1e-7)


@pytest.mark.parametrize("machine", POWERS)
def test_a_warm_start_changes_nothing(machine):
    x, positive = noisy_bits(800, 900, density=0.03)
    shared = all_rows(x, positive)
    for C in (1, 10, 100, 1000):
        cold = train(all_rows(x, positive), method(machine, C=C))
        assert train(shared, method(machine, C=C)).scores(x) == pytest.approx(cold.scores(x), abs=1e-9)


@pytest.mark.parametrize("C", [100, 1e4, 1e6])
def test_weights_that_are_tiny_beside_the_bias_still_rank(C):
    # Centred on both classes, every negative is inside the margin, so the fit is a ridge regression on -1.
    x, positive = blobs(100, 3000, shift=1)
    x -= x.mean(axis=0)
    fit = train(all_rows(x, positive), method("hsvm2", "proportion 1:0", C))
    centred, mean = x[~positive] - x[~positive].mean(axis=0), x[~positive].mean(axis=0)
    direction = -np.linalg.solve(centred.T @ centred, mean)  # its limit as C grows
    assert fit.status == "ok"
    assert aroc(fit.scores(x), positive) == pytest.approx(roc_auc_score(positive, x @ direction), abs=1e-3)


@pytest.mark.parametrize("C", [0.01, 1e4])
def test_classes_that_cancel_exactly_are_flat(C):
    x = blobs()[0]
    assert train(all_rows(np.vstack([x, x]), np.arange(240) < 120), method("hsvm2", C=C)).status == "flat"


def test_a_solve_that_cannot_converge_gives_up_uncertified(monkeypatch):
    for name, value in (("ALWAYS_FACTORISE", 0), ("NEVER_FACTORISE", 0), ("MOST_CG_ITERATIONS", 2)):
        monkeypatch.setattr(rows, name, value)
    assert train(all_rows(*noisy_bits(900, 210, 0.03)), method("hsvm1", C=100)).status == "uncertified"


def test_a_fit_that_misses_the_gap_is_reported(monkeypatch):
    def unfinished(signed, costs, power, start):
        return finish.certify(signed, costs, power, Point(start.w * 0.9, start.beta))

    monkeypatch.setattr(homogeneous_problem, "finish", unfinished)
    fit = train(all_rows(*noisy_bits()), method("hsvm1", C=100))
    assert fit.status == "uncertified"
    assert fit.gap > 1e-6


@pytest.mark.parametrize(
    ("kernel", "owner", "name"),
    [(Kernel(), liblinear.LiblinearRows, "train"), (Kernel("rbf", gamma=0.1), libsvm.LibsvmRows, "one_class")],
)
@pytest.mark.parametrize("machine", POWERS)
def test_the_finish_starts_from_the_backends_solution(machine, kernel, owner, name, monkeypatch):
    backend, real_finish, calls, starts = getattr(owner, name), homogeneous_problem.finish, [], []
    monkeypatch.setattr(owner, name, lambda *given, **named: (calls.append(1), backend(*given, **named))[1])
    monkeypatch.setattr(homogeneous_problem, "finish", lambda *given: (starts.append(given), real_finish(*given))[1])
    train(all_rows(*noisy_bits(200, 300)), method(machine, "none", 100, kernel))
    ((signed, _, _, start),) = starts
    assert len(calls) == 1
    assert signed.margins(start.w).min() > 0.7  # the rows are separable, and w = 0 would give 0
