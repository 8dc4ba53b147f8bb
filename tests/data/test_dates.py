from datetime import UTC, datetime, timedelta
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from helpers import cli, write
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from rebalance.core.errors import RebalanceError
from rebalance.data.columns.roles import read_times
from rebalance.data.readers import read_table
from rebalance.data.source import ReadOptions


def times(cells, dates=None):
    options = ReadOptions(time="when", dates=dates, header=True, delimiter=";")
    return read_times(
        read_table(write("d.csv", "when;y\n" + "".join(f"{cell};1\n" for cell in cells)), options), options
    )


FORMATS = [
    *("%Y-%m-%d", "%Y/%m/%d", "%d/%m/%Y", "%m/%d/%Y", "%d.%m.%Y", "%d. %m. %Y", "%m-%d-%Y", "%d%m%Y", "%d-%b-%y"),
    *("%d %B %Y", "%b %d, %Y", "%A, %d %B %Y", "%d%b%Y", "%Y-%m-%dT%H:%M:%SZ", "%m/%d/%Y %I:%M %p", "%d.%m.%Y, %H:%M"),
]


@settings(suppress_health_check=[HealthCheck.function_scoped_fixture], max_examples=8)
@given(days=st.lists(st.integers(0, 20_000), min_size=1, max_size=6))
@pytest.mark.parametrize("form", FORMATS)
def test_dates_are_read_back_however_they_were_written(form, days):
    start = datetime(1985, 3, 25, *((14, 30) if "%M" in form else ()), tzinfo=UTC)
    moments = [start + timedelta(day) for day in [0, *days]]
    assert times([moment.strftime(form) for moment in moments]).tolist() == [moment.timestamp() for moment in moments]


@pytest.mark.parametrize(
    "rising",
    [
        ["2", "10", "10,5"],
        ["100100", "100150", "104099"],
        ["201211", "201212", "201301"],
        ["122022", "12023", "052023"],
        ["2023.2", "2023.10", "2023.11", "2024.1"],
        ["15-Jan-70", "01-Feb-75", "01-Feb-05"],
        ["Wed 31/01/2024", "Thu, 01/02/2024"],
        ["2024-01-31 10:00 GMT+2", "2024-01-31 09:00", "Wed Jan 31 09:30:00 2024"],
        ["2024-W00", "2024-W01", "2024-W53"],
        ["20231231", "20240101"],
        ["12/2023", "1/2024", "10/2024"],
        ["12.2023", "1.2024"],
        ["2023-12", "2024-01"],
        ["Dec 2023", "January 2024"],
        ["Q4 2023", "2024Q1", "2024-Q2"],
        ["2023-W52", "2024-W01"],
        ["2024-01-01T10:00+02:00", "2024-01-01T09:00Z", "2024-01-01 04:30-05:00"],
        ["2024-01-01 9:05", "2024-01-01 10:00"],
        ["31/12/99", "1/1/00", "13/01/32"],
    ],
    ids=str,
)
def test_other_forms_keep_their_order(rising):
    assert (np.diff(times(rising)) > 0).all()


@pytest.mark.parametrize(
    ("cells", "message"),
    [
        (
            ["01/01/2024", "01/02/2024"],
            "line 3: '01/02/2024' in column 'when' may be 2 January 2024 or 1 February 2024",
        ),
        (["01022024", "03022024"], "Set `dates: day-first` or `dates: month-first`"),
        (["13/02/24", "14/02/24"], "`dates: day-first` or `dates: year-first`"),
        (["13/02/2024", "14/02/2024", "02/15/2024"], "line 4: '02/15/2024' in column 'when' is not a day-first date"),
        (["2024-01-01", "2024-02-30", "2024-03-01"], "line 3: '2024-02-30' in column 'when' is not a date"),
        (["130123", "091223"], "Set `dates: day-first` or `dates: year-first`"),
        (["Nov 01 00:00", "Feb 28 00:00"], "is not a date"),
        ([f"{day}012023" for day in range(13, 29)] + ["0"], "line 18: '0' in column 'when' is not a date"),
        (["March", "April"], "is not a date"),
        (["2024-01-01", ""], "line 3: the time in column 'when' is missing"),
    ],
)
def test_a_doubtful_date_is_a_question(cells, message):
    with pytest.raises(RebalanceError) as caught:
        times(cells)
    assert message in str(caught.value)


