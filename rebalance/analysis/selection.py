"""Nested selection: which setting to use, and whether re-balanced settings beat their plain twins.

In each split, a setting is picked by cross-validation on the training rows, and only that pick is scored on
the test rows. So no estimate is the lucky best of a grid.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from rebalance.analysis.evidence import Context
from rebalance.analysis.likeness import are_twins, same_kind
from rebalance.analysis.statistics import ALPHA, PairedTest, corrected_t_test
from rebalance.core.arrays import Floats
from rebalance.results.measures import MeasureColumn
from rebalance.results.naming import is_plain


@dataclass(frozen=True)
class Side:
    """Some settings, and what choosing among them achieves."""

    members: Sequence[int]
    favourite: int  # the one with the best mean inner score
    test_scores: Floats  # of each split's own pick

    @property
    def estimate(self) -> float:
        return float(self.test_scores.mean())


@dataclass(frozen=True)
class Contest:
    rebalanced: Side
    baseline: Side
    test: PairedTest | None
    sign: int  # of a difference that is an improvement

    @property
    def difference(self) -> float:
        return self.rebalanced.estimate - self.baseline.estimate

    @property
    def beats_baseline(self) -> bool:
        return self.test is not None and self.test.p < ALPHA and self.sign * self.difference > 0


@dataclass(frozen=True)
class Advice:
    recommended: Side
    contest: Contest | None  # None if no re-balanced setting has a plain twin
    unmatched: int  # the number of settings that took no part in the contest


def advise(context: Context, column: MeasureColumn, among: Sequence[int] | None = None) -> Advice | None:
    """None if every setting, or every one of `among`, has a failed fit."""
    inner, outer = column.sign * context.values(column.inner), context.values(column.name)
    offered = range(len(inner)) if among is None else among
    usable = [index for index in offered if np.isfinite(inner[index] + outer[index]).all()]
    # Plain settings go first, so that they win ties.
    usable.sort(key=lambda index: not is_plain(context.settings[index]))
    if not usable:
        return None

    def side(members: Sequence[int]) -> Side:
        picks = np.take(members, inner[members].argmax(axis=0))
        return Side(members, members[inner[members].mean(axis=1).argmax()], outer[picks, np.arange(len(picks))])

    rebalanced, baseline = _like_for_like(context, usable)
    if not rebalanced:
        return Advice(side(usable), None, len(usable))
    sides = side(rebalanced), side(baseline)
    contest = Contest(
        *sides, corrected_t_test(sides[0].test_scores - sides[1].test_scores, context.overlap), column.sign
    )
    beaten = set() if contest.test is None else set(baseline if contest.beats_baseline else rebalanced)
    recommended = side([index for index in usable if index not in beaten])
    return Advice(recommended, contest, len(usable) - len(rebalanced) - len(baseline))


def _like_for_like(context: Context, usable: Sequence[int]) -> tuple[list[int], list[int]]:
    """The re-balanced settings that have a plain twin, and the plain settings of the same kinds at any C."""
    plain = [index for index in usable if is_plain(context.settings[index])]
    others = [index for index in usable if not is_plain(context.settings[index])]
    rebalanced = [index for index in others if any(are_twins(context, index, other) for other in plain)]
    return rebalanced, [index for index in plain if any(same_kind(context, index, other) for other in rebalanced)]
