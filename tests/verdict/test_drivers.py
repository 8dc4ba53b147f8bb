"""The columns that the verdict names, on simulated tables whose true weights are known."""

import json
import re
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from helpers import aroc, cli, load, study

from rebalance.results.folder import StudyFolder
from rebalance.study.run.drivers import drivers
from rebalance.verdict.findings import examine

SPEC = "dataset: d.csv\nsplits: {folds: 3}\nnested: aroc\nmachine: logistic\nbalancing: [none, cost]\n"


def table(weights, rows=1200):
    random = np.random.default_rng(0)
    frame = pd.DataFrame(random.normal(size=(rows, len(weights)))).add_prefix("x")
    frame["y"] = frame @ np.array(weights) + random.logistic(size=rows) > 2
    frame.to_csv("d.csv", index=False)
    return frame


def verdict():
    return examine(StudyFolder(Path("results/s"))).by_context[0].values


@pytest.mark.parametrize("noise_columns", [0, 100])
def test_the_drivers_are_in_the_order_of_their_true_weights(noise_columns):
    table([*[0] * noise_columns, 0, 1.2, 0, -3, 2])
    assert drivers(load("d.csv"), np.arange(1200)).columns == [f"x{noise_columns + n}" for n in (3, 4, 1)]


def test_a_category_counts_as_one_column_and_only_the_given_rows_are_read():
    frame = table([3, 1, 0, 0])
    frame.assign(x0=pd.qcut(frame.x0, 6, labels=list("fbdace"))).to_csv("d.csv", index=False)
    dataset, train = load("d.csv"), np.arange(800)
    found = drivers(dataset, train)
    assert found.columns[:2] == ["x0", "x1"]
    assert drivers(replace(dataset, positive=dataset.positive ^ (np.arange(1200) >= 800)), train) == found


def test_a_score_that_rests_on_one_column_is_a_doubt_in_every_format_without_the_file():
    frame = table([0.8, 3, 0, 0], 600)
    found = json.loads(cli("advise", "d.csv", "--effort", "quick", "--svm-only", "-j", 1, "--json").stdout)
    assert found["drivers"][:2] == ["x1", "x0"]
    (doubt,) = found["doubts"]
    assert doubt.startswith("Column 'x1' alone gives nearly all")
    assert float(re.findall(r"0\.\d+", doubt)[1]) == pytest.approx(aroc(frame.x0.values, frame.y.values), abs=0.12)
    Path("d.csv").unlink()
    said = "stand-in model leans most on 'x1', 'x0' and"
    assert said in found["summary"]
    assert all(part in " ".join(cli("report", "results").stdout.split()) for part in (said, doubt))
    assert "stand-in model leans most on" in Path(found["report"]).read_text("utf-8")


def test_a_score_that_several_columns_share_is_no_doubt_and_noise_has_no_drivers():
    table([2, 2, 2, 0])
    study(SPEC)
    assert (sorted(verdict()["drivers"]), verdict()["doubts"]) == (["x0", "x1", "x2"], [])
    table([0, 0, 0, 0])
    study(SPEC, "--overwrite")
    assert verdict()["drivers"] == []
