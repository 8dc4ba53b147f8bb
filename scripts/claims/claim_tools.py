"""What the two papers' claim lists share."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from rebalance.results.folder import StudyFolder
from rebalance.results.naming import group_by, matches
from rebalance.stats.paired import PairedTest, corrected_t_test


@dataclass(frozen=True)
class Claim:
    source: str
    statement: str  # with the rule that decides it, where the paper's words leave room
    figure: str
    holds: bool
    likely_reason: str = ""  # shown if it does not hold
    on_stand_in: bool = False
    over_draws: str = ""  # the same rule's figure and outcomes over several draws of the stand-in
    on_yeast: str = ""  # the same rule's figure and outcome on the real yeast screens

    @property
    def verdict(self) -> str:
        if self.on_stand_in:
            return "needs the real AHR data"
        return "**reproduced**" if self.holds else f"**not reproduced**. {self.likely_reason}".strip()


class Study:
    """Looks up one metric of a shipped study by setting. `only` keeps a part of its settings."""

    def __init__(self, results: Path, name: str, metric: str = "aroc", **only: object) -> None:
        self.folder, self.metric = StudyFolder(results / name), metric
        self.rows = _matching(self.folder.summary, only)

    def values(self, axis: str) -> list[str]:
        return list(dict.fromkeys(row[axis] for row in self.rows if row[axis]))

    def column(self, name: str, **where: object) -> np.ndarray:
        return np.array([float(row[name]) for row in _matching(self.rows, where)])

    def means(self, **where: object) -> np.ndarray:
        """The mean of every matching setting, in the spec's order."""
        return self.column(f"{self.metric}_mean", **where)

    def splits(self, **where: object) -> np.ndarray:
        """One setting's score in each split. Only the summary's rows know a joined axis such as `method`."""
        (setting,) = _matching(self.rows, where)
        cells = {axis: setting[axis] for axis in self.folder.axes}
        return np.array([float(row[self.metric]) for row in _matching(self.folder.runs, cells)])

    def test(self, differences: np.ndarray) -> PairedTest | None:
        run = self.folder.runs[0]
        independent = self.folder.manifest.datasets[0].independent_splits
        return corrected_t_test(differences, 0 if independent else int(run["n_test"]) / int(run["n_train"]))


class MeanOver(Study):
    """A study of many tasks or draws, seen as one whose figures are their means."""

    def __init__(self, results: Path, name: str, axis: str) -> None:
        super().__init__(results, name)
        self.axis = axis

    def values(self, axis: str) -> list[str]:
        return ["mean"] if axis == self.axis else super().values(axis)

    def column(self, name: str, **where: object) -> np.ndarray:
        parts = group_by(_matching(self.rows, where), [self.axis])
        return np.mean([[float(row[name]) for row in rows] for rows in parts], axis=0)


def _matching(rows: Iterable[Mapping[str, str]], where: dict[str, object]) -> list[Mapping[str, str]]:
    found = [row for row in rows if all(matches(row, axis, str(value)) for axis, value in where.items())]
    if not found:
        raise LookupError(f"no setting has {where}")
    return found


def span(values: Iterable[float], form: str = ".2f") -> str:
    ends = (format(end(list(values)), form) for end in (min, max))
    return " to ".join(dict.fromkeys(ends))


def each(values: Iterable[float], form: str = ".2f") -> str:
    return ", ".join(format(value, form) for value in values)


def tally(conditions: np.ndarray) -> str:
    return f"{np.count_nonzero(conditions)} of {np.size(conditions)}"
