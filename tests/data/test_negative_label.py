import json

import numpy as np
import pandas as pd
import pytest
from helpers import blobs, cli, load, write

import rebalance


def machines(faults):
    x, positive = blobs(30, 170, 1, shift=4)
    return pd.DataFrame({"heat": x[:, 0], "state": np.where(positive, np.resize(faults, 200), "OK")}), positive


def test_all_labels_but_the_negative_ones_are_positive():
    table, positive = machines(["leak", "jam", "idle"])
    table.to_csv("d.csv", index=False)
    assert load("d.csv", negative="ok").positive.tolist() == positive.tolist()
    assert load("d.csv", negative=["ok", "idle"]).positive.tolist() == table.state.isin(["leak", "jam"]).tolist()
    assert "these labels are all positive" in cli("check", "d.csv", "--negative", "ok").output
    assert "--negative" in cli("check", "d.csv", status=2).stderr
    assert "Keep one" in cli("check", "d.csv", "--negative", "ok", "--positive", "jam", status=2).stderr
    with pytest.raises(rebalance.RebalanceError, match="'OK'"):
        load("d.csv", negative="okk")


def test_a_model_counts_a_new_kind_of_fault_as_positive():
    machines(["leak"])[0].to_csv("d.csv", index=False)
    machines(["leak", "fire"])[0].to_csv("later.csv", index=False)
    cli("fit", write("s.yaml", "dataset: {path: d.csv, negative: ok}\nC: 1"))
    assert json.loads(cli("evaluate", "model.rbm", "later.csv", "--json").stdout)["positives"] == 30


def test_rank_takes_the_negative_label():
    table, positive = machines(["leak", "jam"])
    out = rebalance.rank(table.assign(state=table.state.where(table.index < 40)), "state", negative="ok")
    assert positive[out.index[:15]].all()
