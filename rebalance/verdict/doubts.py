"""What could make a study's estimate wrong. Each doubt is one short sentence, and the gravest comes first."""

from collections.abc import Iterator, Sequence

import numpy as np

from rebalance.core.errors import counted
from rebalance.core.measures import AROC
from rebalance.results.manifest import DatasetEntry
from rebalance.results.measures import MeasureColumn
from rebalance.verdict.differences import beats_guessing
from rebalance.verdict.drivers import one_column_doubt
from rebalance.verdict.evidence import Context
from rebalance.verdict.rivals import Rival
from rebalance.verdict.row_length import length_doubt
from rebalance.verdict.selection import Recommendation

FEW_TESTED_POSITIVES = 30
NO_SKILL = "No model ranks the rows clearly better than guessing."


def comparison_doubts(context: Context, entry: DatasetEntry) -> list[str]:
    """The doubts about a study that compares settings and recommends none."""
    scores = context.values(AROC.name)
    means = np.nansum(scores, axis=1) / np.maximum(np.isfinite(scores).sum(axis=1), 1)
    # One setting's test can fail by its spread alone, so every setting above chance gets its turn.
    hopeful = (int(index) for index in np.argsort(-means) if means[index] > 0.5)
    is_useful = any(beats_guessing(context, [index] * scores.shape[1]) for index in hopeful)
    return [*entry.doubts, *([NO_SKILL] if means.any() and not is_useful else []), *_failure_doubt(context)]


def _failure_doubt(context: Context) -> Iterator[str]:
    failed, total = context.fit_counts
    if failed:
        worst = max(context.settings, key=lambda row: int(row["n_failed"]))
        yield (
            f"{failed:,} of {total:,} fits failed, and up to {worst['n_failed']} of a setting's {worst['n_splits']}. "
            "Each comparison rests on the splits that both of its sides finished."
        )


def advice_doubts(
    context: Context,
    entry: DatasetEntry,
    advice: Recommendation,
    column: MeasureColumn,
    rivals: Sequence[Rival],
    *,
    has_skill: bool,
) -> list[str]:
    """The doubts that the data raised, and then those from the study's own results."""
    found = [*entry.doubts, *one_column_doubt(entry.drivers)] if has_skill else [NO_SKILL, *entry.doubts]
    if entry.simulated:
        found.append("The data is simulated, so the score says nothing about real rows.")
    if (tested := _tested_positives(entry)) < FEW_TESTED_POSITIVES:
        found.append(f"The test rests on only {counted(tested, 'positive')}, so the score is rough.")
    if has_skill:
        found += filter(None, [length_doubt(context, entry, advice)])
        found += _choice_doubts(context, advice, column, rivals)
    return list(dict.fromkeys([*found, *_fit_doubts(context, advice)]))


def _tested_positives(entry: DatasetEntry) -> int:
    """A positive counts once however many splits test it, unless each split draws its rows afresh."""
    tested = min(round(float(np.mean(splits.test_pos)) * splits.repeats) for splits in entry.splits)
    return tested if entry.independent_splits else min(tested, entry.positives)


def _choice_doubts(
    context: Context, advice: Recommendation, column: MeasureColumn, rivals: Sequence[Rival]
) -> Iterator[str]:
    interval, chance = advice.recommended.interval, column.measure.chance
    if interval and chance is not None and interval[0] <= chance <= interval[1]:
        yield "The score is so uncertain that its interval reaches down to guessing."
    if ahead := [rival.kind for rival in rivals if rival.standing == "ahead"]:
        yield f"The training rows chose this model, but another ({ahead[0]}) did clearly better on the test rows."


def _fit_doubts(context: Context, advice: Recommendation) -> Iterator[str]:
    statuses = [[run.get("status") for run in runs] for runs in context.runs]
    failed, total = context.fit_counts
    if failed:
        yield f"{failed:,} of {total:,} trial fits failed, so a better model may have been missed."
    if any(statuses[pick][split] == "uncertified" for split, pick in enumerate(advice.recommended.picks)):
        yield "The training of this model stopped short of a proven optimum, so its score may change."
