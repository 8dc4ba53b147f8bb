"""Races, blends, and searching on fewer negatives."""

import re
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from click.testing import CliRunner
from helpers import all_rows, blobs, cli, method, run, study, write, write_table
from scipy import special

import rebalance
from rebalance.cli import program
from rebalance.core.measures import MEASURES, find_measure
from rebalance.core.scored_labels import ScoredLabels
from rebalance.stats.resamples import jackknife_error
from rebalance.validation.race import without_each_block
from rebalance.validation.trainer import Trainer
from rebalance.verdict.reliability import calibration_bins

SPEC = {
    "dataset": "d.csv",
    "nested": "aroc",
    "splits": {"repeats": 3},
    "kernel": {"name": "rbf", "gamma": [1e3, 0.3, 1e4, 300]},
    "C": 1,
}
BLEND = "dataset: d.csv\nnested: ap\nrace: yes\nscores: yes\nsplits: {folds: 3}\nC: 1\ngrids:\n"
BLEND += "- {machine: [logistic, row-length]}\n- {kernel: rbf, scale: quantile}\n"
BLEND += "- {machine: {name: blend, params: {members: 2}}}\n"


@pytest.fixture(autouse=True)
def data(isolated):
    write_table("d.csv", *blobs(60, 240))


def test_clear_losers_go_after_one_fold_and_the_winner_scores_as_without_a_race():
    raced, whole = run(**SPEC, race=True).runs, run(**SPEC).runs
    won = raced.status == "ok"
    assert raced.gamma[won].tolist() == [0.3] * 3
    assert set(raced.note[~won]) == {"lost the race after 1 of the inner folds"}
    assert raced.aroc[~won].isna().all()
    columns = ["aroc", "inner_aroc", "bcr_tuned"]
    assert raced[columns][won].to_numpy() == pytest.approx(whole[columns][won].to_numpy())


def test_a_race_takes_the_number_of_inner_folds_that_it_is_given():
    close = SPEC | {"kernel": "linear", "C": [1, 1.01]}
    for folds in (2, 3):
        runs = rebalance.run(close | {"race": {"stop_after": folds}}, out="kept", jobs=1).runs
        assert set(runs.note[runs.status == "dropped"]) == {f"lost the race after {folds} of the inner folds"}


def test_a_lane_fails_whole_if_its_last_survivor_fails(monkeypatch):
    real, fits = Trainer._fit, []

    def failing_after_the_first_fold(*arguments):
        fits.append(arguments)
        if len(fits) > 4:
            raise ValueError("no luck")
        return real(*arguments)

    monkeypatch.setattr(Trainer, "_fit", failing_after_the_first_fold)
    spec = "dataset: d.csv\nnested: aroc\nrace: yes\nsplits: {repeats: 1}\nC: 1\n"
    study(spec + "kernel: {name: rbf, gamma: [1e3, 0.3, 1e4, 300]}", status=1)
    assert pd.read_csv("results/s/runs.csv").note.tolist() == ["ValueError: no luck"] * 4


def test_test_rows_take_no_part_in_a_race():
    outcomes = []
    for seed, shift in ((1, 1.5), (2, -9)):
        write_table("test.csv", *blobs(seed=seed, shift=shift))
        spec = SPEC | {
            "splits": {"test": "test.csv"},
            "C": [0.01, 1, 100],
            "machine": ["hsvm2", "logistic", {"name": "blend", "params": {"members": 2}}],
        }
        outcomes.append(run(**spec, race={"most_negatives": 100}).runs[["status", "note", "inner_aroc"]])
    pd.testing.assert_frame_equal(*outcomes)


def test_a_new_rival_reruns_its_own_kind_and_no_other():
    spec = "dataset: d.csv\nnested: aroc\nrace: yes\nsplits: {repeats: 2}\ngrids: [{machine: logistic}, {C: [1, 2]}]"
    study(spec)
    assert "6 fits computed, 2 reused" in study(spec.replace("[1, 2]", "[1, 2, 3]")).stderr


