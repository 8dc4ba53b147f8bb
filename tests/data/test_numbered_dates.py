"""Dates and times that a file writes as numbers."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from helpers import cli, load, write

import rebalance
from rebalance.core.errors import RebalanceError
from rebalance.data.loading import Loader
from rebalance.spec.open_file import open_file

DAYS = pd.date_range("2015-01-20", periods=120, freq="5D")
UNIX = (DAYS - pd.Timestamp("1970-01-01")).days * 86_400
SERIAL = (DAYS - pd.Timestamp("1899-12-30")).days


def read(name, values, file="d.csv", **keys):
    table = pd.DataFrame({name: values, "x": np.sin(np.arange(len(values))), "y": np.arange(len(values)) % 5 == 0})
    {"csv": table.to_csv, "xlsx": table.to_excel, "parquet": table.to_parquet}[file[2:]](file, index=False)
    return load(file, **keys)


@pytest.mark.parametrize("file", ["d.csv", "d.xlsx", "d.parquet"])
@pytest.mark.parametrize(
    ("name", "values"),
    [
        ("claim_date", SERIAL),
        ("CreatedAt", SERIAL.astype(float)),
        ("v", DAYS.strftime("%Y%m%d").astype(int)),
        ("event_time", UNIX),
        ("ts", UNIX * 1000),
    ],
)
def test_a_date_as_a_number_gives_the_features_of_the_written_date(name, values, file):
    dataset = read(name, values, file)
    assert f"read as dates that are written as numbers: {name}." in " ".join(dataset.facts)
    assert dataset.x.toarray() == pytest.approx(read(name, DAYS.strftime("%Y-%m-%d")).x.toarray())


@pytest.mark.parametrize(
    ("name", "keys"),
    [
        *((name, {}) for name in ("lap_time", "monthly_income", "last_update", "zip")),
        ("claim_date", {"numeric": ["claim_date"]}),
        ("claim_date", {"dates": "numbers"}),
    ],
)
def test_other_numbers_of_that_size_stay_numbers(name, keys):
    assert read(name, np.repeat(SERIAL, 2), **keys).fields[0].kind == "numeric"


def test_a_later_file_may_write_its_dates_either_way():
    read("claim_date", SERIAL)
    cli("fit", write("s.yaml", "dataset: d.csv\nmachine: logistic"), "--anyway")
    model = rebalance.load_model("model.rbm")
    assert model.predict({"claim_date": 42064, "x": 0}) == model.predict({"claim_date": "2015-03-01", "x": 0})


def test_a_spreadsheets_days_order_the_splits_although_42024_could_be_april_20():
    read("v", SERIAL)
    assert (np.diff(open_file(Path("d.csv"), {}, {"time": "v"}, Loader()).dataset().times) > 0).all()


def test_times_of_day_are_numbers_and_not_ids():
    minutes = np.arange(0, 1440, 13)
    clock = pd.to_datetime(minutes, unit="m")
    for form, expected in (("%H:%M", minutes), ("%I:%M %p", minutes), ("%I:%M:%S %p", 60 * minutes)):
        assert read("v", clock.strftime(form)).x.toarray()[:, 0].tolist() == expected.tolist()
    assert read("v", ["1:10", "1:20", "1:40"] * 10).fields[0].kind == "nominal"
    with pytest.raises(RebalanceError, match="not in the same unit"):
        read("v", [*clock.strftime("%H:%M"), "1:02:03"])
