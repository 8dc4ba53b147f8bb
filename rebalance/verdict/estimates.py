"""The 95% interval of the score that a study estimates for new rows."""

import numpy as np

from rebalance.core.arrays import Floats, Indices
from rebalance.core.measures import TopMeasure, built_in_measure
from rebalance.results.manifest import DatasetEntry
from rebalance.results.measures import MeasureColumn, MeasureEntry
from rebalance.stats.intervals import allow_for_unseen, mean_interval
from rebalance.stats.resamples import BLOCKS
from rebalance.stats.shares import Interval
from rebalance.verdict.evidence import Context


def estimate_interval(context: Context, column: MeasureColumn, picks: Indices, scores: Floats) -> Interval | None:
    """The interval of the mean of `scores`, which the picks got in their splits. None where nothing shows its width."""
    errors = context.picked(f"error_{column.name}", picks)
    if len(picks) == 1 and np.isnan(errors[0]):
        return None
    interval, measure = mean_interval(scores, context.overlap, np.nan_to_num(errors)), column.measure
    extremes = _extremes(measure, context.positive_share)
    if extremes and context.dataset:
        size = _sample_size(context, context.dataset, measure, picks)
        interval = allow_for_unseen(interval, float(scores.mean()), size, extremes)
    low, high = interval
    if high - low < 1e-12:
        return None
    if measure.needs_probability and column.sign < 0:  # a loss, or a distance
        return max(low, 0), high
    least, most = extremes if extremes and not measure.needs_probability else (-np.inf, np.inf)
    return max(low, least), min(high, most)


def _extremes(measure: MeasureEntry, positive_share: float) -> Interval | None:
    """About where the measure would lie if every positive were judged wrongly, or rightly. None if that is unknown."""
    if measure.is_share:
        return 0, 1
    if measure.name == "mcc":
        return -1, 1
    return (0, positive_share) if measure.shrinks_with_positives and built_in_measure(measure.name) else None


def _sample_size(context: Context, data: DatasetEntry, measure: MeasureEntry, picks: Indices) -> float:
    """About how many independent test rows the measure rests on. For most, those are the rarer class's."""
    # A row counts once, however many splits test it, unless each split draws its rows afresh.
    per_split = np.min([[np.mean(splits.test_pos), np.mean(splits.test_neg)] for splits in data.splits], axis=0)
    in_data = np.inf if data.independent_splits else [data.positives, data.rows - data.positives]
    positives, negatives = np.minimum(len(picks) * per_split, in_data).tolist()
    size = negatives if measure.name == "specificity" else min(positives, negatives)
    if isinstance(top := built_in_measure(measure.name), TopMeasure) and not top.of_positives:
        size = (positives + negatives) * min(1, top.size / (100 if top.is_percentage else per_split.sum()))
    if data.grouped:
        # Groups are dealt evenly into blocks, so if some block is without the class, the others count its groups.
        wanted, kept = measure.name != "specificity", context.test_rows(picks)
        blocks = {
            b for rows in kept if rows.blocks is not None for b in np.unique(rows.blocks[rows.positive == wanted])
        }
        if 0 < len(blocks) < BLOCKS:
            return min(size, len(blocks))
    return size