def test_a_blend_is_the_mean_of_the_best_kinds_probabilities():
    study(BLEND)
    scores, runs = pd.read_parquet("results/s/scores.parquet"), pd.read_csv("results/s/runs.csv")
    for split, rows in scores.groupby("split"):
        best = runs[(runs.split == split) & (runs.machine != "blend")].nlargest(2, "inner_ap").machine
        mean = np.mean([rows.probability[rows.machine == name] for name in best], axis=0)
        assert special.expit(rows.score[rows.machine == "blend"]).to_numpy() == pytest.approx(mean, abs=1e-6)


@pytest.mark.parametrize("race", ["yes", "{most_negatives: 100, stop_after: 2}"])
def test_a_stored_blend_is_the_mean_of_the_probabilities_that_the_study_measured(race):
    write_table("test.csv", *blobs(seed=1))
    study(BLEND.replace("folds: 3", "test: test.csv").replace("race: yes", f"race: {race}"))
    named = cli("fit", "s.yaml", "--setting", "machine=blend").stdout
    assert named.count("member:") == 2
    assert re.search(r"member: .*(hsvm2|logistic,)", named)
    for command in (["report", "results/s"], ["fit", "s.yaml", "--out", "best.rbm"], ["explain", "best.rbm"]):
        assert not re.search(r"hsvm|\bC \d|DeepLIFT|TreeSHAP", cli(*command).stdout)
    cli("predict", "model.rbm", "test.csv", "-o", "blend.csv")
    members = pd.read_parquet("results/s/scores.parquet").query("machine in ('logistic', 'hsvm2')")
    mean = members.groupby("row").probability.mean().to_numpy()
    assert special.expit(pd.read_csv("blend.csv").score.to_numpy()) == pytest.approx(mean, abs=1e-6)


def test_a_candidate_within_two_standard_errors_of_the_leader_stays_in_the_race():
    runs = run(dataset="d.csv", nested="aroc", race=True, splits={"repeats": 6}, C=[0.003, 3]).runs
    assert (runs.note[runs.status == "dropped"] == "lost the race after 3 of the inner folds").sum() >= 5


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("machine: [hsvm2, logistic, forest, blend]", "Add `nested` and `race: yes`"),
        ("machine: [hsvm2, blend]\nnested: ap\nrace: yes", "lower its `members`"),
        ("race: yes", "needs `nested`"),
    ],
)
def test_a_race_or_blend_that_cannot_work_is_refused(text, message):
    assert message in study(f"dataset: d.csv\n{text}", status=2).stderr


@pytest.mark.parametrize("name", [*MEASURES, "precision@5%", "recall@40"])
def test_a_weighted_negative_counts_as_its_copies(name):
    x, positive = blobs(columns=1)
    copies, measure = np.where(positive, 1, 7), find_measure(name)
    scores, probabilities = x[:, 0] - 1, 1 / (1 + np.exp(-x[:, 0]))
    weighted = ScoredLabels(scores, positive, neg_weight=7, probabilities=probabilities, lengths=np.arange(len(x)) % 50)
    repeated = ScoredLabels(scores, positive, probabilities=probabilities, lengths=weighted.lengths).subset(
        np.arange(len(x)).repeat(copies)
    )
    assert measure(weighted) == pytest.approx(measure(repeated))


@pytest.mark.parametrize("balancing", ["none", "cost", "mixture 2", "mixture 30", "weight 0.5", "oversample"])
def test_thinned_negatives_weigh_as_much_as_all(balancing):
    fold, sampler = all_rows(*blobs(20, 1000)), method("hsvm2", balancing).sampler
    whole, thinned = (sampler.draw(own.training) for own in (fold, fold.thinned(100)))
    assert thinned.n_neg <= 100
    assert (thinned.n_pos * thinned.pos_weight, thinned.n_neg * thinned.neg_weight) == pytest.approx(
        (whole.n_pos * whole.pos_weight, whole.n_neg * whole.neg_weight)
    )


