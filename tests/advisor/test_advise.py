"""`advise` from end to end, on simulated files."""

import json
import re
import shutil
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from helpers import blobs, cli, figure_texts, read_rows, study, write, write_table
from sklearn.metrics import roc_auc_score

from rebalance.advisor.planning import plan_advice
from rebalance.advisor.request import Request
from rebalance.core.seeds import digest
from rebalance.study.run import runner

FOLDER = Path("results/d-advice")


def verdict(*arguments):
    return json.loads(cli("advise", *arguments, "--json", "--effort", "quick", "-j", 1).stdout)


def fresh_aroc(file, positive):
    rows = read_rows(write("out.csv", cli("predict", "model.rbm", file).stdout))
    return roc_auc_score(positive, [float(row["score"]) for row in rows])


def settings_for(file, **request):
    return plan_advice(Request(Path(file), {}, "aroc", **request), Path("results"))[0]


def test_it_finds_no_winner_in_noise_and_leaves_a_spec_that_reruns():
    result = verdict(write_table("d.csv", *blobs(shift=0)), "--repeats", 4)
    assert (result["evidence"] == "helps", result["verdict"]) == (False, "No evidence that re-balancing helps.")
    assert result["evidence"] == "unclear"
    assert result["estimate_interval"][0] < 0.5 < result["estimate_interval"][1]
    assert set(result["references"]) == {"logistic", "forest", "boosting"}
    assert " 0 fits computed" in cli("run", result["spec"], "--no-plot").stderr
    assert "the best model that was tried" in cli("fit", FOLDER, status=1).stdout

    edited = Path(result["spec"]).read_text() + "# mine\n"
    write(result["spec"], edited)
    assert "has been edited" in cli("advise", "d.csv", status=2).stderr
    assert Path(result["spec"]).read_text() == edited


def stripes(seed):
    """One column of twelve decides, in narrow stripes, which suits trees and no SVM."""
    x = np.random.default_rng(seed).uniform(size=(700, 12))
    return x, x[:, 0] % 0.25 < 0.04


def test_it_hands_over_trees_where_they_win_and_says_so():
    output = cli("advise", write_table("d.csv", *stripes(0)), "--effort", "quick", "-j", 1).stdout
    assert re.search("Clearly behind: .*linear SVM", output)
    cli("fit", FOLDER)
    x, positive = stripes(1)
    assert fresh_aroc(write_table("new.csv", x, positive), positive) > 0.97

    page = (FOLDER / "report.html").read_text()
    assert page.index("gradient boosting") < page.index("hsvm2")
    assert 'class="better"' not in page
    assert "Lift and calibration" in page
    assert any(text.startswith("Recommended") for text in figure_texts(FOLDER))

    result = cli("advise", "d.csv", "--effort", "quick", "--svm-only", "--json", "-j", 1)
    assert " 0 fits computed" in result.stderr
    assert (json.loads(result.stdout)["recommended"]["machine"], json.loads(result.stdout)["references"]) == (
        "hsvm2",
        {},
    )


def test_a_moved_threshold_is_not_credited_to_rebalancing():
    result = verdict(
        write_table("d.csv", *blobs(40, 600, 2, shift=1.2)), "--metric", "bcr", "--repeats", 5, "--svm-only"
    )
    assert result["evidence"] != "helps"
    assert result["baseline_estimate"] > 0.7  # the best possible is 0.80, and a score of 0 gives about 0.5


