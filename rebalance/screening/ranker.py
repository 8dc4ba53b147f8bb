"""The one ranker behind `rank` and `screen`. It prepares a pool once, and then learns from any labels."""

from dataclasses import dataclass

import numpy as np

from rebalance.core.arrays import Floats, Indices
from rebalance.screening.pool import Pool
from rebalance.screening.recipes import recipes_for


@dataclass(frozen=True)
class Order:
    scores: Floats  # of every row of the pool's matrix
    telling_stems: frozenset[str] = frozenset()  # those that raise a score most


class Ranker:
    def __init__(self, pool: Pool, search: str = "") -> None:
        self._recipe = recipes_for(pool.dataset, None, has_negatives=True)[0]
        self._x = self._recipe.preparation.fitted(pool.dataset)[1]

    def order(self, states: Indices) -> Order:
        """`states` has a state for each row of the pool's matrix. While none is positive, the search decides."""
        if not (states > 0).any():
            return Order(np.zeros(len(states)))
        return Order(self._recipe.fit(self._x, states).scores(self._x))
