"""Run times, and what a revised study computes again."""

import time
from pathlib import Path

import pytest
from helpers import blobs, cli, read_rows, study, write, write_table

from rebalance.learners.homogeneous import HomogeneousSvm
from rebalance.sampling.neighbours import Smote
from rebalance.validation import trainer

SPEC = "dataset: d.csv\nsplits: {repeats: 2}\nC: [1, 10]\n"
SAMPLER = "class Keep:\n    def fit_resample(self, X, y):\n        return X, y\n"


@pytest.fixture(autouse=True)
def data(isolated):
    write_table("d.csv", *blobs(30, 150))


@pytest.fixture
def clock(monkeypatch):
    """A clock that only moves by 100 when SMOTE makes rows, and by 1 for each fit of an hSVM."""
    now = [0]

    def costing(function, cost):
        def counted(*arguments):
            now[0] += cost
            return function(*arguments)

        return counted

    monkeypatch.setattr(Smote, "_made", costing(Smote._made, 100))
    monkeypatch.setattr(HomogeneousSvm, "fit", costing(HomogeneousSvm.fit, 1))
    monkeypatch.setattr(trainer, "time", type(time)("clock"))
    trainer.time.process_time = lambda: now[0]


def test_each_fit_pays_for_its_own_sampling_and_tuning_and_not_for_nested_folds(clock):
    study(SPEC + "balancing: [none, {mode: smote, k: [2, auto]}]\ntune: {k: [1, 3]}\nmetrics: seconds\nnested: ap")
    seconds = {(row["k"], row["C"]): float(row["seconds_mean"]) for row in read_rows("results/s/summary.csv")}
    assert seconds["", "1"] == seconds["", "10"] == 1
    assert seconds["2", "1"] == seconds["2", "10"] == 101
    # Each of two candidates samples all training rows and three folds, and fits those three. The winner is made anew.
    assert seconds["auto", "1"] == seconds["auto", "10"] in (2 * 403 + 1, 2 * 403 + 101)
    cli("report", "results/s", "--metric", "seconds")
    assert "100" in [row["difference"] for row in read_rows("results/s/comparisons-seconds.csv")]


def test_timing_changes_no_result_and_a_resumed_study_keeps_its_times():
    study(SPEC)
    plain = read_rows("results/s/summary.csv")
    assert "4 fits computed" in study(SPEC + "metrics: seconds").stderr
    timed = read_rows("results/s/summary.csv")
    assert [{column: row[column] for column in plain[0]} for row in timed] == plain
    assert "0 fits computed" in study(SPEC + "metrics: seconds").stderr
    assert read_rows("results/s/summary.csv") == timed


@pytest.mark.parametrize("key", ["nested: seconds", "tune: {metric: seconds}"])
def test_the_clock_chooses_nothing(key):
    assert "differ from run to run" in study(SPEC + key, status=2).stderr


@pytest.mark.parametrize(
    "design",
    [
        "",
        "nested: f1\nmost_negatives: 70",
        "nested: ap\nrace: yes\ngrids: [{machine: [hsvm2, logistic]}, {machine: {name: blend, params: {members: 2}}}]",
    ],
)
def test_a_new_measure_comes_from_kept_scores_and_equals_a_fresh_run(design):
    write("mine.py", "def cost(y, flagged):\n    return (y != flagged).mean()\ncost.needs_threshold = True\n")
    spec, more = f"{SPEC}scores: yes\n{design}\n", "metrics: [recall@10%, net_benefit@20%, mcc, log_loss, mine.cost]"
    study(spec)
    assert " 0 fits computed" in study(spec + more, "--plugin", "mine.py").stderr
    revised = Path("results/s/runs.csv").read_text()
    study(spec + more, "--plugin", "mine.py", "--overwrite")
    assert revised == Path("results/s/runs.csv").read_text()


def test_without_kept_scores_the_run_says_how_to_avoid_refitting():
    study(SPEC)
    assert "With `scores: yes`" in study(SPEC + "metrics: recall@10%").stderr


def test_only_the_plugins_that_a_fit_uses_invalidate_it():
    def computed(*plugins):
        flags = [word for plugin in plugins for word in ("--plugin", plugin)]
        return int(study(SPEC + "balancing: [none, mine.Keep]", *flags).stderr.split(" fits computed")[0].split()[-1])

    Path("elsewhere").mkdir()
    write("other.py", "VALUE = 1\n")
    write("elsewhere/helper.py", "VALUE = 1\n")
    write("mine.py", SAMPLER + "def later():\n    return __import__('helper')\n")
    assert computed("mine.py", "elsewhere/helper.py") == 8
    assert computed("other.py", "mine.py", "elsewhere/helper.py") == 0
    write("other.py", "VALUE = 2\n")
    assert computed("other.py", "mine.py", "elsewhere/helper.py") == 0
    write("elsewhere/helper.py", "VALUE = 2\n")
    assert computed("other.py", "mine.py", "elsewhere/helper.py") == 4
