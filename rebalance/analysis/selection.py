"""Nested selection: does choosing among re-balanced settings beat choosing among plain ones?

In each split, each side picks its setting by cross-validation on the training rows, and only that pick
is scored on the test rows. So neither estimate is the lucky best of a grid.
"""

from dataclasses import dataclass

import numpy as np

from rebalance.analysis.evidence import Context
from rebalance.analysis.statistics import ALPHA, PairedTest, corrected_t_test
from rebalance.core.arrays import Floats
from rebalance.core.ranking import THRESHOLD_METRICS
from rebalance.results.naming import is_unbalanced


@dataclass(frozen=True)
class Side:
    favourite: int  # the setting with the best mean inner score
    test_scores: Floats  # of each split's own pick

    @property
    def estimate(self) -> float:
        return float(self.test_scores.mean())


@dataclass(frozen=True)
class Advice:
    rebalanced: Side
    baseline: Side
    test: PairedTest | None

    @property
    def difference(self) -> float:
        return self.rebalanced.estimate - self.baseline.estimate

    @property
    def beats_baseline(self) -> bool:
        return self.test is not None and self.test.p < ALPHA and self.difference > 0

    @property
    def recommended(self) -> Side:
        return self.rebalanced if self.beats_baseline else self.baseline


def outer_column(metric: str) -> str:
    """In a nested study, threshold measures are taken at the threshold that the training rows chose."""
    return f"{metric}_tuned" if metric in THRESHOLD_METRICS else metric


def advise(context: Context, metric: str) -> Advice | None:
    """None unless the context has usable settings on both sides."""
    inner, outer = context.values(f"inner_{metric}"), context.values(outer_column(metric))
    usable = np.isfinite(inner + outer).all(axis=1)
    plain = np.array([is_unbalanced(row) for row in context.settings])
    sides = []
    for members in (np.flatnonzero(usable & ~plain), np.flatnonzero(usable & plain)):
        if len(members) == 0:
            return None
        picks = members[inner[members].argmax(axis=0)]
        favourite = int(members[inner[members].mean(axis=1).argmax()])
        sides.append(Side(favourite, outer[picks, np.arange(len(picks))]))
    rebalanced, baseline = sides
    return Advice(
        rebalanced, baseline, corrected_t_test(rebalanced.test_scores - baseline.test_scores, context.overlap)
    )
