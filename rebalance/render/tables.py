"""Any study as a mean ± deviation table, in CSV, Markdown or LaTeX."""

import io
import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass

from rebalance.core.errors import RebalanceError, did_you_mean
from rebalance.core.files import write_text
from rebalance.results.columns import Cells, CsvWriter
from rebalance.results.folder import StudyFolder
from rebalance.results.measures import MeasureColumn
from rebalance.results.naming import COMPOSITES, group_by, key_of, label, parts_of, varying, without_option

LATEX_SPECIALS = {
    **{character: "\\" + character for character in "&%$#_{}"},
    **{"~": r"\textasciitilde{}", "^": r"\textasciicircum{}", "\\": r"\textbackslash{}", "±": r"$\pm$"},
    **{"<": r"\textless{}", ">": r"\textgreater{}", "|": r"\textbar{}", "[": "{[}", "]": "{]}", "*": "{*}"},
}


@dataclass(frozen=True)
class Block:
    """The table of one data set: a header row, then a row per setting."""

    title: str
    rows: list[list[str]]


def pivot(study: StudyFolder, measure: MeasureColumn, across: str | None) -> list[Block]:
    """Shares are in percent. Columns follow `across`: by default imbalance, ratio or C, whichever varies first."""
    changing = {axis for rows in group_by(study.summary, ["machine"]) for axis in varying(rows, study.axes)}
    if across is not None and across not in study.axes:
        raise RebalanceError(f"The study has no axis '{across}'. {did_you_mean(across, study.axes)}")
    across = across or next((axis for axis in ("imbalance", "ratio", "C") if axis in changing), "")
    block_axes = [axis for axis in ("dataset", "task") if axis != across]
    method_axes, blocks = study.manifest.traits.method_axes, []
    for rows in group_by((without_option(row, across) for row in study.summary), block_axes):
        down = _row_axes(rows, [axis for axis in study.axes if axis not in (across, *block_axes)], method_axes)
        columns = [group[0] for group in group_by(rows, [across])]
        names = [
            label(first, [across], study.manifest.simulated).removeprefix(f"{across} ") or "all" for first in columns
        ]
        table = [[across or "setting", *(names if across else [measure.measure.title])]]
        for line in group_by(rows, down):
            by_column = {key_of(row, [across]): row for row in line}
            cells = [_cell(by_column.get(key_of(first, [across])), measure) for first in columns]
            table.append([label(line[0], down), *cells])
        title = f"{label(rows[0], block_axes, study.manifest.simulated)}: {_heading(study, measure)}"
        blocks.append(Block(title, table))
    return blocks


def _heading(study: StudyFolder, column: MeasureColumn) -> str:
    # A folder of format 1 holds its own table files, and this must print the same.
    title = column.measure.title if study.manifest.format_version == 1 and not column.tuned else column.title
    unit = " in %" if column.measure.is_share else "" if column.sign > 0 else " (lower is better)"
    return f"{title}{unit}, mean ± deviation"


def _row_axes(rows: Sequence[Cells], axes: Sequence[str], method_axes: Sequence[str]) -> list[str]:
    """The machine and its balancing, then whatever else it takes to tell rows apart."""
    named = [axis for axis in COMPOSITES["method"] if axis in axes]
    if parts_of(["method"], rows[0]) <= set(axes):
        named = ["method"]
    rest = [axis for axis in axes if axis not in parts_of(named, rows[0])]
    by_method = group_by(rows, named)
    return named + [a for a in rest if any(varying(g, [a]) for g in (by_method if a in method_axes else [list(rows)]))]


def number_cell(value: float, column: MeasureColumn) -> str:
    return f"{100 * value:.1f}" if column.measure.is_share else f"{value:z.3f}"


def _cell(row: Cells | None, column: MeasureColumn) -> str:
    texts = [row[f"{column.name}_{statistic}"] for statistic in ("mean", "std")] if row else []
    return " ± ".join(number_cell(float(text), column) for text in texts if text)


def as_csv(blocks: Sequence[Block]) -> str:
    text = io.StringIO()
    writer = CsvWriter(text, ["table", "setting", *dict.fromkeys(name for b in blocks for name in b.rows[0][1:])])
    for block in blocks:
        for name, *cells in block.rows[1:]:
            writer.write({"table": block.title, "setting": name, **dict(zip(block.rows[0][1:], cells, strict=True))})
    return text.getvalue()


def as_markdown(blocks: Sequence[Block]) -> str:
    def escaped(text: str) -> str:
        return re.sub(r"([\\`*_\[\]<>|$&~])", r"\\\1", " ".join(text.split()))

    parts = []
    for block in blocks:
        lines = [" | ".join(map(escaped, row)) for row in block.rows]
        lines.insert(1, " | ".join(["---", *["---:"] * (len(block.rows[0]) - 1)]))
        parts.append(f"**{escaped(block.title)}**\n\n" + "".join(f"| {line} |\n" for line in lines))
    return "\n".join(parts)


def as_latex(blocks: Sequence[Block]) -> str:
    def escaped(text: str) -> str:
        return "".join(LATEX_SPECIALS.get(character, character) for character in " ".join(text.split()))

    parts = []
    for block in blocks:
        header, *body = (" & ".join(map(escaped, row)) + r" \\" for row in block.rows)
        opening = [r"\begin{table}", r"\centering", rf"\caption{{{escaped(block.title)}}}"]
        opening.append(rf"\begin{{tabular}}{{l{'r' * (len(block.rows[0]) - 1)}}}")
        parts.append(
            "\n".join([*opening, r"\hline", header, r"\hline", *body, r"\hline", r"\end{tabular}", "\\end{table}\n"])
        )
    return "\n".join(parts)


FORMATS: dict[str, Callable[[Sequence[Block]], str]] = {"csv": as_csv, "md": as_markdown, "tex": as_latex}


def write_exports(study: StudyFolder, measure: MeasureColumn, across: str | None) -> None:
    blocks = pivot(study, measure, across)
    for suffix, render in FORMATS.items():
        write_text(study.path / f"table.{suffix}", render(blocks))
