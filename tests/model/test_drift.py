import re

import numpy as np
import pandas as pd
import pytest
from claims import claims, fitted, predicted
from helpers import ROOT, cli, write

import rebalance
from rebalance.learners import homogeneous
from rebalance.model import new_rows
from rebalance.model.drift import watch
from rebalance.model.model_file import load_model
from rebalance.model.promise import percent

CHANGES = [
    ("amount", lambda own: np.nan, "is missing in 500 rows"),
    ("amount", lambda own: own.where(own.index % 2 == 0), "is missing in 2"),
    ("region", lambda own: "", "is missing in 500 rows"),
    ("amount", lambda own: own * 100, "far outside the training range"),
    ("amount", lambda own: own / 100, "at or near 0"),
    ("region", lambda own: own.replace(["hill", "port"], "dale"), "unseen in training"),
    ("note", lambda own: "Scheibe kaputt", "no word known"),
]


def test_each_change_gets_one_warning_that_names_its_column():
    fitted()
    fresh = claims(500, 1)
    for name, change, words in CHANGES:
        warnings = predicted(fresh.assign(**{name: change(fresh[name])}), "--accept", name)[1]
        (warning,) = (line for line in warnings if "Column" in line)
        assert f"Column '{name}'" in warning
        assert words in warning


def test_files_like_the_training_file_get_no_warning():
    fitted(rows=500)
    assert [warning for seed in range(1, 31) for warning in predicted(claims(2 ** (seed % 13), seed))[1]] == []


def test_a_lost_percent_sign_is_named_even_in_one_row():
    write("d.csv", "share,y\n" + "".join(f"{30 + row}%,{int(row > 32)}\n" for row in range(40)))
    cli("fit", write("s.yaml", "dataset: d.csv\nscale: standard"))
    assert cli("predict", "model.rbm", write("n.csv", "share\n45%\n")).stderr == ""
    assert "percent sign" in cli("predict", "model.rbm", write("n.csv", "share\n45\n"), status=1).stderr


def test_an_uncertified_model_says_so_at_every_use(monkeypatch):
    monkeypatch.setattr(homogeneous, "CERTIFIED_GAP", -1.0)
    assert "uncertified" in fitted(rows=300, status=1).stderr
    fitted("--anyway", rows=300)
    for command in ("predict", "evaluate", "explain"):
        assert "uncertified" in cli(command, "model.rbm", "d.csv").stderr


def test_placeholder_dates_are_named_and_next_years_are_not():
    days = pd.date_range("2023-01-01", periods=350, tz="Europe/Berlin")
    pd.DataFrame({"day": days, "y": days.day_of_week == 0}).to_csv("d.csv", index=False)
    cli("fit", write("s.yaml", "dataset: {path: d.csv, date: day}\nscale: standard"))
    # Midnight in Berlin is still the day before in UTC.
    out, warnings = predicted(pd.DataFrame({"day": ["2024-06-02", "2024-06-03"]}))
    assert (out.prediction.tolist(), warnings) == ([0, 1], [])
    (warning,) = predicted(pd.DataFrame({"day": ["9999-12-31"] * 5}))[1]
    assert "is missing in 5 rows" in warning
    for placeholder in ("2999-12-31", "1970-01-01"):  # these are gaps only where training showed it
        (warning,) = predicted(pd.DataFrame({"day": [placeholder] * 5}))[1]
        # The model knows its first and last day only roughly, since each is one row's.
        assert "far outside the training dates of 2022-12-28 to 2023-12-17" in warning


def patients(rows, seed):
    """Age and the marker drive the risk, and temperature a little. The bed does nothing."""
    random = np.random.default_rng(seed)
    age, temperature, marker = random.normal(70, 9, rows), random.normal(60, 12, rows), random.lognormal(0, 0.4, rows)
    ward = random.choice(["east", "west", "acute"], rows, p=[0.5, 0.4, 0.1])
    log_odds = -3.5 + (age - 70) / 9 + (temperature - 60) / 24 + 1.2 * (marker - 1) + 2 * (ward == "acute")
    table = pd.DataFrame({"age": age, "temperature": temperature, "marker": marker, "bed": random.normal(size=rows)})
    return table.round(2).assign(ward=ward, y=(random.random(rows) < 1 / (1 + np.exp(-log_odds))).astype(int))


