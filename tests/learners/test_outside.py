"""Outside classes and the reference machines, against their libraries called directly on the same rows."""

from dataclasses import dataclass, replace
from typing import ClassVar

import lightgbm
import numpy as np
import pytest
from helpers import all_rows, blobs, cli, method, read_rows, run, split_rows, study, write_table
from imblearn.combine import SMOTEENN
from imblearn.ensemble import EasyEnsembleClassifier
from imblearn.metrics import geometric_mean_score
from imblearn.over_sampling import ADASYN, SMOTE
from imblearn.under_sampling import NearMiss
from scipy import sparse
from sklearn import metrics
from sklearn.ensemble import ExtraTreesClassifier, RandomForestClassifier
from sklearn.linear_model import LogisticRegression
from sklearn.naive_bayes import GaussianNB
from sklearn.neighbors import KNeighborsClassifier
from sklearn.neural_network import MLPClassifier
from sklearn.svm import SVC
from sklearn.utils.class_weight import compute_sample_weight

from rebalance.core.parameters import AUTO, Number
from rebalance.core.seeds import derive_seed
from rebalance.learners import LEARNERS
from rebalance.learners.models import Fit, LinearModel
from rebalance.learners.protocol import Learner
from rebalance.validation.trainer import train

X, POSITIVE = blobs(40, 200, shift=1)
BASE = {"dataset": "d.csv", "scale": "none", "splits": {"repeats": 2}, "metrics": ["gmean", "mcc", "f1"]}
COLUMNS = ["aroc", "ap", "bcr", "gmean", "mcc", "f1"]


@pytest.fixture(autouse=True)
def data(isolated):
    write_table("d.csv", X, POSITIVE)


def section(estimator, **params):
    return {"class": f"{type(estimator).__module__}.{type(estimator).__name__}", "params": params}


def directly(estimator, sampler=None, weigh=False):
    rows = []
    for train_rows, test_rows in split_rows(**BASE):
        x, y = X[train_rows], POSITIVE[train_rows].astype(int)
        x, y = sampler.fit_resample(x, y) if sampler else (x, y)
        estimator.fit(x, y, **({"sample_weight": np.where(y, (1 - y).sum() / y.sum(), 1)} if weigh else {}))
        x, y = X[test_rows], POSITIVE[test_rows].astype(int)
        ranked = [metrics.get_scorer(name)(estimator, x, y) for name in ("roc_auc", "average_precision")]
        decided = (metrics.balanced_accuracy_score, geometric_mean_score, metrics.matthews_corrcoef, metrics.f1_score)
        rows.append(ranked + [measure(y, estimator.predict(x)) for measure in decided])
    return np.array(rows)


@pytest.mark.filterwarnings("ignore::sklearn.exceptions.ConvergenceWarning")
@pytest.mark.parametrize(
    ("kind", "params"),
    [
        (ExtraTreesClassifier, {"n_estimators": 10, "min_samples_leaf": 3, "random_state": 4}),
        (SVC, {"gamma": "auto", "class_weight": {1: 4}}),
        (GaussianNB, {}),
        (KNeighborsClassifier, {"n_neighbors": 4, "metric": "manhattan"}),
        (EasyEnsembleClassifier, {"n_estimators": 3, "random_state": 1}),
    ],
)
def test_any_classifier_gives_its_own_numbers(kind, params):
    runs = run(**BASE, machine=section(kind(), **params)).runs
    assert runs[COLUMNS].to_numpy() == pytest.approx(directly(kind(**params)))
    assert set(runs.machine) == {kind.__name__}


@pytest.mark.parametrize(
    ("sampler", "params"),
    [
        (NearMiss(version=3), {"version": 3}),
        (ADASYN(random_state=2), {"random_state": 2}),
        (
            SMOTEENN(smote=SMOTE(k_neighbors=2, random_state=3)),
            {"smote": {"class": "imblearn.over_sampling.SMOTE", "params": {"k_neighbors": 2, "random_state": 3}}},
        ),
    ],
)
@pytest.mark.filterwarnings("ignore:The number of the samples")
def test_any_sampler_gives_its_own_numbers_and_costs_follow_it(sampler, params):
    runs = run(**BASE, machine=section(SVC()), balancing={"steps": [section(sampler, **params), "cost"]}).runs
    assert runs[COLUMNS].to_numpy() == pytest.approx(directly(SVC(), sampler, weigh=True))


