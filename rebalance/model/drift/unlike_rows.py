"""Counting, over a whole file, the rows of each column that have a gap, a far value or an unseen category."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
from scipy import sparse

from rebalance.core.errors import counted
from rebalance.core.quoting import Quoting
from rebalance.data.columns.date_features import day_of
from rebalance.data.layout import Layout, matching_columns
from rebalance.data.readers.table import Table
from rebalance.data.source import ReadOptions
from rebalance.model.drift.profile import FAR, GAP, NEAR_ZERO, UNKNOWN, Profile, count_unlike, gaps, sets_nothing
from rebalance.model.promise import percent
from rebalance.stats.chance import is_beyond_chance, surprise

FALSE_ALARM = 0.001  # the chance, over all columns, that a file like the training file has an excess of one kind
LEAST_RISE = 0.05  # in the share of rows


@dataclass(frozen=True)
class Excess:
    words: str
    is_breakage: bool  # no change of population explains it: a new kind of gap, or most rows in another unit


class UnlikeRows:
    def __init__(self, profile: Profile, layout: Layout) -> None:
        self._profile, self._layout = profile, layout
        self._rows, self._counts = 0, np.zeros_like(profile.counts)
        self._examples: dict[int, str] = {}  # of an unseen category

    def see(self, table: Table, x: sparse.csr_matrix, options: ReadOptions) -> None:
        counts = count_unlike(x, self._profile, self._layout, table, options)
        self._rows += x.shape[0]
        self._counts += counts
        for index in set(np.flatnonzero(counts[UNKNOWN]).tolist()) - self._examples.keys():
            name = matching_columns(table, options, self._layout)[index]
            is_gap = gaps(table, name, options, self._layout.fields[index])
            row = np.argmax(sets_nothing(x, self._layout, index) & ~is_gap)
            distinct, codes = table.distinct(name)
            self._examples[index] = distinct[codes[row]][:40]

    def excesses(self) -> dict[int, Excess]:
        """For each column that has far more such rows than training had, the first kind that it has."""
        suspects = np.flatnonzero(self._counts.any(axis=0)).tolist()
        return {index: excess for index in suspects if (excess := next(self._excesses(index), None))}

    def _excesses(self, index: int) -> Iterator[Excess]:
        profile, field = self._profile, self._layout.fields[index] if self._layout.fields else None
        if field and field.form == "empty":
            return
        in_most_rows = (2 * self._counts[:, index] > self._rows).tolist()
        if self._is_unusual(GAP, index):
            is_breakage = in_most_rows[GAP] or bool(profile.counts[GAP, index] == 0)
            yield Excess(f"is missing in {self._how_often(GAP, index)}. Check how the file was made.", is_breakage)
        span, cause = training_range(profile, self._layout, index)
        if self._is_unusual(FAR, index):
            yield Excess("is far outside " + span + f" in {self._how_often(FAR, index)}. {cause}", in_most_rows[FAR])
        # Where most training values are 0, more of them say little about a unit.
        is_mostly_small = 2 * profile.counts[NEAR_ZERO, index] > profile.rows or (field and field.form == "flag")
        if not is_mostly_small and in_most_rows[NEAR_ZERO] and self._is_unusual(NEAR_ZERO, index):
            how_often = self._how_often(NEAR_ZERO, index)
            yield Excess("is at or near 0, for " + span + f", in {how_often}. Check its unit.", True)
        if field and self._is_unusual(UNKNOWN, index):
            what = (
                "no word known from training"
                if field.kind == "text"
                else "a category that was rare or unseen in training"
            )
            example = Quoting(f", such as '{self._examples[index]}'")
            yield Excess(f"has {what} in {self._how_often(UNKNOWN, index)}" + example + ".", False)

    def _how_often(self, kind: int, index: int) -> str:
        count, profile = int(self._counts[kind, index]), self._profile
        usual = f", against {percent(profile.counts[kind, index] / profile.rows)} expected" if profile.rows else ""
        return f"{counted(count, 'row')} ({percent(count / self._rows)}{usual})"

    def _is_unusual(self, kind: int, index: int) -> bool:
        """Whether rows of that kind are much more common than in training, by more than chance explains."""
        count, usual, trained_on = self._counts[kind, index], self._profile.counts[kind, index], self._profile.rows
        if not trained_on:  # an old model, with nothing to compare with
            return bool(count == self._rows or (kind == UNKNOWN and count))
        share, usual_share = count / self._rows, usual / trained_on
        if share < min(2 * usual_share + LEAST_RISE, (1 + usual_share) / 2):
            return False
        if usual == 0 and share > 0.5:  # too few rows may be there for any test
            return True
        risk = FALSE_ALARM / len(self._profile.columns)
        return bool(is_beyond_chance(surprise(count, self._rows, usual, trained_on), risk))


def training_range(profile: Profile, layout: Layout, index: int) -> tuple[str, str]:
    """The column's range in words, and a sentence on what a value far outside it may mean."""
    field, least, most = layout.fields[index] if layout.fields else None, profile.least[index], profile.most[index]
    if field and field.has_trend and np.isfinite(least):
        cause = "The model extends its trend to such dates. Blank any placeholder dates, or train again."
        return "the training dates" + Quoting(f" of {day_of(least)} to {day_of(most)}"), cause
    cause = "Check its unit."
    if field and field.form == "percent":
        cause = "Training wrote it with a percent sign: 45% is 0.45, and a plain 45 is 100 times that."
    return "the training range" + Quoting(f" of {least:.6g} to {most:.6g}"), cause
