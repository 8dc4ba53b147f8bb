import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from helpers import blobs, cli, study, write

import rebalance

SPEC = "dataset: d.csv\nmachine: [hsvm2, logistic]\nC: [0.0001, 1]\nnested: brier\nsplits: {repeats: 2}\n"


def table(seed):
    x, positive = blobs(40, 200, seed=seed)
    return pd.DataFrame(x).add_prefix("x").assign(y=np.where(positive, "yes", "no"))


@pytest.fixture
def chosen():
    table(0).to_csv("d.csv", index=False)
    study(SPEC)
    return json.loads(cli("fit", "s.yaml", "--json").stdout)["setting"]


def test_the_studys_choice_is_trained_on_the_new_file_as_a_spec_of_it_would_be(chosen):
    Path("d.csv").unlink()
    new = table(1)
    new.loc[:9, "x0"] = np.nan
    new.to_csv("new.csv", index=False)
    before = Path("results/s/fits.sqlite").read_bytes()
    cli("fit", "s.yaml", "--data", "new.csv")
    assert Path("results/s/fits.sqlite").read_bytes() == before
    direct = rebalance.fit(write("t.yaml", f"dataset: new.csv\nmachine: {chosen['machine']}\nC: {chosen['C']}"))
    for model in (rebalance.load_model("model.rbm"), rebalance.fit("s.yaml", data=new)):
        assert model.predict(table(2)).score.tolist() == pytest.approx(direct.predict(table(2)).score.tolist())


def test_new_rows_in_the_old_file_get_a_fix_that_works(chosen):
    pd.concat([table(0), table(1)]).to_csv("d.csv", index=False)
    assert "--data" in cli("fit", "s.yaml", "--setting", "machine=logistic", status=2).stderr
    assert "logistic" in cli("fit", "s.yaml", "--setting", "machine=logistic", "--data", "d.csv").stdout


def test_only_the_studys_columns_are_learnt_from(chosen):
    new = table(1)
    new.assign(refund=new.y == "yes").to_csv("new.csv", index=False)
    assert "left out: refund" in cli("fit", "s.yaml", "--data", "new.csv").stderr
    assert rebalance.load_model("model.rbm").columns == ["x0", "x1", "x2"]
    new.drop(columns="x1").to_csv("new.csv", index=False)
    assert "lacks columns that the study learnt from: x1" in cli("fit", "s.yaml", "--data", "new.csv", status=2).stderr


def test_the_positive_label_cannot_change_in_silence(chosen):
    table(1).replace({"y": {"yes": "no", "no": "yes"}}).to_csv("new.csv", index=False)
    assert "The study's positive label is 'yes'" in cli("fit", "s.yaml", "--data", "new.csv", status=2).stderr


@pytest.mark.filterwarnings("ignore::UserWarning")
def test_advice_is_trained_on_another_frame():
    advice = rebalance.advise(table(0), "y", effort="quick", svm_only=True, jobs=1)
    first, again, other = (advice.fit(data=data).predict(table(2)).score for data in (None, table(0), table(1)))
    assert first.tolist() == again.tolist() != other.tolist()
