"""The libsvm machines and the ensemble, and the contract that every machine meets."""

import numpy as np
import pytest
from helpers import blobs, method, run, write_table
from scipy import sparse
from scipy.stats import multivariate_normal
from sklearn.linear_model import LogisticRegression
from sklearn.svm import SVC, OneClassSVM

from rebalance.core.ranking import Ranking
from rebalance.core.training import TrainingSet
from rebalance.learners import MACHINES, bsvc, fit_method, fusion
from rebalance.learners import libsvm_input as tuning
from rebalance.learners.sigmoid import fit_sigmoid
from rebalance.sampling.modes import MODES
from rebalance.settings import Kernel

RBF, TUNED = Kernel("rbf", gamma=0.4), Kernel("rbf", gamma="auto")
EVERY_MODE = [
    {"mode": name, "ratios": {"proportion": "0.5:1", "mixture": 2, "weight": 0}[name]} if mode.parse else name
    for name, mode in MODES.items()
]


@pytest.fixture(params=["precomputed", "native"])
def either_kernel_path(request, monkeypatch):
    if request.param == "native":
        monkeypatch.setattr(tuning, "MOST_PRECOMPUTED_ROWS", 0)


@pytest.mark.parametrize("first_label", [True, False])
@pytest.mark.parametrize(("balancing", "weights"), [("none", None), ("cost", {True: 5, False: 1})])
@pytest.mark.parametrize("kernel", [RBF, Kernel(), Kernel("poly", 2)])
def test_bsvc_matches_scikit_learn(kernel, balancing, weights, first_label, either_kernel_path):
    x, positive = blobs(shift=0.8)
    order = np.argsort(positive != first_label)
    x, positive = x[order], positive[order]
    fit = fit_method(TrainingSet(x, positive), method("bsvc", balancing, 2.0, kernel))
    peer = SVC(C=2, kernel=kernel.name, degree=2, gamma=kernel.gamma or 1, class_weight=weights, tol=1e-7).fit(
        x, positive
    )
    probes = blobs(seed=1)[0]
    assert fit.status == "ok"
    assert fit.scores(probes) == pytest.approx(peer.decision_function(probes), abs=1e-3)


@pytest.mark.parametrize("as_sparse", [False, True])
def test_nusvc_is_scikit_learns_outlier_score_on_all_negatives(as_sparse, either_kernel_path):
    x, positive = blobs()
    given = sparse.csr_matrix(x) if as_sparse else x
    fit = fit_method(TrainingSet(given, positive), method("nusvc", "undersample", None, RBF, 0.2))
    peer = OneClassSVM(gamma=0.4, nu=0.2, tol=1e-7).fit(x[~positive])
    assert (fit.n_pos, fit.n_neg) == (0, 100)
    assert fit.scores(given) == pytest.approx(-peer.decision_function(x), abs=1e-3)


def test_bsvc_tuning_picks_the_best_cross_validated_bcr():
    x, positive = blobs(30, 90, shift=0.7)
    data = TrainingSet(x, positive)
    fit = fit_method(data, method("bsvc", "cost", "auto", TUNED))

    def cross_validated(C, gamma):
        predicted = np.empty(len(x), bool)
        for fold, held in data.inner_folds:
            weight = (~fold.positive).sum() / fold.positive.sum()
            predicted[held] = (
                SVC(C=C, gamma=gamma, class_weight={True: weight, False: 1}).fit(fold.x, fold.positive).predict(x[held])
            )
        return (predicted[positive].mean() + 1 - predicted[~positive].mean()) / 2

    grid = [(C, factor / x.var(axis=0).sum()) for C in tuning.C_GRID for factor in tuning.GAMMA_FACTORS]
    assert cross_validated(fit.C_used, fit.gamma_used) == pytest.approx(max(cross_validated(*c) for c in grid))


@pytest.mark.parametrize("mode", ["oversample", "smote"])
def test_inner_folds_resample_after_splitting(mode):
    # With copies of a held-out positive in training, this narrow kernel would recognise every one.
    x, positive = blobs(30, 300, 5, shift=0)
    narrow = Kernel("rbf", gamma=3.0)
    scores = bsvc.out_of_fold_scores(TrainingSet(x, positive), method("bsvc", mode).balancing, [narrow], [100.0])
    assert Ranking(scores[narrow, 100.0], positive).aroc() < 0.65


@pytest.mark.parametrize("C", [1.0, 100.0])
@pytest.mark.parametrize("machine", ["bsvc", "nusvc", "hkme-ldc"])
def test_a_linear_libsvm_fit_with_no_weights_is_flat(machine, C):
    # The positives' mean and the origin both lie deep inside the negatives, which makes w = 0 optimal.
    x, positive = blobs(30, 570, shift=0.3)
    fit = fit_method(TrainingSet(x, positive), method(machine, "none", C, Kernel(), 0.2))
    assert (fit.status, Ranking(fit.scores(x), positive).aroc()) == ("flat", 0.5)


def test_bsvc_at_a_tiny_c_is_not_flat():
    x, positive = blobs(50, 50)
    fit = fit_method(TrainingSet(x, positive), method("bsvc", "none", 1e-7))
    direction = x[positive].sum(axis=0) - x[~positive].sum(axis=0)
    assert Ranking(fit.scores(x), positive).aroc() == pytest.approx(Ranking(x @ direction, positive).aroc())


def test_an_unconverged_bsvc_is_reported(monkeypatch):
    monkeypatch.setattr(tuning, "FINAL_TOLERANCE", 1.5)
    assert fit_method(TrainingSet(*blobs(shift=0.5)), method("bsvc", "none", 100.0, RBF)).status == "uncertified"


