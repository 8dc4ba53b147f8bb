"""Hiding known positives in the pool, to choose a recipe and to show how far down they come."""

from dataclasses import dataclass

import numpy as np
from scipy import sparse
from scipy.sparse import csgraph

from rebalance.core.arrays import Floats, Indices, Mask, row_hashes
from rebalance.data.cells.text import presence_matrix
from rebalance.screening.known import POSITIVE, UNKNOWN
from rebalance.screening.pool import Pool
from rebalance.screening.ranker import Ranker, with_pool_sample
from rebalance.stats.intervals import placements

FEWEST_TO_HIDE, MOST_FOLDS = 5, 10
MOST_POOL_ROWS = 5000  # hiding the positives among more rows would cost time and tell no more
LEAST_STANDARD_ERRORS = 1.5  # by which a recipe must beat the default


@dataclass(frozen=True)
class Hidden:
    """A depth is the share of the pool that came above a hidden positive, with half of those that tied."""

    depths: Floats  # a row for each recipe, and a column for each known positive
    units: Indices  # positives with the same number are copies, or of one group
    folds: Indices  # those with the same number were hidden together

    def best(self, among: Mask | None = None) -> int:
        """The position of the recipe to use, judged by the positives in `among`, or by all.

        It is the one that gains most over the default, among those whose gain is clear. If none is, it is the default.
        """
        kept = np.ones(len(self.units), bool) if among is None else among
        gains = np.column_stack(
            [(self.depths[0] - self.depths)[:, self.units == unit].mean(axis=1) for unit in np.unique(self.units[kept])]
        )
        means, errors = gains.mean(axis=1), gains.std(axis=1, ddof=1) / np.sqrt(gains.shape[1])
        return int(np.where(means > LEAST_STANDARD_ERRORS * errors, means, 0).argmax())

    def cross_validated_depths(self) -> Floats:
        """Each positive's depth under the recipe that the other folds choose, so that the choice cannot flatter it."""
        chosen = [self.best(self.folds != fold) for fold in range(self.folds.max() + 1)]
        return self.depths[np.array(chosen)[self.folds], np.arange(len(self.folds))]


def units_of(pool: Pool) -> Indices:
    """A number for each known positive, which it shares with its copies and with the rest of its group.

    Those are hidden together, since one that stayed in training would give the others away.
    """
    hashes = row_hashes(pool.dataset.without_ngrams().x[pool.states == POSITIVE]).tolist()
    groups = pool.groups or [""] * len(hashes)
    links, _ = presence_matrix(
        [f"row {row}", *([f"group {group}"] if group else [])] for row, group in zip(hashes, groups, strict=True)
    )
    # The graph joins each positive to a node for its row, and to one for its group.
    graph = sparse.block_array([[None, links], [links.T, None]])
    components = csgraph.connected_components(graph, directed=False)[1][: len(hashes)]
    return np.unique(components, return_inverse=True)[1]


def hide_in_turn(ranker: Ranker) -> Hidden:
    """A hidden positive joins the pool, and so trains as a negative, just as an unknown positive does."""
    pool, recipes = ranker.pool, ranker.recipes
    units = units_of(pool)
    folds = np.random.default_rng(0).permutation(units.max() + 1)[units] % MOST_FOLDS
    rows = with_pool_sample(pool.states, MOST_POOL_ROWS)
    states, depths = pool.states[rows], np.empty((len(recipes), len(units)))
    for index, recipe in enumerate(recipes):
        x = ranker.prepared(recipe)[1][rows]
        for fold in range(folds.max() + 1):
            hidden = np.flatnonzero(folds == fold)  # the known positives are the first rows
            with ranker.fitting():
                scores = recipe.fit(x, np.where(np.isin(np.arange(len(rows)), hidden), UNKNOWN, states)).scores(x)
            depths[index, hidden] = 1 - placements(scores[hidden], scores[states == UNKNOWN])
    return Hidden(depths, units, folds)
