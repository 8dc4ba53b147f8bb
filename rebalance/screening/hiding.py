"""Hiding known positives in the pool, to choose a recipe and to show how far down they come."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np
from scipy import sparse
from scipy.sparse import csgraph

from rebalance.core.arrays import Floats, Indices, Matrix, row_hashes
from rebalance.data.cells.text import presence_matrix
from rebalance.screening.known import POSITIVE, UNKNOWN
from rebalance.screening.pool import Pool
from rebalance.screening.recipes import Preparation, Recipe

FEWEST_TO_HIDE, MOST_TURNS = 5, 10
MOST_POOL_ROWS = 5000  # that the positives are hidden among; more would cost time and tell no more
LEAST_STANDARD_ERRORS = 1.5  # by which a recipe must beat the default


@dataclass(frozen=True)
class Hidden:
    """A depth is the share of the pool that came above a hidden positive, with half of those that tied."""

    depths: Floats  # recipes by known positives
    units: Indices  # positives with the same number are copies, or of one group
    turns: Indices  # those with the same number were hidden together

    def best(self, judges: np.ndarray | None = None) -> int:
        """The position of the recipe to use, judged by the positives in `judges`, or by all.

        It is the one that gains most over the default, among those whose gain is clear. If none is, it is the default.
        """
        kept = np.ones(len(self.units), bool) if judges is None else judges
        gains = np.column_stack(
            [(self.depths[0] - self.depths)[:, self.units == unit].mean(axis=1) for unit in np.unique(self.units[kept])]
        )
        means, errors = gains.mean(axis=1), gains.std(axis=1, ddof=1) / np.sqrt(gains.shape[1])
        return int(np.where(means > LEAST_STANDARD_ERRORS * errors, means, 0).argmax())

    def honest_depths(self) -> Floats:
        """Each positive's depth under the recipe that the other turns choose, so that the choice cannot flatter it."""
        chosen = [self.best(self.turns != turn) for turn in range(self.turns.max() + 1)]
        return self.depths[np.array(chosen)[self.turns], np.arange(len(self.turns))]


def units_of(pool: Pool) -> Indices:
    """A number for each known positive. One that stayed in training would give away its copy, or its group."""
    hashes = row_hashes(pool.dataset.without_ngrams().x[pool.states == POSITIVE]).tolist()
    groups = pool.groups or [""] * len(hashes)
    links, _ = presence_matrix(
        [f"row {row}", *([f"group {group}"] if group else [])] for row, group in zip(hashes, groups, strict=True)
    )
    # The graph joins each positive to a node for its row, and to one for its group.
    graph = sparse.block_array([[None, links], [links.T, None]])
    components = csgraph.connected_components(graph, directed=False)[1][: len(hashes)]
    return np.unique(components, return_inverse=True)[1]


def hide_in_turn(pool: Pool, recipes: Sequence[Recipe], prepared: Mapping[Preparation, Matrix]) -> Hidden:
    """A hidden positive joins the pool, and so trains as a negative, just as an unknown positive does."""
    units = units_of(pool)
    turns = np.random.default_rng(0).permutation(units.max() + 1)[units] % MOST_TURNS
    rows = with_pool_sample(pool.states, MOST_POOL_ROWS)
    states, depths = pool.states[rows], np.empty((len(recipes), len(units)))
    for index, recipe in enumerate(recipes):
        x = prepared[recipe.preparation][rows]
        for turn in range(turns.max() + 1):
            hidden = np.flatnonzero(turns == turn)  # the known positives are the first rows
            scores = recipe.fit(x, np.where(np.isin(np.arange(len(rows)), hidden), UNKNOWN, states)).scores(x)
            of_pool = np.sort(scores[states == UNKNOWN])
            below = sum(np.searchsorted(of_pool, scores[hidden], side) for side in ("left", "right")) / 2
            depths[index, hidden] = 1 - below / len(of_pool)
    return Hidden(depths, units, turns)


def with_pool_sample(states: Indices, most: int) -> Indices:
    """All known rows, and at most that many random rows of the pool."""
    of_pool = np.random.default_rng(0).permutation(np.flatnonzero(states == UNKNOWN))[:most]
    return np.sort(np.append(np.flatnonzero(states != UNKNOWN), of_pool))
