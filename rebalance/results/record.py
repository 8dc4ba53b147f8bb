"""What one fit leaves behind."""

from dataclasses import dataclass, field
from typing import Any, TypeAlias

from rebalance.core.arrays import Floats

Values: TypeAlias = dict[str, Any]  # cells of runs.csv, by column
Points: TypeAlias = list[tuple[str, float, float, float | None]]  # series, x, y, value


@dataclass(frozen=True)
class FitRecord:
    fit_id: str
    values: Values
    curves: Floats | None = None  # the ROC curve above the precision curve
    diagnostics: dict[str, Points] = field(default_factory=dict)

    @classmethod
    def failure(cls, fit_id: str, note: str, known: Values | None = None) -> "FitRecord":
        return cls(fit_id, {**(known or {}), "status": "failed", "note": " ".join(note.split())[:300]})
