"""K-fold, time-ordered and given splits."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from helpers import blobs, cli, read_rows, run, split_rows, study, write
from hypothesis import assume, given
from hypothesis import strategies as st
from scipy import sparse
from sklearn.metrics import roc_auc_score
from sklearn.model_selection import TimeSeriesSplit
from sklearn.svm import LinearSVC

from rebalance.data.dataset import Dataset
from rebalance.validation.disjoint_splitters import KFold, TimeOrdered
from rebalance.validation.fold import SCORING, TUNING, Fold
from rebalance.validation.tuner import negative_folds

X, POSITIVE = blobs(50, 200, shift=1)


def dataset(**more):
    return Dataset("d", "t", sparse.csr_matrix(X), POSITIVE, **more)


def write_frame(**columns):
    pd.DataFrame({**columns, "a": X[:, 0], "b": X[:, 1], "c": X[:, 2], "y": POSITIVE}).to_csv("d.csv", index=False)


def peer_aroc(train, test, x=X):
    scores = LinearSVC(C=50, tol=1e-10).fit(x[train], POSITIVE[train]).decision_function(x[test])
    return roc_auc_score(POSITIVE[test], scores)


@given(st.integers(2, 10), st.integers(0, 99), st.booleans())
def test_each_repeat_of_k_fold_tests_every_row_once(folds, seed, grouped):
    groups = np.arange(250) // 2 if grouped else None
    splitter, data = KFold(folds=folds, repeats=2, seed=seed), dataset(groups=groups)
    splits = [splitter.split(data, index) for index in range(splitter.count(data))]
    for repeat in (splits[:folds], splits[folds:]):
        assert sorted(np.concatenate([split.test for split in repeat])) == list(range(250))
        assert np.ptp([POSITIVE[split.test].sum() for split in repeat]) <= 1 + grouped
    assert not np.array_equal(splits[0].test, splits[folds].test)
    for split in splits:
        assert sorted([*split.train, *split.test]) == list(range(250))
        assert not grouped or not set(groups[split.train]) & set(groups[split.test])


def test_k_fold_is_one_data_set_with_the_k_fold_correction():
    write_frame()
    study("dataset: d.csv\nbalancing: [none, undersample]\nsplits: {folds: 5, repeats: 2}")
    assert "Friedman" not in cli("report", "results/s").output
    plain, other = np.array([float(row["aroc"]) for row in read_rows("results/s/runs.csv")]).reshape(2, 10)
    expected = (other - plain).mean() / np.sqrt((1 / 10 + 1 / 4) * (other - plain).var(ddof=1))
    assert float(read_rows("results/s/comparisons.csv")[0]["t"]) == pytest.approx(expected, rel=1e-4)
    assert len(split_rows(dataset="d.csv", splits={"folds": 5})) == 5
    assert "--overwrite" in study("dataset: d.csv\nsplits: {folds: 4}", status=2).stderr


@given(st.integers(0, 999), st.integers(8, 250), st.booleans())
def test_no_fold_at_any_depth_trains_on_its_future_or_its_groups(seed, distinct, grouped):
    random = np.random.default_rng(seed)
    times, groups = random.integers(0, distinct, 250).astype(float), random.integers(0, 600, 250) if grouped else None
    data = dataset(times=times, groups=groups)
    assume(all(POSITIVE[own].any() for own in np.array_split(np.argsort(times), 12)))
    split = TimeOrdered(folds=2).split(data, 1)
    outer = Fold(data, split.train, split.test, None, 0)
    inner = [*outer.inner(3, TUNING), *outer.inner(3, SCORING), *negative_folds(outer, 3)]
    assert len(inner) >= 3
    for fold in (outer, *inner):
        assert times[fold.train].max() < times[fold.test].min()
        assert not grouped or not set(groups[fold.train[~fold.train_positive]]) & set(groups[fold.test])


def test_time_ordered_splits_are_scikit_learns_on_shuffled_dates_and_time_is_no_feature():
    order = np.random.default_rng(0).permutation(250)
    write_frame(opened=pd.date_range("2020-01-01", periods=250, freq="3D").strftime("%d/%m/%Y")[np.argsort(order)])
    results = run(dataset="d.csv", splits={"time": "opened", "folds": 4})
    expected = [peer_aroc(order[train], order[test]) for train, test in TimeSeriesSplit(4).split(X)]
    assert results.runs.aroc.tolist() == pytest.approx(expected)
    assert results.manifest["datasets"][0]["columns"] == 3


def test_every_inner_use_works_in_order_of_time_and_the_model_needs_no_date():
    write_frame(day=np.arange(250) // 3)
    spec = "dataset: d.csv\nmachine: [hsvm2, nusvc, hkme-ldc]\nC: auto\nnested: f1\nsplits: {time: day, folds: 2}"
    study(spec)
    assert min(float(row["aroc_mean"]) for row in read_rows("results/s/summary.csv")[::2]) > 0.75
    cli("fit", "s.yaml")
    assert len(cli("predict", "model.rbm", write("n.csv", "a,b,c\n1,2,3\n")).stdout.splitlines()) == 2


@pytest.mark.parametrize(
    ("values", "tested"),
    [(["f10", "f2", "F1"], ["F1", "f2", "f10"]), (["train", "test", "valid"], ["test"]), ([-1, 1, 0], [0, 1])],
)
def test_a_fold_column_gives_its_own_folds(values, tested):
    folds = np.resize(values, 250)
    write_frame(fold=folds)
    runs = run(dataset="d.csv", splits={"partitions": {"column": "fold"}}).runs
    assert runs.aroc.tolist() == pytest.approx([peer_aroc(folds != value, folds == value) for value in tested])


def write_keel(name, thinned=False):
    header = "@relation r\n" + "".join(f"@attribute {c} real [-9, 9]\n" for c in "abc")
    header += "@attribute Class {positive, negative}\n@inputs a, b, c\n@outputs Class\n@data\n"
    lines = np.array(
        [f"{a}, {b}, {c}, {'positive' if y else 'negative'}\n" for (a, b, c), y in zip(X, POSITIVE, strict=True)]
    )
    Path(name).parent.mkdir(parents=True, exist_ok=True)
    write(f"{name}.dat", header + "".join(lines))
    pairs = []
    for fold in range(3):
        test = np.arange(250) % 3 == fold
        train = ~test & (np.arange(250) < (100 if thinned else 250))
        for side, rows in (("tra", train), ("tst", test)):
            write(f"{name}-3-{fold + 1}{side}.dat", header + "".join(lines[rows]))
        pairs.append((train, test))
    return pairs


@pytest.mark.parametrize("path", ["keel", "keel/*/*.dat", "keel/*/*tra.dat"])
def test_keels_files_are_one_data_set_each_and_are_used_as_given(path):
    pairs = write_keel("keel/a/glass-0_vs_4") + write_keel("keel/b/thin", thinned=True)
    results = run(dataset={"path": path}, splits={"partitions": "keel"}, scores=True)
    assert results.runs.aroc.tolist() == pytest.approx([peer_aroc(*pair) for pair in pairs])
    entries = results.manifest["datasets"]
    assert [(e["dataset"], e["rows"], e["positives"]) for e in entries] == [
        ("glass-0_vs_4", 250, 50),
        ("thin", 250, 50),
    ]
    assert results.scores.query("dataset == 'thin' and split == 1").row.tolist() == list(range(1, 84))


def test_a_repeated_scheme_holds_each_row_once():
    write_keel("keel/glass")
    for path in Path("keel").glob("glass-3-*"):
        for repeat in (0, 1):
            write(f"keel/twice-2x3-{int(path.name[8]) + 3 * repeat}{path.name[9:]}", path.read_text())
    results = run(dataset={"path": "keel/twice*"}, splits={"partitions": "keel"})
    assert results.manifest["datasets"][0]["rows"] == 250
    assert results.runs.aroc[:3].tolist() == pytest.approx(results.runs.aroc[3:].tolist())


def test_a_last_column_of_folds_is_not_the_label():
    pd.DataFrame({"a": X[:, 0], "y": POSITIVE, "fold": np.arange(250) % 2}).to_csv("d.csv", index=False)
    assert set(run(dataset="d.csv", splits={"partitions": {"column": "fold"}}).runs.task) == {"True"}


def test_faults_in_keels_files_are_named():
    write_keel("keel/glass")
    spec = "dataset: {path: keel}\nsplits: {partitions: keel}"
    assert "partitions: keel" in study("dataset: keel/*.dat", status=2).stderr
    path = Path("keel/glass-3-2tst.dat")
    write(path, path.read_text() + "1, 2, oops, negative\n")
    assert "glass-3-2tst.dat, line 92: 'oops'" in study(spec, status=2).stderr
    for side in ("tra", "tst"):
        Path(f"keel/glass-3-3{side}.dat").unlink()
    assert "glass-3-3tra.dat does not exist" in study(spec, status=2).stderr


@pytest.mark.parametrize(
    ("splits", "message"),
    [
        ("{folds: 60}", "too few positives for 60 folds"),
        ("{folds: 1}", "2 or more"),
        ("{folds: 5, train: 0.5}", "`train` does not go with `folds`"),
        ("{time: day, repeats: 3}", "`repeats` does not go with `time`"),
        ("{time: day}", "3 distinct times"),
        ("{time: dya}", "Did you mean 'day'?"),
        ("{time: late, folds: 2}", "the training rows hold no positive"),
        ("{partitions: {column: late}}", "hold no positive"),
        ("{partitions: keel}", "not named like KEEL's"),
    ],
)
def test_designs_that_cannot_work_are_refused(splits, message):
    write_frame(day=np.arange(250) % 3, late=np.where(POSITIVE, 9, np.arange(250) % 3))
    assert message in study(f"dataset: d.csv\nsplits: {splits}", status=2).stderr
