"""A useless result does not exit 0, and a sound one does. All data is simulated."""

import json
import re
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from claims import claims, fitted, predicted
from helpers import cli, write

import rebalance
from rebalance.core.anonymity import People
from rebalance.core.scored_labels import ScoredLabels
from rebalance.model.subgroups import by_subgroup


def labelled(table, log_odds, random):
    return table.assign(y=(random.random(len(table)) < 1 / (1 + np.exp(-log_odds))).astype(int))


def patients(rows, seed):
    """Every column but the bed drives the risk. Most doses are 0."""
    random = np.random.default_rng(seed)
    weight, marker = random.normal(75, 12, rows), random.lognormal(0, 0.4, rows)
    dose = random.lognormal(3, 0.3, rows) * (random.random(rows) < 0.3)
    table = pd.DataFrame({"weight": weight, "marker": marker, "dose": dose, "bed": random.normal(size=rows)})
    table = table.round(2).assign(ward=random.choice(["east", "west", "acute"], rows))
    return labelled(table, -5 + (weight - 75) / 12 + 2 * (marker - 1) + dose / 15 + 2 * (table.ward == "acute"), random)


def fit(table, *flags, reading="", rest=""):
    table.to_csv("d.csv", index=False)
    spec = f"dataset: {{path: d.csv, target: y{reading}}}\nscale: standard\nmachine: logistic\n{rest}"
    return json.loads(cli("fit", write("s.yaml", spec), "--json", *flags).stdout)


def failure(rows):
    rows.to_csv("new.csv", index=False)
    stderr = cli("predict", "model.rbm", "new.csv", "-o", "out.csv", status=1).stderr
    assert len(pd.read_csv("out.csv")) == len(rows)
    return stderr.splitlines()[-1]


def evaluated(rows, *flags, status=0):
    rows.to_csv("new.csv", index=False)
    return json.loads(cli("evaluate", "model.rbm", "new.csv", "--json", *flags, status=status).stdout)


def test_a_broken_column_that_moves_the_scores_fails_after_the_output_is_written():
    fit(patients(4000, 0))
    fresh = patients(400, 1)
    for name, values, fault in [
        ("weight", 75, "is stuck"),
        ("ward", "east", "is stuck"),
        ("dose", 0, "is stuck"),
        ("marker", np.nan, "is empty"),
        ("ward", "", "is empty"),
        ("weight", fresh.weight * 1.8, "seems to be in another unit"),
        ("weight", fresh.weight / 1000, "seems to be in another unit"),
        ("dose", fresh.dose * 1000, "seems to be in another unit"),
        ("ward", fresh.ward.str[0], "has almost none of its known categories"),
    ]:
        assert f"column '{name}' {fault}" in failure(fresh.assign(**{name: values}))
    # Either of these flags every row, so repairing one alone changes nothing.
    both = failure(fresh.assign(weight=fresh.weight * 1000, marker=fresh.marker * 1000, bed=0))
    assert set(re.findall(r"column '(\w+)'", both)) == {"weight", "marker"}
    assert re.search(r"add --accept (weight|marker), and likewise for the rest\.$", both)


def test_python_raises_and_both_take_an_accepted_column():
    fit(patients(4000, 0))
    model, one_ward = rebalance.load_model("model.rbm"), patients(400, 1).assign(ward="acute")
    with pytest.raises(rebalance.RebalanceError, match="'ward' is stuck"):
        model.predict(one_ward)
    with pytest.warns(UserWarning):
        scored = model.predict(one_ward, accept="ward")
    assert "--accept ward" in failure(one_ward)
    assert predicted(one_ward, "--accept", "ward")[0].score.tolist() == pytest.approx(scored.score.tolist())
    predicted(one_ward, "--accept", "weight", status=1)
    predicted(one_ward, "--accept", "wart", status=2)


