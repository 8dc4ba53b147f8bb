"""Whether a model's held-out scores show that it ranks rows better than guessing."""

import numpy as np
from scipy import special

from rebalance.core import formulas
from rebalance.core.scored_labels import ScoredLabels
from rebalance.stats.intervals import placements
from rebalance.stats.paired import ALPHA
from rebalance.stats.shares import independent_rows


def lack_of_skill(held_out: ScoredLabels) -> str:
    """Why the scores show no skill, or nothing if AROC - 1/2 > z sqrt(v (1 / n + 1 / m)).

    That is the Mann-Whitney test at the level of a 95% interval. v is the variance of the rows' ranks, from 0 to 1,
    and n and m are what the rows of each class are worth as independent ones.
    """
    aroc, ranks, groups = formulas.aroc(held_out), placements(held_out.scores, held_out.scores), held_out.groups
    sizes = [
        independent_rows(ranks[rows], None if groups is None else groups[rows])
        for rows in (held_out.positive, ~held_out.positive)
    ]
    error = np.sqrt(ranks.var() * sum(1 / size for size in sizes))
    if aroc - 0.5 > special.ndtri(1 - ALPHA / 2) * error:
        return ""
    return f"On held-out rows, this model ranks no better than guessing could: its AROC is {aroc:.3f}."