@pytest.mark.parametrize(
    ("machine", "peer"),
    [("logistic", LogisticRegression(tol=1e-12)), ("boosting", lightgbm.LGBMClassifier(n_jobs=1, verbosity=-1))],
)
@pytest.mark.filterwarnings("ignore:X does not have valid feature names")
def test_the_references_are_their_libraries_defaults_and_take_weights(machine, peer):
    runs = run(**BASE, machine=machine, balancing=["none", "cost"]).runs
    assert runs[COLUMNS].to_numpy() == pytest.approx(np.vstack([directly(peer), directly(peer, weigh=True)]))


@pytest.mark.parametrize("balancing", ["none", "cost"])
def test_logistic_regression_on_more_columns_than_rows_has_scikit_learns_weights(balancing):
    x, positive = np.random.default_rng(0).normal(size=(40, 600)), np.arange(40) < 8
    model = train(all_rows(x, positive), method("logistic", balancing)).model
    peer = LogisticRegression(tol=1e-10, class_weight={0: 1, 1: 4} if balancing == "cost" else None).fit(x, positive)
    assert model.weights == pytest.approx(peer.coef_[0], abs=1e-5)
    assert model.bias == pytest.approx(peer.intercept_[0], abs=1e-4)


@pytest.mark.parametrize("as_sparse", [False, True])
@pytest.mark.parametrize("balancing", ["none", "cost"])
def test_a_forest_scores_as_scikit_learns_both_fresh_and_stored(balancing, as_sparse):
    x = (sparse.csr_matrix(X * (X > 0)) if as_sparse else X).astype(np.float32).astype(float)
    chosen = method("forest", balancing)
    chosen = replace(chosen, learner=chosen.learner.with_values({"trees": 30, "leaf_rows": 5}))
    fold = all_rows(x[:150], POSITIVE[:150])
    fit = train(fold, chosen)
    weights = compute_sample_weight("balanced", POSITIVE[:150]) if balancing == "cost" else None
    peer = RandomForestClassifier(30, min_samples_leaf=5, random_state=derive_seed(fold.seed, "learner") % 2**32)
    expected = peer.fit(x[:150], POSITIVE[:150], weights).predict_proba(x)[:, 1] - 0.5
    assert fit.model.scores(x) == pytest.approx(expected, abs=1e-12)
    assert chosen.learner.stored(fit.model).scores(x) == pytest.approx(expected, abs=1e-12)


def test_yaml_params_are_typed_and_each_list_is_an_axis_with_a_column():
    study(
        "dataset: d.csv\nsplits: {repeats: 2}\nmetrics: [gmean, mcc, f1]\nmachine:\n"
        "- {class: sklearn.ensemble.ExtraTreesClassifier, name: extra, params: "
        "{max_features: [1, 1.0], bootstrap: yes, max_depth: null, n_estimators: 5, random_state: 0}}\n"
        "- {class: sklearn.neighbors.KNeighborsClassifier, params: {p: [1, 2], n_neighbors: 3}}\n"
        "balancing: [none, {class: imblearn.under_sampling.NearMiss, params: {n_neighbors: 2}}]"
    )
    summary = read_rows("results/s/summary.csv")
    assert [(row["max_features"], row["machine_p"]) for row in summary[::2]] == [
        ("1", ""),
        ("1.0", ""),
        ("", "1"),
        ("", "2"),
    ]
    assert (summary[-1]["mode"], summary[-1]["n_neighbors"], summary[-1]["mode_n_neighbors"]) == ("NearMiss", "3", "2")
    for row, share in ((summary[0], 1), (summary[2], 1.0)):
        peer = ExtraTreesClassifier(5, max_features=share, bootstrap=True, random_state=0)
        assert float(row["aroc_mean"]) == pytest.approx(directly(peer)[:, 0].mean(), abs=1e-6)
    cli("report", "results/s")
    baselines = [row["baseline"] for row in read_rows("results/s/comparisons.csv")]
    assert ["max_features 1.0" in name for name in baselines] == [False, True, False, False]