# Class means (0.8, 0.6) and (0.2, 0.2). Variances are 0.04 for positives and 0.01 for negatives.
SPREAD = np.array([[1, 1], [1, -1], [-1, 1], [-1, -1], [0, 0]])
POSTERIORS, LABELS = np.vstack([[0.8, 0.6] + 0.2 * SPREAD, [0.2, 0.2] + 0.1 * SPREAD]), np.arange(10) < 5
POSITIVE_VARIANCE, NEGATIVE_VARIANCE = (4 * 0.04 + 3 * 0.025) / 7 + 0.001, (4 * 0.01 + 3 * 0.025) / 7 + 0.001


@pytest.mark.parametrize(
    ("rule", "expected"),
    [
        # The point (0.6, 0.5) lies at squared distances 0.05 and 0.25 from the two means.
        ("avg", 0.55 - 0.5),
        ("det", 0.25 - 0.05),
        ("ldc", (0.25 - 0.05) / (2 * 0.026)),
        ("qdc", 0.125 / NEGATIVE_VARIANCE - 0.025 / POSITIVE_VARIANCE + np.log(NEGATIVE_VARIANCE / POSITIVE_VARIANCE)),
    ],
)
def test_fusion_rules_worked_by_hand(rule, expected):
    assert fusion.RULES[rule](POSTERIORS, LABELS)(np.array([[0.6, 0.5]])) == pytest.approx([expected])


def test_unregularised_qdc_is_the_gaussian_log_odds(monkeypatch):
    monkeypatch.setattr(fusion, "RIDGE", 0)
    monkeypatch.setattr(fusion, "PRIOR_ROWS", 0)
    p, positive = blobs(columns=2)
    p = p @ [[1, 0.5], [0, 1]]
    high, low = (multivariate_normal(p[c].mean(axis=0), np.cov(p[c].T)).logpdf(p) for c in (positive, ~positive))
    assert fusion.quadratic_discriminant(p, positive)(p) == pytest.approx(high - low)


def test_sigmoid_is_logistic_regression_on_platts_targets():
    x, positive = blobs(columns=1)
    targets = np.where(positive, 21 / 22, 1 / 102)
    peer = LogisticRegression(C=1e12, tol=1e-12).fit(
        np.vstack([x, x]), np.arange(240) < 120, np.append(targets, 1 - targets)
    )
    assert fit_sigmoid(x[:, 0], positive, equal_priors=False)(x[:, 0]) == pytest.approx(
        peer.predict_proba(x)[:, 1], abs=1e-5
    )


def test_equal_priors_put_one_half_midway_and_never_reverse_the_ranking():
    scores, positive = np.array([1.0] * 3 + [-1.0] * 300), np.arange(303) < 3
    assert fit_sigmoid(scores, positive, equal_priors=True)(np.array([0.0, 1.0])) == pytest.approx([0.5, 0.8])
    assert fit_sigmoid(-scores, positive, equal_priors=True)(np.array([-1.0, 1.0])) == pytest.approx([0.5, 0.5])


def test_the_four_rules_share_one_pair_of_base_fits():
    data = TrainingSet(*blobs())
    models = [
        fit_method(data, method(f"hkme-{rule}", "undersample", "auto", TUNED, "auto")).model for rule in fusion.RULES
    ]
    assert len({(id(model.two_class), id(model.one_class)) for model in models}) == 1


@pytest.mark.parametrize("machine", MACHINES)
def test_every_machine_ranks_clear_data_from_three_positives(machine):
    write_table("train.csv", *blobs(3, 60, shift=4))
    write_table("test.csv", *blobs(40, 40, shift=4, seed=1))
    runs = run(
        dataset="train.csv", splits={"test": "test.csv"}, machine=machine, balancing=["undersample", "smote"]
    ).runs
    assert (runs.status == "ok").all()
    assert runs.aroc.min() > 0.97
    assert runs.bcr.min() > 0.75
    assert (runs.note[runs["mode"] == "smote"] == "SMOTE lowered k to 2").all()


def test_every_machine_and_mode_is_at_chance_on_pure_noise():
    write_table("noise.csv", *blobs(150, 450, 10, shift=0))
    spec = {
        "machine": list(MACHINES),
        "balancing": EVERY_MODE,
        "C": 100,
        "nu": 0.1,
        "kernel": {"name": "rbf", "gamma": 0.3},
    }
    summary = run(dataset="noise.csv", splits={"repeats": 3, "train": 0.5}, **spec).summary
    assert len(summary) == (len(MACHINES) - 1) * len(MODES) + 1
    assert summary.aroc_mean.between(0.41, 0.59).all()


@pytest.mark.parametrize("machine", ["hsvm2", "bsvc"])
def test_that_noise_would_expose_resampling_before_the_split(machine):
    from imblearn.over_sampling import SMOTE

    write_table("leaky.csv", *SMOTE(random_state=0).fit_resample(*blobs(150, 450, 10, shift=0)))
    spec = {"machine": machine, "C": 100, "kernel": {"name": "rbf", "gamma": 0.3}}
    assert run(dataset="leaky.csv", splits={"repeats": 3, "train": 0.5}, **spec).summary.aroc_mean[0] > 0.85


def test_all_six_machines_pass_91_percent_on_breast(real_data):
    machines = [name for name in MACHINES if not name.startswith("hsvm")]
    splits = {"repeats": 10, "train": 0.5, "imbalance": 10}
    results = run(dataset="breast", scale="standard", machine=machines, balancing="undersample", splits=splits)
    assert results.summary.bcr_mean.min() > 0.91
    assert (results.runs.gamma_used > 0).all()
