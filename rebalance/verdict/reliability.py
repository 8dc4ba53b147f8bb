"""Calibration and lift of the recommended procedure, from its scores of the test rows."""

from dataclasses import dataclass

import numpy as np

from rebalance.core import formulas
from rebalance.core.arrays import Floats
from rebalance.core.scored_labels import ScoredLabels
from rebalance.verdict.evidence import Context
from rebalance.verdict.selection import Side

SHARES = np.array([0.005, 0.01, 0.02, 0.03, 0.05, 0.075, 0.1, 0.15, 0.2, 0.3, 0.5, 0.75, 1])
HEADLINE = int(np.searchsorted(SHARES, 0.05))  # the share that sentences quote
MOST_BINS, LEAST_EXPECTED = 8, 5  # positives in a bin


@dataclass(frozen=True)
class Reliability:
    prevalence: float  # among the rows that were scored
    found: Floats  # the share of positives in the top SHARES of rows, over all splits
    predicted: Floats  # each bin's mean probability
    observed: Floats  # its share of positives
    sizes: Floats

    @property
    def lift(self) -> Floats:
        return self.found / SHARES


def reliability(context: Context, side: Side) -> Reliability | None:
    """The lift and calibration of that choice on the test rows. None unless the study kept its scores."""
    by_split = [rows.scored(calibrated=True) for rows in context.test_rows(side.picks)]
    probabilities = [scored.probabilities for scored in by_split if scored.probabilities is not None]
    if not probabilities:
        return None
    label = np.concatenate([scored.positive for scored in by_split]).astype(float)
    found = np.average(list(map(found_in_top, by_split)), axis=0, weights=[scored.cuts.n_pos for scored in by_split])
    return Reliability(float(label.mean()), found, *calibration_bins(np.concatenate(probabilities), label))


def found_in_top(scored: ScoredLabels) -> Floats:
    """The share of all positives in each of the top SHARES of rows."""
    rows, n_pos = len(scored.scores), scored.cuts.n_pos
    return np.array([formulas.positives_in_top(scored, share * rows) / n_pos for share in SHARES])


def calibration_bins(probability: Floats, label: Floats) -> tuple[Floats, Floats, Floats]:
    """Bins that each expect as many positives. Bins of equal width would leave all but the lowest nearly empty."""
    levels, position = np.unique(probability, return_inverse=True)
    expected = np.cumsum(np.bincount(position) * levels)
    count = int(np.clip(expected[-1] // LEAST_EXPECTED, 1, MOST_BINS))
    bin_of_level = np.minimum(expected / max(expected[-1], 1e-300) * count, count - 1).astype(int)
    bins = np.unique(bin_of_level, return_inverse=True)[1][position]  # numbered again, so that none is empty
    sizes = np.bincount(bins).astype(float)
    return np.bincount(bins, probability) / sizes, np.bincount(bins, label) / sizes, sizes
