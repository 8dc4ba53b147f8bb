"""What one fit leaves behind."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any, TypeAlias

from rebalance.core.arrays import Floats
from rebalance.core.measures import TUNED, Measure
from rebalance.core.scored_labels import Scored, ScoredLabels

Values: TypeAlias = dict[str, Any]  # cells of runs.csv, by column
Points: TypeAlias = list[tuple[str, float, float, float | None]]  # series, x, y, value

KEPT_SCORES = "<scores>"  # listed among the measures of a fit whose scores are in the store


@dataclass(frozen=True)
class FitRecord:
    fit_id: str
    values: Values
    curves: Floats | None = None  # the ROC curve above the precision curve
    diagnostics: dict[str, Points] = field(default_factory=dict)
    measured: tuple[str, ...] = ()  # the identities of the measures in `values`, and KEPT_SCORES if it has them
    answer: Scored | None = None  # for each test row
    inner: Sequence[ScoredLabels] = ()  # with `answer` and inner folds: their rows joined, and then each fold's

    @classmethod
    def failure(cls, fit_id: str, note: str, known: Values | None = None) -> "FitRecord":
        return cls(fit_id, {**(known or {}), "status": "failed", "note": " ".join(note.split())[:300]})


def measured_names(
    measures: Sequence[Measure], *, own: bool = True, tuned: bool = True, error: bool = False
) -> set[str]:
    """The names under which the store of fits notes that a fit holds these measures.

    A measure has one name for its plain value, one for its tuned value and one for its standard error.
    """
    names = {m.identity for m in measures if own} | {m.identity + TUNED for m in measures if tuned and m.can_be_tuned}
    return names | {f"error_{m.identity}" for m in measures if error}
