"""scores.parquet."""

from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow.parquet as pq
import pytest
from helpers import blobs, run, study, write_table
from imblearn.metrics import geometric_mean_score
from sklearn import metrics

from rebalance.results import scores

X, POSITIVE = blobs(30, 120, shift=1)
SPEC = "dataset: d.csv\nC: [1, 10]\nsplits: {folds: 3}\n"
FILE = Path("results/s/scores.parquet")


@pytest.fixture(autouse=True)
def data(isolated):
    write_table("d.csv", X, POSITIVE)


def test_every_measure_can_be_recomputed():
    names = ["gmean", "mcc", "f1", "precision", "recall", "specificity", "precision@10"]
    machines = ["hsvm1", "hkme-avg", "boosting", "sklearn.naive_bayes.GaussianNB"]
    results = run(dataset="d.csv", machine=machines, C=1, splits={"folds": 3}, metrics=names, nested="f1", scores=True)
    fits = results.scores.groupby(["machine", "split"], sort=False)
    assert len(fits) == len(results.runs) == 12
    for (_, fit), row in zip(fits, results.runs.to_dict("records"), strict=True):
        y, flagged = fit.label, fit.prediction
        assert y.tolist() == POSITIVE[fit.row - 1].tolist()
        assert (flagged == (fit.score > (0.5 if row["machine"] == "GaussianNB" else 0))).all()
        expected = {
            "aroc": metrics.roc_auc_score(y, fit.score),
            "ap": metrics.average_precision_score(y, fit.score),
            "bcr": metrics.balanced_accuracy_score(y, flagged),
            "gmean": geometric_mean_score(y, flagged),
            "mcc": metrics.matthews_corrcoef(y, flagged),
            "f1": metrics.f1_score(y, flagged),
            "precision": metrics.precision_score(y, flagged, zero_division=0),
            "recall": metrics.recall_score(y, flagged),
            "specificity": metrics.recall_score(y, flagged, pos_label=0),
            "f1_tuned": metrics.f1_score(y, fit.score > row["threshold_f1"]),
        }
        if fit.score.is_unique:
            expected["precision@10"] = fit.nlargest(10, "score").label.mean()
        assert {name: row[name] for name in expected} == pytest.approx(expected)


def test_rows_of_a_fixed_test_file_count_from_its_own_start():
    x, positive = blobs(5, 20, seed=1)
    write_table("test.csv", x, positive)
    kept = run(dataset="d.csv", scale="none", machine="row-length", splits={"test": "test.csv"}, scores=True).scores
    assert (kept.row.tolist(), kept.label.tolist()) == (list(range(1, 26)), positive.tolist())
    assert kept.score.to_numpy() == pytest.approx(np.linalg.norm(x, axis=1) - np.linalg.norm(X, axis=1).mean())


def test_scores_survive_resumes_and_follow_the_spec():
    study(SPEC + "scores: yes")
    whole = pd.read_parquet(FILE)
    study(SPEC.replace("[1, 10]", "1"), "--overwrite")
    assert not FILE.exists()
    assert "3 fits computed" in study(SPEC.replace("[1, 10]", "1") + "scores: yes").stderr
    assert "3 fits computed, 3 reused" in study(SPEC + "scores: yes").stderr
    pd.testing.assert_frame_equal(pd.read_parquet(FILE), whole)
    assert "0 fits computed" in study(SPEC).stderr
    assert not FILE.exists()


def test_the_file_is_written_in_bounded_pieces(monkeypatch):
    monkeypatch.setattr(scores, "ROWS_HELD", 100)
    study(SPEC + "scores: yes")
    assert (pq.ParquetFile(FILE).num_row_groups, pq.ParquetFile(FILE).metadata.num_rows) == (3, 300)
