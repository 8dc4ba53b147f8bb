"""Simulation studies: `draws`, and generators that a spec names."""

import warnings
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from helpers import cli, read_rows, run, study, write
from scipy import stats
from sklearn.datasets import make_classification
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import roc_auc_score

import rebalance
from rebalance.data.builtin import synthetic
from rebalance.spec.load import load_spec
from rebalance.study.plan.planner import make_plan

GENERATOR = """
import numpy as np

def draw(n_samples, random_state, share=0.3, scale=1):
    random = np.random.default_rng(random_state)
    y = np.sort(random.random(n_samples) < share).astype(int)
    direction = random.choice([-1, 1])
    X = scale * random.normal(size=(n_samples, 2)) + 2 * direction * y[:, None]
    return {}
"""
OWN = "dataset: {function: mine.draw, rows: 40}\nsplits: {draws: 6, test_rows: 100}\nmachine: logistic\n"
RARE = "dataset: {function: mine.draw, rows: 40, params: {share: 0.04}}\nsplits: {draws: 30, test_rows: 200}\n"
RARE += "machine: logistic\nbalancing: [none, undersample]\n"
SUMMARY, RUNS = Path("results/s/summary.csv"), Path("results/s/runs.csv")


def own(spec=OWN, returned="X, y", *flags, status=0):
    return study(spec, "--plugin", write("mine.py", GENERATOR.format(returned)), *flags, status=status)


def draws_of(dataset, **splits):
    plan = make_plan(load_spec({"dataset": dataset, "splits": splits, "machine": "logistic"}))
    (setting,) = plan.settings
    return [setting.fold(plan.datasets[setting.source], index) for index in range(plan.n_splits(setting))]


def test_means_errors_medians_and_tests_are_those_of_independent_draws():
    dataset, splits = {"name": "logistic", "rows": 100, "positive_share": 0.2}, {"draws": 9, "test_rows": 150}
    spec = {"dataset": dataset, "splits": splits, "machine": "logistic", "balancing": ["none", "undersample"]}
    results = rebalance.run(spec, "results", jobs=1)
    plain, balanced = (runs.aroc.to_numpy() for _, runs in results.runs.groupby("mode"))
    by_hand = []
    for fold in draws_of(dataset, **splits):
        x = fold.dataset.x.toarray()
        model = LogisticRegression(tol=1e-10).fit(x[fold.train], fold.train_positive)
        by_hand.append(roc_auc_score(fold.test_positive, model.decision_function(x[fold.test])))
    assert plain == pytest.approx(by_hand)
    assert results.runs.split.tolist() == [*range(9)] * 2
    assert results.summary.aroc_se.tolist() == pytest.approx([stats.sem(plain), stats.sem(balanced)], rel=1e-5)
    assert results.summary.aroc_median.tolist() == pytest.approx([np.median(plain), np.median(balanced)], abs=1e-6)
    cli("report", "results/study")
    (comparison,) = read_rows("results/study/comparisons.csv")
    assert float(comparison["p"]) == pytest.approx(stats.ttest_rel(balanced, plain).pvalue, rel=1e-4)


def test_splits_of_one_data_set_have_a_median_and_no_monte_carlo_error():
    summary = run(dataset={"name": "s3", "rows": 300}, machine="logistic", splits={"repeats": 3}).summary
    assert "aroc_median" in summary
    assert "aroc_se" not in summary


@pytest.mark.parametrize("name", ["s1", "s2", "s3", "logistic", "checkerboard"])
def test_every_generator_draws_new_rows_of_the_stated_sizes(name):
    sizes = {"majority": 180, "minority": 20} if name == "checkerboard" else {"rows": 200, "positive_share": 0.1}
    first, second = draws_of({"name": name, **sizes}, draws=2, test_rows=301)
    assert (len(first.train), first.train_positive.sum(), len(first.test)) == (200, 20, 301)
    assert first.test_positive.sum() == (150 if name == "checkerboard" else 30)
    for side in ("train", "test"):
        assert (first.dataset.x[getattr(first, side)] != second.dataset.x[getattr(second, side)]).nnz


def test_the_checkerboards_draws_are_its_repeats():
    spec = {"dataset": {"name": "checkerboard", "test_rows": 50}, "machine": "logistic"}
    assert run(**spec, splits={"draws": 3}).runs.equals(run(**spec, splits={"repeats": 3}).runs)


