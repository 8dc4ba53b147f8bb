"""Warning of columns that are unlike what the model was trained on: once each, over a whole file."""

from collections.abc import Iterator

import numpy as np
from scipy import sparse

from rebalance.core.errors import counted, listed
from rebalance.data.date_features import day_of
from rebalance.data.layout import matching_columns
from rebalance.data.readers.table import Table
from rebalance.data.source import ReadOptions
from rebalance.deploy.model import TrainedModel
from rebalance.deploy.profile import FAR, GAP, NEAR_ZERO, UNKNOWN, WILD, Profile, count_unlike, gaps, sets_nothing
from rebalance.deploy.promise import percent

FALSE_ALARM = 0.001  # the chance, over all columns, that a file like the training file gets a warning of one kind
LEAST_RISE = 0.05  # in the share of rows
MOST_WARNINGS = 20


class DriftWatch:
    def __init__(self, model: TrainedModel) -> None:
        self._layout = model.layout
        self._profile = model.record.profile if model.record else Profile.without_limits(model.layout)
        self._rows, self._counts = 0, np.zeros_like(self._profile.counts)
        self._examples: dict[int, str] = {}  # of an unseen category

    def see(self, table: Table, x: sparse.csr_matrix, options: ReadOptions) -> None:
        counts = count_unlike(x, self._profile, self._layout, table, options)
        self._rows += x.shape[0]
        self._counts += counts
        for index in set(np.flatnonzero(counts[UNKNOWN]).tolist()) - self._examples.keys():
            name = matching_columns(table, options, self._layout)[index]
            row = np.argmax(
                sets_nothing(x, self._layout, index) & ~gaps(table, name, options, self._layout.fields[index])
            )
            distinct, codes = table.distinct(name)
            self._examples[index] = distinct[codes[row]][:40]

    def warnings(self) -> list[str]:
        suspects = np.flatnonzero(self._counts.any(axis=0)).tolist()
        found = {self._name(index): fault for index in suspects if (fault := next(self._faults(index), None))}
        lines = [f"Column '{name}' {fault}" for name, fault in found.items()][:MOST_WARNINGS]
        rest = list(found)[MOST_WARNINGS:]
        return lines + [f"These columns are unlike the training file's too: {listed(rest, 200)}."] * bool(rest)

    def _name(self, index: int) -> str:
        fields = self._layout.fields
        return fields[index].name if fields else self._layout.feature_name(self._profile.columns[index])

    def _faults(self, index: int) -> Iterator[str]:
        profile, field = self._profile, self._layout.fields[index] if self._layout.fields else None
        if field and field.form == "empty":
            return
        if self._is_unusual(GAP, index):
            yield f"is missing in {self._how_often(GAP, index)}. Scores may suffer: check how the file was made."
        span = f"the training range of {profile.least[index]:.6g} to {profile.most[index]:.6g}"
        if self._counts[WILD, index] or self._is_unusual(FAR, index):
            cause = "Check its unit."
            if field and field.kind == "date":
                span = f"the training dates of {day_of(profile.least[index])} to {day_of(profile.most[index])}"
                cause = "The model extends its trend to them. Blank any placeholder dates, or train again."
            if field and field.form == "percent":
                cause = "Training wrote it with a percent sign: 45% is 0.45, and a plain 45 is 100 times that."
            yield f"is far outside {span} in {self._how_often(FAR, index)}. {cause}"
        # Where most training values are 0, more of them say little about a unit.
        is_mostly_small = 2 * profile.counts[NEAR_ZERO, index] > profile.rows or (field and field.form == "flag")
        if (
            not is_mostly_small
            and 2 * self._counts[NEAR_ZERO, index] > self._rows
            and self._is_unusual(NEAR_ZERO, index)
        ):
            yield f"is at or near 0, for {span}, in {self._how_often(NEAR_ZERO, index)}. Check its unit."
        if field and self._is_unusual(UNKNOWN, index):
            often, example = self._how_often(UNKNOWN, index), self._examples[index]
            if field.kind == "text":
                yield f"has no word known from training in {often}, such as '{example}'."
            else:
                yield f"has a category unseen in training in {often}, such as '{example}'."

    def _how_often(self, kind: int, index: int) -> str:
        count, profile = int(self._counts[kind, index]), self._profile
        usual = f", against {percent(profile.counts[kind, index] / profile.rows)} expected" if profile.rows else ""
        return f"{counted(count, 'row')} ({percent(count / self._rows)}{usual})"

    def _is_unusual(self, kind: int, index: int) -> bool:
        """Much more common than in training, and by Fisher's exact test not through chance."""
        count, usual, trained_on = self._counts[kind, index], self._profile.counts[kind, index], self._profile.rows
        if not trained_on:  # an old model, with nothing to compare with
            return bool(count == self._rows or (kind == UNKNOWN and count))
        share, usual_share = count / self._rows, usual / trained_on
        if share < min(2 * usual_share + LEAST_RISE, (1 + usual_share) / 2):
            return False
        if usual == 0 and share > 0.5:  # too few rows may be there for any test
            return True
        from scipy.stats import hypergeom

        chance = hypergeom.sf(count - 1, self._rows + trained_on, count + usual, self._rows)
        return bool(chance < FALSE_ALARM / len(self._profile.columns))
