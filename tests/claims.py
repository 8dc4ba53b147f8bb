"""Simulated insurance claims with every kind of column, for the tests of a model in use."""

import numpy as np
import pandas as pd
from helpers import cli, read_rows, write

SPEC = "dataset: {path: d.csv, ignore: claim_id, text: note, keep: region}\nscale: standard\n"


def claims(rows, seed=0):
    random = np.random.default_rng(seed)
    fraud = random.random(rows) < 0.06
    words = np.array(["parked", "hail", "mirror", "window", "bumper", "garage", "night", "rain"])
    notes = [" ".join(random.choice(words, 3)) for _ in range(rows)]
    is_stolen = random.random(rows) < np.where(fraud, 0.6, 0.05)
    return pd.DataFrame(
        {
            "claim_id": [f"C{seed}-{row}" for row in range(rows)],
            "amount": np.exp(random.normal(7 + 0.8 * fraud, 0.5)).round(2),
            "age": np.where(random.random(rows) < 0.05, np.nan, random.normal(45, 10, rows).round()),
            "region": np.where(fraud & (random.random(rows) < 0.5), "port", random.choice(["hill", "vale"], rows)),
            "note": np.char.add(notes, np.where(is_stolen, " missing keys", "")),
            "fraud": np.where(fraud, "yes", "no"),
        }
    )


def fitted(*flags, setting="C: 1", rows=1500, status=0):
    claims(rows).to_csv("d.csv", index=False)
    return cli("fit", write("s.yaml", SPEC + setting), "--overwrite", *flags, status=status)


def predicted(frame, *flags, status=0):
    frame.to_csv("new.csv", index=False)
    result = cli("predict", "model.rbm", "new.csv", "-o", "out.csv", *flags, status=status)
    warnings = [line for line in result.stderr.splitlines() if line.startswith("Warning")]
    return pd.read_csv("out.csv"), warnings


def predictions(*arguments):
    return read_rows(write("printed.csv", cli("predict", "model.rbm", *arguments).stdout))


def column(rows, name):
    return np.array([float(row[name]) for row in rows])


def scores(*arguments):
    return column(predictions(*arguments), "score").tolist()


def assert_adds_up(out, within=1e-5):
    """A flagged row leaves out what lowers its score."""
    rest, flagged = out.score - out.base_score - out.filter(like="contribution_").sum(axis=1), out.prediction == 1
    assert (rest[~flagged].abs() < within).all()
    assert (rest[flagged] < within).all()
    assert not (out[flagged].filter(like="contribution_") <= 0).any(axis=None)
