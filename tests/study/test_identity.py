"""Whatever can change a fit changes its id, and nothing else does."""

import pytest
from helpers import blobs, read_rows, study, write, write_table

from rebalance.core import construction
from rebalance.learners.nusvc import OneClassSvm
from rebalance.spec.load import load_spec
from rebalance.study.plan.planner import make_plan
from rebalance.study.run.identity import fit_ids

TREE = "sklearn.tree.DecisionTreeClassifier"
VARIANTS = [
    {},
    {"nested": "aroc"},
    {"C": 7},
    {"C": "auto"},
    {"C": "auto", "tune": {"metric": "ap"}},
    {"C": "auto", "tune": {"folds": 4}},
    {"tune": {"C": [1, 2]}},
    {"tune": {"C": [1, 3]}},
    {"machine": "hsvm1"},
    {"machine": "nusvc", "nu": 0.1},
    {"machine": "nusvc", "nu": 0.2},
    {"machine": "hkme-avg", "nu": 0.1},
    {"machine": "hkme-avg", "nu": 0.2},
    {"machine": "hkme-det", "nu": 0.2},
    {"machine": "hkme-det", "nu": 0.2, "tune": {"C": [1, 2]}},
    {"machine": "forest"},
    {"machine": {"name": "forest", "params": {"trees": 5}}},
    {"machine": TREE},
    {"machine": TREE, "tune": {"max_depth": [1, 2]}},
    {"machine": {"class": TREE, "params": {"max_features": 1}}},
    {"machine": {"class": TREE, "params": {"max_features": 1.0}}},
    {"solver": "stock"},
    {"solver": "stock", "tolerance": 0.5},
    {"kernel": "poly"},
    {"kernel": {"name": "poly", "degree": 3}},
    {"kernel": "rbf"},
    {"kernel": {"name": "rbf", "landmarks": 9}},
    {"most_negatives": 20},
    {"features": {"binary": "keep"}},
    {"features": {"pool_below": 3}},
    {"features": {"gaps": "fill"}},
    {"nested": "aroc", "race": True},
    {"nested": "ap", "race": True},
    {"nested": "ap", "race": {"most_negatives": 20}},
    {"kernel": {"name": "rbf", "gamma": 2}},
    {"scale": "none"},
    {"features": {"select": "chi2", "fraction": 0.5}},
    {"features": {"drop_frequent": 0.3}},
    {"splits": {"seed": 1}},
    {"splits": {"train": 0.6}},
    {"splits": {"imbalance": 9}},
    {"balancing": "smote"},
    {"balancing": "adasyn"},
    {"balancing": {"mode": "smote", "k": 2}},
    {"balancing": {"mode": "smote", "amount": 0.5}},
    {"balancing": {"mode": "cost", "weight": 2}},
    {"balancing": {"mode": "mixture", "ratios": 1}},
    {"balancing": {"mode": "mixture", "ratios": 2}},
    {"balancing": {"steps": ["smote", "cost"]}},
    {"balancing": {"steps": ["cost", "smote"]}},
    {"balancing": {"class": "imblearn.under_sampling.NearMiss"}},
    {"balancing": {"class": "imblearn.under_sampling.NearMiss", "params": {"version": 2}}},
]


@pytest.fixture(autouse=True)
def data(isolated):
    write_table("d.csv", *blobs())


def first_id(**keys):
    plan = make_plan(load_spec({"dataset": "d.csv", **keys}))
    return fit_ids(plan, plan.settings[0])[0]


def test_every_key_that_decides_a_fit_is_in_its_id():
    assert len({first_id(**keys) for keys in VARIANTS}) == len(VARIANTS)


def test_so_are_the_versions_of_a_learner_and_of_its_library(monkeypatch):
    before = first_id(machine="nusvc"), first_id(machine=TREE), first_id()
    monkeypatch.setattr(OneClassSvm, "version", 99)
    monkeypatch.setattr(construction, "library_version", lambda name: "0")
    after = first_id(machine="nusvc"), first_id(machine=TREE), first_id()
    assert [old == new for old, new in zip(before, after, strict=True)] == [False, False, True]


def test_labels_and_unused_keys_are_not():
    assert first_id(machine=TREE) == first_id(machine={"class": TREE, "name": "tree"}, C=5, splits={"repeats": 3})


def test_only_a_measure_that_is_not_stored_costs_new_fits():
    spec = "dataset: d.csv\nsplits: {repeats: 2}\n"
    study(spec)
    assert "0 fits computed" in study(spec + "metrics: mcc").stderr
    assert "2 fits computed" in study(spec + "metrics: [mcc, recall@5]").stderr
    assert all(float(row["mcc"]) > 0 and float(row["recall@5"]) > 0 for row in read_rows("results/s/runs.csv"))


def test_one_file_under_two_names_resumes():
    spec = "grids:\n" + "".join(
        f"- {{dataset: {{path: d.csv, name: n{share}}}, splits: {{train: {share}, repeats: 2}}}}\n"
        for share in (0.5, 0.7)
    )
    study(spec)
    assert "0 fits computed" in study(spec).stderr
    assert (
        "2 fits computed" in study(spec + "- {dataset: {path: d.csv, name: new}, splits: {seed: 4, repeats: 2}}").stderr
    )
    assert "--overwrite" in study(spec.replace("train: 0.5", "train: 0.6"), status=2).stderr


def test_an_id_follows_the_content_and_the_kinds_of_the_columns_and_not_the_name():
    before = first_id()
    assert first_id(dataset={"path": "d.csv", "name": "other"}) == before
    write_table("d.csv", *blobs(seed=1))
    assert first_id() != before
    write("d.csv", "c,y\n" + "red,1\nblue,0\ngreen,0\n" * 9)
    assert first_id(dataset={"path": "d.csv", "text": "c"}) != first_id(dataset={"path": "d.csv", "nominal": "c"})
