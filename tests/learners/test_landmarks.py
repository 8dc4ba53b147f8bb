"""Kernels as feature maps, and the Laplacian kernel."""

import numpy as np
import pytest
from helpers import all_rows, aroc, blobs, method
from scipy import sparse
from sklearn.kernel_approximation import Nystroem
from sklearn.metrics.pairwise import laplacian_kernel
from sklearn.svm import SVC, LinearSVC

from rebalance import HomogeneousSVC
from rebalance.learners import libsvm_input
from rebalance.learners.kernels import Kernel, pairwise
from rebalance.validation.method import Method
from rebalance.validation.trainer import train

X, POSITIVE = blobs(15, 65, shift=0.8)
PROBES = blobs(seed=1)[0]


def with_landmarks(chosen, count):
    return Method(chosen.learner.with_values({"landmarks": count}), chosen.sampler)


@pytest.mark.parametrize("balancing", ["none", "cost", "mixture 0", "proportion 1:0", "oversample", "smote"])
@pytest.mark.parametrize("kernel", [Kernel("rbf", gamma=0.5), Kernel("laplacian", gamma=0.3), Kernel("poly", 2)])
@pytest.mark.parametrize("machine", ["hsvm1", "hsvm2"])
def test_with_every_row_as_a_landmark_the_fit_is_the_exact_one(machine, kernel, balancing):
    chosen = method(machine, balancing, 10.0, kernel)
    exact, mapped = (train(all_rows(X, POSITIVE), own) for own in (chosen, with_landmarks(chosen, 999)))
    assert mapped.gap <= 1e-6
    assert mapped.objective == pytest.approx(exact.objective, rel=1e-6)
    assert mapped.scores(PROBES) == pytest.approx(exact.scores(PROBES), abs=1e-4)


def test_with_few_landmarks_it_is_a_linear_svm_on_scikit_learns_map():
    fit = train(all_rows(X, POSITIVE), with_landmarks(method("hsvm2", C=4.0, kernel=Kernel("rbf", gamma=0.5)), 20))
    mapping = Nystroem(gamma=0.5, n_components=20).fit(fit.model.support)
    peer = LinearSVC(C=2, tol=1e-12).fit(mapping.transform(X), POSITIVE)
    assert fit.scores(PROBES) == pytest.approx(peer.decision_function(mapping.transform(PROBES)), abs=1e-5)


@pytest.mark.parametrize("loss", ["hinge", "squared_hinge"])
def test_landmarks_take_a_kernel_past_the_exact_limit(loss):
    x = np.random.default_rng(0).normal(size=(25_000, 2))
    ring = np.linalg.norm(x, axis=1) > 2.7
    fitted = HomogeneousSVC(1, loss=loss, kernel="rbf", landmarks=30).fit(x, ring)
    assert fitted.gap_ <= 1e-6
    assert aroc(fitted.decision_function(x), ring) > 0.99


@pytest.mark.parametrize("most_precomputed", [0, 2000])
@pytest.mark.parametrize("as_sparse", [False, True])
def test_the_laplacian_kernel_is_scikit_learns(as_sparse, most_precomputed, monkeypatch):
    monkeypatch.setattr(libsvm_input, "MOST_PRECOMPUTED_ROWS", most_precomputed)
    x = X * (X > 0)
    given = sparse.csr_matrix(x) if as_sparse else x
    fit = train(all_rows(given, POSITIVE), method("bsvc", C=2.0, kernel=Kernel("laplacian", gamma="scale*4")))
    gamma = 4 / np.abs(x - x.mean(axis=0)).sum(axis=1).mean()
    peer = SVC(C=2, kernel="precomputed", tol=1e-7).fit(laplacian_kernel(x, gamma=gamma), POSITIVE)
    assert fit.scores(given) == pytest.approx(peer.decision_function(laplacian_kernel(x, gamma=gamma)), abs=1e-3)


@pytest.mark.parametrize("density", [0.01, 0.3])
def test_manhattan_distances_are_the_same_by_either_routine(density):
    a, b = (sparse.random(rows, 40, density, format="csr", random_state=rows) for rows in (2100, 7))
    expected = np.abs(a.toarray()[:, None] - b.toarray()).sum(axis=2)
    assert np.allclose(pairwise("laplacian", a, b), expected, rtol=1e-14, atol=0)