def write_drifting():
    """The column that gives the label away changes every 200 days."""
    random = np.random.default_rng(0)
    x = random.random((1000, 5))
    positive = x[np.arange(1000), np.arange(1000) // 200] > 0.85
    frame = pd.DataFrame(x, columns=list("abcde")).assign(
        day=pd.date_range("2020-01-01", periods=1000).strftime("%d.%m.%Y"), y=positive
    )
    frame.to_csv("d.csv", index=False)
    return frame


def test_time_order_or_a_later_file_shows_the_drift_that_random_splits_hide():
    frame = write_drifting()
    mixed = verdict("d.csv", "--svm-only", "--split", "random")
    assert mixed["estimate"] > 0.8
    assert "Random splits are too kind, given column 'day'" in mixed["doubts"][0]
    ordered = verdict("d.csv", "--svm-only", "--overwrite")
    assert (ordered["split"]["design"], ordered["split"]["column"]) == ("time", "day")
    assert ordered["estimate"] < 0.62
    assert not any("too kind" in warning for warning in ordered["warnings"])

    frame[:800].to_csv("d.csv", index=False)
    frame[800:].to_csv("later.csv", index=False)
    tested = verdict("d.csv", "--svm-only", "--test", "later.csv", "--overwrite")
    assert tested["evidence"] == "unclear"  # one split is tested over its rows, and here no setting has any skill
    assert tested["estimate_interval"][0] < tested["estimate"] < min(0.62, tested["estimate_interval"][1])
    cli("fit", FOLDER, "--anyway")
    assert fresh_aroc("later.csv", frame.y[800:]) == pytest.approx(tested["estimate"], abs=0.1)


def test_the_job_is_stated_and_the_spec_written_before_any_fit(monkeypatch):
    def interrupt(*_):
        raise KeyboardInterrupt

    monkeypatch.setattr(runner, "missing_units", interrupt)
    assert "models on 5 splits of 120 rows" in cli("advise", write_table("d.csv", *blobs()), status=130).stderr
    assert "same `advise` command again" in cli("fit", FOLDER, status=2).stderr


def test_it_reruns_in_a_folder_of_advice_from_before_the_race():
    write_table("d.csv", *blobs())
    study("dataset: d.csv\nnested: aroc\nsplits: {repeats: 2}")
    shutil.move("results/s", FOLDER)
    manifest = json.loads((FOLDER / "manifest.json").read_text()) | {"format_version": 2, "name": FOLDER.name}
    write(FOLDER / "manifest.json", json.dumps(manifest))
    shutil.rmtree(FOLDER / ".rebalance")
    body = "dataset: ../../d.csv\nnested: aroc\n"
    write(FOLDER / "d-advice.yaml", f"# Written by `rebalance advise`. Edit it freely. {digest(body)[:8]}\n{body}")
    assert verdict("d.csv", "--svm-only")["estimate"] > 0.9


@pytest.mark.parametrize("effort", ["quick", "normal", "thorough"])
def test_large_data_keeps_its_kernels_and_every_rebalanced_setting_has_a_twin(effort):
    x, positive = blobs(100, 60_000, 2)
    np.savez("d.npz", X=x, y=positive)
    plan = settings_for("d.npz", effort=effort)
    assert {cells["kernel"] for cells in plan.cells} >= {"linear", "rbf", "laplacian"}
    assert plan.race.most_negatives < plan.settings[0].features.most_negatives < 60_000
    plain = {(s.features, s.method.learner) for s in plan.settings if not s.method.sampler.rebalances}
    assert {(s.features, s.method.learner) for s in plan.settings} == plain


@pytest.mark.parametrize(("effort", "costs"), [("normal", 1), ("thorough", 3)])
def test_the_curve_runs_from_positives_alone_and_only_thorough_effort_tries_it_at_every_cost(effort, costs):
    plan = settings_for(write_table("d.csv", *blobs(20, 400)), effort=effort)
    mixtures = [cells for cells in plan.cells if cells["mode"] == "mixture"]
    assert {cells["ratio"] for cells in mixtures} == {"0", "1", "3", "10"}
    assert len({cells["C"] for cells in mixtures}) == costs


def test_columns_of_zeros_and_ones_are_never_scaled():
    x, positive = blobs(columns=6)
    x[:, 1:] = x[:, 1:] > 1
    plan = settings_for(write_table("d.csv", x, positive))
    for setting in {setting.features: setting for setting in plan.settings}.values():
        prepared = setting.fold(plan.datasets[setting.source], 0).training.x
        assert set(np.unique(prepared[:, 1:])) == {0, 1}


@pytest.mark.parametrize("n_pos", [4, 7])
def test_it_works_from_four_positives(n_pos):
    assert verdict(write_table("d.csv", *blobs(n_pos, 50, shift=4)), "--svm-only")["estimate"] > 0.9


def test_it_refuses_too_few_positives_and_two_designs():
    assert "too few positives" in cli("advise", write_table("d.csv", *blobs(3, 50)), status=2).stderr
    assert "Give one of them" in cli("advise", "d.csv", "--time", "a", "--repeats", 3, status=2).stderr


def test_gaps_are_marked_where_there_are_any():
    x, positive = blobs()
    assert {s.features.gaps for s in settings_for(write_table("d.csv", x, positive)).settings} == {None}
    x[3, 0] = np.nan
    assert {s.features.gaps for s in settings_for(write_table("d.csv", x, positive)).settings} == {"mark"}


@pytest.mark.parametrize(
    ("n_pos", "effort", "folds"), [(99, "normal", None), (100, "normal", 2), (100, "thorough", None)]
)
def test_many_positives_race_through_two_inner_folds(n_pos, effort, folds):
    plan, _ = plan_advice(Request(Path(write_table("d.csv", *blobs(n_pos, 400))), {}, "ap", effort), Path("out"))
    assert plan.race.stop_after == folds


@pytest.mark.parametrize(("n_pos", "has_kernel"), [(100, True), (600, False)])
def test_the_exact_kernel_stays_out_where_it_would_train_on_very_many_rows(n_pos, has_kernel):
    file = write("d.svm", "".join(f"{int(row < n_pos)} {1 + row % 700}:1\n" for row in range(13_000)))
    plan, _ = plan_advice(Request(Path(file), {}, "ap", "quick"), Path("out"))
    assert any(setting.method.learner.name == "bsvc" for setting in plan.settings) == has_kernel
