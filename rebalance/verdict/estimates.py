"""The 95% interval of the score that a study estimates for new rows."""

import numpy as np

from rebalance.core.arrays import Floats, Indices
from rebalance.core.measures import Measure, TopMeasure, built_in_measure
from rebalance.core.scored_labels import ScoredLabels
from rebalance.results.manifest import DatasetEntry
from rebalance.results.measures import MeasureColumn, MeasureEntry
from rebalance.stats.intervals import allow_for_unseen, cross_validated_reach, mean_interval
from rebalance.stats.paired import ALPHA
from rebalance.stats.periods import Periods
from rebalance.stats.resamples import BLOCKS, jackknife_error, standard_error
from rebalance.stats.shares import Interval
from rebalance.verdict.differences import as_measured, series
from rebalance.verdict.evidence import Context

# With fewer test periods a forecast is very wide, so they are cut into this many. Cutting further would make it too
# narrow, since neighbouring parts of a period are alike.
FEWEST_PERIODS = 4
RESAMPLES = 100  # of each period, whose errors are then pooled
THOROUGH_SPLITS = 10  # that `advise` draws at its highest effort
MUCH_NARROWER = 0.75  # times the width


def estimate_interval(context: Context, column: MeasureColumn, picks: Indices, scores: Floats) -> Interval | None:
    """The interval around the mean of `scores`, which the picks got in their splits. None if nothing shows its width.

    For a table with a time it is a forecast for another period, however the rows were split.
    """
    if _design(context) == "time":
        reach = _reach_of_periods(context, column, picks, scores)
    else:
        reach = _reach_of_rows(context, column, picks, scores, len(picks))
        reach = reach and max(reach, _reach_across_periods(context, column, picks))
    return None if reach is None else _around(context, column, picks, float(scores.mean()), reach)


def effort_would_narrow(context: Context, column: MeasureColumn, picks: Indices, scores: Floats) -> bool:
    """Whether the splits of `advise --effort thorough` would narrow the interval much.

    More splits bring no new rows or periods. They help only where the splits' models differ much from each other.
    """
    if not context.is_raced or _design(context) != "k-fold" or _reach_across_periods(context, column, picks):
        return False
    widths = []
    for splits in (len(picks), THOROUGH_SPLITS):
        reach = _reach_of_rows(context, column, picks, scores, splits)
        interval = None if reach is None else _around(context, column, picks, float(scores.mean()), reach)
        widths.append(interval[1] - interval[0] if interval else 0)
    return widths[1] < MUCH_NARROWER * widths[0]


def _design(context: Context) -> str:
    return context.settings[0].get("splits") or (context.dataset.splits[0].design if context.dataset else "")


def _reach_of_rows(
    context: Context, column: MeasureColumn, picks: Indices, scores: Floats, splits: int
) -> float | None:
    """Half the interval's width, if there were that many splits. Without kept scores, only their spread shows it."""
    if (
        len(picks) > 1
        and (kept := series(context, column, picks)).left_out is not None
        and kept.blocks_with_positives > 1
    ):
        error, of_splits = jackknife_error(kept.left_out), float(scores.var(ddof=1)) / len(picks)
        # More splits average out what the models add to the spread, and leave the rows' part as it is.
        of_splits = error**2 + (of_splits - error**2) * len(picks) / splits
        return cross_validated_reach(error, of_splits, context.overlap, kept.blocks_with_positives - 1)
    errors = context.picked(f"error_{column.name}", picks)
    if len(picks) == 1 and np.isnan(errors[0]):
        return None
    low, high = mean_interval(scores, context.overlap, np.nan_to_num(errors))
    return (high - low) / 2


def _reach_across_periods(context: Context, column: MeasureColumn, picks: Indices) -> float:
    """As `_reach_of_periods`, where every split tests on rows of all periods. It is 0 without a time.

    A period's score is the mean over the splits, weighted by its rows of the rarer class in each.
    """
    measure, kept = built_in_measure(column.measure.name), context.test_rows(picks)
    if not (measure and kept and kept[0].periods is not None):
        return 0
    left_out, found = series(context, column, picks).left_out, dict[int, list[tuple[float, int]]]()
    for rows, scored in zip(kept, as_measured(context, column, measure, picks), strict=False):
        assert rows.periods is not None
        for period in np.unique(rows.periods).tolist():
            part = scored.subset(rows.periods == period)
            if size := min(part.positive.sum(), (~part.positive).sum()):
                found.setdefault(period, []).append((measure(part), size))
    if left_out is None or len(found) < 2:
        return 0
    means = [
        np.average(values, weights=sizes) for values, sizes in (zip(*pairs, strict=True) for pairs in found.values())
    ]
    variance = jackknife_error(left_out) ** 2
    return Periods.of_scores(column.compared(np.array(means)), variance * len(means)).reach(variance, ALPHA / 2)


def _reach_of_periods(context: Context, column: MeasureColumn, picks: Indices, scores: Floats) -> float | None:
    """Half the width of the prediction interval for another period."""
    measure = built_in_measure(column.measure.name)
    if measure and (shorter := _shorter_periods(context, column, measure, picks)):
        scores = column.compared(np.array([measure(rows) for rows in shorter]))
        errors = np.array([standard_error(measure, rows, RESAMPLES) for rows in shorter])
    else:
        errors = context.picked(f"error_{column.name}", picks)
    if len(scores) == 1 and np.isnan(errors[0]):
        return None
    # Where the sampling error is unknown, the whole spread counts as change between periods.
    within = float(np.mean(np.nan_to_num(errors) ** 2))
    return Periods.of_scores(scores, within).reach(within / len(scores), ALPHA / 2)


def _shorter_periods(context: Context, column: MeasureColumn, measure: Measure, picks: Indices) -> list[ScoredLabels]:
    """The test rows in FEWEST_PERIODS or more runs of time, if they allow that. Empty without kept scores."""
    periods = []
    by_split = zip(context.test_rows(picks), as_measured(context, column, measure, picks), strict=False)
    for split, (rows, scored) in enumerate(by_split):
        if rows.blocks is None:
            return []
        periods += _runs(scored, rows.blocks, max(1, (FEWEST_PERIODS + split) // len(picks)))
    return periods


def _runs(scored: ScoredLabels, blocks: Indices, count: int) -> list[ScoredLabels]:
    """Up to `count` runs of whole blocks, each with both classes, and with about equal numbers of the rarer one."""
    rarer = np.bincount(blocks, min(scored.positive, ~scored.positive, key=np.count_nonzero))
    middles = (np.cumsum(rarer) - rarer / 2) / rarer.sum()
    run = np.minimum((middles * count).astype(int), count - 1)[blocks]
    runs = [scored.subset(run == number) for number in np.unique(run)]
    return (
        runs if count == 1 or all(0 < rows.positive.mean() < 1 for rows in runs) else _runs(scored, blocks, count - 1)
    )


def _around(context: Context, column: MeasureColumn, picks: Indices, estimate: float, reach: float) -> Interval | None:
    """The interval, widened for kinds of row that the sample missed, and kept within the measure's range."""
    interval, measure = (estimate - reach, estimate + reach), column.measure
    extremes = _extremes(measure, context.positive_share)
    if extremes and context.dataset:
        size = _sample_size(context, context.dataset, measure, picks)
        interval = allow_for_unseen(interval, estimate, size, extremes)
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
    if measure.name in ("mcc", "kappa"):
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
