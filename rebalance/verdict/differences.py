"""Testing a difference in scores: over the test rows where they are kept, and otherwise over the splits."""

from dataclasses import dataclass

import numpy as np

from rebalance.core.arrays import Floats, Indices
from rebalance.core.measures import AROC, Measure, built_in_measure
from rebalance.core.scored_labels import ScoredLabels
from rebalance.results.measures import MeasureColumn, MeasureEntry
from rebalance.stats.paired import ALPHA, PairedTest, corrected_t_test, row_test
from rebalance.stats.resamples import BLOCKS, without_blocks
from rebalance.verdict.evidence import Context
from rebalance.verdict.kept_scores import Picks


@dataclass(frozen=True)
class Series:
    """A score in each split, as `MeasureColumn.compared` gives it."""

    values: Floats
    # Their mean with each block of test rows left out, and the blocks that hold a positive. None without kept scores.
    left_out: Floats | None = None
    blocks_with_positives: int = 0


def series(context: Context, column: MeasureColumn, picks: Picks) -> Series:
    values = context.picked(column.name, picks)
    # Draws share no test rows, so their kept scores would add nothing to the test.
    if context.dataset and context.dataset.independent_splits and not np.isnan(values).all():
        return Series(column.compared(values))
    measure, rows = built_in_measure(column.measure.name), context.test_rows(picks)
    if measure is None or not (by_split := as_measured(context, column, measure, picks)):
        return Series(column.compared(values))
    if np.isnan(values).all():  # the tables lack this measure
        values = np.array([measure(scored) for scored in by_split])
    blocks = [of_split.blocks for of_split in rows if of_split.blocks is not None]
    if len(blocks) < len(rows):
        return Series(column.compared(values))
    left_out = np.mean([column.compared(_left_out(measure, *pair)) for pair in zip(by_split, blocks, strict=True)], 0)
    with_positives = np.concatenate([of_rows[r.positive] for r, of_rows in zip(by_split, blocks, strict=True)])
    return Series(column.compared(values), left_out[np.unique(np.concatenate(blocks))], len(np.unique(with_positives)))


def as_measured(context: Context, column: MeasureColumn, measure: Measure, picks: Picks) -> list[ScoredLabels]:
    """Each split's test rows, with the column's threshold and probabilities. Empty if the kept scores lack those."""
    by_split = [rows.scored(calibrated=column.tuned) for rows in context.test_rows(picks)]
    if not by_split or (measure.needs_probability and any(scored.probabilities is None for scored in by_split)):
        return []
    if measure.needs_threshold and column.tuned:
        thresholds = context.picked(f"threshold_{measure.name}", picks)
        return [scored.at(threshold) for scored, threshold in zip(by_split, thresholds, strict=True)]
    return by_split


def _left_out(measure: Measure, scored: ScoredLabels, blocks: Indices) -> Floats:
    """Where a block holds all of one class, nothing can be measured without it, and the split's score stands."""
    values = np.full(BLOCKS, measure(scored))
    for block, rest in without_blocks(scored, blocks, from_counts=measure.from_counts):
        values[block] = measure(rest)
    return values


def difference_test(context: Context, first: Series, second: Series) -> PairedTest | None:
    """The test of the first score less the second, over the splits that both have. None if no test applies."""
    differences = first.values - second.values
    if first.left_out is None or second.left_out is None:
        return corrected_t_test(differences[np.isfinite(differences)], context.overlap)
    return row_test(differences, first.left_out - second.left_out, first.blocks_with_positives - 1)


def beats_guessing(context: Context, picks: Picks) -> bool:
    """Whether the model is clearly better than chance.

    This goes by AROC, since a model that cannot rank owes any other score to its threshold or to luck.
    """
    found = series(context, MeasureColumn(MeasureEntry.of(AROC), tuned=False), picks)
    chance = Series(np.full(len(picks), 0.5), None if found.left_out is None else np.full(len(found.left_out), 0.5))
    test = difference_test(context, found, chance)
    return bool(np.nanmean(found.values) > 0.5 and (test is None or test.p < ALPHA))
