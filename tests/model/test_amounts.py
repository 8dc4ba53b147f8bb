import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from helpers import cli, write
from scipy import special, stats

import rebalance
from rebalance.core.scored_labels import ScoredLabels
from rebalance.stats.amounts import AmountFound

SPEC = "dataset: {path: d.csv, target: fraud, ignore: amount}\nmachine: logistic\n"


def claims(rows, seed):
    random = np.random.default_rng(seed)
    x, amount = random.normal(size=(rows, 2)), random.lognormal(7, 1.2, rows).round(2)
    truth = special.expit(x @ [1.2, -0.6] - 3.5)
    return pd.DataFrame({"a": x[:, 0], "b": x[:, 1], "amount": amount, "fraud": random.random(rows) < truth}), truth


def fitted(*flags, table=None, status=0):
    (claims(4000, 0)[0] if table is None else table).to_csv("d.csv", index=False)
    result = cli("fit", write("s.yaml", SPEC), "--json", *flags, status=status)
    return result.stderr if status else json.loads(result.stdout)


def predicted(table, status=0):
    table.to_csv("new.csv", index=False)
    result = cli("predict", "model.rbm", "new.csv", "--out", "out.csv", status=status)
    return result.stderr if status else (pd.read_csv("out.csv"), result.stderr)


def test_a_budget_finds_what_was_promised_and_nearly_what_the_true_probabilities_find():
    promise, (fresh, truth) = fitted("--amount", "amount", "--top", "5%"), claims(40_000, 1)
    (out, said), lost = predicted(fresh), fresh.amount * fresh.fraud
    assert "Warning" not in said
    assert out.expected_loss.to_numpy() == pytest.approx((out.probability * fresh.amount).to_numpy())
    assert out.prediction.tolist() == (out.expected_loss > promise["threshold"]).tolist()
    assert promise["flagged_interval"][0] < out.prediction.mean() < promise["flagged_interval"][1]
    low, high = np.array(promise["amount_found_interval"]) / promise["amount_total"]
    assert low < lost[out.prediction == 1].sum() / lost.sum() < high
    ours, best, by_risk = (
        lost[np.argsort(-order)[:2000]].sum() for order in (out.expected_loss, truth * fresh.amount, truth)
    )
    assert ours > 0.95 * best > 1.3 * by_risk

    found = json.loads(cli("evaluate", "model.rbm", "new.csv", "--json", "--html", "page.html").stdout)
    assert (found["amount_found"], found["amount_total"]) == pytest.approx(
        (lost[out.prediction == 1].sum(), lost.sum())
    )
    assert found["flagged"] == pytest.approx(out.prediction.mean())
    assert "The amount found against the share reviewed" in Path("page.html").read_text("utf-8")


def test_a_review_cost_flags_the_rows_that_are_worth_it():
    assert fitted("--amount", "amount", "--review-cost", 300)["threshold"] == 300
    out, _ = predicted(claims(500, 1)[0])
    assert out.prediction.tolist() == (out.expected_loss > 300).tolist()
    assert 0 < out.prediction.sum() < 100


def test_the_amounts_follow_their_rows_beside_a_test_file():
    table = claims(1500, 0)[0]
    table.to_csv("d.csv", index=False)
    model = rebalance.fit(write("s.yaml", SPEC + "splits: {test: d.csv}"), amount="amount", top="5%")
    assert model.expected.amount_total == pytest.approx(table.amount[table.fraud].sum())
    assert model.columns == ["a", "b", "amount"]


def test_amounts_are_read_as_people_write_them():
    table = claims(1500, 0)[0]
    plain = fitted("--amount", "amount", "--top", "5%", table=table)
    written = table.assign(amount=table.amount.map("${:,.2f}".format))
    assert fitted("--amount", "amount", "--top", "5%", table=written) == plain
    assert predicted(written)[0].expected_loss.tolist() == predicted(table)[0].expected_loss.tolist()


def test_a_missing_amount_is_the_median_and_a_negative_or_absent_one_is_refused():
    table = claims(4000, 0)[0]
    fitted("--amount", "amount", "--top", "5%")
    out, said = predicted(table[:3].assign(amount=[np.nan, 0, 10]))
    assert (out.expected_loss / out.probability).tolist() == pytest.approx([table.amount.median(), 0, 10], rel=0.01)
    assert "is missing in 1 row" in said
    assert "line 3: '-5' in column 'amount' is negative" in predicted(table[:2].assign(amount=[1, -5]), status=2)
    assert "amount" in predicted(table[:2].drop(columns="amount"), status=2)


@pytest.mark.parametrize(
    ("flags", "cause"),
    [
        (["--amount", "amount"], "goes with a budget"),
        (["--review-cost", 5], "Name its column with --amount"),
        (["--amount", "amount", "--review-cost", 5, "--top", "5%"], "each set the threshold"),
        (["--amount", "amont", "--top", "5%"], "Did you mean 'amount'"),
        (["--amount", "fraud", "--top", "5%"], "names the label"),
        (["--prevalence", "6"], "such as 6%"),
    ],
)
def test_a_mistake_is_named(flags, cause):
    assert cause in fitted(*flags, status=2, table=claims(500, 0)[0])


def test_a_loss_that_is_known_only_afterwards_is_refused():
    table = claims(1000, 0)[0]
    said = fitted("--amount", "amount", "--top", "5%", table=table.assign(amount=table.amount * table.fraud), status=2)
    assert "known only after the outcome" in said


def test_equal_amounts_give_the_recalls_exact_interval():
    rows = ScoredLabels(np.arange(30.0) - 17.5, np.arange(30) >= 10)
    found = AmountFound.of(rows, np.full(30, 7.0))
    assert (found.found, found.total) == (84, 140)
    assert found.share_interval == pytest.approx(tuple(stats.binomtest(12, 20).proportion_ci()))


def test_the_interval_covers_the_share_of_skewed_amounts():
    def drawn(random, count):
        amounts = random.lognormal(0, 1.2, count)
        rows = ScoredLabels(np.log(amounts) + random.normal(size=count) - 1, np.ones(count, bool))
        return AmountFound.of(rows, amounts)

    random = np.random.default_rng(0)
    truth, intervals = drawn(random, 500_000).share, [drawn(random, 60).share_interval for _ in range(300)]
    assert np.mean([low <= truth <= high for low, high in intervals]) >= 0.93
