"""Tables that go into a paper as they are."""

import re
import shutil
import subprocess
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
from helpers import ROOT, cli, read_rows, study, write

from rebalance.report import captions
from rebalance.report.blocks import Cell, RowGroup, TableBlock
from rebalance.report.latex import as_latex
from rebalance.report.latex_text import ACCENTS, REPLACEMENTS, for_latex
from rebalance.report.table_cells import Numbers
from rebalance.results.measures import MeasureColumn, MeasureEntry
from rebalance.spec.plot_section import TableSection
from rebalance.verdict.against_baseline import Outcome

needs_tex = pytest.mark.skipif(not shutil.which("pdflatex"), reason="needs pdflatex")
BENCHMARK, HYBRID = (ROOT / "results" / name for name in ("benchmark_rebalancing", "hybrid_table1"))


def assert_compiles(tables, columns="twocolumn"):
    text = rf"\documentclass[{columns}]{{article}}\begin{{document}}Text." + f"\n{tables}\n" + r"\end{document}"
    command = ["pdflatex", "-halt-on-error", "-interaction=nonstopmode", write("t.tex", text)]
    done = subprocess.run(command, capture_output=True)
    log = Path("t.log").read_text("latin-1")
    faults = re.findall(r"^!.*|Overfull.*|Float too large.*|Missing character.*", log, re.MULTILINE)
    assert (done.returncode, faults) == (0, [])


def block(names, headings, is_page_wide=False, caption="A caption"):
    rows = [[Cell(name), *(Cell("100.0", "12.3", "+", is_best=True) for _ in headings)] for name in names]
    return TableBlock("", [list(map(Cell, ["data set", *headings])), *rows], 1, is_page_wide, caption, "tab:t")


@needs_tex
@pytest.mark.parametrize("is_page_wide", [False, True])
def test_wide_and_tall_tables_fit_the_page(is_page_wide):
    random = np.random.default_rng(0)
    headings = [
        "no re-balancing",
        "SMOTE",
        "undersample",
        "WWW mmm",
        "a_b & 5% [x]",
        "borderline-smote (k 5)",
        "W" * 50,
    ]
    names = ["ecoli", "*a rather long name of a data set, class 1", "[x]", "M" * 40]
    blocks = [
        block(
            random.choice(names, rows),
            random.choice(headings, columns),
            is_page_wide,
            "A long caption. " * 20 + "x_" * 50,
        )
        for columns, rows in ((2, 3), (4, 3), (6, 3), (7, 30), (12, 3), (1, 120))
    ]
    blocks += [block(["short"] * rows, ["a"], is_page_wide) for rows in (41, 43, 52, 54, 56)]
    assert_compiles(as_latex(blocks))


@needs_tex
@pytest.mark.parametrize("is_page_wide", [False, True])
def test_groups_of_rows_and_notes_fit_the_page(is_page_wide):
    cell = Cell("0.1234", "0.0012", "-", is_best=True, is_bracketed=True, notes=("1,998 of 2,000 fits", "not tested"))
    blocks = []
    for columns, machines, scenario in ((1, 2, "a long name of a scenario " * 4), (5, 4, "rows 300"), (5, 30, "x")):
        groups = [RowGroup(f"{scenario} {n}", measure) for n in range(2) for measure in "AB" for _ in range(machines)]
        rows = [
            list(map(Cell, ["machine", *["undersample"] * columns])),
            *[[Cell("forest"), *[cell] * columns]] * len(groups),
        ]
        blocks.append(TableBlock("", rows, 0, is_page_wide, "A long caption. " * 40, "tab:t", "machine", groups))
    text = as_latex(blocks)
    assert text.count("not tested") == 4 * (2 + 5 * 4 + 5 * 30)
    assert_compiles(text)


@needs_tex
@pytest.mark.parametrize("columns", ["onecolumn", "twocolumn"])
def test_five_balancings_stay_side_by_side_in_any_paper(columns):
    headings = ["machine", "no re-balancing", "undersample", "oversample", "smote", "cost"]
    row = [Cell("IsolationForest, trains_on negatives"), *[Cell("0.1234", "0.0012", "+", is_bracketed=True)] * 5]
    text = as_latex([TableBlock("", [list(map(Cell, headings)), row], caption="A", label="a", may_widen=True)])
    assert "smote & cost" in text
    assert text.count("IsolationForest") == 1
    assert_compiles(text, columns)


