import numpy as np
import pandas as pd
import pytest
from helpers import blobs, cli, read_rows, write

SPEC = "dataset: {path: d.csv, ignore: ref, text: note}\nscale: standard\nC: 1\n"


@pytest.fixture
def frame():
    x, positive = blobs(30, 170, 2)
    words = np.where(x[:, 0] > 1, "engines failing", "routine visit")
    table = pd.DataFrame(
        {"ref": [f"{i:04}" for i in range(200)], "a": x[:, 0], "b": np.where(x[:, 1] < -1, np.nan, x[:, 1])}
    )
    table = table.assign(
        shop=np.resize(["north", "south", "east"], 200), note=words, y=np.where(positive, "bad", "good")
    )
    table.to_csv("d.csv", index=False)
    return table


def test_fit_needs_a_choice_and_keeps_existing_files(frame):
    write("s.yaml", SPEC + "balancing: [none, cost]\nsplits: {repeats: 2}")
    assert "--setting mode=cost" in cli("fit", "s.yaml", status=2).stderr
    cli("run", "s.yaml", "--no-plot", "-j", 1)
    assert "highest mean AROC" in cli("fit", "s.yaml").stdout
    assert "--overwrite" in cli("fit", "s.yaml", status=2).stderr
    assert "overwrite the input" in cli("predict", "model.rbm", "d.csv", "--out", "d.csv", status=2).stderr


def test_fit_never_recommends_a_setting_that_was_not_run(frame):
    spec = SPEC + "nested: aroc\nbalancing: [none, cost]\nsplits: {repeats: 2}\n"
    cli("run", write("s.yaml", spec), "--no-plot", "-j", 1)
    write("s.yaml", spec + "features: {select: chi2, fraction: [1, 0.3]}")
    assert "run the study again" in cli("fit", "s.yaml", status=2).stderr


def test_fit_chooses_among_the_tried_settings_of_a_spec_that_gained_an_axis(frame):
    spec = SPEC + "balancing: [none, cost]\nsplits: {repeats: 2}\n"
    cli("run", write("s.yaml", spec), "--no-plot", "-j", 1)
    best = max(read_rows("results/s/summary.csv"), key=lambda row: float(row["aroc_mean"]))
    output = cli("fit", write("s.yaml", spec + "features: [{}, {select: chi2, fraction: 0.3}]")).stdout
    assert "highest mean AROC of 2 settings" in output
    assert ("cost" in output, "chi2" in output) == (best["mode"] == "cost", False)
