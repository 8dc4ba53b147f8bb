"""Lists of references: their exports, the columns that are learnt from, and placeholders. All records are made up."""

from pathlib import Path

import pytest
from helpers import cli

from rebalance.core.errors import RebalanceError
from rebalance.data.columns.references import reference_columns
from rebalance.data.layout import whole_like
from rebalance.data.readers import read_table
from rebalance.data.source import ReadOptions
from rebalance.data.user_file import UserFile

RIS = """TY  - JOUR
T1  - Tides and
  moons
A1  - Aa, B.
A1  - Cc, D.
N2  - Water rises.
It falls.
KW  - sea
KW  - sky
Y1  - 2019/03//
DO  - https://doi.org/10.1000/x1
ZZ  - odd
ER  -

"""
NBIB = """PMID- 17
DP  - 2019 Mar
TI  - Tides and
      moons
LID - 10.1000/x1 [doi]
AB  - Water rises.
      It falls.
FAU - Aa, B.
AU  - Aa B
FAU - Cc, D.
OT  - sea
MH  - sky

"""
WOS = """FN Clarivate Analytics Web of Science
VR 1.0
PT J
AU Aa, B.
   Cc, D.
TI Tides and
   moons
DE sea
ID sky
AB Water rises.
   It falls.
PY 2019
DI 10.1000/x1
ER

EF
"""
CELLS = {"title": "Tides and moons", "abstract": "Water rises. It falls.", "keywords": "sea; sky"}
CELLS |= {"authors": "Aa, B.; Cc, D.", "year": "2019", "doi": "10.1000/x1"}
LONG = "about tides and moons and the water that rises and falls twice in a day along the coast"


def saved(text, name="refs.txt"):
    Path(name).write_bytes(text.encode())
    return Path(name)


def opened(text, **options):
    return UserFile(saved(text, "t.csv"), None, ReadOptions(**options), read_table, has_labels=True)


@pytest.mark.parametrize("export", [RIS, NBIB, WOS], ids=["ris", "nbib", "wos"])
@pytest.mark.parametrize(
    "joined",
    [
        lambda text: text * 3,
        lambda text: ("\ufeff" + text.replace("\n", "\r\n")) * 3,
        lambda text: text.rstrip() * 3,
        lambda text: text.replace("ER  -\n", "").replace("ER\n", "") * 3,
        lambda text: ("Provider: a database\nContent: text\n\n1.\n" + text) * 3,
        lambda text: text.replace("\n\n", "\n") * 3,
        lambda text: RIS + text + NBIB,
        lambda text: text.replace("- ", "\u2013 ").replace(" ", "\xa0") * 3,
    ],
    ids=["plain", "windows", "run-on", "no-end", "preamble", "no-blank", "mixed", "typeset"],
)
def test_every_vendor_gives_the_same_cells(export, joined):
    table = read_table(saved(joined(export)), ReadOptions())
    assert table.records.tolist() == [1, 2, 3]
    assert {name: table.column(name).tolist() for name in CELLS} == {name: [cell] * 3 for name, cell in CELLS.items()}


def test_records_without_their_first_line_and_fields_below_the_last():
    text = "TY  - JOUR\nTI  - a\nER  -\nNL  - j\n\nTI  - b\n\nAU  - x\nTI  - c\nER  -\nID  - 4\nTY  - JOUR\nTI  - d"
    table = read_table(saved(text), ReadOptions())
    found = [table.column(name).tolist() for name in ("title", "NL", "authors", "id")]
    assert found == [list("abcd"), ["j", "", "", ""], ["", "", "x", ""], ["", "", "", "4"]]


def test_check_reads_an_export_and_other_commands_ask_for_labels():
    path = saved(RIS * 2, "refs.ris")
    assert "2 records, and no label column" in cli("check", str(path)).stdout
    with pytest.raises(RebalanceError, match=r"no label column.*rebalance screen"):
        UserFile(path, None, ReadOptions(), read_table, has_labels=True)


@pytest.mark.parametrize(
    ("header", "expected"),
    [
        ("Index Keywords,Abstract,Title,Author Keywords", ["Title", "Abstract", "Author Keywords", "Index Keywords"]),
        ("Key,Title,Abstract Note,Manual Tags", ["Title", "Abstract Note", "Manual Tags"]),
        ("title,Volume,Issue,y", ["title"]),
        ("title,issue,price,y", []),
    ],
)
def test_the_columns_of_vendors_tables(header, expected):
    assert reference_columns(read_table(saved(f"{header}\n1,2,3,4\n", "t.csv"), ReadOptions())) == expected


