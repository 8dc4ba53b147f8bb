"""Cells as real files hold them, each against the same column written out plainly."""

import numpy as np
import openpyxl
import pandas as pd
import pytest
from helpers import cli, load, write
from openpyxl.utils.datetime import CALENDAR_MAC_1904

import rebalance
from rebalance import RebalanceError

DAYS = pd.date_range("2021-01-05", periods=36, freq="23D")
ISO = list(DAYS.strftime("%Y-%m-%d"))
TIMES = pd.date_range("2023-01-01", periods=120, freq="425min", tz="Asia/Tokyo")
UNIX = [int(time.timestamp()) for time in TIMES]
pytestmark = pytest.mark.filterwarnings("ignore::UserWarning")


def saved(cells, name="v", file="d.csv"):
    rows = np.arange(len(cells))
    table = pd.DataFrame({name: cells, "x": np.sin(rows), "y": rows % 3 == 0})
    (table.to_excel if file.endswith("xlsx") else table.to_csv)(file, index=False)
    return file


def matrix(cells, name="v", file="d.csv"):
    return load(saved(cells, name, file)).x.toarray()


def model_of(cells, name="v"):
    cli(
        "fit",
        write("s.yaml", f"dataset: {saved(cells, name)}\nmachine: logistic\nC: 1\nsplits: {{repeats: 1}}"),
        "--anyway",
    )
    return rebalance.load_model("model.rbm")


def scores(model, cells, name="v"):
    """Of a table, which must equal those of single rows."""
    found = model.predict(pd.DataFrame({name: cells, "x": 0.0})).score.tolist()
    assert [model.predict({name: cell, "x": 0.0})["score"] for cell in cells] == pytest.approx(found)
    return found


@pytest.mark.parametrize(
    "years",
    [(1952, 1961, 1968, 1969, 1985, 1999), range(1928, 2025), range(1935, 1961), range(2024, 2055), (1999, 2001)],
)
@pytest.mark.parametrize("form", ["03/25/{:02}", "25-Mar-{:02}"])
def test_two_digit_years_stay_together(years, form):
    short = [form.format(year % 100) for year in years]
    assert f"{years[0]} to {years[-1]} in v" in " ".join(load(saved(short), dates="month-first").facts)
    assert (load("d.csv", dates="month-first").x.toarray() == matrix([f"{year}-03-25" for year in years])).all()


def test_years_from_all_over_a_century_stop_the_reading():
    with pytest.raises(RebalanceError, match="either century"):
        matrix([f"25-Mar-{year:02}" for year in range(100)])


@pytest.mark.parametrize("form", ["%m/%d/%y", "%Y-%m-%d"])
def test_later_rows_keep_the_century_of_training(form):
    model = model_of(pd.date_range("1952-03-25", periods=60, freq="281D").strftime(form))
    assert scores(model, ["03/25/55", "03/25/48", "03/25/03"]) == scores(
        model, ["1955-03-25", "1948-03-25", "2003-03-25"]
    )


@pytest.mark.parametrize(
    "cell", ["9999-12-31", "0000-00-00", "00/00/0000", "0001-01-01 00:00:00", "1900-01-01", "1970-01-01T00:00:00Z"]
)
def test_a_placeholder_date_is_a_gap(cell):
    assert f"'{cell}' in v" in " ".join(load(saved([cell] * 4 + ISO)).facts)
    np.testing.assert_array_equal(matrix([cell] * 4 + ISO), matrix([""] * 4 + ISO))
    model = model_of([cell] * 4 + ISO)
    assert scores(model, [cell]) == scores(model, [None])
    with pytest.raises(RebalanceError, match="stands for a missing time"):
        rebalance.advise("d.csv", time="v")


def test_a_placeholder_among_dates_without_separators_is_a_gap():
    packed = [99991231] * 4 + [int(day.replace("-", "")) for day in ISO]
    np.testing.assert_array_equal(matrix(packed), matrix([""] * 4 + ISO))


@pytest.mark.parametrize(
    "cells", [["1970-01-01", *ISO], ["1970-01-01"] * 4 + ["1974-05-06", *ISO]], ids=["once", "near"]
)
def test_such_a_day_may_be_real(cells):
    assert not np.isnan(matrix(cells)).any()


