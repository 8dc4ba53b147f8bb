"""The hSVMs that `rank` chooses between, and training one on known rows and a pool.

All are `hsvm2` under the mode `weight`. At the balance B = 1 only positives count. At B = 0 the pool, taken as
negatives, weighs as much as they do. As C falls to 0, the weights become (1 + B) / 2 times the mean positive row
less (1 - B) / 2 times the mean of the others.
"""

from dataclasses import dataclass, replace

import numpy as np

from rebalance.core.arrays import Indices, Matrix, is_dense_enough
from rebalance.data.cells.text import CHARACTERS
from rebalance.data.dataset import Dataset
from rebalance.features.preprocessing import Features, Preprocessor, fit_preprocessor
from rebalance.features.scaling import is_binary
from rebalance.learners import LEARNERS
from rebalance.learners.models import Fit
from rebalance.sampling.ratios import Weight
from rebalance.screening.known import NEGATIVE, POSITIVE, UNKNOWN
from rebalance.validation import trainer
from rebalance.validation.fold import Fold
from rebalance.validation.method import Method

WIDE_COLUMNS = 500  # a mostly empty matrix with this many columns is prepared like text
LEAST_COST, LANDMARKS = 0.01, 100
NON_TEXT_WEIGHT = 0.15  # by default, a row's words are scaled to a norm of 1, and its other columns to about this
LEAST_NEGATIVE_WEIGHT, NEGATIVE_SHARE = 10, 0.01
BALANCE_WORDS = {
    1: "the known positives alone",
    1 / 3: "the known positives against the pool at half their weight",
    0: "the known positives against the whole pool at equal weight",
}


@dataclass(frozen=True)
class Preparation:
    features: Features
    other_columns: float | None = None  # the norm of the columns that are not text, if the rows have both kinds

    def fitted(self, dataset: Dataset) -> tuple[Preprocessor, Matrix]:
        """The preparation, fitted on every row. It uses no label, and the pool's rows are the ones to be ranked."""
        preprocessor, x = fit_preprocessor(dataset, np.arange(len(dataset.positive)), self.features)
        if self.other_columns is None:
            return preprocessor, x
        is_other = ~preprocessor.encoder.extended(dataset.is_word, of_gaps=False)[preprocessor.columns]
        others = sum(field.kind != "text" for field in dataset.fields)
        factors = np.where(is_other, np.sqrt(others) / self.other_columns, 1)
        preprocessor = replace(preprocessor, spread=preprocessor.spread * factors)
        return preprocessor, preprocessor.transform(dataset.x)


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
        is_pool, positive = states == UNKNOWN, states == POSITIVE
        weights = np.where(states == NEGATIVE, negative_weight(int(is_pool.sum())), 1.0)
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
        if others is not None:
            on += f", with {'little' if others < 1 else 'equal'} weight on the columns beside the text"
        return f"{BALANCE_WORDS[self.balance]}{on} (hsvm2, {', '.join(keys)})"


def negative_weight(pool_rows: int) -> float:
    """The number of pool rows that one known negative counts as."""
    return max(LEAST_NEGATIVE_WEIGHT, NEGATIVE_SHARE * pool_rows)


def recipes_for(dataset: Dataset, terms: str | None, *, has_negatives: bool) -> list[Recipe]:
    """The default comes first. Character n-grams are a candidate if the matrix holds them."""
    kinds = {field.kind for field in dataset.fields}
    is_wide = dataset.x.shape[1] >= WIDE_COLUMNS and not is_dense_enough(dataset.x)
    on_ranks = Features("quantile", binary="keep", gaps="mark")
    if "text" in kinds:
        features = replace(on_ranks, scale="tfidf", terms=terms)
        default = Recipe(Preparation(features, NON_TEXT_WEIGHT if len(kinds) > 1 else None))
        others = [Recipe(Preparation(features, 1))] if len(kinds) > 1 else []
        if terms is None and dataset.is_ngram.any():
            others.append(Recipe(replace(default.preparation, features=replace(features, terms=CHARACTERS))))
    elif is_wide and kinds <= {"numeric"}:
        # Values other than 0 and 1 may be weighted already.
        default, others = Recipe(Preparation(Features("tfidf" if is_binary(dataset.x).all() else "unit"))), []
    else:
        default = Recipe(Preparation(on_ranks), "rbf")
        others = [Recipe(default.preparation, "linear", balance=0)]
    # Positives alone would ignore the rows that the user has rejected.
    alone = [] if has_negatives else [replace(default, balance=1, cost_per_positive=0)]
    return [default, *alone, replace(default, balance=0, cost_per_positive=10), *others]
