"""`aroc_matched`, the warning that uses it, and the stand-in whose only signal is row length."""

import json
import runpy
import shutil
from itertools import product
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from helpers import ROOT, aroc, blobs, cli, read_rows, run, study, write, write_table
from hypothesis import given
from hypothesis import strategies as st
from scipy import sparse

from rebalance.core.formulas import aroc_matched
from rebalance.core.scored_labels import ScoredLabels
from rebalance.data.builtin import ahr, ahr_simulated, yeast


def by_pairs(scores, positive, bands):
    pairs = [(p, n) for p, n in product(np.flatnonzero(positive), np.flatnonzero(~positive)) if bands[p] == bands[n]]
    return np.mean([(scores[p] > scores[n]) + (scores[p] == scores[n]) / 2 for p, n in pairs]) if pairs else 0.5


@given(st.integers(0, 10_000), st.integers(1, 6))
def test_it_is_a_count_over_the_pairs_within_twenty_equal_bands(seed, band_rows):
    random, rows = np.random.default_rng(seed), 20 * band_rows
    scores, positive, order = random.integers(0, 5, rows), random.permutation(rows) < 7, random.permutation(rows)
    found = aroc_matched(ScoredLabels(scores.astype(float), positive, lengths=3 * order))
    assert found == pytest.approx(by_pairs(scores, positive, order // band_rows))


def test_rows_of_one_length_share_a_band_so_it_is_aroc_on_dense_data():
    x, positive = blobs()
    assert aroc_matched(ScoredLabels(x[:, 0], positive, lengths=np.full(120, 3))) == pytest.approx(
        aroc(x[:, 0], positive)
    )


def write_sparse(name, *, longer, rows=500):
    """Simulated rows whose only signal is their length, if `longer` is above 1."""
    random = np.random.default_rng(0)
    positive = np.arange(rows) % 8 == 0
    density = random.lognormal(np.log(np.where(positive, 0.04 * longer, 0.04)), 0.5)
    x = sparse.csr_matrix(random.random((rows, 300)) < density[:, None], dtype=float)
    np.savez(name, data=x.data, indices=x.indices, indptr=x.indptr, shape=x.shape, y=positive)
    return x


def test_it_uses_the_lengths_before_any_preparation_and_works_wherever_a_measure_does():
    x = write_sparse("d.npz", longer=2, rows=400)
    study(
        "dataset: d.npz\nfeatures: {select: docfreq, fraction: 0.2}\nscale: standard\nscores: yes\nrace: yes\n"
        "nested: aroc_matched\ntune: {metric: aroc_matched, C: [0.1, 1]}\nsplits: {folds: 2}\nbalancing: [none, cost]"
    )
    scores = pd.read_parquet("results/s/scores.parquet").query("split == 0 and summary_row == 1")
    assert scores.row_length.tolist() == np.diff(x.indptr)[scores.row - 1].tolist()
    bands = ((scores.row_length.rank() - 0.5) * 20 // len(scores)).to_numpy()
    expected = by_pairs(scores.score.to_numpy(), scores.label.to_numpy() == 1, bands)
    assert float(read_rows("results/s/runs.csv")[0]["aroc_matched"]) == pytest.approx(expected)
    assert "Expect AROC at like row length" in cli("report", "results/s").stdout
    cli("fit", "s.yaml", "--anyway")
    assert 0 < json.loads(cli("evaluate", "model.rbm", "d.npz", "--json").stdout)["aroc_matched"] <= 1


def test_report_says_how_much_is_left_at_like_length():
    x = write_sparse("d.npz", longer=2)
    study("dataset: d.npz\nbalancing: {mode: mixture, ratios: [0, all]}\nsplits: {repeats: 3}")
    best = read_rows("results/s/summary.csv")[0]
    figures = f"is {float(best['aroc_mean']):.3f}, and {float(best['aroc_matched_mean']):.3f} among rows of like length"
    warnings = cli("report", "results/s").stderr
    assert f"alone gives an AROC of {aroc(np.diff(x.indptr) * 1.0, np.arange(500) % 8 == 0):.3f}" in warnings
    assert figures in warnings and figures in Path("results/s/report.html").read_text("utf-8")


def test_advise_says_so_for_long_documents():
    random = np.random.default_rng(0)
    words, positive = ["".join(w) for w in random.choice(list("bcdfghjk"), (200, 5))], np.arange(300) % 6 == 0
    texts = [" ".join(random.choice(words, random.integers(8, 30) + 12 * label)) for label in positive]
    pd.DataFrame({"text": texts, "y": positive}).to_csv("d.csv", index=False)
    result = cli("advise", "d.csv", "--effort", "quick", "--svm-only", "--json", "-j", 1)
    verdict = json.loads(result.stdout)
    assert "Doubt: Positives are longer than other rows" in verdict["summary"]
    assert "among rows of like length" in cli("report", "results/d-advice").stdout
    assert "length" not in result.stderr


@pytest.mark.parametrize("name", ["even.npz", "dense.csv"])
def test_nothing_is_said_where_length_tells_nothing_or_the_table_is_dense(name):
    write_sparse("even.npz", longer=1)
    x, positive = blobs()
    write_table("dense.csv", np.maximum(x, 0), positive)
    study(f"dataset: {name}\nsplits: {{repeats: 2}}")
    assert "length" not in cli("report", "results/s").output
    assert "aroc_matched_mean" not in read_rows("results/s/summary.csv")[0]


def test_systematic_sampling_is_in_proportion_to_the_weights():
    weights, random = np.array([1.0, 2, 3, 4, 5, 5]), np.random.default_rng(0)
    drawn = np.concatenate([ahr_simulated.systematic_sample(weights, 3, random) for _ in range(4000)])
    assert np.bincount(drawn) / 4000 == pytest.approx(3 * weights / weights.sum(), abs=0.02)


def test_on_the_stand_in_negatives_hurt_and_little_is_left_at_like_length():
    balancing = {"mode": "mixture", "ratios": [0, 1, "all"]}
    results = run(dataset={"name": "ahr", "data_seed": [0, 1, 2, 3]}, balancing=balancing, splits={"repeats": 2})
    means = results.summary.groupby("ratio")[["aroc_mean", "aroc_matched_mean"]].mean()
    assert means.aroc_mean.is_monotonic_decreasing and means.aroc_mean["0"] > means.aroc_mean["all"] + 0.1
    assert means.aroc_matched_mean.to_numpy() == pytest.approx(0.5, abs=0.05)


def test_the_stand_ins_exponent_is_the_one_measured_on_yeast(real_data):
    exponent = runpy.run_path(str(ROOT / "scripts/claims/length_exponent.py"))["exponent"]
    assert round(np.mean(list(map(exponent, yeast.screens()))), 2) == ahr_simulated.LENGTH_EXPONENT


def test_a_folder_of_the_earlier_stand_in_opens_and_is_computed_again_with_a_reason():
    shutil.copytree(ROOT / "tests/fixtures/stand-in-3", "old")
    assert "an earlier ahr-sim" in cli("report", "old/study").stderr
    said = cli("run", "old/study.yaml", "--out", "old", "--no-plot", "-j", 1).stderr
    assert "The simulation behind ahr-sim has changed" in said and "4 fits computed, 0 reused" in said
    assert "an earlier ahr-sim" not in cli("report", "old/study").stderr


def test_a_draw_of_the_stand_in_is_refused_once_the_real_data_is_imported():
    cli("data", "import", "ahr", "--matrix", write("m.svm", "0 1:1\n1 2:1\n2 2:1 3:1\n" * 5))
    assert ahr.imported_path().exists()
    assert "Remove it" in cli("check", write("s.yaml", "dataset: {name: ahr, data_seed: 1}"), status=2).stderr