def test_what_pandas_2_read_wrongly_is_read_rightly():
    assert np.diff(times(["2024-01-01 10:00+02:00", "2024-01-01 10:00"])) == 2 * 3600
    assert times(["2024-01-01", "9998-12-31"])[1] == datetime(9998, 12, 31, tzinfo=UTC).timestamp()
    with pytest.raises(RebalanceError, match="is not a date"):
        times(["2024-01-01 10:00 EST", "2024-01-01 10:00 PST"])


def test_the_key_settles_the_question():
    cells = ["01/02/2024", "02/01/2024"]
    assert np.diff(times(cells, "day-first")) == -np.diff(times(cells, "month-first")) == -30 * 86_400
    assert times(["130123", "91223"], "numbers").tolist() == [130123, 91223]
    assert np.diff(times(["130123", "91223"], "day-first")) == 330 * 86_400
    assert (
        np.diff(times(["23-Jan-31", "23-Feb-01"], "year-first"))
        == np.diff(times(["20230131", "20230201"], "year-first"))
        == 86_400
    )


@pytest.mark.parametrize("name", ["d.xlsx", "d.parquet"])
def test_typed_dates_are_never_doubtful(name):
    frame = pd.DataFrame({"when": pd.to_datetime(["2024-02-01", "2024-01-02"]), "y": [0, 1]})
    frame.to_excel(name, index=False) if name.endswith("xlsx") else frame.to_parquet(name)
    options = ReadOptions(time="when")
    assert np.diff(read_times(read_table(Path(name), options), options)) == -30 * 86_400


@pytest.mark.parametrize(
    ("options", "columns"), [([], 21 + 1), (["--nominal", "when"], 27 + 1), (["--nominal", "1"], 27 + 1)]
)
def test_a_column_of_dates_stays_a_category_if_it_is_called_one_by_name_or_position(options, columns):
    rows = "".join(f"{row % 27 + 1} Jan 2024,{row / 7},{int(row % 10 == 0)}\n" for row in range(200))
    assert f"200 rows, {columns} columns" in cli("check", write("d.csv", "when,x,y\n" + rows), *options).stdout


@pytest.mark.parametrize("machine", ["logistic", "hsvm2\nkernel: {name: rbf, gamma: scale}\nC: 1"])
def test_a_trend_stays_level_beyond_the_training_dates(machine):
    random = np.random.default_rng(0)
    x, days = random.normal(size=300), pd.Timestamp("2023-01-01") + pd.to_timedelta(np.arange(300), "D")
    pd.DataFrame({"day": days, "x": x, "y": x + np.arange(300) / 200 > 2}).to_csv("d.csv", index=False)
    cli("fit", write("s.yaml", f"dataset: d.csv\nmachine: {machine}"))
    # These are all Mondays in March.
    write("new.csv", "day,x\n2023-03-06,1\n2024-03-04,1\n2030-03-04,1\n")
    within, soon, far = (
        float(line.split(",")[1]) for line in cli("predict", "model.rbm", "new.csv").stdout.split()[1:]
    )
    assert soon == pytest.approx(far, abs=1e-9)
    assert within < soon - 0.1
    # These are both Thursdays in January. The first has a trend of 0, which a sparse matrix does not store.
    write("new.csv", "day,x\n1970-01-01,1\n1970-01-08,1\n")
    first, second = (
        line.split(",")[1] for line in cli("predict", "model.rbm", "new.csv", "--accept", "day").stdout.split()[1:]
    )
    assert first == second
