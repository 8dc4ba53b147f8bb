"""The one ranker behind `rank` and `screen`. It prepares a pool once, and then learns from any labels."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass

import numpy as np

from rebalance.core.arrays import Floats, Indices, Matrix
from rebalance.core.errors import RebalanceError
from rebalance.data.cells.text import WHAT_WORDS_ARE
from rebalance.features.preprocessing import Preprocessor
from rebalance.learners.models import Fit, LinearModel
from rebalance.screening.known import POSITIVE, UNKNOWN
from rebalance.screening.pool import Pool
from rebalance.screening.recipes import Preparation, Recipe, recipes_for
from rebalance.solvers.threads import single_threaded

MOST_TRAINING_ROWS = 200_000  # of the pool
MOST_TELLING_STEMS = 30


@dataclass(frozen=True)
class Order:
    scores: Floats  # of every row of the pool's matrix
    telling_stems: frozenset[str] = frozenset()  # those that raise a score most


class Ranker:
    def __init__(self, pool: Pool, search: str = "") -> None:
        self.pool, self.recipes = pool, recipes_for(pool)
        self._prepared: dict[Preparation, tuple[Preprocessor, Matrix]] = {}
        self._searched = _searched(pool, search) if search.strip() else None

    def prepared(self, recipe: Recipe) -> tuple[Preprocessor, Matrix]:
        if recipe.preparation not in self._prepared:
            self._prepared[recipe.preparation] = recipe.preparation.fitted(self.pool)
        return self._prepared[recipe.preparation]

    def fit(self, recipe: Recipe, states: Indices) -> tuple[Fit, Floats]:
        """The recipe's machine for those states, and its score for every row."""
        x, rows = self.prepared(recipe)[1], with_pool_sample(states, MOST_TRAINING_ROWS)
        with self.fitting():
            fit = recipe.fit(x if len(rows) == x.shape[0] else x[rows], states[rows])
            return fit, fit.scores(x)

    @contextmanager
    def fitting(self) -> Iterator[None]:
        try:
            with single_threaded(), np.errstate(all="ignore"):
                yield
        except (ValueError, ArithmeticError) as error:
            raise RebalanceError(f"{self.pool.table.path}: the fit failed: {error}.") from error

    def order(self, states: Indices) -> Order:
        """`states` has a state for each row of the pool's matrix. While none is positive, the search decides.

        After that, the search counts as one more positive: with k of them, its scores are added at 1 / k of the spread
        of the machine's.
        """
        positives, searched = int((states == POSITIVE).sum()), self._searched
        if not positives or not (states == UNKNOWN).any():
            return searched or Order(np.zeros(len(states)))
        fit, scores = self.fit(self.recipes[0], states)
        telling = self._telling_stems(fit, states)
        if searched is None:
            return Order(scores, telling)
        weight = (scores.std() or 1) / (searched.scores.std() or 1) / positives
        return Order(scores + weight * searched.scores, telling | searched.telling_stems)

    def _telling_stems(self, fit: Fit, states: Indices) -> frozenset[str]:
        """The stems that add most to the positives' scores, beyond what they add to the other rows'."""
        words = self.pool.words
        if words is None or not isinstance(fit.model, LinearModel):
            return frozenset()
        is_positive = states == POSITIVE
        lead = words.tfidf.T @ np.where(is_positive, 1 / is_positive.sum(), -1 / (~is_positive).sum())
        has_counts = self.recipes[0].preparation.has_counts
        gains = lead.clip(0) * (fit.model.weights[len(fit.model.weights) - len(lead) :] if has_counts else 1)
        # A stem that no unread record has could never be marked.
        gains[words.is_stop_word | (words.tfidf.T @ (states == UNKNOWN) == 0)] = 0
        best = np.argsort(-gains, kind="stable")[:MOST_TELLING_STEMS]
        return frozenset(words.stems[place] for place in best if gains[place] > 0)


def _searched(pool: Pool, search: str) -> Order:
    """The rows by the inner product of their tf-idf with the search's."""
    if pool.words is None:
        raise RebalanceError(
            f"{pool.table.path} has no free text to search. Name its column with `text`, or start from known "
            "records with `target` or `like`."
        )
    weights = pool.words.of_search(search)
    if not weights.any():
        raise RebalanceError(
            f"No record of {pool.table.path} has a word of the search '{search}', leaving aside words such as 'the'. "
            f"{WHAT_WORDS_ARE} Check the spelling, or search for other words."
        )
    return Order(pool.words.tfidf @ weights, frozenset(pool.words.stems[place] for place in np.flatnonzero(weights)))


def with_pool_sample(states: Indices, most: int) -> Indices:
    """All known rows, and at most that many random rows of the pool."""
    of_pool = np.random.default_rng(0).permutation(np.flatnonzero(states == UNKNOWN))[:most]
    return np.sort(np.append(np.flatnonzero(states != UNKNOWN), of_pool))
