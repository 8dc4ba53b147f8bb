"""The table with a row per data set and a column per method."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from rebalance.core.errors import RebalanceError, counted, listed
from rebalance.report import captions
from rebalance.report.blocks import Cell, TableBlock
from rebalance.report.table_cells import Numbers, Score, Scores
from rebalance.results.folder import StudyFolder
from rebalance.results.measures import MeasureColumn
from rebalance.results.naming import group_by, key_of, label, number, varying
from rebalance.spec.plot_section import TableSection
from rebalance.stats.paired import mean_ranks
from rebalance.verdict.across_datasets import ScoreTable, score_table
from rebalance.verdict.against_baseline import Outcome, baseline_column, outcomes_by_dataset, outcomes_over_datasets


def by_dataset(study: StudyFolder, column: MeasureColumn, options: TableSection) -> TableBlock:
    """Each row's best is in bold, and the mean ranks stand below."""
    table, averages = score_table(study, column), Scores(study, options)
    if not table.settings:
        raise RebalanceError(f"No setting of {study.path} has a score on every data set, so none can head a column.")
    scores = [[averages.of(cell, column) for cell in line] for line in table.rows]
    table = replace(table, means=np.array([[score.average for score in line] for line in scores]))
    numbers = Numbers(column, options, [score for line in scores for score in line])
    baseline = baseline_column(study, table, options.baseline)
    unasked: list[Outcome | None] = [None] * len(table.settings)

    outcomes = outcomes_by_dataset(study, table, column, baseline) if options.marks else [unasked] * len(scores)
    body = [[Cell(name), *numbers.rivals(scores[i], outcomes[i])] for i, name in enumerate(table.datasets)]
    footer, overall = [], unasked
    if options.wants_mean(has_each_label=study.manifest.has_each_label):
        overall = outcomes_over_datasets(table, column, baseline) if options.marks else unasked
        footer.append([Cell("mean"), *numbers.rivals(list(map(Score, table.means.mean(axis=0))), overall)])
    ranks = [f"{rank:.2f}" for rank in mean_ranks(column.sign * column.compared(table.means).round(6))]
    footer.append([Cell("mean rank"), *(Cell(rank, is_best=rank == min(ranks, key=float)) for rank in ranks)])
    footer += [*(_tallies(table, numbers, baseline) if options.baseline else ()), *_run_times(study, table, column)]

    rows = [list(map(Cell, ["data set", *table.settings])), *body, *footer]
    settings, against = [setting for line in table.rows for cell in line for setting in cell], table.settings[baseline]
    sentences = captions.contents(study, [numbers], settings)
    if len(settings) > table.means.size:
        sentences.append("A cell with no deviation may average several designs, seeds or imbalances.")
    sentences += captions.signs(rows)
    sentences += [f"Wins, ties and losses are against {against}."] if options.baseline else []
    of_cells = [outcome for line in outcomes for outcome in line]
    sentences += captions.tests([numbers], f"that of {against}", "each row", of_cells, overall)
    title = " ".join([*sentences, *_left_out(study, table), *captions.shared(study, settings)])
    caption = captions.whole(title, options, study, settings)
    return TableBlock(title, rows, len(footer), options.width == "page", caption, rows_are="dataset")


def _left_out(study: StudyFolder, table: ScoreTable) -> list[str]:
    axes = study.choice_axes
    shown = {key_of(cell[0], axes) for cell in table.rows[0]}
    absent = [rows[0] for rows in group_by(study.summary, axes) if key_of(rows[0], axes) not in shown]
    names = listed((f"'{label(row, varying(study.summary, axes))}'" for row in absent), 3)
    return [f"Left out for want of a score on some data set: {counted(len(absent), 'method')}, {names}."] * bool(absent)


def _tallies(table: ScoreTable, numbers: Numbers, baseline: int) -> Iterator[list[Cell]]:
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