@needs_tex
def test_more_tables_than_latex_can_hold_back_compile():
    assert_compiles(as_latex([block(["a"] * 20, ["b"])] * 70))


def test_a_tall_table_goes_on_with_its_header_and_keeps_each_row_once():
    names = [f"set{number}" for number in range(130)]
    text = as_latex([replace(block(names, ["a", "b"]), footer_rows=4)])
    first, *further = text.split(r"\begin{table}")[1:]
    assert re.findall(r"set\d+", text) == names
    assert len(further) == 2
    assert all("(continued)" in part and "data set & a & b" in part and r"\caption" not in part for part in further)
    assert r"\label{tab:t}" in first


@needs_tex
def test_the_shipped_tables_fit_two_columns():
    options = ([], ["--width", "page"])
    assert_compiles(
        "".join(cli("table", path, "--format", "tex", *o).stdout for path in (BENCHMARK, HYBRID) for o in options)
    )


@needs_tex
def test_every_character_that_is_replaced_compiles():
    names = [*REPLACEMENTS, *(f"{letter}{mark}" for mark in ACCENTS for letter in "aisuz"), "İı\x07"]
    names = [name for name in names if for_latex(name).isascii()]
    assert {"ν", "≥", "e"} - {*names} == {"e"}  # noqa: RUF001
    text = as_latex([block(names, ["γ ≤ 1"], caption=" ".join(names))])  # noqa: RUF001
    assert text.isascii()
    assert_compiles(text)


def test_letters_and_signs_keep_their_meaning():
    assert for_latex("\N{GREEK SMALL LETTER NU}-SVM ≥ Müller í a--b") == r"$\nu$-SVM $\geq$ M\"{u}ller \'{\i} a-{}-b"


@pytest.mark.parametrize("name", ["Метод", "方法"])
def test_a_script_that_pdflatex_lacks_names_its_engine(name):
    result = cli("table", HYBRID, "--format", "tex", "--caption", name)
    assert result.stdout.startswith("% This table needs XeLaTeX or LuaLaTeX")
    assert (name in result.stdout, "XeLaTeX" in result.stderr) == (True, True)
    assert "XeLaTeX" not in cli("table", HYBRID, "--format", "tex").output


def test_every_cell_that_prints_as_the_best_is_bold():
    rows = read_rows(write("t.csv", cli("table", BENCHMARK, "--format", "csv", "--no-deviation").stdout))[:-1]
    for row in rows:
        scores = {name: float(row[name]) for name in list(row)[1:-2]}
        assert row["best"].split("; ") == [name for name in scores if scores[name] == max(scores.values())]
    assert any(";" in row["best"] for row in rows)


@pytest.mark.parametrize("marks", ["", "+", "-", "+-"])
def test_a_caption_explains_only_the_marks_that_appear(marks):
    numbers = Numbers(MeasureColumn(MeasureEntry(name="aroc", title="AROC"), False), TableSection(marks=True), [])
    outcomes = [Outcome.ALIKE, *({"+": Outcome.BETTER, "-": Outcome.WORSE}[mark] for mark in marks)]
    text = " ".join(captions.tests([numbers], "plain", "each row", outcomes))
    assert ("plus" in text, "minus" in text) == ("+" in marks, "-" in marks)


def test_each_table_has_its_own_label_and_a_caption_in_sentences():
    text = cli("table", HYBRID, "--format", "tex").stdout
    assert re.findall(r"\\label\{(.*)\}", text) == ["tab:hybrid_table1", "tab:hybrid_table1-2"]
    assert r"\caption{Cells give the mean BCR (own threshold) in \% on breast" in text
    mine = cli("table", HYBRID, "--format", "tex", "--caption", "50% & more", "--label", "tab:mine").stdout
    assert r"\caption{50\% \& more. This table is for blood for the task carrier.}" + "\n\\label{tab:mine-2}" in mine
    assert "LaTeX label" in cli("table", HYBRID, "--label", "a}b", status=2).stderr


@pytest.mark.parametrize("rows", ["dataset", "setting"])
def test_simulated_data_is_named_under_a_caption_of_ones_own(rows):
    study(f"dataset: {{name: s3, rows: 600}}\nsplits: {{repeats: 2}}\ntable: {{caption: Scores, rows: {rows}}}")
    assert r"\caption{Scores. Simulated data.}" in Path("results/s/table.tex").read_text()
