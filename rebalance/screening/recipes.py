"""The hSVMs that `rank` chooses between, and training one on known rows and a pool.

All are `hsvm2` under the mode `weight`. At the balance B = 1 only positives count. At B = 0 the pool, taken as
negatives, weighs as much as they do. As C falls to 0, the weights become (1 + B) / 2 times the mean positive row
less (1 - B) / 2 times the mean of the others.
"""

from dataclasses import dataclass, replace

import numpy as np
from scipy import sparse

from rebalance.core.arrays import Indices, Matrix, is_dense_enough
from rebalance.data.cells.text import CHARACTERS
from rebalance.data.dataset import Dataset
from rebalance.features.preprocessing import Features, Preprocessor, fit_preprocessor
from rebalance.features.scaling import is_binary
from rebalance.learners import LEARNERS
from rebalance.learners.models import Fit
from rebalance.sampling.ratios import Weight
from rebalance.screening.known import NEGATIVE, POSITIVE, UNKNOWN
from rebalance.screening.pool import Pool
from rebalance.validation import trainer
from rebalance.validation.fold import Fold
from rebalance.validation.method import Method

WIDE_COLUMNS = 500  # a mostly empty matrix with this many columns is prepared like text
LEAST_COST, LANDMARKS = 0.01, 100
NON_TEXT_WEIGHT = 0.15  # by default, a row's words are scaled to a norm of 1, and its other columns to about this
LEAST_NEGATIVE_WEIGHT, NEGATIVE_SHARE, ALL_NEGATIVES_SHARE = 10, 0.01, 0.25
TEXT_COST = 3  # C for each known positive, on free text
BLOCK_NORM = 0.5**0.5  # of the words' presence and of their counts, so that together they have a norm of 1
BALANCE_WORDS = {
    1: "the known positives alone",
    1 / 3: "the known positives against the pool at half their weight",
    0: "the known positives against the whole pool at equal weight",
}


@dataclass(frozen=True)
class Preparation:
    features: Features
    other_columns: float | None = None  # the norm of the columns that are not text, if the rows have both kinds
    has_counts: bool = False

    def fitted(self, pool: Pool) -> tuple[Preprocessor, Matrix]:
        """The preparation, fitted on every row. It uses no label, and the pool's rows are the ones to be ranked.

        With counts, the matrix has a further column for each stem, after those that the preprocessor gives.
        """
        dataset = pool.dataset
        preprocessor, x = fit_preprocessor(dataset, np.arange(len(dataset.positive)), self.features)
        if self.other_columns is None and not self.has_counts:
            return preprocessor, x
        is_word = preprocessor.encoder.extended(dataset.is_word, of_gaps=False)[preprocessor.columns]
        others = sum(not field.terms for field in dataset.fields)
        factors = np.where(
            is_word, BLOCK_NORM if self.has_counts else 1, (self.other_columns or 1) / np.sqrt(others or 1)
        )
        x = sparse.csr_matrix(x)
        x = sparse.csr_matrix((x.data * factors[x.indices], x.indices, x.indptr), x.shape)
        if self.has_counts and pool.words:
            x = sparse.hstack([x, BLOCK_NORM * pool.words.tfidf], format="csr")
        return replace(preprocessor, spread=preprocessor.spread / factors), x


@dataclass(frozen=True)
class Recipe:
    preparation: Preparation
    kernel: str = "linear"
    balance: float = 1 / 3
    cost_per_positive: float = 1  # C for each known positive after the first

    def cost(self, positives: int) -> float:
        """C = max(0.01, cost_per_positive (k - 1)), for k known positives.

        A close fit to one or two rows would learn what is peculiar to them.
        """
        return max(LEAST_COST, self.cost_per_positive * (positives - 1))

    def fit(self, x: Matrix, states: Indices) -> Fit:
        positive = states == POSITIVE
        weights = np.where(states == NEGATIVE, negative_weight(states), 1.0)
        dataset = Dataset("", "", x, positive, weights=weights if (states == NEGATIVE).any() else None)
        kernel = {} if self.kernel == "linear" else {"kernel": self.kernel, "gamma": "scale", "landmarks": LANDMARKS}
        learner = LEARNERS["hsvm2"].with_values({**kernel, "C": self.cost(int(positive.sum()))})
        rows = np.arange(len(states))
        fold = Fold(dataset, rows, rows[:0], None, seed=0)
        try:
            return trainer.train(fold, Method(learner, Weight("weight", (self.balance,))))
        finally:
            fold.release()

    def in_words(self, positives: int) -> str:
        features, others = self.preparation.features, self.preparation.other_columns
        keys = [
            f"kernel {self.kernel}",
            f"weight {self.balance:.2g}",
            f"C {self.cost(positives):g}",
            f"scale {features.scale}",
        ]
        on = ", on character n-grams" if features.terms == CHARACTERS else ""
        on += ", on the presence and counts of words" if self.preparation.has_counts else ""
        if others is not None:
            on += f", with {'little' if others < 1 else 'equal'} weight on the columns beside the text"
        return f"{BALANCE_WORDS[self.balance]}{on} (hsvm2, {', '.join(keys)})"


def negative_weight(states: Indices) -> float:
    """The number of pool rows that one known negative counts as: min(max(10, U / 100), 1 + U / 4N).

    Here U rows are unknown and N are negative. Rejected rows were at the top, so they resemble the positives. Many of
    them at full weight would push the last, unusual positives to the very end.
    """
    unknown, negatives = int((states == UNKNOWN).sum()), int((states == NEGATIVE).sum())
    of_few = max(LEAST_NEGATIVE_WEIGHT, NEGATIVE_SHARE * unknown)
    return min(of_few, 1 + ALL_NEGATIVES_SHARE * unknown / max(negatives, 1))


def recipes_for(pool: Pool) -> list[Recipe]:
    """The default comes first. Character n-grams are a candidate if the matrix holds them."""
    dataset, terms = pool.dataset, pool.terms
    texts = sum(bool(field.terms) for field in dataset.fields)
    is_mixed = texts < len(dataset.fields)
    is_wide = dataset.x.shape[1] >= WIDE_COLUMNS and not is_dense_enough(dataset.x)
    on_ranks = Features("quantile", binary="keep", gaps="mark")
    if texts:
        features = replace(on_ranks, scale="tfidf", terms=terms)
        has_counts = pool.words is not None and terms != CHARACTERS
        usual = Preparation(features, NON_TEXT_WEIGHT if is_mixed else None, has_counts)
        default = Recipe(usual, cost_per_positive=TEXT_COST if has_counts else 1)
        others = [Recipe(replace(usual, other_columns=1))] if is_mixed else []
        if terms is None and dataset.is_ngram.any():
            others.append(Recipe(replace(usual, features=replace(features, terms=CHARACTERS), has_counts=False)))
    elif is_wide and all(field.is_one_number for field in dataset.fields):
        # Values other than 0 and 1 may be weighted already.
        default, others = Recipe(Preparation(Features("tfidf" if is_binary(dataset.x).all() else "unit"))), []
    else:
        default = Recipe(Preparation(on_ranks), "rbf")
        others = [Recipe(default.preparation, "linear", balance=0)]
    # Positives alone would ignore the rows that the user has rejected.
    alone = [] if pool.count(NEGATIVE) else [replace(default, balance=1, cost_per_positive=0)]
    return [default, *alone, replace(default, balance=0, cost_per_positive=10), *others]
