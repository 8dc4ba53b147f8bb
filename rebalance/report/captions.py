"""The sentences that explain a table in print, and its label."""

import re
from collections.abc import Sequence

from rebalance.report.blocks import Cell
from rebalance.results.files import file_stem
from rebalance.results.folder import StudyFolder
from rebalance.results.measures import MeasureColumn
from rebalance.results.naming import label, simulated_note, varying
from rebalance.results.traits import SettingRow
from rebalance.spec.plot_section import TableSection
from rebalance.verdict.against_baseline import BETTER, WORSE

Rows = Sequence[Sequence[Cell]]


def subject(study: StudyFolder, row: SettingRow, axes: Sequence[str]) -> str:
    """A block's data set, with its positive class where that has a name."""
    dataset = label(row, [axis for axis in axes if axis == "dataset"], study.manifest.simulated)
    task = label(row, ["task"]) if "task" in axes and row["task"] != "positive" else ""
    return f"{dataset} for the task {task}" if dataset and task else dataset or (task and f"the task {task}")


def contents(
    column: MeasureColumn, in_percent: bool, rows: Rows, settings: Sequence[SettingRow], data: str = ""
) -> str:
    counts = " or ".join(map(str, sorted({int(setting["n_splits"]) for setting in settings})))
    has_deviation = any(cell.deviation for row in rows for cell in row)
    return "".join([
        f"Cells give the mean {column.title}",
        " in %" if in_percent else "",
        f" on {data}" if data else "",
        ", ± its standard deviation" if has_deviation else ",",
        " from one split" if counts == "1" else f" over {counts} splits",
        "." if column.sign > 0 else f"; {column.direction}.",
    ])  # fmt: skip


def baseline(name: str, rows: Rows, options: TableSection) -> list[str]:
    """What the tallies and the marks refer to. Only a mark that appears is explained."""
    present = {cell.mark for row in rows for cell in row}
    marks = {mark: meaning for mark, meaning in ((BETTER, "better"), (WORSE, "worse")) if mark in present}
    sentences = [f"Wins, ties and losses are against {name}."] if options.baseline else []
    if marks:
        signs = " or ".join("plus" if mark == BETTER else "minus" for mark in marks)
        sentences.append(
            f"A {signs} sign marks a score that is significantly {' or '.join(marks.values())} than that of {name} "
            "(at 5%, with Holm's correction)."
        )
    elif options.marks:
        sentences.append(f"No score was found to differ significantly from that of {name}.")
    return sentences


def shared(study: StudyFolder, settings: Sequence[SettingRow]) -> list[str]:
    """What all the settings have in common, since no row or column says it."""
    first = settings[0]
    constant = [a for a in study.choice_axes if a not in ("mode", "ratio") and not varying(settings, [a])]
    tuned = [axis for axis in constant if first[axis] == "auto"]
    fixed = label(first, [axis for axis in constant if axis not in tuned])
    sentences = [f"All fits share these settings: {fixed}."] if fixed else []
    return sentences + ([f"The training rows chose {' and '.join(tuned)}."] if tuned else [])


def whole(usual: str, options: TableSection, study: StudyFolder, settings: Sequence[SettingRow], part: str = "") -> str:
    """The user's caption or the usual one. `part` names the block, if there are several. Simulated data is named."""
    caption = usual
    if options.caption:
        caption = options.caption.strip()
        caption += "" if caption.endswith((".", "!", "?", "。")) else "."
        caption += f" This table is for {part}." if part else ""
    note = simulated_note(settings, study.manifest.simulated)
    return f"{caption} {note}." if note and "(simulated)" not in caption else caption


def default_label(study: StudyFolder, column: MeasureColumn) -> str:
    """Another measure's table gets another label, so that both can stand in one paper."""
    measure = "" if column == study.column_of(study.table_section) else f"-{file_stem(column.name)}"
    return "tab:" + (re.sub(r"[^A-Za-z0-9_]+", "-", study.manifest.name + measure).strip("-") or "results")
