"""A report's three printers, and its notes."""

import html
import json
import re

from rebalance.core.quoting import Quoting
from rebalance.report.blocks import Paragraph, Section, Statement, TableBlock
from rebalance.report.notes import Note, Notes
from rebalance.report.report import Report


def page_words(report):
    return html.unescape(re.sub("<[^>]+>", " ", report.html().partition("<body>")[2])).split()


def test_text_and_page_print_the_same_words_and_a_users_text_stays_text():
    table = TableBlock.of(["value", "rows"], [["<b>north</b>", "12"], ["south", "3"]], "By shop")
    report = Report([Statement("Use it.", ["It <wins>."]), Section("Detail", [Paragraph("a & b")]), table])
    assert report.text() == (
        "Use it.\n  It <wins>.\nDetail\n  a & b\n\nBy shop\n  value         rows\n  <b>north</b>  12\n  south         3"
    )
    assert page_words(report) == report.text().split()


def test_a_page_leaves_out_quoted_cells_wherever_they_stand():
    secret = "Column 'who' has " + Quoting("Zed", "a value") + "."
    table = TableBlock.of(["value", "rows"], [[Quoting("Zed"), "1"], ["others", "99"]])
    report = Report([Paragraph(secret), Statement(secret, [secret]), table, Note("warning", secret)])
    assert report.text().count("Zed") == 4
    assert "Zed" not in report.html()
    assert page_words(report).count("value.") == 4


def test_a_note_is_told_once_in_the_users_terms_and_is_in_the_json():
    told = []
    notes = Notes(told.append, ["--header"])
    warning = "It starts with " + Quoting("Zed", "a cell") + ". Set `header: no` or `scale`."
    notes.add("warning", warning, warning, warning.without_cells, "")
    notes.add("fact", "It has dates.")
    expected = "It starts with Zed. Set --header no or `scale`."
    assert list(map(str, told)) == [f"Warning: {expected}", "Note: It has dates."]
    assert json.loads(Report(values={"rows": 3}, notes=notes).json()) == {"rows": 3, "warnings": [expected]}
