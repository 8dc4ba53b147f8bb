"""Each column is read as what it is with no option, in training and in later files. All data here is made up."""

from datetime import date, timedelta
from decimal import Decimal
from itertools import product

import numpy as np
import openpyxl
import pandas as pd
import pytest
from helpers import cli, load, write

import rebalance
from rebalance.core.errors import RebalanceError

pytestmark = pytest.mark.filterwarnings("ignore::UserWarning")

FIRST = ["Anna", "Boris", "Carla", "Deniz", "Emil", "Farah", "Gita", "Hugo"]
LAST = ["Adler", "Brandt", "Costa", "Dunn", "Evans", "Fuchs", "Gray", "Holm"]
THINGS = ["printer", "screen", "laptop", "router", "phone", "badge", "cable", "mouse"]
STATES = ["broken", "slow", "lost", "noisy", "stolen", "wet", "hot", "locked"]
DAYS = [date(2023, 1, 1) + timedelta(days=9 * step) for step in range(40)]


def table(path="d.csv", **columns):
    frame = pd.DataFrame(columns)
    frame = frame if "y" in frame else frame.assign(y=np.arange(len(frame)) % 2)
    frame.to_parquet(path) if path.endswith("parquet") else frame.to_csv(path, index=False)
    return path


def read(cells, name="v", **keys):
    return load(table(**{name: cells}), header=True, **keys)


def values(dataset):
    return dataset.x[:, 0].toarray().ravel().tolist()


def model_of(path, **keys):
    spec = (
        f"name: m\ndataset: {dict(path=path, keep=1, **keys)}\nsplits: {{repeats: 2}}\ngrids: [{{scale: standard}}]\n"
    )
    cli("run", write("m.yaml", spec), "--no-plot", "--jobs", 1)
    cli("fit", "m.yaml", "--out", "m.rbm")
    return rebalance.load_model("m.rbm")


@pytest.mark.parametrize(
    ("name", "cells", "kind"),
    [
        ("v", [f"{a} {b}" for a, b in product(THINGS, STATES)], "text"),
        ("job title", [f"{a} {b}".title() for a, b in product(STATES, THINGS)], "text"),
        ("v", [f"{a} {b}" for a, b in product(FIRST, LAST)], "nominal"),
        ("full name", [f"{a} {b}".lower() for a, b in product(FIRST, LAST)], "nominal"),
        ("v", [f"{n} {a} Street, North {b}" for n, (a, b) in enumerate(product(LAST, FIRST), 1)], "nominal"),
        ("v", [f"{a}.{b}@example.org" for a, b in product(THINGS, STATES)], "nominal"),
        ("v", [f"order number {n}" for n in range(60)], "nominal"),
        ("v", [f"{a} {b}" for a, b in product(THINGS, STATES)] * 6, "nominal"),
        ("v", ["New York", "New Delhi", "San Jose", "San Diego"] * 20, "nominal"),
        ("v", [f"{row}{seat}" for row, seat in product(range(1, 21), "ABC")], "nominal"),
        ("v", ["1st", "2nd", "3rd", *(f"{n}th" for n in range(4, 20))], "nominal"),
        ("v", ["1 week", "2 weeks", "1 month", "3 days"] * 5, "nominal"),
        ("v", ["< 1 year", "1 year", "2 years", "10+ years"] * 5, "nominal"),
        ("v", ["3G", "4G", "5G"] * 5, "nominal"),
        ("v", [f"9{n:02}-{n + 40}-7335" for n in range(40)], "nominal"),
        ("v", [f"Invoice {day:%B %Y}" for day in DAYS], "nominal"),
        ("v", [f"{day} called back" for day in DAYS], "nominal"),
        ("v", [f"{day:%d.%m.%Y}" for day in DAYS], "date"),
        ("v", [f"{day:%a, %d %b %Y} 10:30 EST" for day in DAYS], "date"),
        ("v", [f"{day.year}Q{(day.month + 2) // 3}" for day in DAYS], "date"),
    ],
)
def test_the_type_of_a_column(name, cells, kind):
    assert read(cells, name, keep=name).fields[0].kind == kind


