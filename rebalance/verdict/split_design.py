"""How a study kept its test rows from its training rows, and why."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, Literal

from rebalance.results.folder import StudyFolder
from rebalance.results.manifest import DRAWS
from rebalance.results.traits import SettingRow
from rebalance.verdict.wording import clipped

MOST_NAME_WORDS = 4
UNCHOSEN = {
    "random": "No time column, group column or test file was chosen, so the rows were split at random.",
    "group": "The study names groups, so each group stays on one side of every split.",
    "time": "The study names a time column, so each split tests on later rows than it trains on.",
    "test": "The test rows were given, so no split was drawn.",
    "draws": "The study is a simulation, so each draw has new training rows and new test rows.",
}


@dataclass(frozen=True)
class SplitDesign:
    design: Literal["random", "group", "time", "test", "draws"]
    column: str | None = None
    reason: str = ""  # a clause, if `advise` chose the design itself
    has_copies: bool = False

    @property
    def why(self) -> str:
        return f"{self.reason[0].upper()}{self.reason[1:]}." if self.reason else UNCHOSEN[self.design]

    @property
    def values(self) -> dict[str, str | None]:
        return {"design": self.design, "column": self.column, "why": self.why}

    @property
    def words(self) -> str:
        """The design as a sentence without its full stop, so that the reason can follow."""
        by = f" (by '{clipped(self.column, MOST_NAME_WORDS)}')" if self.column else ""
        return {
            "random": "Tested on rows held back at random" + ", with repeated rows kept together" * self.has_copies,
            "group": f"Tested on whole groups{by} held back from training",
            "time": f"Tested on later rows{by} than it learnt from",
            "test": "Tested on the separate test rows that were given",
            "draws": "Tested on new rows in each draw",
        }[self.design]


def split_design(study: StudyFolder, row: SettingRow) -> SplitDesign:
    """The design of the splits behind that row of the summary."""
    entry, spec = study.dataset_entry(row), study.manifest.spec
    splits = next((found for found in entry.splits if found.design == row.get("splits")), entry.splits[0])
    reason = entry.split_reason.strip().rstrip(".")
    if splits.design == "time":
        return SplitDesign("time", entry.time or _stated(spec, "splits", "time"), reason)
    if splits.design == DRAWS:
        return SplitDesign("draws")
    is_given = splits.design == "partitions" or (splits.design == "holdout" and splits.train is None)
    if is_given and not entry.independent_splits:
        return SplitDesign("test", None, reason)
    if entry.group or (entry.grouped and not entry.copies):
        return SplitDesign("group", entry.group or _stated(spec, "dataset", "group"), reason)
    return SplitDesign("random", None, reason, bool(entry.copies))


def _stated(spec: Mapping[str, Any], section: str, key: str) -> str | None:
    """The column that the spec gives for that key, if it gives one and the same throughout."""
    sections = [block.get(section) or [] for block in (spec, *(spec.get("grids") or ()))]
    entries = [entry for found in sections for entry in (found if isinstance(found, list) else [found])]
    names = {str(entry[key]) for entry in entries if isinstance(entry, dict) and entry.get(key) is not None}
    return names.pop() if len(names) == 1 else None