@pytest.mark.parametrize(
    ("options", "expected"),
    [
        ({}, ["title text", "abstract text"]),
        ({"keep": ("n",)}, ["title text", "abstract text", "n numeric"]),
        ({"use": ("N", "title")}, ["title text", "n numeric"]),
        ({"takes_all_text": True, "ignore": ("volume",)}, ["title nominal", "abstract nominal", "n numeric"]),
    ],
)
def test_only_the_used_columns_are_parsed(options, expected):
    rows = "aa,bb,1,5,yes\ncc,dd,2,3,no\n" * 5 + "cc,dd,Suppl,4,no\n"
    fields = opened("title,abstract,volume,n,y\n" + rows, **options).layout.fields
    assert [f"{field.name} {field.kind}" for field in fields] == expected


@pytest.mark.parametrize("column", ["abstract", "body"])
def test_a_placeholder_is_a_gap_in_training_and_later(column):
    rows = [f"paper {i} of ours,{'No abstract given.' if i < 6 else f'{i} {LONG}'},{i % 2}\n" for i in range(30)]
    text = f"title,{column},y\n" + "".join(rows)
    file, blank = opened(text), opened(text.replace("No abstract given.", ""))
    assert (file.x != blank.x).nnz == 0
    later = read_table(saved(f"title,{column}\nx,NO ABSTRACT GIVEN.\n", "later.csv"), ReadOptions(header=True))
    assert file.layout.fields[-1].placeholders == ("no abstract given.",)
    assert whole_like(later, file.options, file.layout)[1].nnz == 0
    assert not opened(text, takes_all_text=True).layout.fields[-1].placeholders


@pytest.mark.parametrize("repeated", [["very good"] * 8 + ["very bad"] * 8, [f"copied {LONG}"] * 8])
def test_honest_repeats_and_copies_stay(repeated):
    texts = [*repeated, *(f"{i} {LONG}" for i in range(30))]
    file = opened("body,y\n" + "".join(f"{text},{i % 2}\n" for i, text in enumerate(texts)))
    assert file.x.getnnz(axis=1).all()


@pytest.mark.parametrize(
    ("export", "column", "expected"),
    [
        (RIS.replace("KW  - sky", "ER\nER-\nsky"), "keywords", "sea; ER; ER-; sky"),
        (RIS.replace("ER  -", "ER"), "title", "Tides and moons"),
        (NBIB.replace("  moons", "  ER"), "title", "Tides and ER"),
        (WOS.replace("  moons", "  ER"), "title", "Tides and ER"),
    ],
    ids=["keyword", "bare-end", "nbib", "wos"],
)
def test_the_word_er_on_a_line_of_its_own_ends_no_record(export, column, expected):
    table = read_table(saved(export * 2), ReadOptions())
    assert table.column(column).tolist() == [expected] * 2
    assert table.column("abstract").tolist() == [CELLS["abstract"]] * 2
    assert "ER" not in "".join(table.column(table.names[-1]))


TABLE, BIBTEX = "title,abstract\nDunes,Sand\n", "@article{aa19,\n title = {Tides},\n}\n"


@pytest.mark.parametrize(
    ("text", "name"),
    [
        *((export + TABLE, "t.ris") for export in (RIS, NBIB, WOS, RIS.rstrip() + " ", NBIB[:-1])),
        *((TABLE + export, name) for export in (RIS, NBIB, WOS) for name in ("t.csv", "t.txt")),
        (RIS + "a,b\nc,d\ne,f\n", "t.ris"),
        (RIS + BIBTEX, "t.ris"),
    ],
)
def test_two_formats_in_one_file_are_refused(text, name):
    with pytest.raises(RebalanceError, match="them as two files"):
        read_table(saved(text, name), ReadOptions())


def test_other_text_between_records_is_named():
    (warning,) = read_table(saved(f"1.\n{RIS}Dunes by Aa\n{RIS}"), ReadOptions()).warnings
    assert "not read: line 16." in warning


@pytest.mark.parametrize(
    ("text", "name", "named"),
    [
        (BIBTEX, "t.bib", "BibTeX"),
        (BIBTEX, "t.ris", "BibTeX"),
        ("%0 Journal Article\n%T Tides\n", "t.enw", "EndNote's tagged"),
        ('<?xml version="1.0"?><xml><records><record/></records></xml>', "t.xml", "EndNote's XML"),
    ],
)
def test_a_format_without_a_reader_is_named(text, name, named):
    with pytest.raises(RebalanceError, match=f"{named}.*as RIS"):
        read_table(saved(text, name), ReadOptions())