@pytest.mark.parametrize(
    ("cells", "numbers", "unit"),
    [
        (["80.5 kg", "7KG", "1,200.5 kg", "0"], [80.5, 7, 1200.5, 0], "kg"),
        (["1 year", "2 years"], [1, 2], "year"),
        (["-3,5 °C", "12 °C"], [-3.5, 12], "°C"),
        (["5.5 mg/dL", "90 mg/dl"], [5.5, 90], "mg/dL"),
        (["55 m2", "60.5 m2"], [55, 60.5], "m2"),
        (["CHF 1'200.50", "CHF 3", "4"], [1200.5, 3, 4], "CHF"),
        (["0 days 00:01:30", "1 day, 1:00:00", "-1 days +23:59:58.5"], [90, 90_000, -1.5], "seconds"),
    ],
)
def test_a_shared_unit_makes_a_number(cells, numbers, unit):
    dataset = read(cells)
    assert (values(dataset), dataset.fields[0].unit) == (numbers, unit)


@pytest.mark.parametrize("forms", [("{} kg", "{} lb"), ("{}%", "{}"), ("${}", "¥{}"), ("{}", "{}k")])
def test_mixed_units_are_refused_with_the_first_line_of_each(forms):
    cells = [forms[row > 20].format(row + 1.5) for row in range(30)]
    with pytest.raises(RebalanceError, match=r"line 2: .* not in the same unit as .*line 23: "):
        read(cells)
    assert read(cells, nominal="v").fields[0].kind == "nominal"


def test_a_model_remembers_its_unit():
    sizes = np.arange(60) + 0.5
    model = model_of(table(w=[f"{size} kg" for size in sizes], n=sizes % 7, y=(sizes > 45) * 1))
    written, plain = (model.predict(table("new.csv", w=cells, n=1)).score for cells in (["3 KG", "50kg"], [3, 50]))
    assert written.tolist() == plain.tolist()
    assert written[0] < written[1]
    error = cli("predict", "m.rbm", table("new.csv", w=["3 lb"], n=["2 cm"]), status=2).stderr
    assert "'3 lb' in column 'w' is in lb, but the training file is in kg" in error
    assert "'2 cm' in column 'n' is in cm, but the training file has plain numbers" in error


def test_typed_durations_are_seconds():
    waits = [timedelta(days=2, minutes=1), timedelta(seconds=90), timedelta(hours=30)]
    workbook = openpyxl.Workbook()
    for row in [("wait", "y"), *zip(waits, "pqq", strict=True)]:
        workbook.active.append(row)
    workbook.save("d.xlsx")
    for path in ("d.xlsx", table("d.parquet", wait=waits)):
        assert values(load(path, target="y")) == [wait.total_seconds() for wait in waits]


def test_a_typed_decimal_needs_no_decimal_mark():
    model = model_of(table(w=[f"{n},25" for n in range(60)], y=(np.arange(60) > 45) * 1))
    typed, plain = (model.predict(table("new.parquet", w=[cell])).score[0] for cell in (Decimal("8.654"), 8.654))
    assert typed == plain
    assert load(table("d.parquet", w=[Decimal("8.654")] * 2, v=["1,5"] * 2)).x[0].data.tolist() == [8.654, 1.5]


def test_common_codes_that_differ_in_case_are_kept_apart_and_words_are_not():
    assert read(["AA"] * 30 + ["Aa"] * 9 + ["aa"]).fields[0].levels == ("AA", "Aa", "aa")
    assert read(["aabb", "AABB"] * 9).fields[0].width == 2
    for same in (["Male", "male", "MALE"] * 9, ["No", "no"] * 9, ["NY"] * 30 + ["ny"], ["İSTANBUL", "istanbul"] * 9):
        assert read([*same, "other"]).fields[0].width == 2


def test_a_later_spelling_does_not_pass_for_a_code_that_differs_in_case():
    model = model_of(table(gene=["AA", "Aa", "BB"] * 20, y=[0, 1, 0] * 20))
    first, second, unseen, other = model.predict(pd.DataFrame({"gene": ["AA", "Aa", "aa", "zz"]})).score
    assert unseen == other
    assert unseen not in (first, second)


