"""Python gives what the commands print."""

import json
import re
from pathlib import Path

import pandas as pd
import pytest
from helpers import blobs, cli, study, write_table
from sklearn.metrics import recall_score, roc_auc_score

import rebalance

SPEC = "dataset: d.csv\nmachine: logistic\nbalancing: [none, cost]\nsplits: {repeats: 4}\n"


@pytest.fixture(autouse=True)
def files(isolated):
    write_table("d.csv", *blobs(40, 400))
    write_table("new.csv", *blobs(30, 300, seed=1))
    study(SPEC)


def printed(*arguments, status=0):
    return json.loads(cli(*arguments, "--json", status=status).stdout)


def test_fit_evaluate_and_explain_agree_with_their_commands_and_with_fresh_scores():
    model, new = rebalance.fit("s.yaml", setting={"mode": "cost"}, top="10%"), pd.read_csv("new.csv")
    fitted = printed("fit", "s.yaml", "--setting", "mode=cost", "--top", "10%")
    assert json.loads(model.expected.json()) == fitted | {"model": None}

    found = model.evaluate(new, fail_under={"aroc": 0.9999})
    assert json.loads(found.json()) == printed(
        "evaluate", "model.rbm", "new.csv", "--fail-under", "aroc=0.9999", status=1
    )
    assert (found.passed, found.status, found.notes[-1].level) == (False, 1, "failure")
    scored, positive = model.predict(new), new.iloc[:, -1] == "yes"
    assert found.aroc == pytest.approx(roc_auc_score(positive, scored.score))
    assert found.recall == pytest.approx(recall_score(positive, scored.prediction))
    assert f"{found.aroc:.3f}" in found.text()
    assert f"{found.aroc:.3f}" in found.html()

    assert json.loads(model.explain(new).json()) == printed("explain", "model.rbm", "new.csv")
    assert str(model.explain(top=2)) == cli("explain", "model.rbm", "--top", 2).stdout.rstrip("\n")


def test_a_finished_study_gives_the_report_table_and_figures_of_the_commands():
    results = rebalance.load_results("results/s")
    report = results.report()
    assert f"{report}\n" == cli("report", "results/s").stdout
    assert report.html() == Path("results/s/report.html").read_text("utf-8")
    assert results.table("tex", digits=3) + "\n" == cli("table", "results/s", "--format", "tex", "--digits", 3).stdout
    assert [path.read_text("utf-8")[:5] for path in results.plot("svg")] == ["<?xml"]
    assert rebalance.run("s.yaml", jobs=1).report().verdicts == report.verdicts
    with pytest.raises(rebalance.RebalanceError, match="nemenyi"):
        results.report(test="nemeny")


def test_check_reads_a_frame_a_file_or_a_spec():
    assert f"{rebalance.check('d.csv')}\n" == cli("check", "d.csv").stdout
    (size,) = rebalance.check(pd.read_csv("d.csv")).datasets
    assert (size["rows"], size["columns"], size["positives"]) == (440, 3, 40)
    assert rebalance.check("s.yaml").fits == 8
    with pytest.raises(rebalance.RebalanceError, match="maybe"):
        rebalance.check("d.csv", positive="maybe")


def test_a_warning_points_at_the_users_own_line():
    with pytest.warns(UserWarning, match="training rows") as caught:
        rebalance.fit("s.yaml", setting="mode=cost").evaluate("d.csv")
    assert {warning.filename for warning in caught} == {__file__}


def test_fit_names_the_probability_that_separates_flagged_rows_from_the_others():
    model = rebalance.fit("s.yaml", setting="mode=cost", top="10%")
    printed_risk = float(re.search(r"a probability above ([\d.]+)%", model.expected.text())[1]) / 100
    by_decision = model.predict("new.csv").groupby("prediction").probability
    assert by_decision.max()[0] - 0.001 <= printed_risk <= by_decision.min()[1] + 0.001
