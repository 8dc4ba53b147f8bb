"""Paired tests of settings with Holm's correction, and the choice of the baseline for each setting."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from rebalance.results.measures import MeasureColumn
from rebalance.results.naming import value_of
from rebalance.stats.paired import ALPHA, PairedTest, holm
from rebalance.verdict.differences import Series, beats_guessing, difference_test, series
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
    def difference(self) -> float:
        return self.test.difference if self.test else self.mean - self.baseline_mean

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


def compare_pairs(column: MeasureColumn, pairs: Sequence[tuple[Context, int, int]]) -> list[Comparison]:
    """Test each setting against its baseline, over the splits that both have. Holm's correction runs over all pairs."""
    known: dict[tuple[int, int], Series] = {}

    def of_setting(context: Context, setting: int) -> Series:
        if (key := (id(context), setting)) not in known:
            known[key] = series(context, column, _every_split(context, setting))
        return known[key]

    results = []
    for context, setting, baseline in pairs:
        first, second = of_setting(context, setting), of_setting(context, baseline)
        both = np.array([first.values, second.values])
        both = both[:, np.isfinite(both).all(axis=0)]
        mean, baseline_mean = both.mean(axis=1).tolist() if both.size else (np.nan, np.nan)
        test = difference_test(context, first, second)
        results.append(Comparison(setting, baseline, mean, baseline_mean, test, column.sign))
    adjusted = iter(holm([result.test.p for result in results if result.test]))
    return [replace(result, p_holm=next(adjusted)) if result.test else result for result in results]


def compare(context: Context, column: MeasureColumn, baselines: Sequence[int] | None = None) -> list[Comparison]:
    """Each other setting of the context against the baseline that most resembles it."""
    baselines = baselines or _default_baselines(context)
    pairs = [
        (context, setting, max(baselines, key=lambda other: resemblance(context, setting, other)))
        for setting in range(len(context.settings))
        if setting not in baselines
    ]
    return [
        replace(result, has_skill=beats_guessing(context, _every_split(context, result.setting)))
        if result.test and result.test.p < ALPHA
        else result
        for result in compare_pairs(column, pairs)
    ]


def _every_split(context: Context, setting: int) -> list[int]:
    return [setting] * len(context.runs[setting])


def _default_baselines(context: Context) -> list[int]:
    """The settings to compare the others with, which are those without re-balancing.

    If there are none, or no others, the first balancing or else the first setting takes their place.
    """
    rows, first = context.settings, context.settings[0]
    plain = [i for i, row in enumerate(rows) if row.is_plain]
    like_first = [i for i, row in enumerate(rows) if value_of(row, "balancing") == value_of(first, "balancing")]
    return next((found for found in (plain, like_first) if 0 < len(found) < len(rows)), [0])
