"""`top` flags a share or a number of one file's rows, whatever the model's threshold."""

import json
import subprocess
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from claims import claims, fitted, predicted
from helpers import COMMAND, cli, write

import rebalance
from rebalance.core.errors import RebalanceError
from rebalance.data.readers import delimited
from rebalance.model import new_rows
from rebalance.model.budget import Budget, Cut


@pytest.mark.parametrize(
    ("written", "rows"),
    [("29%", 29), (0.29, 29), ("5,9%", 5), ("100%", 100), (1.0, 100), (7, 7), ("1row", 1), ("200", 100), ("0.5%", 0)],
)
def test_a_budget_among_a_hundred_rows(written, rows):
    assert Budget.parse(written).of(100) == rows


@pytest.mark.parametrize("written", [1, 0, "0%", -3, 2.5, "101%", "1,000", "1.000", "2,500", "", "nan", True])
def test_a_doubtful_budget_is_refused(written):
    with pytest.raises(RebalanceError, match="1% or 100%" if written == 1 and written is not True else "such as 5%"):
        Budget.parse(written)


def test_the_highest_rows_fill_the_budget_exactly():
    random = np.random.default_rng(0)
    for _ in range(200):
        priorities, count = random.integers(5, size=30).astype(float), int(random.integers(31))
        flagged = Cut.of(Budget(count=count), priorities.copy()).flags(priorities)
        assert sorted(priorities[flagged]) == sorted(priorities)[30 - count :]


def test_a_tie_is_shared_out_evenly():
    assert np.flatnonzero(Cut.of(Budget(count=3), np.ones(9)).flags(np.ones(9))).tolist() == [1, 4, 7]


def test_predict_and_evaluate_flag_the_same_rows_of_a_tie_across_pieces(monkeypatch):
    fitted("--top", "2%")
    new = claims(1, 1).loc[[0] * 400].assign(claim_id=range(400), fraud=["yes"] * 100 + ["no"] * 300)
    flags = ["--top", "10%", *(f"--accept={name}" for name in ("amount", "age", "region", "note"))]
    whole, _ = predicted(new, *flags)
    monkeypatch.setattr(new_rows, "PIECE_BYTES", 1234)
    monkeypatch.setattr(delimited, "CHARACTERS_PER_COLUMN", 1)
    assert predicted(new, *flags)[0].prediction.equals(whole.prediction)
    found = json.loads(cli("evaluate", "model.rbm", "new.csv", "--top", 40, "--json").stdout)
    assert (found["true_positives"], found["false_positives"]) == (10, 30)
    assert (whole.prediction[:100].sum(), whole.prediction.sum()) == (10, 40)
    assert found["budget"]["tied"] > found["budget"]["tied_flagged"] > 0


@pytest.mark.parametrize(("flags", "order"), [((), "score"), (("--amount", "amount"), "expected_loss")])
def test_predict_flags_the_top_rows_and_changes_nothing_else(flags, order, monkeypatch):
    fitted("--top", "2%", *flags)
    monkeypatch.setattr(new_rows, "PIECE_BYTES", 9000)
    monkeypatch.setattr(delimited, "CHARACTERS_PER_COLUMN", 1)
    new = claims(610, 1)
    plain, (out, warnings) = predicted(new)[0], predicted(new, "--top", "25%", "--reasons", 3)
    assert set(np.flatnonzero(out.prediction)) == set(plain[order].nlargest(152).index)
    assert out[["claim_id", "score"]].equals(plain[["claim_id", "score"]])
    assert not (out[out.prediction == 1].filter(like="contribution") < 0).any(axis=None)
    assert not warnings
    model = rebalance.load_model("model.rbm")
    assert model.predict(new, top=152).prediction.tolist() == out.prediction.tolist()
    assert model.evaluate(new, top=0.25).recall == pytest.approx(out.prediction[new.fraud == "yes"].mean())
    with pytest.raises(RebalanceError, match="this is one row"):
        model.predict(new.iloc[0].to_dict(), top="5%")


def test_standard_input_and_budgets_that_the_file_cannot_meet():
    fitted()
    new = claims(30, 1)
    command = [*COMMAND, "predict", "model.rbm", "-", "--top", "4"]
    piped = subprocess.run(command, input=new.to_csv(index=False).encode(), capture_output=True, check=True)
    assert pd.read_csv(write("piped.csv", piped.stdout)).prediction.sum() == 4
    for top, count, words in (("1%", 0, "Give --top a larger share"), (31, 30, "every row is flagged")):
        out, warnings = predicted(new, "--top", top)
        assert out.prediction.sum() == count
        assert words in warnings[0]
    assert "--top is '1'" in cli("predict", "model.rbm", "new.csv", "--top", 1, status=2).stderr


def test_no_message_speaks_of_the_threshold_or_of_the_share_flagged_drifting():
    fitted("--top", "5%")
    new = claims(1500, 1)
    new = new.assign(amount=new.amount * 2)
    new.to_csv("new.csv", index=False)
    plain = cli("evaluate", "model.rbm", "new.csv").output
    budgeted = cli("evaluate", "model.rbm", "new.csv", "--top", "10%", "--fail-over", "flagged=10%", "--html", "p.html")
    assert "Column 'amount'" in budgeted.stderr
    for words in ("model's threshold", "own target", "expected from training", "would flag"):
        assert words in plain
        assert words not in budgeted.output
    assert "threshold" not in Path("p.html").read_text(encoding="utf-8")


def test_subgroups_and_the_old_model_get_the_same_budget():
    fitted("--top", "30%", "--out", "old.rbm", rows=400)
    fitted("--top", "1%")
    new = claims(1000, 1)
    found = rebalance.load_model("model.rbm").evaluate(new, top=80, by="region", against="old.rbm")
    assert sum(group["flagged"] * group["rows"] for group in found.by["region"]) == pytest.approx(80)
    of_old = rebalance.load_model("old.rbm").predict(new).score.nlargest(80).index
    assert found.against["recall"]["old"] == pytest.approx((new.fraud[of_old] == "yes").sum() / found.positives)
    assert found.threshold is found.target is found.flagged_interval is None
