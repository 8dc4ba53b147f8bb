import numpy as np
import pandas as pd
from helpers import blobs, read_rows, run, study


def awkward_table():
    """A large column of noise drowns the signal, and a gap is a sign of the label."""
    x, positive = blobs(60, 340, shift=1)
    x[:, 0] = np.random.default_rng(1).normal(50_000, 10_000, 400)
    x[np.random.default_rng(2).random(400) < 0.05 + 0.6 * positive, 1] = np.nan
    pd.DataFrame(x).add_prefix("x").assign(id=np.arange(400), y=positive).to_csv("d.csv", index=False)


def mean_aroc(**keys):
    return run(dataset="d.csv", kernel="rbf", C=1, splits={"repeats": 3}, **keys).summary.aroc_mean.item()


def test_a_table_is_scaled_and_its_gaps_marked_unless_the_spec_says_otherwise():
    awkward_table()
    assert mean_aroc() == mean_aroc(scale="standard", features={"gaps": "mark"}) > 0.85
    assert mean_aroc(scale="none") < 0.65
    assert mean_aroc(features={"gaps": "fill"}) < mean_aroc()


def test_the_outputs_show_the_defaults():
    awkward_table()
    said = study("dataset: d.csv\nsplits: {repeats: 2}\n").stderr
    assert all(words in said for words in ("id columns", "numbers are scaled", "a column that marks it"))
    (row,) = read_rows("results/s/summary.csv")
    assert (row["scale"], row["gaps"]) == ("standard", "mark")


def test_matrix_files_and_built_in_sets_stay_as_they_are():
    x, positive = blobs()
    np.savez("d.npz", X=1000 * np.vstack([x, x]), y=np.tile(positive, 2))
    for dataset in ("d.npz", {"name": "logistic", "rows": 400}):
        results = run(dataset=dataset, splits={"repeats": 1})
        assert "scale" not in results.summary
        assert not results.manifest["datasets"][0]["grouped"]