def fit_patients(machine="logistic"):
    patients(6000, 0).to_csv("d.csv", index=False)
    cli("fit", write("s.yaml", f"dataset: d.csv\nscale: standard\nmachine: {machine}"), "--top", "10%")


def test_a_shift_within_the_range_is_named_with_what_it_does_to_the_share_flagged():
    fit_patients()
    fresh = patients(3000, 1)
    usual = predicted(fresh)[0].prediction.mean()
    out, (overall, first, second) = predicted(fresh.assign(age=fresh.age - 15, temperature=fresh.temperature - 12))
    assert f"flags {percent(out.prediction.mean())} of these rows, against 10.0%" in overall
    assert ("'age' has shifted" in first, "'temperature' has shifted" in second) == (True, True)
    # The effect is checked against the same rows without the fault.
    (_, warning) = predicted(fresh.assign(age=fresh.age - 15))[1]
    assert float(re.search(r"would flag ([\d.]+)%", warning)[1]) / 100 == pytest.approx(usual, abs=0.01)
    assert "'temperature' is stuck at 60" in predicted(fresh.assign(temperature=60), status=1)[1][0]
    assert "'ward' has shifted: 100.0% of rows have 'acute'" in predicted(fresh.assign(ward="acute"), status=1)[1][1]


def test_shifts_that_change_little_are_quiet_in_a_large_file():
    fit_patients()
    fresh = patients(60_000, 1)
    assert predicted(fresh.assign(age=fresh.age + 1, bed=fresh.bed + 1.5), "--fail-on-drift")[1] == []
    assert predicted(fresh.assign(ward=fresh.ward.replace("west", "east")))[1] == []


def test_new_categories_are_quiet_where_they_change_little():
    def flights(month):
        numbers = np.random.default_rng(month).integers(20, size=6000) + 3 * month
        return patients(6000, month).assign(flight=[f"F{number}" for number in numbers])

    flights(0).to_csv("d.csv", index=False)
    cli("fit", write("s.yaml", "dataset: {path: d.csv, target: y}\nscale: standard\nmachine: logistic"))
    assert predicted(flights(1))[1] == []


@pytest.mark.parametrize("machine", ["logistic", "boosting"])
def test_one_far_cell_is_named_by_row_and_column_and_fails_the_gate(machine, monkeypatch):
    fit_patients(machine)
    monkeypatch.setattr(new_rows, "PIECE_BYTES", 5000)
    fresh = patients(800, 1)
    fresh.loc[700, ["age", "temperature", "ward", "marker"]] = 78, 70, "east", 88
    (warning,) = predicted(fresh)[1]
    assert "Column 'marker'" in warning
    assert "row 701 (line 702), where 88 gives" in warning
    cli("predict", "model.rbm", "new.csv", "-o", "gated.csv", "--fail-on-drift", status=1)
    assert len(pd.read_csv("gated.csv")) == 800
    with pytest.raises(rebalance.RebalanceError, match="row 701"):
        rebalance.load_model("model.rbm").predict(fresh, fail_on_drift=True)


def test_a_heavy_tail_is_no_far_cell():
    def amounts(rows, seed):
        return patients(rows, seed).assign(marker=np.random.default_rng(seed).pareto(1.5, rows))

    amounts(600, 0).assign(y=lambda table: (table.marker > 4) | (table.age > 85)).to_csv("d.csv", index=False)
    cli("fit", write("s.yaml", "dataset: d.csv\nmachine: boosting"))
    fresh = amounts(20_000, 1)
    assert fresh.marker.max() > 3 * amounts(600, 0).marker.max()
    assert predicted(fresh)[1] == []


def test_the_checks_share_one_chance_of_a_false_alarm():
    checks = watch.DriftWatch(load_model(ROOT / "tests/fixtures/models-4/pooled.rbm"))._checks
    assert sum(check._false_alarm for check in checks) == pytest.approx(watch.FALSE_ALARM)
