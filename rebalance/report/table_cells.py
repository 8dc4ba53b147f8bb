"""What a table's cells hold: an average, its spread, the number of its fits, and the outcome of its test."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from rebalance.core.arrays import Floats
from rebalance.report.blocks import NO_VALUE, Cell
from rebalance.results.columns import Cells
from rebalance.results.files import RUNS
from rebalance.results.folder import StudyFolder
from rebalance.results.measures import MeasureColumn
from rebalance.results.naming import group_by, key_of, number
from rebalance.results.traits import SettingRow
from rebalance.spec.plot_section import TableSection
from rebalance.stats.medians import median_error
from rebalance.verdict.against_baseline import Outcome

MARKS = {Outcome.BETTER: "+", Outcome.WORSE: "-"}
NOTES = {Outcome.UNTESTED: "not tested", Outcome.UNSKILLED: "no skill"}
MOST_ADDED_DIGITS = 2


@dataclass(frozen=True)
class Score:
    """One measure of the settings behind a cell. Without any, the cell is empty."""

    average: float = math.nan
    spread: float = math.nan
    fits: int = 0  # those that gave a score
    planned: int = 0
    failed: int = 0
    is_of_draws: bool = False

    @property
    def lacks_fits(self) -> bool:
        return self.fits < self.planned and (not math.isnan(self.average) or self.failed == self.planned)


@dataclass(frozen=True)
class Scores:
    """A study's scores as one table averages them."""

    study: StudyFolder
    options: TableSection

    @cached_property
    def _runs(self) -> dict[tuple[str, ...], list[Cells]]:
        return {key_of(runs[0], self.study.axes): runs for runs in group_by(self.study.runs, self.study.axes)}

    def of(self, settings: Sequence[SettingRow], column: MeasureColumn) -> Score:
        """Several settings get the mean of their averages, and no spread."""
        scores = [self._of_setting(row, column) for row in settings]
        if len(scores) < 2:
            return next(iter(scores), Score())
        counts = (sum(getattr(score, name) for score in scores) for name in ("fits", "planned", "failed"))
        fits, planned, failed = counts
        return Score(float(np.mean([score.average for score in scores])), math.nan, fits, planned, failed)

    def _of_setting(self, row: SettingRow, column: MeasureColumn) -> Score:
        """The spread is the Monte Carlo standard error for draws. Splits overlap, so they only show how scores vary."""
        planned, failed = int(row["n_splits"]), int(row["n_failed"])
        is_of_draws = self.study.dataset_entry(row).independent_splits
        average, spread = (number(row[f"{column.name}_{statistic}"]) for statistic in ("mean", "std"))
        if self.options.average == "median":
            values = self._values(row, column)
            fits, average, spread = len(values), float(np.median(values)) if len(values) else math.nan, math.nan
            if fits > 1:
                spread = median_error(values) if is_of_draws else float(np.ptp(np.quantile(values, [0.25, 0.75])))
        else:
            # A folder may have been shared without its runs, and its means still make a table.
            has_runs = (self.study.path / RUNS).exists()
            fits = len(self._values(row, column)) if has_runs else planned - failed - int(row.get("n_dropped") or 0)
            spread /= math.sqrt(max(fits, 1)) if is_of_draws else 1
        return Score(average, spread, fits, planned, failed, is_of_draws)

    def _values(self, row: SettingRow, column: MeasureColumn) -> Floats:
        values = np.array([number(run[column.name]) for run in self._runs.get(key_of(row, self.study.axes), [])])
        return values[~np.isnan(values)]


@dataclass(frozen=True)
class Numbers:
    """How a table writes one measure. `scores` are all that it shows of it."""

    column: MeasureColumn
    options: TableSection
    scores: Sequence[Score]

    @property
    def in_percent(self) -> bool:
        return self.column.measure.is_share and self.options.percent

    @property
    def _scale(self) -> int:
        return 100 if self.in_percent else 1

    @cached_property
    def _digits(self) -> int:
        """Many draws have small errors, which get the digits that keep them from reading as 0."""
        if self.options.digits is not None:
            return self.options.digits
        usual = 1 if self.in_percent else self.column.digits
        errors = [s.spread * self._scale for s in self.scores if s.is_of_draws and s.spread > 1e-9]
        needed = math.ceil(-math.log10(2 * min(errors))) if errors and self.options.deviation else usual
        return min(max(usual, needed), usual + MOST_ADDED_DIGITS)

    @property
    def heading(self) -> str:
        column = self.column
        return column.title + " in %" * self.in_percent + ("" if column.sign > 0 else f", {column.direction}")

    def text(self, value: float) -> str:
        return "" if np.isnan(value) else f"{value * self._scale:z.{self._digits}f}"

    def written_quality(self, averages: Floats) -> Floats:
        """How good the averages are as a reader sees them, so that two that print the same are equal."""
        written = np.vectorize(lambda average: number(self.text(average)))(averages)
        return self.column.sign * self.column.compared(written / self._scale).round(9)

    def cell(self, score: Score, outcome: Outcome | None = None) -> Cell:
        counts = (f"{score.fits:,} of {score.planned:,} fits",) if score.lacks_fits else ()
        if math.isnan(score.average):
            return Cell("failed" if counts else NO_VALUE, notes=counts)
        return Cell(
            self.text(score.average),
            self.text(score.spread) if self.options.deviation else "",
            MARKS.get(outcome, "") if outcome else "",
            is_bracketed=score.is_of_draws or self.options.average == "median",
            notes=(*counts, NOTES[outcome]) if outcome and outcome in NOTES else counts,
        )

    def rivals(self, scores: Sequence[Score], outcomes: Sequence[Outcome | None]) -> list[Cell]:
        """Cells of which the best is bold. One that a test found worse than its baseline cannot be the best."""
        quality = self.written_quality(np.array([score.average for score in scores]))
        has_rivals = np.count_nonzero(~np.isnan(quality)) > 1
        quality[[outcome is Outcome.WORSE for outcome in outcomes]] = np.nan
        best = np.nanmax(quality, initial=-np.inf)
        return [
            replace(self.cell(score, outcome), is_best=bool(has_rivals and own == best))
            for score, outcome, own in zip(scores, outcomes, quality, strict=True)
        ]
