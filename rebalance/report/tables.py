"""Any study as a table of means and deviations."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from rebalance.core.arrays import Floats
from rebalance.core.errors import RebalanceError, did_you_mean
from rebalance.report import captions
from rebalance.report.blocks import Cell, TableBlock
from rebalance.report.table_formats import FORMATS
from rebalance.results.columns import LABEL
from rebalance.results.folder import StudyFolder
from rebalance.results.measures import MeasureColumn
from rebalance.results.naming import COMPOSITES, group_by, key_of, label, number, parts_of, varying, without_option
from rebalance.results.traits import SettingRow
from rebalance.spec.plot_section import TableSection
from rebalance.stats.paired import mean_ranks
from rebalance.verdict.across_datasets import ScoreTable, score_table
from rebalance.verdict.against_baseline import baseline_column, marks_by_dataset, marks_over_datasets


@dataclass(frozen=True)
class _Numbers:
    """How a table writes its measure."""

    column: MeasureColumn
    options: TableSection

    @property
    def in_percent(self) -> bool:
        return self.column.measure.is_share and self.options.percent

    def text(self, value: float) -> str:
        usual = 1 if self.in_percent else self.column.digits
        digits = usual if self.options.digits is None else self.options.digits
        return "" if np.isnan(value) else f"{value * (100 if self.in_percent else 1):z.{digits}f}"

    def written_quality(self, means: Floats) -> Floats:
        """How good the means are as a reader sees them, so that two that print the same are equal."""
        written = np.vectorize(lambda mean: float(self.text(mean)))(means)
        return self.column.sign * self.column.compared(written).round(9)

    def cell(self, mean: float, deviation: float = np.nan, mark: str = "", is_best: bool = False) -> Cell:
        return Cell(self.text(mean), self.text(deviation) if self.options.deviation else "", mark, is_best)

    @property
    def heading(self) -> str:
        column = self.column
        unit = " in %" if self.in_percent else "" if column.sign > 0 else f" ({column.direction})"
        return f"{column.title}{unit}, {'mean ± deviation' if self.options.deviation else 'mean'}"


def _wants_mean(study: StudyFolder, options: TableSection) -> bool:
    return any(entry.is_one_of_each for entry in study.manifest.datasets) if options.mean is None else options.mean


def by_dataset(study: StudyFolder, column: MeasureColumn, options: TableSection) -> TableBlock:
    """A row per data set and a column per setting, with each row's best in bold and the mean ranks below."""
    table, numbers = score_table(study, column), _Numbers(column, options)
    if not table.settings:
        raise RebalanceError(f"No setting of {study.path} has a score on every data set, so none can head a column.")
    baseline = baseline_column(study, table, options.baseline)
    unmarked = [""] * len(table.settings)

    def row(name: str, means: Floats, deviations: Iterable[float], marks: Sequence[str]) -> list[Cell]:
        quality = numbers.written_quality(means)
        return [Cell(name), *map(numbers.cell, means, deviations, marks, quality == quality.max())]

    marks = marks_by_dataset(study, table, column, baseline) if options.marks else [unmarked] * len(table.datasets)
    body, footer = list(map(row, table.datasets, table.means, table.deviations, marks)), []
    if _wants_mean(study, options):
        overall = marks_over_datasets(table, column, baseline) if options.marks else unmarked
        footer.append(row("mean", table.means.mean(axis=0), np.full(len(unmarked), np.nan), overall))
    ranks = [f"{rank:.2f}" for rank in mean_ranks(column.sign * column.compared(table.means).round(6))]
    footer.append([Cell("mean rank"), *(Cell(rank, is_best=rank == min(ranks, key=float)) for rank in ranks)])
    footer += [*(_tallies(table, numbers, baseline) if options.baseline else ()), *_run_times(study, table, column)]

    rows = [list(map(Cell, ["data set", *table.settings])), *body, *footer]
    settings = [setting for line in table.rows for cell in line for setting in cell]
    sentences = [captions.contents(column, numbers.in_percent, rows, settings)]
    if len(settings) > table.means.size:
        sentences.append("A cell with no deviation may average several designs, seeds or imbalances.")
    sentences += ["The best of each row is in bold.", *captions.baseline(table.settings[baseline], rows, options)]
    title = " ".join([*sentences, *captions.shared(study, settings)])
    caption = captions.whole(title, options, study, settings)
    return TableBlock(title, rows, len(footer), options.width == "page", caption)


def _tallies(table: ScoreTable, numbers: _Numbers, baseline: int) -> Iterator[list[Cell]]:
    """Wins, ties and losses against the baseline. They go by the rounded means, so that a reader can count along."""
    quality = numbers.written_quality(table.means)
    gains = quality - quality[:, [baseline]]
    for name, counts in (("wins", gains > 0), ("ties", gains == 0), ("losses", gains < 0)):
        texts = ["" if position == baseline else str(count) for position, count in enumerate(counts.sum(axis=0))]
        yield list(map(Cell, [name, *texts]))


def _run_times(study: StudyFolder, table: ScoreTable, shown: MeasureColumn) -> Iterator[list[Cell]]:
    """A fit's mean time over all data sets, if the study measured it."""
    for measure in study.manifest.measures:
        if measure.is_duration and not shown.measure.is_duration:
            times = [
                [np.mean([number(r[f"{measure.name}_mean"]) for r in rows]) for rows in line] for line in table.rows
            ]
            texts = (np.format_float_positional(t, 2, fractional=False, trim="-") for t in np.mean(times, axis=0))
            yield list(map(Cell, ["seconds per fit", *texts]))