def test_dates_before_1970_are_shown_on_their_day():
    assert "1960-03-15 to 1965-07-20" in cli("check", saved(["1960-03-15", "1965-07-20", "1962-01-10"])).stdout


@pytest.mark.parametrize("trained", [TIMES.astype(str), UNIX], ids=["zoned", "unix"])
def test_the_same_instants_get_the_same_scores(trained):
    model = model_of(trained, "claim_date")
    expected = scores(model, list(trained[:9]), "claim_date")
    for cells in (UNIX, TIMES.astype(str), TIMES.tz_convert("UTC").astype(str), np.multiply(UNIX, 1000)):
        assert scores(model, list(cells[:9]), "claim_date") == expected


@pytest.mark.parametrize(
    "trained",
    [[*TIMES[:60].astype(str), *TIMES[60:].tz_convert("UTC").astype(str)], TIMES.strftime("%d %b %Y %H:%M JST")],
)
def test_unix_time_is_refused_where_training_had_no_one_offset(trained):
    model = model_of(trained)
    for rows in ({"v": UNIX[0], "x": 0}, pd.DataFrame({"v": UNIX, "x": 0})):
        with pytest.raises(RebalanceError, match=r"is Unix time.*several offsets"):
            model.predict(rows)


@pytest.mark.parametrize("file", ["d.csv", "d.xlsx"])
def test_day_numbers_with_a_time_of_day_are_dates(file):
    local = TIMES.tz_localize(None)
    serial = (local - pd.Timestamp("1899-12-30")) / pd.Timedelta(days=1)
    assert matrix(serial, "claim_date", file) == pytest.approx(matrix(local.astype(str)))


@pytest.mark.parametrize(
    ("cells", "numbers"),
    [
        (["<0.5", "0.5", "1.2", "< 0.50", "<=0.5", "18"], [0.4, 0.5, 1.2, 0.4, 0.5, 18]),
        ([">90", "90", "61", "45"], [91, 90, 61, 45]),
        (["<0.5 mg/L", "1.5 mg/L", "3 mg/L"], [0.4, 1.5, 3]),
        ([">90%", "90%", "<1%", "5%"], [0.91, 0.9, 0, 0.05]),
    ],
)
def test_a_limit_is_the_next_value_beyond_it(cells, numbers):
    assert matrix(cells)[:, 0].tolist() == numbers
    assert "read each limit" in " ".join(load("d.csv").facts)


def test_a_workbook_may_count_its_days_from_1904():
    book = openpyxl.load_workbook(saved((DAYS - pd.Timestamp("1904-01-01")).days, "claim_date", "d.xlsx"))
    book.epoch = CALENDAR_MAC_1904
    book.save("mac.xlsx")
    assert load("mac.xlsx").x.toarray() == pytest.approx(matrix(ISO))
    model = model_of(ISO, "claim_date")
    assert model.predict("mac.xlsx").score.tolist() == pytest.approx(model.predict("d.csv").score.tolist())


def test_a_limit_may_have_the_only_decimal_comma():
    assert load(write("d.csv", "v;y\n<0,5;0\n2;1\n3;0\n")).x.toarray().ravel().tolist() == [0.4, 2, 3]


@pytest.mark.parametrize("cells", [["<=50K", ">50K"], ["<18", "18-65", ">65"], ["<5 kg", ">=5 kg"]])
def test_bands_stay_categories(cells):
    assert set(load(saved(cells * 5)).fields[0].categories) == set(cells)


def test_common_words_among_few_numbers_make_categories_and_strays_do_not():
    dataset = load(saved(["2", "3", "5", "some", "some"] * 8))
    assert dataset.fields[0].categories == ("2", "3", "5", "some")
    assert "since many cells are words" in " ".join(dataset.facts)
    assert load(saved(["01", "23", "46", "7p"] * 10)).fields[0].categories == ("01", "23", "46", "7p")
    for cells in (["2", "3", "5"] * 8 + ["some"], [*range(30), *["some"] * 10]):
        with pytest.raises(RebalanceError, match="'some' in column 'v' is not a number"):
            matrix(cells)
