import json

import numpy as np
import pandas as pd
import pytest
from helpers import ROOT, cli

import rebalance
from rebalance.data.cells.dates import moment_of
from rebalance.data.cells.timeline import Timeline
from rebalance.data.columns.kinds import Text
from rebalance.model.model_file import load_model, saved_and_loaded
from rebalance.upgrade.model import upgraded

FIXTURES = ROOT / "tests/fixtures"
MODELS = sorted(FIXTURES.glob("models-*/*.rbm"))
WHOLE = ("models-3/watched", "models-4/pooled", "models-5/units", "models-6/dated")
WITH_RANGES = ("models-2/recorded", "models-3/blend")


def name_of(path):
    return f"{path.parent.name}/{path.stem}"


def stored(path):
    with np.load(path) as archive:
        arrays = dict(archive)
    return json.loads(arrays.pop("header").tobytes()), arrays


@pytest.mark.parametrize("path", MODELS, ids=name_of)
def test_an_old_model_can_be_saved_again_and_says_once_what_it_cannot_check(path):
    (rows,) = path.parent.glob(f"{path.stem}-input.*")
    rebalance.load_model(path).save("again.rbm")
    first, again = (cli("predict", model, rows, "--reasons", 2) for model in (path, "again.rbm"))
    assert (again.stdout, again.stderr) == (first.stdout, first.stderr)
    assert first.stderr.count("earlier release") == (name_of(path) not in WHOLE)
    assert ("cannot check for a shift within that range" in first.stderr) == (name_of(path) in WITH_RANGES)


def test_todays_file_needs_no_upgrade_and_is_written_again_in_the_same_form():
    def resolved(value, arrays):
        if isinstance(value, list):
            return [resolved(item, arrays) for item in value]
        if not isinstance(value, dict):
            return value
        if "array" in value:
            return arrays[value["array"]].tobytes()
        return {key: resolved(item, arrays) for key, item in value.items()}

    path = FIXTURES / "models-6/dated.rbm"
    rebalance.load_model(path).save("again.rbm")
    (header, arrays), (again, its_arrays) = stored(path), stored("again.rbm")
    expected = resolved(header["model"], arrays)
    assert again["format_version"] == 6
    assert resolved(again["model"], its_arrays) == expected
    assert resolved(upgraded(header["model"], 6, arrays), arrays) == expected


def test_an_old_model_that_an_earlier_release_saved_again_is_completed():
    header, arrays = stored(FIXTURES / "models-4/pooled.rbm")
    header["model"]["fields"]["record"] = None
    record = upgraded(header["model"], 4, arrays)["fields"]["record"]["fields"]
    assert record["labels"]["fields"]["target"] == "ill"
    assert record["profile"]["fields"]["rows"] == 0


@pytest.mark.filterwarnings("ignore::UserWarning")
def test_an_old_model_still_cuts_words_at_any_letter_outside_ascii():
    path = FIXTURES / "models-1/linear.rbm"
    rows = pd.DataFrame({"a": 0.0, "b": 0.0, "shop": "north", "note": ["failing", "éfailing", "nothing"]})
    plain, accented, unknown = rebalance.load_model(path).predict(rows).score
    assert plain == accented != unknown
    assert saved_and_loaded(load_model(path)).layout.fields[-1].terms == "ascii"


def test_an_old_model_still_takes_dates_as_they_are_written():
    header, arrays = stored(FIXTURES / "models-5/units.rbm")
    header["model"]["fields"]["layout"]["fields"]["columns"][0]["fields"] |= {"kind": "date", "levels": ["trend"]}
    column = upgraded(header["model"], 5, arrays)["fields"]["layout"]["fields"]["columns"][0]["fields"]
    timeline = Timeline(**column["timeline"]["fields"])
    cells = ["03/25/52", "9999-12-31", "2024-01-31T02:00+09:00", "1706659200"]
    found = (
        np.array([timeline.seconds(moment_of(cell, "month-first")) for cell in cells]).astype("M8[s]").astype("M8[h]")
    )
    assert found.astype(str).tolist() == ["2052-03-25T00", "9999-12-31T00", "2024-01-31T02", "2024-01-31T00"]


def test_an_old_model_still_drops_stop_words_and_keeps_marks():
    header, arrays = stored(FIXTURES / "models-4/pooled.rbm")
    columns = header["model"]["fields"]["layout"]["fields"]["columns"]
    columns[0]["fields"] |= {"kind": "text", "terms": "words"}
    columns[1]["fields"] |= {"kind": "numeric", "form": "percent"}
    text, rate, *_ = upgraded(header["model"], 4, arrays)["fields"]["layout"]["fields"]["columns"]
    assert Text(**text["fields"]).term_matrix(["the fire in İzmir spread"])[1] == ["i\u0307zmir", "spread"]
    assert (rate["fields"]["is_flag"], rate["fields"]["unit"]) == (False, "%")


@pytest.mark.parametrize(
    ("name", "column", "value", "words"),
    [
        ("models-1/linear", "a", np.nan, "is missing in"),
        ("models-1/linear", "shop", "west", "has a category that was rare or unseen"),
        ("models-2/recorded", "amount", 1e7, "is far outside the training range"),
    ],
)
def test_an_old_model_warns_of_the_drift_that_it_can_check(name, column, value, words):
    pd.read_csv(FIXTURES / f"{name}-input.csv").assign(**{column: value}).to_csv("new.csv", index=False)
    result = cli("predict", FIXTURES / f"{name}.rbm", "new.csv", "--fail-on-drift", status=1)
    assert f"Column '{column}' {words}" in result.stderr


def test_an_old_model_finds_its_labels_but_not_its_training_rows():
    path = FIXTURES / "models-1/linear.rbm"
    rows, model = pd.read_csv(path.with_name("linear-input.csv")), load_model(path)
    labels = np.resize([model.setting["task"], "other"], len(rows))
    rows.assign(**{model.layout.names[-1]: labels}).to_csv("new.csv", index=False)
    assert json.loads(cli("evaluate", path, "new.csv", "--json").stdout)["seen"] is None
    assert "cannot recognise" in cli("evaluate", path, "new.csv", "--fail-over", "seen=1%", status=2).stderr