def pivot(study: StudyFolder, column: MeasureColumn, options: TableSection) -> list[TableBlock]:
    """A block per data set. Columns follow `across`: by default imbalance, ratio or C, whichever varies first."""
    changing = {axis for rows in group_by(study.summary, ["machine"]) for axis in varying(rows, study.axes)}
    if options.across is not None and options.across not in study.axes:
        raise RebalanceError(f"The study has no axis '{options.across}'. {did_you_mean(options.across, study.axes)}")
    across = options.across or next((axis for axis in ("imbalance", "ratio", "C") if axis in changing), "")
    block_axes, numbers = [axis for axis in ("dataset", "task") if axis != across], _Numbers(column, options)
    simulated = study.manifest.simulated

    def block(title: str, subject: str, rows: Sequence[SettingRow], count: int) -> TableBlock:
        """Each cell is the mean over that many data sets."""
        other_axes = [axis for axis in study.axes if axis not in (across, *block_axes)]
        down = _row_axes(rows, other_axes, study.manifest.traits.method_axes)
        firsts = [group[0] for group in group_by(rows, [across])]
        names = [label(first, [across], simulated).removeprefix(f"{across} ") or "all" for first in firsts]
        table = [list(map(Cell, [across or "setting", *(names if across else [column.measure.title])]))]
        for line in group_by(rows, down):
            by_column = {key_of(group[0], [across]): group for group in group_by(line, [across])}
            cells = [_mean_cell(by_column.get(key_of(first, [across]), []), count, numbers) for first in firsts]
            table.append([Cell(label(line[0], down)), *cells])
        usual = " ".join(
            [captions.contents(column, numbers.in_percent, table, rows, subject), *captions.shared(study, rows)]
        )
        caption = captions.whole(usual, options, study, rows, subject if len(groups) > 1 else "")
        return TableBlock(title, table, is_page_wide=options.width == "page", caption=caption)

    summary = [without_option(row, across) for row in study.summary]
    groups = group_by(summary, block_axes)
    blocks = [
        block(
            f"{label(rows[0], block_axes, simulated)}: {numbers.heading}",
            captions.subject(study, rows[0], block_axes),
            rows,
            1,
        )
        for rows in groups
    ]
    if len(groups) > 1 and _wants_mean(study, options):
        what = "data sets" if varying(summary, ["dataset"]) and "dataset" in block_axes else "tasks"
        heading = numbers.heading.rpartition(", ")[0] + (" (with simulated data)" if simulated else "")
        blocks.append(
            block(f"Mean over {len(groups)} {what}: {heading}", f"all {len(groups)} {what}", summary, len(groups))
        )
    return blocks


def _row_axes(rows: Sequence[SettingRow], axes: Sequence[str], method_axes: Sequence[str]) -> list[str]:
    """The machine and its balancing, then whatever else it takes to tell rows apart."""
    named = [axis for axis in (LABEL, *COMPOSITES["method"]) if axis in axes]
    if parts_of(["method"], rows[0]) <= set(axes):
        named = ["method"]
    rest = [axis for axis in axes if axis not in parts_of(named, rows[0])]
    by_method = group_by(rows, named)
    return named + [a for a in rest if any(varying(g, [a]) for g in (by_method if a in method_axes else [list(rows)]))]


def _mean_cell(rows: Sequence[SettingRow], count: int, numbers: _Numbers) -> Cell:
    """Empty unless all `count` data sets have a score, since a mean over fewer would not compare."""
    if len(rows) != count:
        return Cell("")
    means, deviations = ([number(row[f"{numbers.column.name}_{kind}"]) for row in rows] for kind in ("mean", "std"))
    return numbers.cell(float(np.mean(means)), deviations[0] if count == 1 else np.nan)


def study_table(study: StudyFolder, options: TableSection) -> list[TableBlock]:
    column = study.column_of(options)
    blocks = [by_dataset(study, column, options)] if options.is_by_dataset else pivot(study, column, options)
    first = options.label or captions.default_label(study, column)
    return [replace(block, label=first if n == 1 else f"{first}-{n}") for n, block in enumerate(blocks, 1)]


def with_spec_defaults(study: StudyFolder, given: Mapping[str, Any]) -> TableSection:
    """The keys that were given, over those of the spec's `table` section that still apply."""
    section = study.table_section
    keys = section.model_dump(exclude_unset=True)
    dropped = {"threshold"} if "metric" in given else set()
    if "across" in given or given.get("rows") == "setting":
        dropped |= {"rows", "baseline", "marks"}
    elif given.get("rows") or given.get("baseline") or given.get("marks"):
        dropped |= {"across", *(["rows"] if section.rows == "setting" else [])}
    keys = {key: value for key, value in keys.items() if key not in dropped}
    merged = TableSection.model_validate(keys | dict(given))
    if study.column_of(merged) == study.column_of(section):
        return merged
    # The spec's caption and label belong to the table of its own measure.
    return merged.model_copy(update={key: given.get(key) for key in ("caption", "label")})


def write_exports(study: StudyFolder, options: TableSection) -> None:
    blocks = study_table(study, options)
    for suffix, render in FORMATS.items():
        study.output(f"table.{suffix}").write(render(blocks))
