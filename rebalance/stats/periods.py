"""How far a figure may lie, in another period of time, from its value over the periods that were seen."""

from dataclasses import dataclass

import numpy as np
from scipy import special

from rebalance.core.arrays import Floats, Indices, Mask


@dataclass(frozen=True)
class Periods:
    """How a figure differs between some periods."""

    count: int
    variance: float  # of the periods' true values, and so without their sampling error
    concentration: float  # the sum of their squared weights in the figure, which is 1 / count for equal ones

    @classmethod
    def of_scores(cls, scores: Floats, sampling_variance: float) -> "Periods":
        """For the scores of equal periods, which each have that sampling variance."""
        seen = float(scores.var(ddof=1)) if len(scores) > 1 else 0.0
        return cls(len(scores), _between(seen, sampling_variance), 1 / len(scores))

    @classmethod
    def of_hits(cls, hits: Mask, periods: Indices, size: float, weights: Floats | None = None) -> "Periods":
        """For a share p of `size` independent rows, with variances in units of p (1 - p)."""
        weights = np.ones(len(hits)) if weights is None else weights
        totals, found = np.bincount(periods, weights), np.bincount(periods, weights * hits)
        totals, found = totals[totals > 0], found[totals > 0]
        share, parts, count = found.sum() / totals.sum(), totals / totals.sum(), len(totals)
        concentration = float(parts @ parts)
        if concentration >= 1 or not 0 < share < 1:
            return cls(count, 0.0, concentration)
        seen = float(parts @ (found / totals - share) ** 2 / (share * (1 - share) * (1 - concentration)))
        return cls(count, min(_between(seen, (count - 1) / (size * (1 - concentration))), 1), concentration)

    def reach(self, sampling_variance: float, risk: float) -> float:
        """min(t_{k-2} sqrt(T + E), t_{k-1} sqrt((k + 1) E)): another period lies beyond it with a chance of `risk`.

        T is the variance between the k periods. E is that of the figure over all of them, of which `sampling_variance`
        is the rows' part. The first term is the prediction interval of Higgins, Thompson and Spiegelhalter. The second
        is the classical one, for a further period with its sampling error. The true value needs no more than that, and
        with three periods it is far less. Student's t keeps at least one degree of freedom.
        """
        of_mean = sampling_variance + self.variance * self.concentration
        of_true, of_seen = (-special.stdtrit(max(self.count - lost, 1), risk) for lost in (2, 1))
        return float(min(of_true * np.sqrt(self.variance + of_mean), of_seen * np.sqrt((self.count + 1) * of_mean)))


def _between(seen: float, by_chance: float) -> float:
    """s^2 / (s + 2 v): the true variance, if s is seen where sampling alone would give v (Hartung and Makambi).

    The usual max(0, s - v) is 0 whenever a few periods happen to agree, and its interval then misses too often.
    """
    return seen**2 / (seen + 2 * by_chance) if seen else 0.0
