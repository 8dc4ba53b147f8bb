"""What `fit` says, against what its saved model does on fresh rows. All data is simulated."""

import json
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from claims import claims, fitted, predicted
from helpers import blobs, cli, study, write, write_table
from scipy import special, stats
from sklearn.metrics import roc_auc_score

import rebalance
from rebalance.learners.models import LinearModel
from rebalance.model.training import train

BLEND = "nested: aroc\nrace: yes\nscores: yes\nsplits: {folds: 3}\nscale: standard\nC: 0.1\ngrids:\n"
BLEND += "- {machine: [logistic, hsvm2], balancing: cost}\n- {machine: {name: blend, params: {members: 2}}}\n"


def promised(spec, *flags, status=0):
    return json.loads(cli("fit", write("s.yaml", spec), "--json", "--overwrite", *flags, status=status).stdout)


def two_flags(rows, seed, jitter=0.0):
    random = np.random.default_rng(seed)
    night, abroad = random.random(rows) < 0.3, random.random(rows) < 0.4
    table = pd.DataFrame({"night": night + jitter * random.random(rows), "abroad": abroad.astype(int)})
    return table.assign(y=random.random(rows) < np.where(night & abroad, 0.2, 0.01))


@pytest.mark.parametrize("machine", ["hsvm2", "logistic", "forest", "boosting"])
def test_differences_between_folds_never_split_a_tie(machine):
    table, spec = two_flags(2000, 0), f"dataset: d.csv\nmachine: {machine}"
    table.to_csv("d.csv", index=False)
    top = (table.night * table.abroad).mean()
    for flags in (["--top", "5%", "--anyway"], ["--min-recall", "0.3"]):
        assert promised(spec, *flags)["flagged"] == pytest.approx(top)
        assert predicted(table)[0].prediction.mean() == pytest.approx(top)
    assert not any("duplicates" in warning for warning in promised(spec)["warnings"])


def test_a_budget_holds_inside_a_cluster_of_scores_that_nearly_tie():
    two_flags(3000, 0, jitter=1e-4).to_csv("d.csv", index=False)
    promised("dataset: d.csv\nmachine: logistic", "--top", "5%")
    assert predicted(two_flags(20_000, 1, jitter=1e-4))[0].prediction.mean() == pytest.approx(0.05, abs=0.012)


@pytest.mark.parametrize("wild", [99_999, -1e12])
@pytest.mark.parametrize("blends", [False, True])
def test_one_wild_value_leaves_the_probabilities_true(wild, blends):
    x, positive = blobs(150, 2850, 2, shift=1.2)
    x[np.argmin(positive), 0] = wild
    write_table("d.csv", x, positive)
    if blends:
        study(f"dataset: d.csv\n{BLEND}")
    spec = f"dataset: d.csv\n{BLEND}" if blends else "dataset: d.csv\nmachine: logistic\nscale: standard"
    warnings = promised(spec, *(["--setting", "machine=blend"] if blends else []))["warnings"]
    assert any(f"{wild:.10g} in 'x0' at line {np.argmin(positive) + 2}" in warning for warning in warnings)
    # The wild value silences its own column under scaling, so the second column's Bayes rule is the best there is.
    grid = np.array([-1.0, 0, 1, 2])
    out = predicted(pd.DataFrame({"x0": 0, "x1": grid}))[0]
    assert out.probability.to_numpy() == pytest.approx(special.expit(1.2 * grid - 0.72 - np.log(19)), rel=0.4)


def test_a_blend_ranks_where_its_members_showed_no_skill_out_of_fold():
    x, positive = blobs(6, 200, 8, shift=0, seed=3)
    write_table("d.csv", x, positive)
    study(f"dataset: d.csv\n{BLEND}")
    assert any(
        "no better than guessing" in w
        for w in promised(Path("s.yaml").read_text(), "--setting", "machine=blend", "--anyway")["warnings"]
    )
    out = predicted(pd.read_csv("d.csv"))[0]
    assert out.score.nunique() == 206
    assert stats.spearmanr(out.score, out.probability).statistic == pytest.approx(1)


def test_a_constant_model_says_so_at_every_use():
    fitted("--anyway", setting="machine: {name: boosting, params: {leaf_rows: 1000}}", rows=300)
    for command in ("predict", "evaluate", "explain"):
        assert "the same score" in cli(command, "model.rbm", "d.csv").stderr


@pytest.mark.parametrize(
    ("damage", "words"),
    [
        (
            lambda model: replace(model, threshold=model.threshold + 9),
            "flags 0.0% of its own training rows, and not 5.0%",
        ),
        (lambda model: replace(model, threshold=model.threshold - 0.5), "differently than was measured"),
        (lambda model: replace(model, machine=LinearModel(-model.machine.weights, 0)), "scores 1,500 training rows"),
        (lambda model: replace(model, options=replace(model.options, missing=("port",))), "reads 4"),
    ],
)
def test_fit_notices_a_file_that_does_not_hold_what_was_measured(monkeypatch, damage, words):
    monkeypatch.setattr(train, "saved_and_loaded", damage)
    assert words in fitted("--top", "5%", status=1).stderr