def test_users_text_keeps_its_stop_words():
    notes = [f"{a} {b} in the {'fire' if a == 'cable' else 'hall'}" for a, b in product(THINGS, STATES)]
    assert {"fire", "the", "in"} <= set(read(notes).fields[0].levels)


@pytest.mark.parametrize("spellings", [("İSTANBUL", "istanbul"), ("KIRMIZI", "k\u0131rm\u0131z\u0131"), ("كَتَبَ", "كتب")])
def test_optional_marks_make_no_new_term(spellings):
    assert read(list(spellings), text="v").x.toarray().tolist() == [[1], [1]]


def test_options_that_could_be_decimals_get_both_readings_named():
    cells = ["1", "2", "3", "6", "3,6", "1,2", "2,6"]
    with pytest.raises(RebalanceError, match=r"line 6: '3,6' .* number 3\.6, or a list of the options 3 and 6"):
        read(cells)
    assert values(read(cells, numeric="v")) == values(read(cells, decimal=",")) == [1, 2, 3, 6, 3.6, 1.2, 2.6]
    for options in (read(cells, text="v"), read([*cells, "1,2,3", "6,3,1"])):
        assert options.fields[0].levels == ("1", "2", "3", "6")
        assert options.x[4].toarray().tolist() == [[0, 0, 1, 1]]


@pytest.mark.parametrize("cells", [["1", "1,5", "2", "2,5", "3", "3,5", "5"], ["1,65", "1,72", "1,8", "2"]])
def test_decimal_commas_are_not_taken_for_options(cells):
    assert values(read(cells)) == [float(cell.replace(",", ".")) for cell in cells]


def test_one_error_names_every_bad_column():
    numbers = list(map(str, range(1, 40)))
    path = table(
        stray=[*numbers, "iv"],
        mixed=[*numbers, "5%"],
        order=["01/02/2024", "03/04/2024"] * 20,
        day=[*map(str, DAYS[:-1]), "never"],
        mark=["1,234"] * 40,
    )
    lines = cli("check", path, status=2).stderr.splitlines()
    assert [line.split("in column '")[1].split("'")[0] for line in lines] == ["stray", "mixed", "order", "day", "mark"]
    assert "--dates day-first or --dates month-first" in lines[2]


def test_a_study_reads_dates_unless_they_are_categories_or_order_the_splits():
    path = table(day=DAYS, n=np.arange(40) % 7)
    assert "read as dates: day" in " ".join(load(path).facts)
    assert load(path, nominal="day").fields[0].width == 40
    by_time = write("s.yaml", f"dataset: {{path: {path}}}\nsplits: {{time: day}}")
    assert "40 rows, 1 columns" in cli("check", by_time).stdout


def test_rank_learns_from_dates():
    days = [date(2024, 1, 1) + timedelta(days=step) for step in range(210)]
    labels = ["yes" if day.weekday() == 6 and step % 2 else "" for step, day in enumerate(days)]
    cli("rank", table(paid=days, y=labels), "--target", "y", "--id", "paid", "--out", "ranked.csv")
    assert set(pd.to_datetime(pd.read_csv("ranked.csv").paid[:10]).dt.day_name()) == {"Sunday"}


@pytest.mark.parametrize(("keys", "name"), [({"target": "Q2"}, "Q1"), ({"skip_rows": 1}, "Your age?")])
def test_a_qualtrics_export_is_read_as_it_is(keys, name):
    header = 'Q1,Q2\nYour age?,Will you leave?\n"{""ImportId"":""QID1""}","{""ImportId"":""QID2""}"\n'
    dataset = load(
        write("d.csv", header + "".join(f"{20 + n},{'No' if n % 4 else 'Yes'}\n" for n in range(16))), **keys
    )
    assert (dataset.fields[0].name, values(dataset), dataset.positive.sum()) == (name, list(range(20, 36)), 4)
    assert dataset.row_numbers.tolist() == list(range(1, 17))
