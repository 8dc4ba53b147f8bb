"""A study's per-split results, arranged for paired comparison."""

from collections.abc import Sequence
from dataclasses import dataclass, field

import numpy as np

from rebalance.core.arrays import Floats, Mask
from rebalance.core.errors import RebalanceError, did_you_mean
from rebalance.results.columns import LABEL, Cells
from rebalance.results.files import SCORES_FILE
from rebalance.results.folder import StudyFolder
from rebalance.results.manifest import DatasetEntry
from rebalance.results.naming import COMPOSITES, group_by, key_of, label, matches, number, short_label, varying
from rebalance.results.traits import SettingRow
from rebalance.verdict.kept_scores import KeptScores, Picks, ScoredRows

ROW_TEST = "A difference is tested over the test rows, by a jackknife that keeps groups and runs of time whole."
DESIGNS = {
    "holdout": "Repeated splits share rows, so the t-test's variance is (1/J + n_test/n_train) var(d).",
    "k-fold": "The k folds share training rows, so the t-test's variance is (1/J + 1/(k - 1)) var(d).",
    "time": "Each period trains on those before it, so the t-test's variance is (1/J + mean n_test/n_train) var(d). "
    "That correction was derived for random splits, and is only a guide here.",
    "partitions": "The given folds share training rows, so the t-test's variance is (1/J + mean n_test/n_train) "
    "var(d). For k equal folds, that mean is 1/(k - 1).",
}


@dataclass(frozen=True)
class Context:
    """The settings that share one data set's splits, and so can be compared split by split."""

    name: str
    settings: list[SettingRow]  # summary rows
    runs: list[list[Cells]]  # by setting, then split
    axes: list[str]  # those that tell the settings apart
    overlap: float
    machine_axes: Sequence[str] = ()  # the machine's parameters and the preparation
    design: str = ""  # a sentence on the splits, and on how the test allows for them
    is_raced: bool = False
    kept: KeptScores | None = None
    positive_share: float = 1
    dataset: DatasetEntry | None = None
    _values: dict[str, Floats] = field(default_factory=dict, repr=False)

    def values(self, column: str) -> Floats:
        """A matrix of scores with a row per setting and a column per split. A failed fit is NaN."""
        if column not in self._values:
            self._values[column] = np.array([[number(run.get(column, "")) for run in runs] for runs in self.runs])
        return self._values[column]

    def picked(self, column: str, picks: Picks) -> Floats:
        """Each split's score, from the setting that `picks` names for that split."""
        return self.values(column)[picks, np.arange(len(picks))]

    def test_rows(self, picks: Picks) -> list[ScoredRows]:
        """Each split's test rows as those settings scored them. Empty unless the study kept all those scores."""
        return self.kept.of(picks) if self.kept else []

    @property
    def has_failures(self) -> Mask:
        return np.array([any(run.get("status") == "failed" for run in runs) for runs in self.runs])

    @property
    def fit_counts(self) -> tuple[int, int]:
        """The failed fits and all fits, also of draws that `runs` leaves out."""
        failed, total = (sum(int(row.get(count) or 0) for row in self.settings) for count in ("n_failed", "n_splits"))
        return failed, total

    def label(self, index: int) -> str:
        return short_label(self.settings[index], self.axes)


def contexts(study: StudyFolder) -> list[Context]:
    choices = study.choice_axes
    machine_axes = [
        axis for axis in choices if axis not in (LABEL, "machine", *study.manifest.traits.balancing_columns)
    ]
    data_axes = [axis for axis in study.axes if axis not in choices]
    runs_of = {key_of(runs[0], study.axes): runs for runs in group_by(study.runs, study.axes)}
    found = []
    for settings in group_by(study.summary, data_axes):
        runs = [sorted(runs_of.get(key_of(row, study.axes), []), key=lambda run: int(run["split"])) for row in settings]
        if any(len(of_setting) != int(row["n_splits"]) for of_setting, row in zip(runs, settings, strict=True)):
            raise RebalanceError(f"The tables in {study.path} do not match each other. Run the study again.")
        ratios = [number(r["n_test"]) / number(r["n_train"]) for of_setting in runs for r in of_setting if r["n_train"]]
        entry, numbers = study.dataset_entry(settings[0]), [row.summary_row for row in settings]
        shared = _compared_splits(runs, is_drawn=entry.independent_splits)
        overlap = 0.0 if entry.independent_splits or not ratios else float(np.mean(ratios))
        changing = varying(settings, choices)
        axes = [axis for axis in choices if axis in changing or axis in (LABEL, "mode", "ratio")]
        name = label(settings[0], [a for a in data_axes if a != "task"], study.manifest.simulated)
        if settings[0]["task"] != "positive":
            name += f", positive class {settings[0]['task']}"
        kept = KeptScores(study, numbers, shared) if (study.path / SCORES_FILE).exists() else None
        found.append(
            Context(
                name,
                settings,
                [[of_setting[split] for split in shared] for of_setting in runs],
                axes,
                overlap,
                machine_axes,
                _design(study, settings[0], overlap),
                "race" in study.manifest.spec,
                kept,
                entry.positives / entry.rows,
                entry,
            )
        )
    return found


def _compared_splits(runs: Sequence[Sequence[Cells]], *, is_drawn: bool) -> Sequence[int]:
    """The splits that all settings have. A draw on which every fit failed says nothing for or against any of them."""
    shared = range(min(map(len, runs)))
    usable = [split for split in shared if any(of_setting[split].get("status") != "failed" for of_setting in runs)]
    return usable if is_drawn and usable else shared


def locate_settings(study: StudyFolder) -> dict[tuple[str, ...], tuple[Context, int]]:
    """Each setting's context and its position there, by its key on the study's axes."""
    return {key_of(row, study.axes): (c, i) for c in contexts(study) for i, row in enumerate(c.settings)}


def _design(study: StudyFolder, row: SettingRow, overlap: float) -> str:
    kind = row.get("splits") or study.dataset_entry(row).splits[0].design
    if overlap == 0:
        return "Each split is an independent draw, so the test is the plain paired t-test."
    if (study.path / SCORES_FILE).exists():
        return f"{ROW_TEST} Where that cannot be done, and for a single score: {DESIGNS[kind]}"
    return DESIGNS[kind]


def select(rows: Sequence[SettingRow], conditions: Sequence[str], axes: Sequence[str]) -> list[int]:
    """The positions of the rows that meet every `axis=value`; one string may hold several, comma-separated."""
    positions = list(range(len(rows)))
    for condition in (part for text in conditions for part in text.split(",")):
        axis, equals, value = (part.strip() for part in condition.partition("="))
        if not equals or axis not in (*axes, *COMPOSITES):
            raise RebalanceError(f"'{condition}' is not axis=value, as in mode=cost. {did_you_mean(axis, axes)}")
        positions = [position for position in positions if matches(rows[position], axis, value)]
    return positions
