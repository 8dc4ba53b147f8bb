"""Reading options have one declaration, and a command reads each file once."""

from collections import Counter
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from helpers import cli, write

from rebalance import RebalanceError
from rebalance.advisor.planning import plan_advice
from rebalance.advisor.request import Request
from rebalance.cli import program
from rebalance.data.loading import Loader
from rebalance.data.readers import delimited
from rebalance.data.source import STORED_KEYS, USER_KEYS, ReadOptions
from rebalance.spec.dataset_section import DatasetSection
from rebalance.spec.open_file import open_file, open_files, read_options

WORDS = [first + vowel + last for first in "bdfklm" for vowel in "aiou" for last in "kmptz"]


@pytest.fixture
def reads(monkeypatch):
    """How often the CSV reader has been started on each file."""
    counts, read = Counter(), delimited.read

    def counted(path, *rest):
        counts[path.name] += 1
        return read(path, *rest)

    monkeypatch.setattr(delimited, "read", counted)
    return counts


def dated(name, rows=120, seed=0):
    """A table with dates, free text and a number, in which every fourth row is positive."""
    random, positive = np.random.default_rng(seed), np.arange(rows) % 4 == 0
    frame = {
        "day": pd.date_range("2021-01-01", periods=rows, freq="9D").strftime("%d %b %Y"),
        "note": [" ".join(random.choice(WORDS, 8)) for _ in range(rows)],
        "size": random.normal(size=rows) + positive,
        "y": np.where(positive, "yes", "no"),
    }
    pd.DataFrame(frame).to_csv(name, index=False)
    return Path(name)


def test_check_reads_a_file_with_dates_once(reads):
    assert "as dates: day" in cli("check", dated("d.csv")).stderr
    assert reads == {"d.csv": 1}


@pytest.mark.parametrize("design", [{}, {"time": "day"}, {"test": Path("t.csv")}])
def test_advise_reads_each_file_once_though_it_adds_dates_and_character_ngrams(reads, design):
    dated("t.csv", seed=1)
    plan, _ = plan_advice(Request(dated("d.csv"), {}, "aroc", **design), Path("out"))
    (dataset,) = plan.datasets.values()
    assert dataset.fields[0].kind == "date"
    assert dataset.is_ngram.any()
    assert reads == dict.fromkeys(["d.csv", "t.csv"] if "test" in design else ["d.csv"], 1)


def test_rank_reads_the_pool_and_the_known_rows_once(reads):
    for name, rows in (("pool.csv", 60), ("known.csv", 8)):
        pd.read_csv(dated(name, rows, seed=rows))[["note", "size"]].to_csv(name, index=False)
    cli("rank", "pool.csv", "--like", "known.csv")
    assert reads == {"pool.csv": 1, "known.csv": 1}


def test_a_kept_table_does_not_serve_options_that_read_the_file_differently():
    path = write("d.csv", "a,1\nb,2\na,3\nb,4\n")
    for order in ([(), ("a",)], [("a",), ()]):
        loader = Loader()
        assert [loader.table(path, ReadOptions(date=date)).has_header for date in order] == list(map(bool, order))


def test_a_glob_gives_several_files_where_that_is_allowed():
    dated("a.csv"), dated("b.csv")
    assert [opened.dataset().name for opened in open_files(Path("*.csv"), {})] == ["a.csv", "b.csv"]
    with pytest.raises(RebalanceError, match="gives several data files"):
        open_file(Path("*.csv"), {})


def test_options_are_checked_and_normalised_as_in_a_spec():
    given = {"delimiter": "tab", "encoding": "Latin-1", "format": "CSV", "missing": -99, "sheet": 2024}
    expected = ReadOptions(delimiter="\t", encoding="iso8859-1", format="csv", missing=("-99",), sheet="2024")
    assert read_options(given) == open_file(Path("d.csv"), given).source.options == expected
    for key, wrong in {"skip_rows": -1, "dates": "us", "decimal": ";", "encoding": "x", "delimiter": "ab"}.items():
        with pytest.raises(RebalanceError, match=f"^dataset.{key}: "):
            read_options({key: wrong})


def test_every_reading_option_is_a_key_of_the_spec_and_an_option_of_check():
    assert set(USER_KEYS) <= {*DatasetSection.model_fields} & {p.name for p in program.commands["check"].params}


def test_the_stored_options_are_those_of_the_current_model_format():
    stored = (
        "format encoding delimiter decimal header quotes skip_rows sheet missing target labels group ignore "
        "nominal text date dates time fold not_missing unlabelled numeric verbatim named_labels keep unplaced ids"
    )
    assert set(STORED_KEYS) == set(stored.split())
