import numpy as np
import pandas as pd
from claims import claims, fitted, predicted
from helpers import cli, write

from rebalance.learners import homogeneous

CHANGES = [
    ("amount", lambda own: np.nan, "is missing in 500 rows"),
    ("age", lambda own: own.where(own.index % 2 == 0), "is missing in 2"),
    ("region", lambda own: "", "is missing in 500 rows"),
    ("amount", lambda own: own * 100, "far outside the training range"),
    ("amount", lambda own: own / 100, "at or near 0"),
    ("region", lambda own: own.replace("hill", "dale"), "unseen in training"),
    ("note", lambda own: "Scheibe kaputt", "no word known"),
]


def test_each_change_gets_one_warning_that_names_its_column():
    fitted()
    fresh = claims(500, 1)
    for name, change, words in CHANGES:
        (warning,) = predicted(fresh.assign(**{name: change(fresh[name])}))[1]
        assert f"Column '{name}'" in warning
        assert words in warning


def test_files_like_the_training_file_get_no_warning():
    fitted(rows=500)
    assert [warning for seed in range(1, 31) for warning in predicted(claims(2 ** (seed % 13), seed))[1]] == []


def test_a_lost_percent_sign_is_named_even_in_one_row():
    write("d.csv", "share,y\n" + "".join(f"{30 + row}%,{int(row > 32)}\n" for row in range(40)))
    cli("fit", write("s.yaml", "dataset: d.csv\nscale: standard"))
    assert cli("predict", "model.rbm", write("n.csv", "share\n45%\n")).stderr == ""
    assert "percent sign" in cli("predict", "model.rbm", write("n.csv", "share\n45\n")).stderr


def test_an_uncertified_model_says_so_at_every_use(monkeypatch):
    monkeypatch.setattr(homogeneous, "CERTIFIED_GAP", -1.0)
    fitted(rows=300, status=1)
    for command in ("predict", "evaluate", "explain"):
        assert "uncertified" in cli(command, "model.rbm", "d.csv").stderr


def test_placeholder_dates_are_named_and_next_years_are_not():
    days = pd.date_range("2023-01-01", periods=350, tz="Europe/Berlin")
    pd.DataFrame({"day": days, "y": days.day_of_week == 0}).to_csv("d.csv", index=False)
    cli("fit", write("s.yaml", "dataset: {path: d.csv, date: day}\nscale: standard"))
    # Midnight in Berlin is still the day before in UTC.
    out, warnings = predicted(pd.DataFrame({"day": ["2024-06-02", "2024-06-03"]}))
    assert (out.prediction.tolist(), warnings) == ([0, 1], [])
    for placeholder in ("9999-12-31", "1970-01-01"):
        (warning,) = predicted(pd.DataFrame({"day": [placeholder] * 5}))[1]
        assert "far outside the training dates of 2023-01-01 to 2023-12-16" in warning
