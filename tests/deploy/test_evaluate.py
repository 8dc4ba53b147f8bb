import json
from pathlib import Path

import numpy as np
import pytest
from claims import claims, fitted, predicted
from helpers import blobs, cli
from sklearn import metrics

from rebalance.analysis.assessment import assess
from rebalance.core.ranking import Ranking


def evaluated(*flags, status=0):
    return json.loads(cli("evaluate", "model.rbm", "new.csv", "--json", *flags, status=status).stdout)


@pytest.mark.parametrize("setting", ["C: 1", "machine: forest"])
def test_evaluate_agrees_with_scikit_learn(setting):
    fitted("--top", "8%", setting=setting, rows=600)
    fresh = claims(1000, 1)
    out, y = predicted(fresh)[0], fresh.fraud == "yes"
    expected = {
        "rows": 1000,
        "positives": y.sum(),
        "aroc": metrics.roc_auc_score(y, out.score),
        "ap": metrics.average_precision_score(y, out.score),
        "brier": metrics.brier_score_loss(y, out.probability),
        "precision": metrics.precision_score(y, out.prediction),
        "recall": metrics.recall_score(y, out.prediction),
        "flagged": out.prediction.mean(),
    }
    counts = ("true_negatives", "false_positives", "false_negatives", "true_positives")
    expected |= dict(zip(counts, metrics.confusion_matrix(y, out.prediction).ravel(), strict=True))
    found = evaluated()
    assert {name: found[name] for name in expected} == pytest.approx(expected)


@pytest.mark.parametrize("copies", [1, 4])
def test_intervals_match_a_plain_bootstrap_and_copies_in_a_group_do_not_narrow_them(copies):
    x, y = blobs(40, 300, 1)
    scores, random = x[:, 0], np.random.default_rng(1)
    draws = [random.integers(340, size=340) for _ in range(500)]
    groups = None if copies == 1 else np.tile(np.arange(340), copies)
    found = assess(
        Ranking(np.tile(scores, copies), np.tile(y, copies), groups=groups).at(1), np.full(340 * copies, 0.1)
    )
    for name, scorer in {"aroc": metrics.roc_auc_score, "ap": metrics.average_precision_score}.items():
        plain = np.quantile([scorer(y[rows], scores[rows]) for rows in draws], [0.025, 0.975])
        assert found.intervals[name] == pytest.approx(plain, abs=0.025)


def test_limits_decide_the_exit_status():
    fitted(rows=600)
    claims(600, 1).to_csv("new.csv", index=False)
    ap = evaluated()["ap"]
    assert evaluated("--fail-under", f"ap={ap - 0.001}", "--fail-over", "flagged=90%")["passed"]
    assert "under the limit" in evaluated("--fail-under", f"ap={ap + 0.001}", status=1)["misses"][0]
    assert "over the limit" in evaluated("--fail-over", "flagged=1%", status=1)["misses"][0]
    for limit in ("ap", "ap=30", "brier=0.1", "apx=0.3"):
        assert "--fail-under" in cli("evaluate", "model.rbm", "new.csv", "--fail-under", limit, status=2).stderr


def test_the_positive_class_is_the_models_even_where_it_is_the_commoner_one():
    fitted(rows=600)
    fresh = claims(2000, 1).sort_values("fraud").tail(150)
    fresh.to_csv("new.csv", index=False)
    assert evaluated()["positives"] == (fresh.fraud == "yes").sum() > 75
    fresh.assign(fraud=fresh.fraud.map({"yes": "Y", "no": "N"})).to_csv("new.csv", index=False)
    assert "--positive" in cli("evaluate", "model.rbm", "new.csv", status=2).stderr
    assert evaluated("--positive", "Y")["aroc"] > 0.8
    fresh.drop(columns="fraud").to_csv("new.csv", index=False)
    assert "lacks the label column fraud" in cli("evaluate", "model.rbm", "new.csv", status=2).stderr


def test_the_page_keeps_users_text_as_text():
    fitted(rows=600)
    claims(600, 1).assign(region="<script>").to_csv("new.csv", index=False)
    cli("evaluate", "model.rbm", "new.csv", "--html", "page.html")
    page = Path("page.html").read_text("utf-8")
    assert "&lt;script&gt;" in page
    assert "<script>" not in page
