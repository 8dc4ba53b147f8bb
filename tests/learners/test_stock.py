"""The stock solver: the libraries' own answers, their gaps, and what a study says about them."""

from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import pytest
from helpers import all_rows, blobs, cli, method, read_rows, write
from scipy import sparse, stats
from sklearn.metrics.pairwise import rbf_kernel
from sklearn.svm import SVC

from rebalance import HomogeneousSVC
from rebalance.learners import LEARNERS
from rebalance.learners.kernels import Kernel
from rebalance.solvers import liblinear
from rebalance.validation.method import Method
from rebalance.validation.trainer import train

X, POSITIVE = blobs(15, 65, shift=0.8)
X, POSITIVE = np.vstack([X, X[::3]]), np.append(POSITIVE, POSITIVE[::3])  # the exact solver would merge these copies
SIGNS, RBF = np.where(POSITIVE, 1.0, -1.0), Kernel("rbf", gamma=0.5)
MACHINES = [("hsvm1", None), ("hsvm2", None), ("hsvm1", RBF), ("hsvm2", RBF), ("bsvc", None)]
STUDY = """
dataset: {name: s3, rows: 900}
machine: hsvm1
C: 1000
balancing: {mode: mixture, ratios: [0, all]}
splits: {repeats: 4, train: 0.5}
"""


def fitted(machine, balancing="none", C=1.0, kernel=None, **values):
    exact = method(machine, balancing, C, kernel)
    return train(all_rows(X, POSITIVE), Method(exact.learner.with_values(values), exact.sampler))


def by_liblinear(x, signs, options):
    binding = liblinear.load()
    problem, parameter = binding.problem(signs, sparse.csr_matrix(x)), binding.parameter(f"-q -B 1 {options}")
    problem.set_bias(1)
    binding.liblinear.srand(1)
    model = binding.toPyModel(binding.liblinear.train(problem, parameter))
    return np.array(model.w[: x.shape[1] + 1])


@pytest.mark.parametrize("C", [1.0, 1000.0])
@pytest.mark.parametrize(("machine", "solver", "power"), [("hsvm1", 3, 1), ("hsvm2", 1, 2)])
def test_a_linear_fit_is_liblinears_at_its_defaults(machine, solver, power, C):
    fit, w = fitted(machine, C=C, solver="stock"), by_liblinear(X, SIGNS, f"-s {solver} -c {C / 2}")
    assert np.append(fit.model.weights, fit.model.bias) == pytest.approx(w, rel=1e-9)
    assert fit.objective == pytest.approx(w @ w + C * (np.maximum(0, 1 - SIGNS * (X @ w[:-1] + w[-1])) ** power).sum())
    assert fit.status == "stock"


def test_a_kernel_fit_is_libsvms_on_mirrored_rows():
    gram = (rbf_kernel(X, gamma=0.5) + 1) * np.outer(SIGNS, SIGNS)
    mirrored = np.block([[gram, -gram], [-gram, gram]])
    direct = SVC(C=10 / 4, kernel="precomputed").fit(mirrored, np.repeat([1, -1], len(X)))
    margins = (direct.decision_function(mirrored) - direct.intercept_)[: len(X)]
    assert SIGNS * fitted("hsvm1", C=10.0, kernel=RBF, solver="stock").scores(X) == pytest.approx(margins, abs=5e-3)


def test_a_linear_bsvc_is_libsvms():
    direct, fit = SVC(kernel="linear").fit(X, POSITIVE), fitted("bsvc", solver="stock")
    loss = np.maximum(0, 1 - SIGNS * direct.decision_function(X)).sum()
    assert fit.objective == pytest.approx(np.square(direct.coef_).sum() / 2 + loss, rel=1e-3)


@pytest.mark.parametrize("balancing", ["none", "cost", "mixture 0", "proportion 1:0", "oversample"])
@pytest.mark.parametrize(("machine", "kernel"), MACHINES)
def test_it_tends_to_the_exact_fit_and_its_gap_bounds_the_rest(machine, kernel, balancing):
    if machine == "bsvc" and " " in balancing:
        balancing = "undersample"  # it needs both classes
    exact = fitted(machine, balancing, 0.05, kernel)
    loose, tight = (fitted(machine, balancing, 0.05, kernel, solver="stock", tolerance=t) for t in (1, 1e-8))
    assert tight.scores(X) == pytest.approx(exact.scores(X), abs=2e-3)
    assert tight.gap < 1e-4
    optimum = exact.objective or tight.objective
    assert -1e-6 <= (loose.objective - optimum) / loose.objective <= loose.gap + 1e-6