def test_an_open_random_state_follows_the_specs_seed():
    spec = BASE | {"machine": section(ExtraTreesClassifier(), n_estimators=3)}
    assert run(**spec).runs.aroc.tolist() == run(**spec).runs.aroc.tolist()


def test_a_librarys_warning_is_counted_and_noted():
    machine = "{class: sklearn.neural_network.MLPClassifier, params: {max_iter: 2, hidden_layer_sizes: [[3, 2]]}}"
    result = study(f"dataset: d.csv\nsplits: {{repeats: 2}}\nmachine: {machine}")
    assert f"In 2 fits of {MLPClassifier.__name__}: ConvergenceWarning" in result.stderr
    assert "ConvergenceWarning" in read_rows("results/s/runs.csv")[0]["note"]
    assert "cannot hold MLPClassifier" in cli("fit", "s.yaml", status=2).stderr


def test_a_new_machine_is_one_class_and_one_table_entry(monkeypatch):
    @dataclass(frozen=True)
    class OneColumn(Learner):
        position: int | str = AUTO
        parameters: ClassVar = {"position": Number(0, 2, (AUTO,), whole=True)}

        def grid(self, sample):
            return {"position": [0, 1, 2]}

        def fit(self, sample, inner):
            return Fit(LinearModel(np.eye(3)[self.position], 0.0))

    monkeypatch.setitem(LEARNERS, "column", OneColumn("column"))
    write_table("d.csv", X + np.outer(POSITIVE, [-1, 3, -1]), POSITIVE)
    study(
        "dataset: {path: d.csv, keep: x1}\nsplits: {repeats: 2}\nnested: aroc\n"
        "machine: {name: column, params: {position: [0, auto]}}"
    )
    runs = read_rows("results/s/runs.csv")
    assert [(row["position"], row["position_used"]) for row in runs] == [("0", "0")] * 2 + [("auto", "1")] * 2
    assert "Setting: column, position auto" in cli("report", "results/s").stdout
    cli("fit", "s.yaml")


def test_a_pipelines_steps_can_be_tuned_and_a_classes_own_auto_is_kept():
    steps = [[["smote", {"class": "imblearn.over_sampling.SMOTE"}], ["svc", {"class": "sklearn.svm.SVC"}]]]
    machines = [
        {"class": "imblearn.pipeline.Pipeline", "params": {"steps": steps}},
        section(SVC(), gamma="auto"),
        section(SVC()),
    ]
    runs = run(
        **BASE,
        machine=[*machines[:1], machines[1] | {"name": "own"}, machines[2]],
        tune={"svc__C": [1e-9, 1], "gamma": [99]},
    ).runs
    assert runs.svc__C_used[:2].isin([1e-9, 1]).all()
    assert runs[COLUMNS][2:4].to_numpy() == pytest.approx(directly(SVC(gamma="auto")))
    assert runs.gamma_used[4] == 99


def test_boosting_that_cannot_split_is_flat_and_says_why():
    result = study("dataset: d.csv\nmachine: boosting\nbalancing: undersample\nsplits: {repeats: 1, train: 0.3}")
    assert "Lower `leaf_rows`" in result.stderr
    assert read_rows("results/s/runs.csv")[0]["status"] == "flat"


def test_the_cause_of_failed_fits_is_printed():
    machine = "{class: sklearn.neighbors.KNeighborsClassifier, params: {n_neighbors: 999}}"
    assert "n_neighbors = 999" in study(f"dataset: d.csv\nsplits: {{repeats: 1}}\nmachine: {machine}", status=1).stderr


def test_boosting_splits_a_column_only_between_its_bins():
    x, positive = np.arange(400.0)[:, None], np.arange(400) % 100 < 30
    chosen = method("boosting")
    levels = []
    for bins in (3, 255):
        fit = train(all_rows(x, positive), replace(chosen, learner=chosen.learner.with_values({"bins": bins})))
        levels.append(len(np.unique(fit.model.scores(x))))
    assert levels[0] <= 3 < levels[1]