def test_training_and_test_rows_share_the_population_that_a_generator_picks():
    dataset = {"name": "s2", "rows": 1000, "positive_share": 0.1, "noise_columns": 0}
    assert run(dataset=dataset, machine="logistic", splits={"draws": 6, "test_rows": 500}).runs.aroc.min() > 0.85
    own()  # its rows come sorted by class, and its direction changes from call to call
    assert pd.read_csv(RUNS).aroc.min() > 0.85


def test_all_settings_share_each_draw_and_smaller_training_sets_meet_the_same_test_rows():
    splits = {"draws": 2, "test_rows": 50, "train_rows": [40, "all"]}
    dataset = {"name": "logistic", "rows": 100, "positive_share": 0.2}
    scores = run(dataset=dataset, splits=splits, machine="logistic", scale=["none", "standard"], scores=True).scores
    truths = scores.true_probability.to_numpy().reshape(4, 2, 50)
    assert (truths == truths[0]).all()
    assert not np.isin(truths[0, 0], truths[0, 1]).any()


def test_more_draws_reuse_the_earlier_ones_and_an_edit_of_the_generator_does_not():
    own()
    earlier, more = read_rows(RUNS), OWN.replace("draws: 6", "draws: 8")
    assert "2 fits computed, 6 reused" in own(more).stderr
    assert read_rows(RUNS)[:6] == earlier
    # The rows of the plan's example stay as they were, so only the code itself shows this edit.
    assert "8 fits computed, 0 reused" in own(more, "(X, y)").stderr
    assert "The generator draw gives other rows" in own(more, "X + 1, y").stderr
    assert "`test_rows`" in own(more.replace("100", "101"), status=2).stderr


def test_scenarios_with_the_same_example_keep_their_own_draws():
    plan = make_plan(load_spec({"dataset": {"name": "s3", "positive_share": [0.03, 0.030001]}, "splits": {"draws": 1}}))
    first, second = plan.datasets.values()
    assert (first.fingerprint, first.identity != second.identity) == (second.fingerprint, True)


def test_a_parameter_with_the_name_of_another_column_gets_a_prefix():
    own(OWN.replace("rows: 40", "rows: 40, params: {scale: [1, 9]}"))
    assert [row["dataset_scale"] for row in read_rows(SUMMARY)] == ["1", "9"]


def test_new_worker_processes_give_the_same_bytes(monkeypatch):
    own()
    monkeypatch.setattr("rebalance.study.run.local._can_fork", lambda: False)
    rebalance.run("s.yaml", "spawned", jobs=2, plugins=["mine.py"])
    assert Path("spawned/s/runs.csv").read_bytes() == RUNS.read_bytes()


def test_a_plan_makes_no_more_draws_for_a_larger_study(monkeypatch):
    calls, real = [], synthetic.logistic
    monkeypatch.setattr(synthetic, "logistic", lambda **keys: calls.append(1) or real(**keys))
    cli("check", write("s.yaml", "dataset: {name: logistic, rows: 100}\nsplits: {draws: 100000, test_rows: 100}"))
    assert 0 < len(calls) < 5


@pytest.mark.parametrize("more", ["", "nested: aroc\nscores: yes", "nested: aroc\nrace: yes"])
def test_a_draw_without_a_class_is_a_counted_failure(more):
    output = own(RARE + more, status=1)
    runs = pd.read_csv(RUNS)
    failed = runs[runs.status == "failed"]
    assert failed.note.str.contains("hold no positive").any()
    assert 0 < len(failed) < len(runs)
    assert f"{len(failed) // 2} failed" in output.stdout
    report = cli("report", "results/s").stdout
    assert f"{len(failed)} of 60" in report
    assert ("Expect AROC" in report) == bool(more)
    if not more:
        plain = runs[(runs["mode"] == "none") & (runs.status == "ok")].aroc
        assert pd.read_csv(SUMMARY).aroc_se[0] == pytest.approx(stats.sem(plain), rel=1e-5)


def test_a_generator_that_raises_now_and_then_fails_only_those_draws():
    own(OWN.replace("draws: 6", "draws: 40"), "(X, y) if random_state % 13 else 1 / 0", status=1)
    notes = pd.read_csv(RUNS).note.dropna()
    assert 0 < len(notes) < 40
    assert notes.str.contains("raised ZeroDivisionError").all()


