"""Each setting against the baseline that most resembles it."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cache

import numpy as np

from rebalance.results.measures import MeasureColumn
from rebalance.results.naming import value_of
from rebalance.stats.paired import ALPHA, PairedTest, holm
from rebalance.verdict.differences import beats_guessing, difference_test, series
from rebalance.verdict.evidence import Context
from rebalance.verdict.likeness import resemblance

NO_TEST = "no test applies"


@dataclass(frozen=True)
class Comparison:
    setting: int  # positions in the context
    baseline: int
    mean: float
    baseline_mean: float
    test: PairedTest | None
    sign: int = 1  # of a difference that is an improvement
    has_skill: bool = True  # the setting ranks clearly better than guessing
    p_holm: float | None = None

    @property
    def gain(self) -> float:
        return self.sign * (self.mean - self.baseline_mean)

    @property
    def verdict(self) -> str:
        if self.test is None or self.p_holm is None:
            return NO_TEST
        if self.p_holm >= ALPHA or (self.gain > 0 and not self.has_skill):
            return "no clear difference"
        return "better" if self.gain > 0 else "worse"


def compare(context: Context, column: MeasureColumn, baselines: Sequence[int] | None = None) -> list[Comparison]:
    """Holm's correction runs over all the comparisons of the context."""
    values = column.compared(context.values(column.name))
    every_split = [[setting] * values.shape[1] for setting in range(len(values))]
    of_setting = cache(lambda setting: series(context, column, every_split[setting]))
    baselines = baselines or _default_baselines(context)
    results = []
    for setting in (index for index in range(len(values)) if index not in baselines):
        baseline = max(baselines, key=lambda other: resemblance(context, setting, other))
        pair = values[[setting, baseline]]
        pair = pair[:, np.isfinite(pair).all(axis=0)]
        mean, baseline_mean = pair.mean(axis=1).tolist() if pair.size else (np.nan, np.nan)
        test = difference_test(context, of_setting(setting), of_setting(baseline))
        could_win = test is not None and test.p < ALPHA
        has_skill = not could_win or beats_guessing(context, every_split[setting])
        results.append(Comparison(setting, baseline, mean, baseline_mean, test, column.sign, has_skill))
    adjusted = iter(holm([result.test.p for result in results if result.test]))
    return [replace(result, p_holm=next(adjusted)) if result.test else result for result in results]


def _default_baselines(context: Context) -> list[int]:
    """The settings to compare the others with, which are those without re-balancing.

    If there are none, or no others, the first balancing or else the first setting takes their place.
    """
    rows, first = context.settings, context.settings[0]
    plain = [i for i, row in enumerate(rows) if row.is_plain]
    like_first = [i for i, row in enumerate(rows) if value_of(row, "balancing") == value_of(first, "balancing")]
    return next((found for found in (plain, like_first) if 0 < len(found) < len(rows)), [0])
