from dataclasses import replace

import numpy as np
import pytest
from claims import assert_adds_up, claims, predicted
from helpers import all_rows, blobs, cli, method, run, write, write_table
from scipy import sparse

from rebalance.learners.models import LinearModel
from rebalance.validation.trainer import train


@pytest.mark.parametrize("machine", ["hsvm2", "logistic", "forest"])
def test_its_score_is_the_mean_of_machines_on_different_balanced_samples(machine):
    x, positive = blobs(10, 200)
    fold, bagged = all_rows(sparse.csr_matrix(x), positive), method(machine, "bagging")
    if machine == "forest":
        bagged = replace(bagged, learner=bagged.learner.with_values({"trees": 5}))
    samples = [bagged.sampler.draw(fold.training), *bagged.sampler.further_samples(fold.training)]
    assert {(sample.n_pos, sample.n_neg) for sample in samples} == {(10, 10)}
    assert len({tuple(sample.rows) for sample in samples}) == 20
    members = [bagged.learner.settled(sample).fit(sample, None).model for sample in samples]
    model = train(fold, bagged).model
    assert model.scores(x) == pytest.approx(np.mean([member.scores(x) for member in members], axis=0), abs=1e-6)
    assert isinstance(model, LinearModel) == (machine != "forest")


def test_one_member_is_undersampling_and_many_beat_it():
    write_table("d.csv", *blobs(20, 1000, 30, shift=0.35))
    balancing = ["undersample", {"mode": "bagging", "members": [1, 20]}]
    machines = ["hsvm2", "sklearn.tree.DecisionTreeClassifier"]
    summary = run(dataset="d.csv", machine=machines, balancing=balancing, splits={"repeats": 8}).summary
    for _, rows in summary.groupby("machine"):
        single, one, many = rows.aroc_mean
        assert single == one < many - 0.02


@pytest.mark.parametrize("machine", ["hsvm2", "bsvc", "boosting", "{name: forest, params: {trees: 5}}"])
def test_a_saved_bag_gives_reasons_that_add_up(machine):
    claims(400).to_csv("d.csv", index=False)
    keys = "dataset: {path: d.csv, ignore: [claim_id, note]}\nscale: standard\nC: 1\n"
    cli("fit", write("s.yaml", f"{keys}machine: {machine}\nbalancing: {{mode: bagging, members: 3}}"), "--anyway")
    out = predicted(claims(50), "--reasons", 9)[0]
    assert out.score.nunique() > 1
    assert_adds_up(out, within=1e-6)
