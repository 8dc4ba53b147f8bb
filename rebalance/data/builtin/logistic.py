"""A generator whose true probabilities are known, and follow a logistic model."""

import numpy as np
from scipy import special

from rebalance.core.arrays import canonical_csr, share_of
from rebalance.core.errors import RebalanceError
from rebalance.core.seeds import generator
from rebalance.data.builtin.synthetic import MOST_GENERATED_ENTRIES
from rebalance.data.dataset import Dataset


def generate(*, rows: int, positive_share: float, columns: int, true_aroc: float, data_seed: int) -> Dataset:
    """Standard normal columns, each shifted by m for the positives, where d = m sqrt(columns) = sqrt(2) probit(aroc).

    By Bayes's rule, logit P(positive | x) = logit(share) + m sum(x) - d^2 / 2. No ranking beats that one's AROC.
    """
    n_pos = share_of(rows, positive_share)
    if rows * columns > MOST_GENERATED_ENTRIES:
        raise RebalanceError(
            f"logistic would exceed the limit of {MOST_GENERATED_ENTRIES:,} generated values. Lower rows or columns."
        )
    if n_pos in (0, rows):
        raise RebalanceError(
            f"logistic has one class only, with {rows:,} rows at a positive_share of {positive_share:g}."
        )
    positive = generator(data_seed, "labels").permutation(rows) < n_pos
    distance = np.sqrt(2) * special.ndtri(true_aroc)
    shift = distance / np.sqrt(columns)
    x = generator(data_seed, "columns").normal(size=(rows, columns)) + shift * positive[:, None]
    log_odds = special.logit(n_pos / rows) + shift * x.sum(axis=1) - distance**2 / 2
    return Dataset("logistic", "positive", canonical_csr(x), positive, simulated=True, truth=special.expit(log_odds))
