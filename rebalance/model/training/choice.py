"""Choosing the setting of a spec that `fit` trains."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from rebalance.core.errors import RebalanceError, listed
from rebalance.results.columns import RATIO_COLUMNS, setting_columns
from rebalance.results.conflict import conflict, read_differently
from rebalance.results.files import SUMMARY
from rebalance.results.folder import StudyFolder
from rebalance.results.naming import key_of, number, varying
from rebalance.results.traits import SettingRow
from rebalance.study.plan.plan import Plan
from rebalance.study.run.describe import describe, stored_description
from rebalance.verdict.evidence import contexts, select
from rebalance.verdict.reliability import Reliability, reliability
from rebalance.verdict.rivals import has_skill
from rebalance.verdict.selection import advise, blend_members, favourite


@dataclass(frozen=True)
class ChosenSetting:
    position: int  # among the plan's settings
    reason: str
    members: Sequence[int] = ()  # of a blend
    reported: Reliability | None = None  # what the study's report says of the recommendation
    warnings: Sequence[str] = ()
    is_useless: bool = False  # the study's verdict was not to rely on a model


def choose(plan: Plan, conditions: Sequence[str], study_folder: Path, *, is_new_data: bool = False) -> ChosenSetting:
    """With `is_new_data`, the plan is on another file than the study, whose choice is meant all the same."""
    columns = setting_columns(plan.cells)
    candidates = select(plan.cells, conditions, [*columns, "scale"])
    if not candidates:
        values = {axis: dict.fromkeys(filter(None, (c.get(axis) for c in plan.cells))) for axis in columns}
        offer = "; ".join(
            f"{a} {listed(values[a], 12)}" for a in columns if a not in RATIO_COLUMNS and len(values[a]) > 1
        )
        raise RebalanceError(f"The spec has no setting with {', '.join(conditions)}. It has: {offer or 'one setting'}.")
    if len(candidates) == 1 and not plan.cells[candidates[0]].blend_members:
        return ChosenSetting(candidates[0], "the setting named" if conditions else "the spec's only setting")
    open_axes = varying([plan.cells[i] for i in candidates], [c for c in columns if c not in RATIO_COLUMNS])
    last = plan.cells[candidates[-1]]
    example = ",".join(f"{axis}={last[axis]}" for axis in open_axes if last.get(axis))
    choices = f"{len(candidates)} settings differ in {listed(open_axes)}. Name one, as in --setting {example}"
    if not (study_folder / SUMMARY).exists():
        raise RebalanceError(f"{choices}; or run the study first, since {study_folder} has no results to choose by.")
    if len({plan.settings[i].source for i in candidates}) > 1:
        raise RebalanceError(f"{choices}. A model is for one data set and task.")
    study = StudyFolder(study_folder)
    description = describe(plan)
    stored = stored_description(plan, description, study_folder)
    if not is_new_data and (reason := conflict(stored, description)):
        raise RebalanceError(
            f"The results in {study_folder} no longer apply: {reason}. Run the study again; or, to train its choice "
            "on the rows as they are now, name their file with --data."
        )
    # The spec may have gained or lost an axis since the study ran. Without it, an untried setting could pass as tried.
    axes = [axis for axis in dict.fromkeys([*study.axes, *columns]) if axis not in RATIO_COLUMNS]
    if is_new_data:  # its name differs, and so may the defaults that follow from its columns
        axes = [axis for axis in axes if varying(study.summary, [axis]) or varying(plan.cells, [axis])]

    def key(row: SettingRow) -> tuple[str, ...]:
        return key_of(row.with_cells({"scale": row.get("scale", "none")}), axes)

    position = {key(cells): i for i, cells in enumerate(plan.cells)}
    # Both map a row of the summary to the position of its setting in the plan.
    tried = {row.summary_row: position[key(row)] for row in study.summary if key(row) in position}
    allowed = {row: place for row, place in tried.items() if place in set(candidates)}
    if "nested" in study.manifest.spec:
        prefers_simplest = plan.loaded.spec.recommend == "simplest" and not conditions
        chosen = _recommended(study, tried, allowed, prefers_simplest=prefers_simplest)
        if chosen and conditions:
            chosen = replace(chosen, reason="the best of the settings named", reported=None)
    else:
        chosen = _best_mean(study, allowed)
    if chosen is None:
        raise RebalanceError(f"{choices}; or run the study again, since {study_folder} has none of them.")
    if is_new_data:
        return replace(chosen, reported=None, is_useless=False)
    warnings = [
        f"{reading} The setting was chosen under the earlier reading, and is trained under today's. "
        "To choose afresh, run the study again."
        for reading in read_differently(stored, description)
    ]
    return replace(chosen, warnings=warnings)


def _recommended(
    study: StudyFolder, tried: Mapping[int, int], allowed: Mapping[int, int], *, prefers_simplest: bool
) -> ChosenSetting | None:
    """The setting that the study recommends, which its inner scores alone decide.

    If the study has several seeds or imbalances, the best settings of each compete.
    """
    column = study.main_column()
    found = []
    for context in contexts(study):
        rows, advice = context.settings, advise(context, column, prefers_simplest=prefers_simplest)
        best = favourite(context, column, [index for index, row in enumerate(rows) if row.summary_row in allowed])
        if best is None or advice is None:
            continue
        (index, quality), reported = best, None
        # Without its test rows, a study has only a few splits to judge by, and may miss a skill that is plain.
        is_useless = bool(context.test_rows(advice.recommended.picks)) and not has_skill(context, advice, column)
        if rows[advice.recommended.favourite].summary_row in allowed:
            index, reported = advice.recommended.favourite, reliability(context, advice.recommended)
        members = blend_members(context, column, [i for i, row in enumerate(rows) if row.summary_row in tried], index)
        positions = [tried[rows[member].summary_row] for member in members]
        reason = "the best model that was tried" if is_useless else "the recommended model"
        chosen = ChosenSetting(tried[rows[index].summary_row], reason, positions, reported, is_useless=is_useless)
        found.append((quality, chosen))
    return max(found, key=lambda pair: pair[0])[1] if found else None


def _best_mean(study: StudyFolder, tried: Mapping[int, int]) -> ChosenSetting | None:
    column = study.main_column()
    mean = f"{column.name}_mean"
    scored = [row for row in study.summary if row.summary_row in tried and row[mean]]
    if not scored:
        return None
    quality = column.sign * column.compared(np.array([number(row[mean]) for row in scored]))
    reason = f"the {'highest' if column.sign > 0 else 'best'} mean {column.title} of {len(scored)} settings"
    return ChosenSetting(tried[scored[int(quality.argmax())].summary_row], reason)
