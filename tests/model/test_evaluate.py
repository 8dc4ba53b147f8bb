import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from claims import claims, fitted, predicted
from helpers import ROOT, blobs, cli, write
from scipy.stats import binomtest
from sklearn import metrics

from rebalance.core.anonymity import People
from rebalance.core.scored_labels import ScoredLabels
from rebalance.model import sketch
from rebalance.model.assessment import assess
from rebalance.model.subgroups import by_subgroup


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
        ScoredLabels(np.tile(scores, copies), np.tile(y, copies), groups=groups).at(1), np.full(340 * copies, 0.1)
    )
    for name, scorer in {"aroc": metrics.roc_auc_score, "ap": metrics.average_precision_score}.items():
        plain = np.quantile([scorer(y[rows], scores[rows]) for rows in draws], [0.025, 0.975])
        assert found.intervals[name] == pytest.approx(plain, abs=0.025)


def dozen(found, copies=1):
    """Twelve positive people, of whom `found` stand far above the negatives, and the others far below."""
    person = np.arange(120)
    a = np.random.default_rng(0).normal(np.select([person < found, person < 12], [20, -5], 0))
    return pd.concat([pd.DataFrame({"a": a, "person": person, "site": "x", "y": person < 12})] * copies)


@pytest.mark.parametrize(("found", "reading", "copies"), [(12, "group: person", 3), (10, "ignore: person", 1)])
def test_fit_and_evaluate_and_its_subgroups_give_a_recall_the_same_exact_interval(found, reading, copies):
    dozen(found, copies).to_csv("new.csv", index=False)
    spec = write("s.yaml", f"dataset: {{path: new.csv, keep: a, {reading}}}\nmachine: logistic")
    promised, whole = json.loads(cli("fit", spec, "--json").stdout), evaluated("--by", "site")
    exact = pytest.approx(list(binomtest(found, 12).proportion_ci()))
    for figures in (promised, whole, whole["by"]["site"][0]):
        assert (figures["recall"], figures["recall_interval"]) == (found / 12, exact)
    if found == 12:
        assert [whole["aroc_interval"], whole["ap_interval"], whole["by"]["site"][0]["aroc_interval"]] == [exact] * 3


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
    cli("evaluate", "model.rbm", "new.csv", "--by", "region", "--html", "page.html")
    page = Path("page.html").read_text("utf-8")
    assert "&lt;script&gt;" in page
    assert "<script>" not in page


def test_subgroups_agree_with_pandas_for_categories_numbers_and_dates_that_the_model_may_not_use():
    fitted(rows=600)
    fresh = claims(3000, 1).assign(day=pd.date_range("2024-01-01", periods=3000, freq="h").strftime("%d.%m.%Y"))
    fresh = fresh.assign(floor=np.arange(3000) % 3, flagged=predicted(fresh)[0].prediction, y=fresh.fraud == "yes")
    fresh.assign(score=pd.read_csv("out.csv").score).to_csv("new.csv", index=False)
    by, fresh = evaluated(*(f"--by={name}" for name in ("Region", "age", "day", "floor")))["by"], pd.read_csv("new.csv")
    edges = [float(group["value"].split()[0]) for group in by["age"][1:-1]]
    bands = pd.cut(fresh.age, [-np.inf, *edges, np.inf], right=False, labels=[g["value"] for g in by["age"][:-1]])
    keys = {"region": fresh.region, "age": bands.astype(object).fillna("(missing)"), "floor": fresh.floor.astype(str)}
    for column, key in (keys | {"day": fresh.day.str[6:] + "-" + fresh.day.str[3:5]}).items():
        assert {group["value"] for group in by[column]} == set(key)
        for group in by[column]:
            rows = fresh[key == group["value"]]
            assert (group["rows"], group["positives"]) == (len(rows), rows.y.sum())
            assert group["too_few_positives"] == (rows.y.sum() < 10)
            assert group["recall"] == pytest.approx(metrics.recall_score(rows.y, rows.flagged))
            assert group["precision"] == pytest.approx(metrics.precision_score(rows.y, rows.flagged))
            assert group["aroc"] == (None if rows.y.all() else pytest.approx(metrics.roc_auc_score(rows.y, rows.score)))
            exact = binomtest(rows.flagged.sum(), len(rows)).proportion_ci()
            assert group["flagged_interval"] == pytest.approx(list(exact))
    assert not any(group["worse"] for column in ("age", "day", "floor") for group in by[column])
    assert "Did you mean 'region'" in cli("evaluate", "model.rbm", "new.csv", "--by", "regoin", status=2).stderr