@pytest.mark.parametrize("machine", ["hsvm1", "hsvm2"])
def test_the_gap_is_a_bound_where_liblinear_gives_up(machine):
    exact, fit = fitted(machine, C=1000.0), fitted(machine, C=1000.0, solver="stock")
    assert 0 < (fit.objective - exact.objective) / fit.objective <= fit.gap <= 1


def test_other_fits_in_the_process_do_not_change_it():
    def objective(_):
        return fitted("hsvm1", C=1000.0, solver="stock").objective

    with ThreadPoolExecutor(4) as threads:
        assert set(threads.map(objective, range(24))) == {objective(0)}


def test_bagged_stock_fits_are_stock():
    assert fitted("hsvm2", "bagging", solver="stock").status == "stock"


def test_an_exact_fit_is_identified_without_the_solver():
    learner = LEARNERS["hsvm1"].with_values({"solver": "exact", "tolerance": 0.5})
    assert (learner, learner.values) == (LEARNERS["hsvm1"], {"kernel": "linear", "C": 100})


def test_a_study_with_both_solvers():
    cli("run", write("exact.yaml", STUDY), "--no-plot", "--jobs", 1)
    spec = write("both.yaml", STUDY + "solver: [stock, exact]")
    assert "4 stock" in cli("run", spec, "--no-plot", "--jobs", 1).stdout
    cli("run", spec, "--no-plot", "--jobs", 2, "--out", "again")
    runs, alone = read_rows("results/both/runs.csv"), read_rows("results/exact/runs.csv")
    stock, exact = ([run for run in runs if run["solver"] == solver] for solver in ("stock", "exact"))
    assert stock == [run for run in read_rows("again/both/runs.csv") if run["solver"] == "stock"]
    assert [{column: run[column] for column in alone[0]} for run in exact] == alone
    assert {"solver", "tolerance", "n_stock"}.isdisjoint(read_rows("results/exact/summary.csv")[0])

    differences = np.reshape([float(a["aroc"]) - float(b["aroc"]) for a, b in zip(stock, exact, strict=True)], (2, 4))
    largest = max(differences, key=lambda of_setting: abs(of_setting.mean()))
    variance = (1 / 4 + int(runs[0]["n_test"]) / int(runs[0]["n_train"])) * largest.var(ddof=1)
    said = " ".join(cli("report", "results/both").stdout.split())
    assert "How much of this result is the solver?" in said
    assert f"({largest.mean():+.3f}; 95% interval {largest.mean() - stats.t.ppf(0.975, 3) * variance**0.5:+.3f}" in said
    assert "How much of this result is the solver?" in Path("results/both/report.html").read_text("utf-8")


def test_fit_saves_a_stock_model():
    x, positive = blobs(40, 160, shift=1.0)
    np.savez("d.npz", X=x, y=positive)
    result = cli("fit", write("s.yaml", "dataset: d.npz\nC: 1\nsolver: stock"), "-o", "m.rbm")
    assert "liblinear's own answer" in " ".join(result.output.split())
    assert Path("m.rbm").exists()


@pytest.mark.parametrize(
    ("keys", "cause"),
    [
        ("tolerance: 0.1", "Add `solver: stock`"),
        ("machine: {name: hsvm1, params: {tolerance: 0.1}}", "Add `solver: stock`"),
        ("solver: stock\ntolerance: 0", "expected a number"),
        ("solver: stock\nmachine: logistic", "applies to no machine"),
        ("solver: stock\nmachine: bsvc", "kernel: linear"),
        ("solver: stock\nkernel: {name: rbf, landmarks: 9}", "`landmarks`"),
    ],
)
def test_what_cannot_work_is_refused(keys, cause):
    assert cause in " ".join(cli("run", write("s.yaml", f"dataset: s3\n{keys}"), status=2).stderr.split())


def test_the_estimator_takes_both_keywords():
    fit = HomogeneousSVC(2, loss="hinge", solver="stock", tolerance=0.5).fit(X, POSITIVE)
    assert np.append(fit.coef_, fit.intercept_) == pytest.approx(by_liblinear(X, SIGNS, "-s 3 -c 1 -e 0.5"))
    with pytest.raises(ValueError, match="only to the stock solver"):
        HomogeneousSVC(tolerance=0.5).fit(X, POSITIVE)
    with pytest.raises(ValueError, match="no weight for each row"):
        HomogeneousSVC(solver="stock").fit(X, POSITIVE, np.arange(1, len(X) + 1))
