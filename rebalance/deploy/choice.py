"""Choosing the setting of a spec that `fit` trains."""

from collections.abc import Mapping, Sequence
from pathlib import Path

from rebalance.analysis.evidence import contexts, select
from rebalance.analysis.selection import advise
from rebalance.core.errors import RebalanceError, listed
from rebalance.core.measures import DEFAULT_MEASURE
from rebalance.results.columns import TWINS, Cells, setting_columns
from rebalance.results.conflict import conflict
from rebalance.results.folder import SUMMARY, StudyFolder
from rebalance.results.measures import choose_column
from rebalance.results.naming import key_of, number, varying
from rebalance.study.describe import describe
from rebalance.study.plan import Plan


def choose(plan: Plan, conditions: Sequence[str], study_folder: Path) -> tuple[int, str]:
    """The position of the setting to train, and why it is that one."""
    columns = setting_columns(plan.cells)
    candidates = select(plan.cells, conditions, [*columns, "scale"])
    if not candidates:
        values = {axis: dict.fromkeys(filter(None, (c.get(axis) for c in plan.cells))) for axis in columns}
        offer = "; ".join(f"{a} {listed(values[a], 12)}" for a in columns if a not in TWINS and len(values[a]) > 1)
        raise RebalanceError(f"The spec has no setting with {', '.join(conditions)}. It has: {offer or 'one setting'}.")
    if len(candidates) == 1:
        return candidates[0], "the setting named" if conditions else "the spec's only setting"
    open_axes = varying([plan.cells[i] for i in candidates], [c for c in columns if c not in TWINS])
    last = plan.cells[candidates[-1]]
    example = ",".join(f"{axis}={last[axis]}" for axis in open_axes if last.get(axis))
    choices = f"{len(candidates)} settings differ in {listed(open_axes)}. Name one, as in --setting {example}"
    if not (study_folder / SUMMARY).exists():
        raise RebalanceError(f"{choices}; or run the study first, since {study_folder} has no results to choose by.")
    if len({plan.settings[i].source for i in candidates}) > 1:
        raise RebalanceError(f"{choices}. A model is for one data set and task.")
    study = StudyFolder(study_folder)
    if reason := conflict(study.manifest, describe(plan)):
        raise RebalanceError(
            f"The results in {study_folder} no longer apply: {reason}. Run the study again, or use --setting."
        )
    # An axis that only one side has must tell settings apart too, or an untried one could pass as tried.
    axes = [axis for axis in dict.fromkeys([*study.axes, *columns]) if axis not in TWINS]

    def key(row: Cells) -> tuple[str, ...]:
        return key_of({"scale": "none"} | row, axes)

    position = {key(plan.cells[i]): i for i in candidates}
    # The rows of a summary are dictionaries, so they are told apart by identity.
    tried = {id(row): position[key(row)] for row in study.summary if key(row) in position}
    chosen = _recommended(study, tried) if "nested" in study.manifest.spec else _highest(study, tried)
    if chosen is None:
        raise RebalanceError(f"{choices}; or run the study again, since {study_folder} has none of them.")
    return chosen


def _recommended(study: StudyFolder, tried: Mapping[int, int]) -> tuple[int, str] | None:
    """By inner scores alone. If the study has several seeds or imbalances, their favourites compete."""
    column = choose_column(study.manifest.measures, study.manifest.spec["nested"], prefer_tuned=True)
    favourites: dict[int, float] = {}
    for context in contexts(study):
        among = [index for index, row in enumerate(context.settings) if id(row) in tried]
        if advice := advise(context, column, among):
            index = advice.recommended.favourite
            favourites[tried[id(context.settings[index])]] = column.sign * context.values(column.inner)[index].mean()
    return (max(favourites, key=favourites.__getitem__), "the recommended setting") if favourites else None


def _highest(study: StudyFolder, tried: Mapping[int, int]) -> tuple[int, str] | None:
    mean = f"{DEFAULT_MEASURE.name}_mean"
    scored = [row for row in study.summary if id(row) in tried and row[mean]]
    if not scored:
        return None
    best = max(scored, key=lambda row: number(row[mean]))
    return tried[id(best)], f"the highest mean {DEFAULT_MEASURE.title} of {len(scored)} settings"