def test_a_subgroup_whose_positives_are_missed_is_pointed_out():
    fitted(rows=600)
    fresh = claims(3000, 1).assign(office=np.resize(["<a>", "b", "c"], 3000))
    fresh.loc[fresh.office == "<a>", "fraud"] = np.roll(fresh.fraud[fresh.office == "<a>"], 1)
    fresh.to_csv("new.csv", index=False)
    found = evaluated("--by", "office", "--html", "page.html")
    assert [set(group["worse"]) for group in found["by"]["office"]] == [{"recall", "aroc"}, set(), set()]
    assert any("clearly worse where 'office' is '<a>'" in warning for warning in found["warnings"])
    assert "<a>" not in Path("page.html").read_text("utf-8")


def test_bands_of_the_main_predictor_are_not_worse_at_ranking_than_each_other():
    random = np.random.default_rng(0)
    scores = random.uniform(-4, 2, 20_000)
    positive = random.random(len(scores)) < 1 / (1 + np.exp(-scores))
    found = by_subgroup(ScoredLabels(scores, positive), list("abcdef"), (scores + 4).astype(int), People())
    assert max(group.aroc for group in found) < 0.65 < metrics.roc_auc_score(positive, scores)
    assert not any("aroc" in group.worse for group in found)


def test_the_decision_curve_is_the_net_benefit_by_hand():
    fitted(rows=600)
    fresh = claims(1000, 1)
    probability, y = predicted(fresh)[0].probability, fresh.fraud == "yes"
    for point in evaluated()["decision_curve"]:
        acted, odds = probability >= point["risk"], point["risk"] / (1 - point["risk"])
        assert point["net_benefit"] == pytest.approx((acted & y).mean() - odds * (acted & ~y).mean())


@pytest.mark.parametrize("most_kept", [16_384, 400])
def test_training_rows_are_recognised_in_any_order_and_among_others(most_kept, monkeypatch):
    monkeypatch.setattr(sketch, "MOST_KEPT", most_kept)
    fitted()
    for known, share in ((1500, 1), (450, 0.3), (0, 0)):
        pd.concat([claims(1500)[:known], claims(1500, 1)[known:]])[::-1].to_csv("new.csv", index=False)
        found = evaluated("--fail-over", "seen=1%", status=int(share > 0))
        assert found["seen"] == pytest.approx(share, abs=0.05 if most_kept == 400 else 1e-9)
        assert any("are training rows" in warning for warning in found["warnings"]) == (share > 0)


def test_a_stored_model_still_knows_its_training_rows():
    claims(300).to_csv("new.csv", index=False)
    result = cli("evaluate", ROOT / "tests/fixtures/models-3/watched.rbm", "new.csv", "--json")
    assert json.loads(result.stdout)["seen"] == 1


@pytest.mark.parametrize("columns", [2, 11])
def test_a_table_that_repeats_by_nature_is_not_taken_for_the_training_file(columns):
    def answers(seed):
        random = np.random.default_rng(seed)
        table = pd.DataFrame(random.integers(2, size=(2000, columns))).add_prefix("q")
        return table.assign(y=random.random(2000) < 0.02 + 0.1 * table.q0)

    answers(0).to_csv("d.csv", index=False)
    cli("fit", write("s.yaml", "dataset: d.csv\nmachine: logistic"))
    for seed, seen in ((0, 1), (1, 0), (2, 0)):
        answers(seed).to_csv("new.csv", index=False)
        assert evaluated()["seen"] == seen
