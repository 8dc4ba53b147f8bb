import dataclasses

import pandas as pd
import pytest
from helpers import ROOT, cli

from rebalance.deploy.model_format import PARTS

FIXTURES = ROOT / "tests/fixtures"


@pytest.mark.parametrize("model", sorted(FIXTURES.glob("models-*/*.rbm")), ids=lambda path: path.stem)
def test_an_old_model_gives_its_old_predictions(model):
    (rows,) = model.parent.glob(f"{model.stem}-input.*")
    cli("predict", model, rows, "--out", "now.csv")
    pd.testing.assert_frame_equal(pd.read_csv("now.csv"), pd.read_csv(model.with_suffix(".csv")), atol=1e-9)


def test_every_attribute_of_a_part_is_stored_under_a_name_that_is_not_its_classes():
    # A text column stores its own `terms`.
    unsaved = {"reading": {"expected", "keep_empty_rows", "keel_partitions", "max_megabytes", "max_columns", "terms"}}
    for name, part in PARTS.items():
        attributes = {field.name for field in dataclasses.fields(part.record)} - unsaved.get(name, set())
        assert set(part.attributes.values()) == attributes
        assert name != part.record.__name__
