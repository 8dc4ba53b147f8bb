"""Tuning a balancing's own parameters."""

import numpy as np
import pytest
from helpers import blobs, cli, read_rows, run, study, write, write_table
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import balanced_accuracy_score

from rebalance import RebalanceError
from rebalance.spec.load import load_spec
from rebalance.study.plan.planner import make_plan
from rebalance.validation.fold import TUNING

PLUGIN = """
import numpy as np


class Repeat:
    def __init__(self, times=1):
        self.times = times

    def fit_resample(self, X, y):
        rows = np.repeat(np.arange(len(y)), np.where(y == 1, self.times, 1))
        return X[rows], y[rows]


class Fixed(Repeat):
    times = 2

    def __init__(self):
        pass


class Demanding(Repeat):
    def __init__(self, times):
        self.times = times
"""


@pytest.fixture(autouse=True)
def data(isolated):
    write("mine.py", PLUGIN)
    x, positive = blobs(30, 300, 2, shift=0.9)
    write_table("d.csv", x, positive)
    return x, positive


def test_the_choice_is_that_of_a_search_by_hand_over_both_grids(data):
    (x, positive), weights, costs = data, [1, 5, 12, 60], [1, 0.003]
    spec = {"dataset": "d.csv", "machine": "logistic", "balancing": "cost", "splits": {"repeats": 4}}
    spec |= {"tune": {"metric": "bcr", "weight": weights, "C": costs}}
    plan = make_plan(load_spec(spec))
    (setting,) = plan.settings

    def judged(fold, weight, cost):
        labels, decisions = [], []
        for inner in fold.inner(3, TUNING):
            model = LogisticRegression(C=cost, class_weight={True: weight, False: 1}, tol=1e-10)
            decisions += model.fit(x[inner.train], positive[inner.train]).predict(x[inner.test]).tolist()
            labels += positive[inner.test].tolist()
        return balanced_accuracy_score(labels, decisions)

    for split, found in run(**spec).runs.iterrows():
        fold = setting.fold(plan.datasets[setting.source], split)
        best = max(judged(fold, weight, cost) for weight in weights for cost in costs)
        assert judged(fold, float(found.weight_used), found.C_used) == pytest.approx(best)


@pytest.mark.parametrize(
    ("tuned", "fixed", "tune", "column"),
    [
        ({"mode": "mixture", "ratios": "auto"}, {"mode": "mixture", "ratios": [0, 1, 3, 10, "all"]}, {}, "ratio"),
        ("proportion", {"mode": "proportion", "ratios": ["0:1", "0.1:1"]}, {"ratios": ["0:1", "0.1:1"]}, "ratio"),
        ("smote", {"mode": "smote", "k": [1, 5]}, {"k": [1, 5]}, "k"),
        ("bagging", {"mode": "bagging", "members": [1, 3]}, {"members": [1, 3]}, "members"),
        ("mine.Repeat", {"class": "mine.Repeat", "params": {"times": [1, 9]}}, {"times": [1, 9]}, "times"),
        (
            {"steps": [{"mode": "undersample", "amount": "auto"}, "cost"]},
            {"steps": [{"mode": "undersample", "amount": [1, 0.5, 0.25, 0.1]}, "cost"]},
            {},
            "amount",
        ),
    ],
)
def test_a_tuned_fit_is_the_fit_at_the_value_that_it_names(tuned, fixed, tune, column):
    keys = {"plugins": ["mine.py"], "dataset": "d.csv", "C": 1, "splits": {"repeats": 3}}
    runs = run(balancing=[tuned, fixed], **keys, **({"tune": tune} if tune else {})).runs
    is_tuned = runs[column] == "auto"
    assert is_tuned.sum() == 3
    for _, found in runs[is_tuned].iterrows():
        used = str(found[f"{column}_used"]).removesuffix(".0")
        twin = runs[(runs.split == found.split) & (runs[column].astype(str) == used)]
        assert twin[["ap", "bcr"]].to_numpy().tolist() == [pytest.approx([found.ap, found.bcr])]


def test_test_rows_take_no_part_in_the_choice(data):
    x, positive = data
    spec = {"dataset": "d.csv", "balancing": {"mode": "mixture", "ratios": "auto"}, "splits": {"test": "t.csv"}}
    objectives = set()
    for labels in (positive, np.roll(positive, 1)):
        write_table("t.csv", x, labels)
        objectives.add(run(**spec).runs.objective[0])
    assert len(objectives) == 1


@pytest.mark.parametrize("machine", ["logistic", "hkme-avg\nnu: 0.1\nC: 1\nkernel: {name: rbf, gamma: scale}"])
def test_a_machine_that_needs_both_classes_skips_one_class_and_can_be_saved(machine):
    study(f"dataset: d.csv\nmachine: {machine}\nbalancing: {{mode: mixture, ratios: auto}}\nsplits: {{repeats: 1}}")
    (found,) = read_rows("results/s/runs.csv")
    assert (found["ratio_used"] in ("1", "3", "10", "all"), "left out 1 balancing" in found["note"]) == (True, True)
    assert "mixture auto" in cli("fit", "s.yaml").stdout


def test_a_key_that_tunes_a_machine_leaves_a_samplers_namesake_alone():
    runs = run(
        dataset="d.csv",
        machine=["sklearn.neighbors.KNeighborsClassifier", "logistic"],
        balancing="imblearn.under_sampling.NearMiss",
        tune={"n_neighbors": [1, 5]},
        splits={"repeats": 1},
    ).runs
    assert [column for column in runs if "n_neighbors" in column] == ["n_neighbors", "n_neighbors_used"]
    assert runs.n_neighbors_used.isna().tolist() == [False, True]


@pytest.mark.parametrize(
    ("keys", "cause"),
    [
        ({"balancing": "mine.Fixed", "tune": {"times": [1, 2]}}, "The constructor of Fixed has no such argument"),
        ({"balancing": "mine.Repeat", "tune": {"time": [1, 2]}}, "Did you mean 'times'"),
        ({"balancing": "mine.Demanding", "tune": {"times": [1, 2]}}, "it needs a default in the class"),
        ({"balancing": "imblearn.over_sampling.SMOTE", "tune": {"k_neighbors": [0, 2]}}, "SMOTE refuses"),
        ({"balancing": {"mode": "smote", "k": 2}, "tune": {"k": [1, 2]}}, "every setting has a value"),
        ({"balancing": "mixture", "tune": {"ratios": [1, -2]}}, "ratio '-2' is out of range"),
        ({"balancing": "mixture"}, "mode mixture needs ratios"),
        ({"machine": "forest", "tune": {"trees": [5, 9]}}, "forest cannot tune"),
        ({"machine": "logistic", "balancing": "mixture", "tune": {"ratios": [0]}}, "needs both"),
    ],
)
def test_what_cannot_be_tuned_is_refused_with_its_cause(keys, cause):
    with pytest.raises(RebalanceError, match=cause):
        run(plugins=["mine.py"], dataset="d.csv", **keys)