def test_ordinary_drift_short_files_and_idle_columns_do_not_fail():
    fit(patients(4000, 0))
    fresh = patients(2000, 1)
    half_empty = fresh.assign(marker=fresh.marker.where(fresh.index % 5 < 2))
    for drifted in (fresh.assign(weight=fresh.weight + 25), fresh[fresh.marker > 1.8], half_empty):
        assert predicted(drifted)[1]
    for rows in (1, 5):
        for change in ({"weight": 75}, {"marker": np.nan}, {"weight": fresh.weight / 1000}, {"ward": "new"}):
            predicted(fresh.assign(**change)[:rows])
    predicted(fresh.assign(bed=0))
    predicted(fresh.assign(bed=np.nan))


def test_the_visits_of_one_patient_are_not_stuck():
    fit(patients(4000, 0).assign(person=np.arange(4000) // 2), reading=", group: person")
    visits = patients(60, 1).assign(weight=95)
    predicted(visits.assign(person=7))
    predicted(visits.assign(person=range(60)), status=1)


def test_a_column_that_came_in_long_runs_may_be_constant_for_as_long():
    random, rates = np.random.default_rng(0), np.repeat([1.5, 0.5, 2.5, 3, 1, 2, 0.7, 2.2], 500)
    fit(labelled(patients(4000, 0).assign(rate=rates), rates - 4, random))
    predicted(patients(600, 1).assign(rate=2.8))
    assert "'rate' is stuck" in failure(patients(4000, 1).assign(rate=2.8))


def test_a_warning_gives_two_shares_flagged_only_if_they_differ():
    fit(patients(4000, 0), "--top", "10%")
    fresh, pairs = patients(1500, 1), []
    for weight in range(70, 92, 2):
        (warning,) = (w for w in predicted(fresh.assign(weight=weight), status=1)[1] if "decisions would" in w)
        pairs.append(re.findall(r"flags? ([\d.]+)%", warning))
    assert [] in pairs and any(pairs)
    assert all(abs(float(pair[0]) - float(pair[1])) > 1 for pair in pairs if pair)


CALENDARS = {
    "MonthClaimed": lambda days: days.strftime("%b"),
    "m": lambda days: days.month,
    "filed": lambda days: days.strftime("%B"),
    "period": lambda days: days.strftime("%Y-%m"),
    "sale_quarter": lambda days: days.quarter,
    "q": lambda days: "Q" + days.quarter.astype(str),
    "week": lambda days: days.isocalendar().week.to_numpy(),
    "year": lambda days: days.year,
    "weekday": lambda days: days.dayofweek,
    "on": lambda days: days.strftime("%A"),
    "day": lambda days: days.strftime("%Y-%m-%d"),
}


@pytest.mark.parametrize("name", CALENDARS)
def test_the_season_is_no_drift_but_an_empty_calendar_fails(name):
    random = np.random.default_rng(0)
    days = pd.Timestamp("2021-01-01") + pd.to_timedelta(random.integers(1095, size=5000), "D")
    table = pd.DataFrame({"a": random.normal(size=5000), name: CALENDARS[name](days)})
    log_odds = table.a - 6 + days.month / 4 + days.dayofweek / 3 + (days.year - 2021) / 2
    fit(labelled(table, log_odds, random), "--top", "10%", reading=", date: day" * (name == "day"))
    for day in ("2024-01-01", "2025-12-28"):
        rows = pd.DataFrame({"a": random.normal(size=600), name: CALENDARS[name](pd.DatetimeIndex([day] * 600))})
        assert predicted(rows, "--fail-on-drift")[1] == []
    assert "is empty" in failure(rows.assign(**{name: np.nan}))


@pytest.mark.parametrize(("name", "value"), [("month", 0), ("visits_last_month", 3), ("months_employed", 3)])
def test_counts_of_months_and_a_month_0_are_no_season(name, value):
    random = np.random.default_rng(0)
    table = pd.DataFrame({"a": random.normal(size=3000), name: random.integers(1, 11, 3000)})
    fit(labelled(table, table.a + table[name] / 2 - 6, random))
    assert "is stuck" in failure(table[:300].assign(**{name: value}))


def test_a_gate_fails_on_training_rows_unless_it_allows_them():
    fitted()
    old, new, gate = claims(1500), claims(3000, 1), ("--fail-under", "aroc=0.6")
    assert evaluated(new, *gate)["passed"]
    assert evaluated(pd.concat([new, old[:30]]), *gate)["passed"]
    for rows in (old, pd.concat([new, old[:400]]), pd.concat([new, old[old.fraud == "yes"]])):
        (miss,) = evaluated(rows, *gate, status=1)["misses"]
        assert "are training rows" in miss
    assert "are training rows" in evaluated(old)["warnings"][0]
    assert evaluated(old, *gate, "--fail-over", "seen=100%")["passed"]
    assert not rebalance.load_model("model.rbm").evaluate(old, fail_under={"aroc": 0.6}).passed


def test_rows_that_repeat_by_nature_pass_a_gate_in_another_population_too():
    def answers(seed, share):
        random = np.random.default_rng(seed)
        table = pd.DataFrame((random.random((4000, 14)) < share).astype(int)).add_prefix("q")
        return labelled(table, 2 * table.q0 - 3, random)

    fit(answers(0, 0.3))
    assert evaluated(answers(1, 0.27), "--fail-under", "aroc=0.6")["passed"]
    evaluated(answers(0, 0.3), "--fail-under", "aroc=0.6", status=1)


@pytest.mark.parametrize(
    ("label", "defined", "undefined"), [("no", "specificity", "recall"), ("yes", "recall", "specificity")]
)
def test_a_file_of_one_class_is_judged_and_its_undefined_measures_are_empty(label, defined, undefined):
    fitted("--min-recall", "80%")
    rows = claims(1000, 1).query("fraud == @label")
    flagged = predicted(rows)[0].prediction.mean()
    found = evaluated(rows, "--fail-over", f"flagged={flagged + 0.01}", "--by", "region", "--html", "page.html")
    assert [found[name] for name in (undefined, "aroc", "ap", "aroc_interval", "calibration_slope")] == [None] * 5
    assert found[defined] == pytest.approx(flagged if label == "yes" else 1 - flagged)
    assert "left empty" in Path("page.html").read_text("utf-8")
    evaluated(rows, "--fail-over", f"flagged={flagged - 0.01}", status=1)
    assert "cannot be measured" in evaluated(rows, "--fail-under", "ap=0.1", status=1)["misses"][0]
    cli("evaluate", "model.rbm", "new.csv", "--positive", "yse", status=2)


@pytest.mark.parametrize(("positives", "is_worse"), [(9, False), (10, True)])
def test_a_subgroup_needs_ten_positives_to_be_clearly_worse(positives, is_worse):
    of_row, positive = np.repeat([0, 1], 200), np.r_[np.arange(200) < positives, np.arange(200) < 60]
    missed, _ = by_subgroup(ScoredLabels(1.0 * positive * of_row, positive).at(0.5), ["a", "b"], of_row, People())
    assert (missed.recall, bool(missed.worse), missed.too_few_positives) == (0, is_worse, not is_worse)


@pytest.mark.parametrize(("nested", "goal"), [("", "F1"), ("nested: ap", "F1"), ("nested: gmean", "G-mean")])
def test_the_default_threshold_is_for_f1_unless_the_study_has_a_measure_with_one(nested, goal):
    assert fit(patients(600, 0), rest=nested)["goal"] == f"the best {goal}"


@pytest.mark.parametrize("design", [", group: run}", "}\nsplits: {time: run}"])
def test_the_threshold_is_set_under_the_studys_design(design):
    """Each label belongs to a run of rows that a forest can recognise, and a new run's label is a guess."""
    random, run = np.random.default_rng(0), np.arange(1200) // 8
    table = pd.DataFrame(random.normal(size=(150, 3))[run] + random.normal(0, 0.01, (1200, 3))).add_prefix("x")
    table.assign(run=run, y=(random.random(150) < 0.2)[run]).to_csv("d.csv", index=False)

    def promised(rest):
        spec = write("s.yaml", "machine: forest\ndataset: {path: d.csv" + rest)
        return cli("fit", spec, "--json", "--top", "20%", "--anyway")

    assert json.loads(promised(", ignore: run}\nsplits: {copies: apart}").stdout)["precision"] > 0.8
    assert json.loads(promised(design).stdout)["precision"] < 0.45
