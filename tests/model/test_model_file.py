import dataclasses
import re
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from helpers import ROOT, cli, write

import rebalance
from rebalance.model.model_format import PARTS

FIXTURES = ROOT / "tests/fixtures"


@pytest.mark.parametrize("model", sorted(FIXTURES.glob("models-*/*.rbm")), ids=lambda path: path.stem)
def test_an_old_model_gives_its_old_predictions(model):
    (rows,) = model.parent.glob(f"{model.stem}-input.*")
    cli("predict", model, rows, "--out", "now.csv")
    pd.testing.assert_frame_equal(pd.read_csv("now.csv"), pd.read_csv(model.with_suffix(".csv")), atol=1e-9)


def test_every_attribute_of_a_part_is_stored_under_a_name_that_is_not_its_classes():
    # The layout holds the columns that were used, and a text column stores its own `terms` and placeholders.
    unsaved = {
        "reading": {
            "training_columns",
            "keep_empty_rows",
            "keel_partitions",
            "max_megabytes",
            "max_columns",
            "terms",
            "copies",
            "use",
            "takes_all_text",
        },
        "target": {"as_floor"},  # a target's direction follows from its name
    }
    for name, part in PARTS.items():
        attributes = {field.name for field in dataclasses.fields(part.record)} - unsaved.get(name, set())
        assert set(part.attributes.values()) == attributes
        assert name != part.record.__name__


def edited(source, change):
    """A copy of a model file whose header's text has gone through `change`."""
    with np.load(source) as archive:
        arrays = dict(archive)
    header = change(arrays["header"].tobytes().decode())
    assert header != arrays["header"].tobytes().decode()
    with Path("edited.rbm").open("wb") as stream:
        np.savez(stream, **arrays | {"header": np.frombuffer(header.encode(), np.uint8)})
    return "edited.rbm"


@pytest.mark.parametrize(
    ("pattern", "replacement"),
    [
        (r'"threshold": [-\d.e]+', '"threshold": NaN'),
        (r'"threshold": [-\d.e]+', '"threshold": "0.5"'),
        (r'"slope": [-\d.e]+', '"slope": null'),
        (r"Tree=3\\n.*end of trees", "end of trees"),
    ],
)
def test_an_old_model_with_a_bad_value_is_damaged(pattern, replacement):
    path = edited(FIXTURES / "models-2/boosting.rbm", lambda header: re.sub(pattern, replacement, header))
    with pytest.raises(rebalance.RebalanceError, match="is damaged"):
        rebalance.load_model(path)


def test_any_change_to_a_new_model_is_damage():
    cli("fit", write("s.yaml", "dataset: {name: s3, rows: 600}"))
    path = edited("model.rbm", lambda header: re.sub(r'"threshold": [-\d.e]+', '"threshold": 0.125', header))
    with pytest.raises(rebalance.RebalanceError, match="is damaged"):
        rebalance.load_model(path)