def test_the_intervals_are_clopper_and_pearsons_and_a_plain_target_is_called_a_toss_up():
    found = json.loads(fitted("--min-recall", "0.7", "--json").stdout)
    positives = (claims(1500).fraud == "yes").sum()
    hits, flagged = round(found["recall"] * positives), round(found["flagged"] * 1500)
    for name, counts in {"recall": (hits, positives), "precision": (hits, flagged), "flagged": (flagged, 1500)}.items():
        assert found[f"{name}_interval"] == pytest.approx(list(stats.binomtest(*counts).proportion_ci()))
    assert "met about half the time" in fitted("--min-recall", "0.7").stdout


@pytest.mark.filterwarnings("ignore::UserWarning")
def test_a_confidence_is_kept_by_the_saved_model():
    fresh_x, fresh_y = blobs(3000, 3000, 2, shift=1.3, seed=99)
    fresh, met = pd.DataFrame(fresh_x, columns=["x0", "x1"]), []
    for seed in range(30):
        write_table("d.csv", *blobs(50, 400, 2, shift=1.3, seed=seed))
        promised("dataset: d.csv\nmachine: logistic", "--min-recall", "80%", "--confidence", "90%")
        met.append(rebalance.load_model("model.rbm").predict(fresh[fresh_y]).prediction.mean())
    assert np.mean(np.array(met) >= 0.8) >= 0.83
    assert np.mean(met) < 0.92


@pytest.mark.parametrize(
    ("flags", "words"),
    [
        ("--min-recall 95% --confidence 90%", "about 45 positives, and there are 2"),
        ("--min-recall 100% --confidence 90%", "any number"),
        ("--min-precision 99.9% --confidence 90%", "No threshold is shown"),
        ("--top 5% --confidence 90%", "Add --min-recall or --min-precision"),
        ("--min-recall 0.5 --confidence 90", "such as 90%"),
    ],
)
def test_a_confidence_out_of_reach_is_refused_and_saves_nothing(flags, words):
    assert words in fitted(*flags.split(), rows=400, status=2).stderr
    assert not Path("model.rbm").exists()


def test_copies_in_a_group_are_no_further_evidence():
    x, positive = blobs(20, 200, 2)
    table = pd.DataFrame(x, columns=["a", "b"]).assign(person=range(220), y=positive)
    pd.concat([table] * 5).to_csv("d.csv", index=False)
    spec, flags = "dataset: {path: d.csv, group: person}\nmachine: logistic", ["--min-recall", "95%"]
    assert "about 225 positives" in cli("fit", write("s.yaml", spec), *flags, "--confidence", "90%", status=2).stderr
    found = promised(spec, "--min-recall", "70%")
    assert found["recall_interval"] == pytest.approx(list(stats.binomtest(14, 20).proportion_ci()), abs=0.01)

    pd.concat([table] * 5).to_csv("copies.csv", index=False)
    table.to_csv("once.csv", index=False)
    copies, once = (json.loads(cli("evaluate", "model.rbm", f, "--json").stdout) for f in ("copies.csv", "once.csv"))
    assert copies["aroc_interval"] == pytest.approx(once["aroc_interval"])


def test_evaluate_says_when_the_models_own_target_was_missed():
    fitted("--min-recall", "70%", "--confidence", "90%")
    fresh = claims(3000, 1)
    fresh.to_csv("new.csv", index=False)
    assert "met its own target" in cli("evaluate", "model.rbm", "new.csv").stdout
    fresh.assign(note="rain", region="hill").to_csv("new.csv", index=False)
    result = cli("evaluate", "model.rbm", "new.csv", "--json")
    found = json.loads(result.stdout)
    assert found["target"] == {
        "name": "recall",
        "target": 0.7,
        "value": found["recall"],
        "met": False,
        "within_chance": False,
    }
    assert "missed its own target" in result.stderr


def test_a_blend_of_rebalanced_members_is_not_called_plain_and_both_figures_for_the_top_are_named():
    write_table("d.csv", *blobs(40, 400))
    study(f"dataset: d.csv\n{BLEND}")
    output = cli("fit", "s.yaml", "--setting", "machine=blend").stdout + cli("explain", "model.rbm").stdout
    assert "no re-balancing" not in output
    assert "mode none" not in output

    write_table("test.csv", *blobs(40, 200, shift=0.5, seed=1))
    study(f"dataset: d.csv\n{BLEND.replace('folds: 3', 'test: test.csv')}", "--overwrite")
    cli("report", "results/s")
    page, output = Path("results/s/report.html").read_text(), cli("fit", "s.yaml", "--overwrite").stdout
    test = pd.read_csv("test.csv")
    top = test.y[predicted(test)[0].score.nlargest(12).index].eq("yes").sum() / 40
    assert f"top 5% finds {top:.0%}" in page
    assert f"finding {top:.0%} of the positives, as in the report" in output
    assert "16.7% of the rows that were tested are positive, against 11.8% of all" in page


@pytest.mark.filterwarnings("ignore::UserWarning")
def test_advice_fits_the_rows_that_it_read_even_if_their_file_has_changed():
    x, positive = blobs(30, 200, 2, shift=0)
    table = pd.DataFrame({"signal": x[:, 0] + 3 * positive, "noise": x[:, 1], "y": positive})
    table.to_csv("d.csv", index=False)
    advice = rebalance.advise("d.csv", effort="quick", svm_only=True, jobs=1, keep="signal")
    table[["noise", "signal", "y"]].to_csv("d.csv", index=False)
    model = advice.fit(min_recall=0.7, confidence=0.9)
    assert roc_auc_score(positive, model.predict(table).score) > 0.95
    assert model.expected["recall_interval"][0] < model.expected["recall"]
