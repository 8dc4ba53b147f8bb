"""The standard error of a median."""

import numpy as np
from scipy import special

from rebalance.core.arrays import Floats


def median_error(values: Floats) -> float:
    """Maritz and Jarrett's sqrt(sum w_i (x_(i) - sum w_j x_(j))^2), for n independent values.

    w_i = I(i / n) - I((i - 1) / n), where I is the Beta((n + 1) / 2, (n + 1) / 2) distribution function. For odd n,
    that is the chance that a bootstrap sample has the i-th smallest value as its median.
    """
    ordered, half = np.sort(values), (len(values) + 1) / 2
    weights = np.diff(special.betainc(half, half, np.linspace(0, 1, len(values) + 1)))
    return float(np.sqrt(weights @ (ordered - weights @ ordered) ** 2))
