"""What a worker is asked to do: some fits on one split."""

from dataclasses import dataclass, replace
from pathlib import Path

from rebalance.core.measures import Measure
from rebalance.features.preprocessing import Features
from rebalance.validation.method import Method
from rebalance.validation.race import Race
from rebalance.validation.splitters import Splitter


@dataclass(frozen=True)
class Job:
    fit_id: str
    features: Features
    method: Method
    diagnostics: tuple[str, ...] = ()


@dataclass(frozen=True)
class Unit:
    dataset: str  # its identity
    splitter: Splitter
    split: int
    imbalance: float | None
    nested: bool
    race: Race | None
    measures: tuple[Measure, ...]
    with_errors: tuple[Measure, ...]  # those that get the standard error of their test score
    keeps_scores: bool
    jobs: tuple[Job, ...]
    journal: Path | None = None  # the folder in which a race keeps its finished steps

    def halves(self) -> list["Unit"]:
        """Two units that share out the jobs. The list is empty if there is one job, or if the jobs race each other."""
        middle = len(self.jobs) // 2
        if self.race or not middle:
            return []
        return [replace(self, jobs=half) for half in (self.jobs[:middle], self.jobs[middle:])]
