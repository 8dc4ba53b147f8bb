"""The tuner and its inner folds."""

from dataclasses import replace
from itertools import product

import numpy as np
import pytest
from helpers import all_rows, aroc, blobs, method, run, write, write_table
from sklearn.metrics import balanced_accuracy_score, matthews_corrcoef, roc_auc_score
from sklearn.metrics.pairwise import rbf_kernel
from sklearn.svm import SVC, LinearSVC

from rebalance.core.measures import MEASURES
from rebalance.core.scored_labels import Scored
from rebalance.learners import bsvc, homogeneous
from rebalance.learners.kernel_machine import GAMMA_FACTORS
from rebalance.learners.kernels import Kernel
from rebalance.validation import trainer
from rebalance.validation.fold import SCORING, TUNING
from rebalance.validation.method import Method, Tuning
from rebalance.validation.trainer import Trainer, train
from rebalance.validation.tuner import Answers, best_combination, negative_folds


def out_of_fold(fold, estimator, count=3):
    """Each inner fold's labels and scores, from scikit-learn."""
    x, y = fold.dataset.x, fold.dataset.positive
    return [
        (y[own.test], estimator(y[own.train]).fit(x[own.train], y[own.train]).decision_function(x[own.test]))
        for own in fold.inner(count, TUNING)
    ]


def joined(measure, parts):
    labels, scores = map(np.concatenate, zip(*parts, strict=True))
    return measure(labels, scores > 0)


def weighted_svc(C, gamma):
    return lambda y: SVC(C=C, gamma=gamma, class_weight={True: (~y).sum() / y.sum(), False: 1})


def test_bsvc_picks_the_best_cross_validated_bcr():
    x, positive = blobs(30, 90, shift=0.7)
    fold = all_rows(x, positive)
    used = train(fold, method("bsvc", "cost", "auto", Kernel("rbf", gamma="auto"))).used
    grid = [(C, factor / x.var(axis=0).sum()) for C in bsvc.C_GRID for factor in GAMMA_FACTORS]
    quality = [
        joined(balanced_accuracy_score, out_of_fold(fold, weighted_svc(*c)))
        for c in [(used["C"], used["gamma"]), *grid]
    ]
    assert quality[0] == pytest.approx(max(quality))


def test_any_measure_grid_and_number_of_folds():
    fold, grid = all_rows(*blobs(30, 90, shift=0.7, seed=3)), [30.0, 0.03, 0.3, 3.0]
    base = method("bsvc", "cost", "auto", Kernel("rbf", gamma=2.0))
    used = train(fold, Method(base.learner, base.sampler, Tuning(MEASURES["mcc"], 5, {"C": grid}))).used
    assert used["C"] == max(grid, key=lambda C: joined(matthews_corrcoef, out_of_fold(fold, weighted_svc(C, 2), 5)))


def test_an_hsvm_picks_the_best_mean_aroc():
    fold = all_rows(*blobs(20, 100, 40, shift=0.3))

    def quality(C):
        return np.mean(
            [
                roc_auc_score(*part)
                for part in out_of_fold(fold, lambda _: LinearSVC(C=C / 2, tol=1e-10, dual=True, max_iter=10**6))
            ]
        )

    fit = train(fold, method("hsvm2", C="auto"))
    assert quality(fit.used["C"]) == pytest.approx(max(map(quality, homogeneous.C_GRID)))
    assert fit.gap <= 1e-9


def test_ties_go_to_the_earliest_values():
    right, wrong = (Scored(np.array(s), np.array(s) > 0) for s in ([1.0, -1], [-1.0, 1]))
    folds = [Answers([wrong, wrong, right, right, right, right], np.array([True, False]))]
    assert best_combination({"a": [0, 1], "b": [0, 1, 2]}, folds, MEASURES["aroc"], join_folds=False) == 3


@pytest.mark.parametrize("machine", ["bsvc", "hsvm2", "logistic"])
def test_the_tuner_sees_chance_on_noise_because_each_fold_selects_its_own_columns(machine, monkeypatch):
    x, positive = blobs(45, 105, 1500, shift=0)
    write_table("noise.csv", (x > 1).astype(float), positive)
    seen = []

    def spy(grid, folds, measure, **options):
        folds = list(folds)
        seen.extend(aroc(answers[0].scores, labels) for answers, labels, _ in folds)
        return best_combination(grid, folds, measure, **options)

    monkeypatch.setattr(trainer, "best_combination", spy)
    features = {"select": "chi2", "fraction": 0.02}
    run(dataset="noise.csv", machine=machine, C="auto", features=features, splits={"repeats": 3})
    assert len(seen) == 9
    assert 0.35 < np.mean(seen) < 0.65


