"""Any study as a table of means and deviations."""

from collections.abc import Sequence

import numpy as np

from rebalance.analysis.ranking import score_table
from rebalance.analysis.statistics import mean_ranks
from rebalance.core.errors import RebalanceError, did_you_mean
from rebalance.core.files import write_text
from rebalance.render.table_formats import FORMATS, Block
from rebalance.results.columns import Cells
from rebalance.results.folder import StudyFolder
from rebalance.results.measures import MeasureColumn
from rebalance.results.naming import COMPOSITES, group_by, key_of, label, parts_of, varying, without_option
from rebalance.results.traits import SHORT_NAME


def by_dataset(study: StudyFolder, column: MeasureColumn) -> Block:
    """A row per data set and a column per setting, with each row's best in bold and the mean ranks below."""
    table = score_table(study, column)
    if not table.settings:
        raise RebalanceError(f"No setting of {study.path} has a score on every data set, so none can head a column.")
    rows = [["data set", *table.settings]]
    for name, means, deviations in zip(table.datasets, table.means, table.deviations, strict=True):
        pairs = zip(means, deviations, strict=True)
        rows.append([name, *(" ± ".join(number_cell(v, column) for v in pair if not np.isnan(v)) for pair in pairs)])
    quality = column.sign * column.compared(table.means).round(6)
    ranks = mean_ranks(quality)
    rows.append(["mean rank", *(f"{rank:.2f}" for rank in ranks)])
    is_best = [line == line.max() for line in (*quality, -ranks)]
    best = {(int(line) + 1, int(position) + 1) for line, position in np.argwhere(is_best)}
    constant = [axis for axis in study.choice_axes if not varying(study.summary, [axis])]
    shared = label(study.summary[0], [axis for axis in constant if axis not in ("mode", "ratio")])
    title = ": ".join(filter(None, [shared, _heading(study, column)]))
    if len(study.summary) > table.means.size and not table.left_out:
        title += "; a cell without one is a mean over several designs, seeds or imbalances"
    return Block(title, rows, best, has_footer=True)


def pivot(study: StudyFolder, measure: MeasureColumn, across: str | None) -> list[Block]:
    """Shares are in percent. Columns follow `across`: by default imbalance, ratio or C, whichever varies first."""
    changing = {axis for rows in group_by(study.summary, ["machine"]) for axis in varying(rows, study.axes)}
    if across is not None and across not in study.axes:
        raise RebalanceError(f"The study has no axis '{across}'. {did_you_mean(across, study.axes)}")
    across = across or next((axis for axis in ("imbalance", "ratio", "C") if axis in changing), "")
    block_axes = [axis for axis in ("dataset", "task") if axis != across]
    method_axes, blocks = study.manifest.traits.method_axes, []
    # Scripts find a block by its title, which therefore keeps the data set's whole name.
    summary = [without_option(row, across) | {SHORT_NAME: row["dataset"]} for row in study.summary]
    for rows in group_by(summary, block_axes):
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
    unit = " in %" if column.measure.is_share else "" if column.sign > 0 else f" ({column.direction})"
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
    return f"{100 * value:.1f}" if column.measure.is_share else f"{value:z.{column.digits}f}"


def _cell(row: Cells | None, column: MeasureColumn) -> str:
    texts = [row[f"{column.name}_{statistic}"] for statistic in ("mean", "std")] if row else []
    return " ± ".join(number_cell(float(text), column) for text in texts if text)


def study_table(study: StudyFolder, measure: MeasureColumn, across: str | None, rows: str | None) -> list[Block]:
    return [by_dataset(study, measure)] if rows else pivot(study, measure, across)


def write_exports(study: StudyFolder, measure: MeasureColumn, across: str | None, rows: str | None) -> None:
    blocks = study_table(study, measure, across, rows)
    for suffix, render in FORMATS.items():
        write_text(study.path / f"table.{suffix}", render(blocks))
