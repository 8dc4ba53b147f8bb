"""Which sheet of a workbook is read, and from when it counts its days."""

from datetime import datetime
from pathlib import Path

import openpyxl
import pytest
from helpers import cli, read_rows, write
from openpyxl.utils.datetime import MAC_EPOCH, WINDOWS_EPOCH

from rebalance.core.errors import RebalanceError
from rebalance.data.readers import read_table
from rebalance.data.source import ReadOptions

DATA = [["age", "income", "defaulted"], *([20 + i, 7 * i % 31 + 18 * (i % 4 == 0), int(i % 4 == 0)] for i in range(40))]
MEANINGS = [["defaulted", "1 if not repaid"], ["age", "In years"], ["income", "In a year"]]
DICTIONARY = [["Variable", "Meaning"], *MEANINGS]


def workbook(name="d.xlsx", hidden=(), epoch=WINDOWS_EPOCH, **sheets):
    book = openpyxl.Workbook()
    book.epoch = epoch
    for title, rows in sheets.items():
        sheet = book.create_sheet(title)
        sheet.sheet_state = "hidden" if title in hidden else "visible"
        for row in rows:
            sheet.append(row)
    book.save(name)
    return Path(name)


@pytest.mark.parametrize("other", [DICTIONARY, MEANINGS, DATA[1:3], [["a", "b"], [1, 2]]])
@pytest.mark.parametrize("titles", [[], [["Loans of 2024"], []]])
@pytest.mark.parametrize("options", [ReadOptions(target="Defaulted"), ReadOptions(training_columns=tuple(DATA[0]))])
def test_the_only_sheet_with_the_named_columns_is_read(other, titles, options):
    path = workbook(README=[["defaulted"], ["is the label"]], Other=other, Data=[*titles, *DATA])
    table = read_table(path, options)
    assert table.column("age").tolist() == [str(age) for age in range(20, 60)]
    assert "read sheet Data, the only one with" in " ".join(table.facts + table.warnings)


def test_every_named_column_must_be_in_the_header():
    path = workbook(Counts=[["defaulted", "rows"], [0, 30], [1, 10]], Data=DATA)
    assert read_table(path, ReadOptions(target="defaulted", ignore=("age",))).names == tuple(DATA[0])


def test_a_lone_column_is_preferred_to_its_dictionary():
    path = workbook(About=DICTIONARY, New=[["age"], [31], [45]])
    assert read_table(path, ReadOptions(training_columns=("age", "defaulted"))).column("age").tolist() == ["31", "45"]


@pytest.mark.parametrize(
    ("options", "reason"),
    [
        (ReadOptions(target="defaulted"), r"These have defaulted in their header: Data, Old \(hidden\)"),
        (ReadOptions(target="paid"), "No header has paid"),
        (ReadOptions(target="3"), r"About, Data, Old \(hidden\)"),
        (ReadOptions(target="defaulted", skip_rows=50), "No header has defaulted"),
    ],
)
def test_the_user_chooses_if_several_sheets_fit_or_none(options, reason):
    with pytest.raises(RebalanceError, match=rf"{reason}\. Choose one with `sheet`"):
        read_table(workbook(hidden=["Old"], About=DICTIONARY, Data=DATA, Old=DATA[:9]), options)


def test_a_model_finds_its_sheet_and_never_prefers_training_rows_to_new_ones():
    new = [row[:2] for row in DATA[:4]]
    workbook(About=DICTIONARY, Data=DATA)
    cli("fit", write("s.yaml", "dataset: {path: d.xlsx, target: defaulted}"), "-o", "m.model")
    assert "read sheet Data" in cli("evaluate", "m.model", "d.xlsx").output
    cli("predict", "m.model", workbook("new.xlsx", About=DICTIONARY, New=new), "-o", "chosen.csv")
    cli("predict", "m.model", workbook("alone.xlsx", New=new), "-o", "alone.csv")
    assert read_rows("chosen.csv") == read_rows("alone.csv")
    assert "--sheet" in cli("predict", "m.model", workbook("both.xlsx", Data=DATA, New=new), status=2).output


@pytest.mark.parametrize(("epoch", "serial"), [(WINDOWS_EPOCH, 25_569), (MAC_EPOCH, 24_107)])
def test_a_workbook_tells_how_it_counts_days_and_its_cells_stay_as_they_are(epoch, serial):
    path = workbook(epoch=epoch, Data=[["seen", "amount"], [datetime(2023, 1, 1), 43_465]])
    table = read_table(path, ReadOptions())
    assert table.serial_of_1970 == serial
    assert [table.column(name)[0] for name in table.names] == ["2023-01-01 00:00:00", "43465"]
