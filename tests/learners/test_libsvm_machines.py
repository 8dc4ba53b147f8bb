import numpy as np
import pytest
from helpers import all_rows, aroc, blobs, method
from scipy import sparse
from sklearn.svm import SVC, OneClassSVM

from rebalance.learners import libsvm_input
from rebalance.learners.kernels import Kernel
from rebalance.validation.trainer import train

RBF, TUNED = Kernel("rbf", gamma=0.4), Kernel("rbf", gamma="auto")


@pytest.fixture(params=["precomputed", "native"])
def either_kernel_path(request, monkeypatch):
    if request.param == "native":
        monkeypatch.setattr(libsvm_input, "MOST_PRECOMPUTED_ROWS", 0)


@pytest.mark.parametrize("first_label", [True, False])
@pytest.mark.parametrize(("balancing", "weights"), [("none", None), ("cost", {True: 5, False: 1})])
@pytest.mark.parametrize("kernel", [RBF, Kernel(), Kernel("poly", 2)])
def test_bsvc_matches_scikit_learn(kernel, balancing, weights, first_label, either_kernel_path):
    x, positive = blobs(shift=0.8)
    order = np.argsort(positive != first_label)
    x, positive = x[order], positive[order]
    fit = train(all_rows(x, positive), method("bsvc", balancing, 2.0, kernel))
    peer = SVC(C=2, kernel=kernel.name, degree=2, gamma=kernel.gamma or 1, class_weight=weights, tol=1e-5).fit(
        x, positive
    )
    probes = blobs(seed=1)[0]
    assert fit.status == "ok"
    assert fit.scores(probes) == pytest.approx(peer.decision_function(probes), abs=1e-3)


@pytest.mark.parametrize("as_sparse", [False, True])
def test_nusvc_is_scikit_learns_outlier_score_on_all_negatives(as_sparse, either_kernel_path):
    x, positive = blobs()
    given = sparse.csr_matrix(x) if as_sparse else x
    fit = train(all_rows(given, positive), method("nusvc", "undersample", None, RBF, 0.2))
    peer = OneClassSVM(gamma=0.4, nu=0.2, tol=1e-7).fit(x[~positive])
    assert (fit.n_pos, fit.n_neg) == (0, 100)
    assert fit.scores(given) == pytest.approx(-peer.decision_function(x), abs=1e-3)


@pytest.mark.parametrize("C", [1.0, 100.0])
@pytest.mark.parametrize("machine", ["bsvc", "nusvc", "hkme-ldc"])
def test_a_linear_libsvm_fit_with_no_weights_is_flat(machine, C):
    # The positives' mean and the origin both lie deep inside the negatives, which makes w = 0 optimal.
    x, positive = blobs(30, 570, shift=0.3)
    fit = train(all_rows(x, positive), method(machine, "none", C, Kernel(), 0.2))
    assert (fit.status, aroc(fit.scores(x), positive)) == ("flat", 0.5)


def test_bsvc_at_a_tiny_c_is_not_flat():
    x, positive = blobs(50, 50)
    fit = train(all_rows(x, positive), method("bsvc", "none", 1e-7))
    direction = x[positive].sum(axis=0) - x[~positive].sum(axis=0)
    assert aroc(fit.scores(x), positive) == pytest.approx(aroc(x @ direction, positive))


def test_an_unconverged_bsvc_is_reported(monkeypatch):
    monkeypatch.setattr(libsvm_input, "FINAL_TOLERANCE", 1.5)
    assert train(all_rows(*blobs(shift=0.5)), method("bsvc", "none", 100.0, RBF)).status == "uncertified"
