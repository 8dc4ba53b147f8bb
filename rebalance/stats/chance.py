"""The G-test of whether two shares differ by more than chance."""

from typing import Any

import numpy as np
from scipy.special import xlogy


def g_statistic(count: Any, rows: Any, usual_count: Any, usual_rows: Any) -> Any:
    """G = 2 sum O log(O / E) over the 2 x 2 table of observed and expected counts, for numbers or arrays."""
    total = np.maximum(rows + usual_rows, 1)
    share = (count + usual_count) / total

    def log_likelihood(hits: Any, trials: Any, chance: Any) -> Any:
        return xlogy(hits, chance) + xlogy(trials - hits, 1 - chance)

    apart = log_likelihood(count, rows, count / np.maximum(rows, 1))
    apart = apart + log_likelihood(usual_count, usual_rows, usual_count / np.maximum(usual_rows, 1))
    return 2 * (apart - log_likelihood(count + usual_count, rows + usual_rows, share))


def is_beyond_chance(g: Any, level: float) -> Any:
    """exp(-G / 2) < level. The left side bounds the p-value of the chi-squared law with one degree of freedom."""
    return g > -2 * np.log(level)
