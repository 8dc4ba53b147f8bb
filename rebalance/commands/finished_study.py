"""`report`, `plot` and `table`: the commands that need only a result folder."""

from collections.abc import Mapping, Sequence
from functools import partial
from pathlib import Path
from typing import Any

from pydantic import ValidationError

from rebalance.core.errors import RebalanceError
from rebalance.report.blocks import Block, Paragraph, Verbatim
from rebalance.report.latex_text import engine_note
from rebalance.report.notes import Note, Notes
from rebalance.report.report import Report
from rebalance.report.study_files import write_tests
from rebalance.report.table_formats import FORMATS
from rebalance.report.tables import study_tables, table_warnings, with_spec_defaults
from rebalance.report.verdict_blocks import main_findings
from rebalance.results.files import REPORT
from rebalance.results.folder import StudyFolder
from rebalance.results.measures import choose_column
from rebalance.verdict.findings import Findings, examine


def report(
    study: StudyFolder, notes: Notes, *, metric: str | None, threshold: str | None, baseline: Sequence[str], test: str
) -> Report:
    findings = examine(study, metric, baseline, threshold, test)
    # The formulas of the tests are on the page. Only a plain report, which is a list of such tests, prints them too.
    designs = [] if all(finding.summary for finding in findings.by_context) else findings.designs
    remarks = [Note("remark", text) for text in (*designs, findings.column.threshold_note) if text]
    page = findings.output(REPORT).path
    verdicts = [{"dataset": finding.context.name, **finding.values} for finding in findings.by_context]
    ranks = findings.ranking.ranks if findings.ranking else None
    values = {"metric": findings.column.name, "verdicts": verdicts, "ranks": ranks, "report": str(page)}
    if findings.solver_words:
        values["solver"] = " ".join(findings.solver_words)
    result = findings_report(findings, notes, values, [*remarks, Paragraph(f"Report: {page}")])
    write_report(findings, result)
    return result


def findings_report(
    findings: Findings,
    notes: Notes,
    values: Mapping[str, Any],
    closing: Sequence[Block],
    drawn: Sequence[Path] = (),
    status: int = 0,
) -> Report:
    """`drawn` holds the study's figures, if this very command has just drawn them for the same measure."""
    notes.add("warning", *findings.warnings)
    blocks, page = [*main_findings(findings), *closing], partial(_page, findings, notes, drawn)
    return Report(blocks, values, notes, status=status, title=findings.study.manifest.name, page=page)


def _page(findings: Findings, notes: Notes, drawn: Sequence[Path]) -> list[Block]:
    from rebalance.report.study_page import study_page  # it imports matplotlib, which is slow

    return study_page(findings, notes, drawn)


def write_report(findings: Findings, result: Report) -> None:
    write_tests(findings)
    findings.output(REPORT).write(result.html())


def plot(
    study: StudyFolder, *, kind: str, metric: str | None, threshold: str | None, width: str | None, title: bool | None
) -> Report:
    from rebalance.report.figures import draw_study
    from rebalance.report.figures.printing import Request

    if threshold and not metric:
        raise RebalanceError("--threshold goes with --metric.")
    measure = choose_column(study.manifest.measures, metric, threshold) if metric else None
    files = list(map(str, draw_study(study, [kind], measure, Request(width, title))))
    return Report(map(Paragraph, files), {"files": files})


def table(study: StudyFolder, kind: str, keys: Mapping[str, Any]) -> Report:
    """`keys` are those of a spec's `table` section, whose own values are the defaults."""
    try:
        sections = with_spec_defaults(study, dict(keys))
    except ValidationError as error:
        raise RebalanceError(f"{error.errors()[0]['msg'].removeprefix('Value error, ')}.") from error
    text = FORMATS[kind](study_tables(study, sections))
    notes = dict.fromkeys([
        Note("warning", engine_note(text) if kind == "tex" else ""),
        *(Note("warning", warning) for section in sections for warning in table_warnings(study, section)),
        *(Note("remark", column.threshold_note) for section in sections for column in study.columns_of(section)),
    ])  # fmt: skip
    return Report([Verbatim(text.rstrip("\n")), *(note for note in notes if note.text)])