def test_a_search_on_fewer_negatives_estimates_the_same_precision():
    write_table("d.csv", *blobs(300, 15_000, 1, shift=1.5))
    spec = {"dataset": "d.csv", "nested": "ap", "splits": {"repeats": 4}}
    whole, thinned = (run(**spec, race=race).runs for race in (True, {"most_negatives": 2500}))
    assert thinned.inner_ap.mean() == pytest.approx(whole.inner_ap.mean(), abs=0.04)
    assert thinned.aroc.tolist() == whole.aroc.tolist()


@pytest.mark.parametrize("machine", ["logistic", "{name: forest, params: {trees: 20, leaf_rows: 30}}"])
def test_a_model_of_thinned_negatives_keeps_the_files_share_of_positives(machine):
    x, positive = blobs(400, 7600, 1, shift=2)
    write_table("d.csv", x, positive)
    cli("fit", write("s.yaml", f"dataset: d.csv\nmachine: {machine}\nmost_negatives: 1500"))
    cli("predict", "model.rbm", "d.csv", "-o", "p.csv")
    assert pd.read_csv("p.csv").probability.mean() == pytest.approx(0.05, abs=0.008)


def test_the_jackknife_gives_hanley_and_mcneils_error():
    x, positive = blobs(400, 400, 1, shift=0)
    values = [MEASURES["aroc"](part) for part in without_each_block(ScoredLabels(x[:, 0], positive), 100)]
    assert jackknife_error(np.array(values)) == pytest.approx(np.sqrt(801 / (12 * 400 * 400)), rel=0.2)


def test_calibration_bins_show_a_true_probability_as_true():
    random = np.random.default_rng(0)
    probability = random.beta(0.2, 6, 60_000)
    predicted, observed, sizes = calibration_bins(probability, (random.random(60_000) < probability).astype(float))
    assert (len(sizes), sizes.sum()) == (8, 60_000)
    assert observed == pytest.approx(predicted, rel=0.2)


@pytest.mark.parametrize("scores", ["yes", "no"])
def test_a_race_that_is_interrupted_again_and_again_ends_with_the_same_tables(scores, monkeypatch):
    spec = "dataset: {name: logistic, rows: 400, positive_share: 0.1}\nmachine: [hsvm2, logistic, boosting, blend]\n"
    spec += f"C: [0.1, 1]\nbalancing: [none, cost]\nnested: ap\nrace: yes\nsplits: {{repeats: 1}}\nscores: {scores}"
    study(spec, "--out", "whole")
    real, fits = Trainer._fit, []

    def interrupted_at_the_tenth(*arguments):
        fits.append(arguments)
        if len(fits) % 10 == 0:
            raise KeyboardInterrupt
        return real(*arguments)

    monkeypatch.setattr(Trainer, "_fit", interrupted_at_the_tenth)
    monkeypatch.setattr("rebalance.study.run.journal.TICK_SECONDS", 0)
    command = ["run", "s.yaml", "--no-plot", "--jobs", "1"]
    statuses = [130]
    while statuses[-1] == 130 and len(statuses) < 10:
        statuses.append(CliRunner().invoke(program, command).exit_code)
    assert (statuses[1:4], statuses[-1]) == ([130] * 3, 0)
    assert Path("results/s/summary.csv").read_bytes() == Path("whole/s/summary.csv").read_bytes()
    assert not Path("results/s/.races").exists()


def test_the_jackknife_keeps_groups_whole_after_rows_with_the_same_labels_and_other_groups():
    positive = np.arange(120) % 5 == 0
    for groups in (np.arange(120) // 4, np.arange(120) % 30):
        for rest in without_each_block(ScoredLabels(np.arange(120.0), positive, groups=groups)):
            is_ordinary = ~np.isin(rest.groups, groups[:2])  # the first row of each class is never left out
            assert set(np.bincount(rest.groups[is_ordinary])) <= {0, 4}
