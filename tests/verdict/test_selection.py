"""Nested selection, and verdicts that compare like with like."""

import re

import numpy as np
import pandas as pd
import pytest
from helpers import blobs, cli, read_rows, study, write_table
from scipy import stats

from rebalance.results.measures import MeasureColumn, MeasureEntry
from rebalance.results.traits import MachineEntry, SettingTraits
from rebalance.stats.paired import corrected_t_test
from rebalance.verdict.contest import Contest, deciding_contest, hold_contest
from rebalance.verdict.effect_wording import headline_words
from rebalance.verdict.evidence import Context
from rebalance.verdict.selection import Pairing, Side, advise

AROC = MeasureColumn(MeasureEntry(name="aroc", title=""), False)
SPEC = "dataset: ring.csv\nC: 1\nsplits: {repeats: 6}\n"


def ring(seed):
    """Positives surround the negatives, so only a kernel can tell them apart."""
    random = np.random.default_rng(seed)
    angle, positive = random.uniform(0, 2 * np.pi, 200), np.arange(200) < 30
    radius = np.where(positive, 4, random.uniform(0, 2, 200))
    return np.column_stack([radius * np.cos(angle), radius * np.sin(angle)]), positive


@pytest.fixture(autouse=True)
def data(isolated):
    write_table("ring.csv", *ring(0))


def test_it_reports_the_inner_pick_not_the_best_test_score():
    def runs(inner, outer):
        return [{"inner_aroc": str(i), "aroc": str(o)} for i, o in zip(inner, outer, strict=True)]

    traits = SettingTraits(
        machine_columns=["machine"],
        balancing_columns=["mode"],
        machines={"m": MachineEntry(family="m")},
        plain_balancings=[{"mode": "none"}],
        modes_that_divide_weights=[],
    )
    settings = [traits.annotated({"machine": "m", "mode": mode}) for mode in ("none", "cost", "smote")]
    results = [runs([0.5, 0.5], [0.6, 0.6]), runs([0.9, 0.6], [0.5, 0.99]), runs([0.7, 0.7], [0.99, 0.7])]
    advice = advise(context := Context("", settings, results, [], 0.4), AROC)
    assert advice.pairings[0].rebalanced.test_scores.tolist() == [0.5, 0.7]
    assert hold_contest(context, AROC, advice.pairings[0]).evidence == "unclear"
    assert advice.recommended.favourite == 1  # the choice does not wait for the verdict


@pytest.mark.parametrize("nested", ["nested: aroc\n", ""])
@pytest.mark.parametrize(
    "grids",
    [
        "machine: [hsvm2, hkme-avg]\nnu: 0.1",
        "machine: [hsvm2, nusvc]\nnu: 0.1",
        "grids: [{}, {kernel: rbf, balancing: cost}]",
        "grids: [{balancing: [none, cost]}, {kernel: rbf, balancing: cost}]",
        "grids: [{kernel: {name: rbf, gamma: 1e5}}, {kernel: rbf, balancing: cost}]",
        "grids: [{machine: logistic}, {machine: sklearn.svm.SVC, balancing: smote}]",
    ],
)
def test_another_machines_gain_is_not_credited_to_rebalancing(grids, nested):
    study(SPEC + nested + grids)
    output = cli("report", "results/s").stdout
    assert "Re-balancing helps" not in output
    assert "beat no re-balancing" not in output
    assert float(output.split("of about " if nested else ": AROC ")[1][:5]) > 0.95


def test_a_plain_ensemble_is_the_baseline_of_a_rebalanced_one():
    study(SPEC + "machine: [hsvm2, hkme-avg]\nnu: 0.1\nbalancing: [none, {mode: cost, weight: [1, 3]}]")
    cli("report", "results/s")
    pairs = [
        (row["machine"], row["weight"], row["baseline"].split(",")[0]) for row in read_rows("results/s/comparisons.csv")
    ]
    assert pairs == [("hsvm2", "3", "hsvm2"), ("hkme-avg", "3", "hkme-avg")]


@pytest.mark.parametrize("twin", ["", ", {kernel: linear, balancing: cost}"])
def test_with_a_fixed_test_file_the_best_inner_score_is_trained(twin):
    write_table("test.csv", *ring(1))
    study(
        f"dataset: ring.csv\nnested: aroc\nsplits: {{test: test.csv}}\n"
        f"grids: [{{}}, {{kernel: rbf, balancing: cost}}{twin}]"
    )
    assert "Setting: hsvm2, rbf" in cli("report", "results/s").stdout
    assert "hsvm2, rbf, cost" in cli("fit", "s.yaml").stdout