@pytest.mark.parametrize(
    ("returned", "message"),
    [
        ("X", "must return the pair X, y"),
        ("X.T, y", "X of shape (2, 140)"),
        ("X[:, 0], y", "X of shape (140,)"),
        ("X, y[1:]", "y of shape (139,)"),
        ("X * np.nan, y", "NaN or infinity"),
        ("[['a']] * n_samples, y", "no arrays of numbers"),
        ("X, y + 1", "the labels 1, 2"),
        ("X, y.astype(str)", "the labels '0', '1'"),
        ("X, 0 * y", "No trial draw had both classes"),
        ("1 / 0", "raised ZeroDivisionError"),
        ("X + np.random.rand(), y", "different rows for one `random_state`"),
        ("np.ones_like(X), np.arange(n_samples) % 2", "the same rows for another `random_state`"),
    ],
)
def test_a_faulty_generator_is_refused_before_any_fit(returned, message):
    assert message in own(OWN, returned, status=2).stderr
    assert not Path("results").exists()


@pytest.mark.parametrize(
    ("dataset", "splits", "message"),
    [
        ("{function: os.system, rows: 9}", "{}", "never runs other code"),
        ("{function: mine.draw, rows: 9}", "{}", "--plugin mine"),
        ("{function: sklearn.datasets.fetch_openml, rows: 9}", "{}", "is not a generator"),
        ("{function: sklearn.utils.resample, rows: 9}", "{}", "is not a generator"),
        ("{function: sklearn.datasets.make_spd_matrix, rows: 9}", "{}", "must take the arguments"),
        ("{function: sklearn.datasets.make_moons}", "{}", "needs `rows`"),
        ("{function: sklearn.datasets.make_moons, rows: 9, params: {nose: 1}}", "{}", "Did you mean 'noise'?"),
        ("{function: sklearn.datasets.make_moons, rows: 9, params: {random_state: 1}}", "{}", "use `data_seed`"),
        ("{function: sklearn.datasets.make_moons, rows: 9, columns: 3}", "{}", "under `params`"),
        ("{name: s3, params: {a: 1}}", "{}", "`params` does not apply"),
        ("breast", "{draws: 2}", "needs a generator"),
        ("d.csv", "{draws: 2}", "needs a generator"),
        ("s3", "{draws: 2, train: 0.5}", "`train` does not go with `draws`"),
        ("s3", "{test_rows: 20}", "Add `draws`"),
        ("{name: s3, rows: 10}", "{draws: 2}", "hold no positive"),
        ("{name: checkerboard, test_rows: 9}", "{draws: 2, test_rows: 9}", "Keep one"),
        ("s3\ngrids: [{C: 1}, {C: 2, splits: {draws: 2}}]", "{}", "only some have `draws`"),
    ],
)
def test_a_mistake_in_the_spec_is_named_and_runs_no_code(dataset, splits, message):
    write("mine.py", "open('ran', 'w').close()")
    assert message in study(f"dataset: {dataset}\nsplits: {splits}", status=2).stderr
    assert not Path("ran").exists()


def test_a_generator_of_scikit_learn_needs_no_plugin_and_is_labelled_as_simulated():
    params = {"weights": [[0.8], [0.6]], "n_features": 5}
    spec = {"dataset": {"function": make_classification, "rows": 100, "params": params}, "machine": "logistic"}
    results = run(**spec, splits={"draws": 3, "test_rows": 100})
    assert results.summary.weights.tolist() == ["[0.8]", "[0.6]"]
    assert results.runs.groupby("weights").n_pos.mean().tolist() == pytest.approx([40, 20], abs=6)
    with warnings.catch_warnings(action="ignore"):
        assert "make_classification (simulated)" in results.report().text()
    assert run(**spec, splits={"folds": 2}).runs.n_train.tolist() == [50] * 4


def test_fit_trains_on_the_training_rows_of_one_draw():
    write("mine.py", GENERATOR.format("X, y"))
    output = cli("fit", write("s.yaml", OWN.replace("40", "120")), "--plugin", "mine.py", "--out", "m.rbm").output
    assert "120" in output
    assert "simulated" in output