@pytest.mark.parametrize("mode", ["oversample", "smote"])
def test_inner_folds_resample_after_splitting(mode):
    # With copies of a held-out positive in training, this narrow kernel would recognise every one.
    x, positive = blobs(30, 300, 5, shift=0)
    chosen, scores = method("bsvc", mode, 100.0, Kernel("rbf", gamma=3.0)), np.zeros(330)
    inner = Trainer(all_rows(x, positive), chosen)
    for fold in inner.folds(chosen.learner):
        scores[fold.held_rows] = chosen.learner.score_candidates([chosen.learner], fold, inner)[0].scores
    assert aroc(scores, positive) < 0.65


def test_every_kind_of_inner_fold_keeps_groups_whole():
    groups = np.random.default_rng(0).integers(0, 30, 120)
    fold = all_rows(*blobs(), groups)
    for inner in (*fold.inner(3, TUNING), *fold.inner(3, SCORING)):
        assert not set(groups[inner.train]) & set(groups[inner.test])
    for inner in negative_folds(fold, 3):
        assert not set(groups[inner.train[~inner.train_positive]]) & set(groups[inner.test])


def test_only_group_prevents_a_leak():
    # Each patient's five rows are nearly equal, and the label is noise.
    x, positive = blobs(30, 70, 4, shift=0)
    patients = np.repeat(np.arange(100), 5)
    noisy = x[patients] + np.random.default_rng(0).normal(0, 0.01, (500, 4))
    lines = (f"p{p},{','.join(map(str, row))},{int(positive[p])}\n" for p, row in zip(patients, noisy, strict=True))
    write("d.csv", "patient,a,b,c,d,y\n" + "".join(lines))
    spec = {"kernel": {"name": "rbf", "gamma": 3}, "nested": "aroc", "splits": {"repeats": 6, "copies": "apart"}}
    leaky, grouped = (run(dataset={"path": "d.csv", key: "patient"}, **spec).runs for key in ("ignore", "group"))
    assert min(leaky.aroc.mean(), leaky.inner_aroc.mean()) > 0.95
    assert max(grouped.aroc.mean(), grouped.inner_aroc.mean()) < 0.65


def test_tune_opens_what_it_lists_on_every_machine_that_has_it():
    write_table("d.csv", *blobs())
    knn = {"class": "sklearn.neighbors.KNeighborsClassifier"}
    tune = {"metric": "precision@10%", "C": [3, 7], "n_neighbors": [1, 9], "nu": [0.3]}
    runs = run(dataset="d.csv", machine=["hsvm1", "hkme-avg", "nusvc", knn], tune=tune, splits={"repeats": 1}).runs
    assert runs.C.tolist() == ["auto", "auto", "", ""]
    assert set(runs.C_used[:2]) <= {3, 7}
    assert runs.nu_used[1:3].tolist() == [0.3, 0.3]
    assert (runs.n_neighbors[3], runs.n_neighbors_used[3]) == ("auto", 9)


def test_folds_too_thin_to_tune_say_so():
    chosen = method("bsvc", "proportion 1:0.05", "auto")
    assert "no inner fold had rows enough" in train(all_rows(*blobs(10, 50)), chosen).note


def test_fits_that_share_their_held_out_kernel_values_keep_their_own_scores():
    x, positive = blobs()
    fold = all_rows(x, positive)
    fold = replace(fold, train=fold.train[::2], test=fold.train[1::2])
    chosen = method("hsvm2")
    for (gamma, landmarks), cost in product([(0.1, 12), (0.1, 1), (1, 1)], (0.3, 30)):
        values = {"kernel": "rbf", "gamma": gamma, "C": cost, "landmarks": landmarks}
        fit = train(fold, replace(chosen, learner=chosen.learner.with_values(values)))
        model = fit.model
        expected = rbf_kernel(fold.test_x, model.support, gamma=gamma) @ model.coefficients + model.bias
        assert fold.answer(fit).scores == pytest.approx(expected, abs=1e-7)
