"""Duplicates, exports and third labels. All records are made up."""

import csv
import io

import numpy as np
import pytest
import rispy

from rebalance.data.columns.labels import Labels
from rebalance.data.readers import read_table
from rebalance.data.source import ReadOptions, Task
from rebalance.screening.duplicates import originals
from rebalance.screening.export import write_records
from rebalance.screening.known import OF_RANKING, label_notes, row_states
from tests.data.test_references import LONG, NBIB, RIS, WOS, saved

TITLE, OTHER = "Tides under two moons", "sand dunes wander slowly when dry winds blow over them for many years"


def table_of(text, name="t.csv"):
    return read_table(saved(text, name), ReadOptions())


def exported(table, suffix, rows):
    stream = io.BytesIO()
    write_records(stream, suffix, table, ReadOptions(), np.array(rows, np.intp))
    return stream.getvalue().decode()


@pytest.mark.parametrize(
    ("rows", "expected"),
    [
        ([f"{TITLE},,,", f"{TITLE.upper()}.,{LONG},,2020"], [0, 1]),
        ([f"{TITLE},,10.1/A,", f"{TITLE.upper()}.,{LONG},https://doi.org/10.1/a,"], [1, 1]),
        ([f"{TITLE},,10.1/a,", f"{TITLE}: part 2,,10.1/a,"], [0, 1]),
        ([f"{TITLE},[No abstract available],,"] * 2, [0, 1]),
        ([f"{TITLE},{LONG},,", f"{TITLE},{LONG},,2020"], [1, 1]),
        ([f"{TITLE},{LONG},,2019", f"{TITLE},{LONG},,2020"], [0, 1]),
        ([f"Reply,{LONG},10.1/a,", f"Reply,{OTHER},10.1/a,"], [0, 1]),
        ([f"{TITLE},,,2019", f"{TITLE},,,2020"], [0, 1]),
        ([f"{TITLE},{LONG},,", f"{TITLE},{OTHER},,"], [0, 1]),
        ([f"{TITLE},{LONG},,", f"{TITLE},{LONG},10.1/a,", f"{TITLE},{LONG},10.1/b,"], [1, 1, 2]),
        ([f"{TITLE},,10.1/supplement,", "Dunes in dry winds,,10.1/supplement,"], [0, 1]),
        (["Editorial,,,2020", "Editorial,,,2020", ",,,2020", ",,,2020"], [0, 1, 2, 3]),
        (["Letter to the Editor,,,"] * 2, [0, 1]),
    ],
)
def test_duplicates(rows, expected):
    assert originals(table_of("\n".join(["title,abstract,doi,year", *rows]))).tolist() == expected


@pytest.mark.parametrize(
    ("second", "expected"), [("Aa B,3,7-9", [0, 0]), ("Cc B,3,7", [0, 1]), ("Aa B,3,8", [0, 1]), ("Aa B,,", [0, 1])]
)
def test_a_place_in_a_journal_tells_a_paper(second, expected):
    table = table_of(f'title,authors,volume,pages\n{TITLE},"Aa, Bo",3,7\n{TITLE},{second}\n')
    assert originals(table).tolist() == expected


@pytest.mark.parametrize(
    "text",
    [
        'ORN,TI,SO,AU,AB,DO\n1,Tides,"Sea. 3(1):7-9, 2019 Mar.","Aa BC; de Cc D",x,https://doi.org/10.1/a',
        'CENTRAL ID,Author(s),Title,Source,Year,DOI\nCN-1,"Aa, B.C.; de Cc, D.",Tides,Sea,2019,10.1/a',
        '"Authors, Primary",Title Primary,Periodical Full,Pub Year,DOI\n"Aa,B.C.;de Cc,D.",Tides,Sea,2019,10.1/a',
        'PMID,Title,Authors,Journal/Book,Year,DOI,a,b\n17,Tides,"Aa BC, de Cc D.",Sea,2019,10.1/a,x,y',
        "TY  - JOUR\nTI  - Tides\nAU  - Aa B.C.\nAU  - de Cc D.\nT2  - Sea\nPY  - 2019\nL3  - 10.1/a\nER  -",
    ],
    ids=["ovid", "cochrane", "refworks", "pubmed", "ebsco"],
)
def test_authors_journal_and_doi_reach_the_ris(text):
    written = exported(table_of(text, "t.txt"), ".ris", [0])
    (entry,) = rispy.loads(written)
    found = [entry[key] for key in ("title", "authors", "secondary_title", "year", "doi")]
    assert found == ["Tides", ["Aa, B.C.", "de Cc, D."], "Sea", "2019", "10.1/a"]
    assert written.count("N1  - ") <= 1


def test_other_tables_need_equal_cells():
    assert originals(table_of("a,b\n1,2\n1,3\n1,2\n")).tolist() == [0, 1, 0]


def test_ris_keeps_every_tag():
    text = RIS.replace("Tides and\n  moons", "Tides").replace("\nIt falls.", "")
    written = exported(table_of(text.replace("Tides", "Dunes") + text, "t.ris"), ".ris", [1])
    assert [line.rstrip() for line in written.splitlines()] == text.splitlines()


AS_TABLE = (
    "Title,Abstract,Authors,Year,DOI,Author Keywords\n"
    'Tides and moons,"Water rises.\nIt falls.","Aa, B. and Cc, D.",2019,10.1000/x1,sea; sky\n'
)


@pytest.mark.parametrize("text", [NBIB, WOS, AS_TABLE], ids=["nbib", "wos", "csv"])
def test_rispy_reads_what_is_converted(text):
    (entry,) = rispy.loads(exported(table_of(text, "t.txt"), ".ris", [0]))
    found = [entry[key] for key in ("title", "abstract", "authors", "keywords", "year", "doi")]
    assert found == [
        "Tides and moons",
        "Water rises. It falls.",
        ["Aa, B.", "Cc, D."],
        ["sea", "sky"],
        "2019",
        "10.1000/x1",
    ]


def test_csv_keeps_cells_as_written_and_as_text():
    written = exported(table_of('title,abstract,n\n=1+a,"two  spaces\nand a line",007\n'), ".csv", [0])
    assert list(csv.reader(io.StringIO(written)))[1] == ["'=1+a", "two  spaces\nand a line", "007"]


@pytest.mark.parametrize(
    ("cells", "expected"),
    [
        (["Included", "Excluded", "Maybe"], [1, -1, 0]),
        (["Included", "Excluded", "Ask a colleague"], [1, -1, 0]),
        (["Included", "Excluded", "Excluded: design"], [1, -1, -1]),
        (["malignant", "benign", "borderline"], [1, -1, -1]),
    ],
)
def test_a_third_label_is_named(cells, expected):
    labels = Labels(table_of("x,y\n" + "".join(f"1,{cell}\n" for cell in cells)), "y", (), ReadOptions())
    states, _ = row_states(labels, Task(cells[0], (cells[0],)), (), OF_RANKING, has_like=False)
    assert states.tolist() == expected
    assert cells[2] in " ".join(label_notes(labels, states, (), OF_RANKING))


def test_zoteros_item_type_is_kept_although_its_type_column_is_blank():
    table = table_of("Item Type,Title,Abstract Note,Type\nbookSection,Tides,Water,\nbook,Dunes,Sand,\n")
    assert [entry["type_of_reference"] for entry in rispy.loads(exported(table, ".ris", [0, 1]))] == ["CHAP", "BOOK"]
