"""Warning of the cells of one row that are unlike any in training, where they move its score.

One row has no distribution to compare. The words do not depend on the row, so that Python shows each warning once.
"""

import numpy as np

from rebalance.core.arrays import Floats, dense, has_no_entry
from rebalance.model.drift.check import MOST_WARNINGS, moves_risk, training_range
from rebalance.model.profile import GAP, UNKNOWN
from rebalance.model.trained_model import TrainedModel


class RowWatch:
    def __init__(self, model: TrainedModel) -> None:
        layout, profile = model.layout, model.record.profile
        self._model, self._typical, self._starts = model, dense(model.record.typical)[0], layout.starts[:-1]
        is_used = np.array([not field.is_empty and field.width > 0 for field in layout.fields])
        self._numbers = np.flatnonzero(profile.has_numbers(layout) & is_used)
        self._low = np.minimum(profile.low, profile.least)[self._numbers]
        self._high = np.maximum(profile.high, profile.most)[self._numbers]
        self._allows_gaps = (profile.counts[GAP, self._numbers] > 0) | (not profile.rows)
        # Where training had rare categories, an unseen one is expected.
        has_categories = np.array([bool(field.categories) for field in layout.fields])
        self._closed = np.flatnonzero(has_categories & (profile.counts[UNKNOWN] == 0))
        self._number_columns = self._starts[self._numbers]
        self._closed_spans = np.column_stack([layout.starts[self._closed], layout.starts[self._closed + 1]])

    def warnings(self, row: Floats, score: float, amount: float) -> list[str]:
        values, is_unseen = row[self._number_columns], has_no_entry(row, self._closed_spans)
        is_usual = ((values >= self._low) & (values <= self._high)) | (np.isnan(values) & self._allows_gaps)
        suspects = [*self._numbers[~is_usual].tolist(), *self._closed[is_unseen].tolist()]
        return [self._words(row, i) for i in suspects[:MOST_WARNINGS] if self._matters(row, i, score, amount)]

    def _matters(self, row: Floats, index: int, score: float, amount: float) -> bool:
        field, start, repaired = self._model.layout.fields[index], self._starts[index], row.copy()
        span = slice(start, start + (field.width if field.categories else 1))
        repaired[span] = self._typical[span]
        # A gap is filled with the usual value, so what it hides cannot be measured. The column's importance stands in.
        if np.isnan(row[start]):
            return self._model.record.is_driver(field.name)
        return field.has_trend or moves_risk(self._model, np.append(score, self._model.scores(repaired[None])), amount)

    def _words(self, row: Floats, index: int) -> str:
        field = self._model.layout.fields[index]
        if field.categories:
            return f"Column '{field.name}' has a category or a gap that training never had, which moves the score."
        if np.isnan(row[self._starts[index]]):
            return f"Column '{field.name}' is missing, as it never was in training. Check how the row was made."
        span, cause = training_range(self._model, index)
        return f"Column '{field.name}' is far outside {span}. {cause}"