@pytest.mark.parametrize("narrowing", [[], ["--setting", "C=1"]])
def test_nested_decides_even_where_the_test_rows_disagree(narrowing):
    # The test file's labels are reversed, so choosing by it would take the linear kernel.
    x, positive = ring(1)
    write_table("test.csv", x, ~positive)
    study("dataset: ring.csv\nnested: f1\nC: [1, 9]\nkernel: [linear, rbf]\nsplits: {test: test.csv}")
    assert "add `nested`" not in cli("report", "results/s").stdout
    assert ": ring.csv, yes, hsvm2, rbf" in cli("fit", "s.yaml", *narrowing).stdout


@pytest.mark.parametrize(
    ("differences", "evidence"),
    [
        ([0.05, 0.06, 0.04], "helps"),
        ([-0.05, -0.06, -0.04], "hurts"),
        ([0.001, -0.002, 0.0], "negligible"),
        ([-0.0010, -0.0011, -0.0009], "negligible"),
        ([0.0010, 0.0011, 0.0009], "negligible"),
        ([0.0, 0.0, 0.0], "negligible"),
        ([0.05, -0.03, 0.04], "unclear"),
        ([0.3], "untested"),
    ],
)
def test_the_five_grades_of_evidence(differences, evidence):
    picks, differences = np.zeros(len(differences), int), np.array(differences)
    sides = (Side(0, 0, picks, scores, None) for scores in (0.5 + differences, 0.5 + picks))
    contest = Contest(Pairing(*sides), AROC, 0.5 + differences.mean(), 0.5, corrected_t_test(differences, 0.25))
    assert contest.evidence == evidence
    assert (headline_words(contest) == f"Re-balancing {evidence}.") == (evidence in ("helps", "hurts"))


@pytest.mark.parametrize(
    ("inner", "gain", "evidence"),
    [(0.9, 0.1, "helps"), (0.7, -0.1, "hurts"), (0.9, -0.1, "unclear"), (0.7, 0.1, "unclear")],
)
def test_the_verdict_never_goes_against_the_training_rows_that_choose_the_model(inner, gain, evidence):
    scores = np.array([0.8 + gain + np.array([0, 0.01, -0.01]), [0.8] * 3])
    context = Context("", [], [[{"aroc": str(score)} for score in row] for row in scores], [], 0.25)
    sides = (Side(i, quality, np.full(3, i), scores[i], None) for i, quality in enumerate((inner, 0.8)))
    assert deciding_contest(context, AROC, Pairing(*sides)).evidence == evidence


def test_the_verdicts_test_allows_for_the_overlap_of_the_splits():
    write_table("d.csv", *blobs(40, 300, shift=0.7))
    study("dataset: d.csv\nC: 1\nnested: aroc\nbalancing: [none, undersample]\nsplits: {repeats: 6}")
    runs = pd.read_csv("results/s/runs.csv").pivot(index="split", columns="mode", values="aroc")
    differences = runs.undersample - runs.none
    reach = stats.t.ppf(0.975, 5) * np.sqrt((1 / 6 + 102 / 238) * differences.var())
    low, high = differences.mean() - reach, differences.mean() + reach
    assert f"95% interval {low:+.3f} to {high:+.3f}" in cli("report", "results/s").stdout


@pytest.mark.parametrize("race", ["", "race: yes\n"])
@pytest.mark.parametrize("metric", ["aroc", "ap", "f1"])
def test_one_splits_interval_is_always_there_whatever_the_order_or_the_copies_in_a_group(race, metric):
    def table(seed):
        x, positive = blobs(60, 300, 1, seed=seed)
        return pd.DataFrame({"x": x[:, 0], "g": [f"{seed}-{row}" for row in range(360)], "y": positive})

    def interval(test, group=""):
        test.to_csv("test.csv", index=False)
        keys = f"dataset: {{path: d.csv, {group or 'ignore: g'}}}\nnested: aroc\nsplits: {{test: test.csv}}\n"
        study(keys + race + "machine: logistic", "--overwrite")
        ends = re.search(r"95% interval (\S+) to (\S+)\)", cli("report", "results/s", "--metric", metric).stdout)
        return float(ends[1]), float(ends[2])

    table(0).to_csv("d.csv", index=False)
    test = table(1)
    low, high = interval(test)
    assert interval(test.sort_values("x")) == (low, high)
    assert np.ptp(interval(pd.concat([test] * 9), "group: g")) == pytest.approx(high - low, rel=0.15)
    if metric == "aroc":  # DeLong's variance
        wins = test.x[test.y].to_numpy()[:, None] > test.x[~test.y].to_numpy()
        error = np.sqrt(wins.mean(axis=1).var() / 60 + wins.mean(axis=0).var() / 300)
        assert high - low == pytest.approx(2 * 1.96 * error, rel=0.1)
