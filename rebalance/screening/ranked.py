"""Ranking a pool, and saying how that was done and how far to trust it."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from rebalance.core.anonymity import People
from rebalance.core.arrays import Floats
from rebalance.core.errors import counted, listed
from rebalance.data.cells.text import CHARACTERS, WORDS
from rebalance.data.loading import Loader
from rebalance.features.preprocessing import Preprocessor
from rebalance.learners.models import Fit, LinearModel
from rebalance.learners.sigmoid import Sigmoid
from rebalance.model.predict import copied_columns, with_copies
from rebalance.model.promise import percent
from rebalance.model.reasons.by_column import Explainer, typical_row, words_of_stems
from rebalance.model.trained_model import Classifier
from rebalance.screening.hiding import FEWEST_TO_HIDE, MOST_FOLDS, hide_in_turn, units_of
from rebalance.screening.known import NEGATIVE, POSITIVE, UNKNOWN
from rebalance.screening.pool import Pool, PoolRequest, read_pool
from rebalance.screening.ranker import Ranker
from rebalance.screening.recipes import BLOCK_NORM, Recipe, negative_weight

OUTPUTS = ("row", "rank", "score")
MOST_CHARACTERS = 2_000_000  # with more free text than this, character n-grams are too slow to try
MANY_TIED = 50  # a tie of more top rows than this is more than a reader gets through in one round
MOST_NAMED = 6  # columns that the account names
TOPS = (0.01, 0.05, 0.1, 0.25)  # the shares of the pool in which hidden positives are counted
ASSUMPTION = (
    "That holds for unknown positives only if they are like the known ones. Known positives are often the easy ones, "
    "above all those found by reading from the top, so expect the others further down."
)


@dataclass(frozen=True)
class Ranked:
    pool: Pool
    recipe: Recipe
    is_default: bool
    preprocessor: Preprocessor
    fit: Fit
    scores: Floats  # of the pool's rows, in their file's order
    depths: Floats | None  # of the known positives when hidden, or None if there are too few to hide

    @property
    def order(self) -> np.ndarray:
        return np.argsort(-self.scores, kind="stable")

    def columns(self, ids: Sequence[str], reasons: int) -> dict[str, Any]:
        """The output, best row first. Rows that tie stay in their file's order."""
        pool, order = self.pool, self.order
        values = (pool.table.records, order.argsort() + 1, self.scores)
        outputs: dict[str, Any] = dict(zip(OUTPUTS, values, strict=True))
        if reasons:
            outputs |= self._reasons(reasons)
        columns = with_copies(outputs, pool.table, copied_columns([pool.table], pool.options, ids))
        return {
            name: [cells[row] for row in order] if isinstance(cells, list) else cells[order]
            for name, cells in columns.items()
        }

    def _reasons(self, count: int) -> dict[str, list[Any]]:
        """A word's contribution is that of its presence in a column, and that column's share of its count's."""
        pool, machine, of_counts = self.pool, self.fit.model, None
        is_pool = pool.states == UNKNOWN
        if self.recipe.preparation.has_counts and pool.words and isinstance(machine, LinearModel):
            of_columns, of_stems = np.split(machine.weights, [len(self.preprocessor.columns)])
            machine = replace(machine, weights=of_columns)
            of_counts = pool.words.shared_out(pool.words.tfidf.multiply(BLOCK_NORM * of_stems).tocsr())[is_pool]
        x = pool.x[is_pool]
        model = Classifier({}, False, pool.options, pool.layout, self.preprocessor, machine, 0, Sigmoid(1, 0))
        explainer = Explainer(
            model, typical_row(x, pool.layout, People()), words_of_stems(pool.table, pool.layout, People())
        )
        return explainer.reasons(pool.table, x, pool.options, count, of_counts)

    @property
    def chosen(self) -> str:
        """The recipe with its setting, for a reader who wants to reproduce it."""
        return self.recipe.in_words(self.pool.count(POSITIVE))

    def found_in_top(self) -> dict[float, int]:
        """For each share of the pool, the hidden positives that came within it."""
        return {} if self.depths is None else {top: int((self.depths <= top).sum()) for top in TOPS}

    def account(self) -> Iterator[str]:
        """What was done and how far to trust it, for a reader who need not know what an SVM is."""
        positives, negatives, rows = (self.pool.count(state) for state in (POSITIVE, NEGATIVE, UNKNOWN))
        known = counted(positives, "known positive")
        if negatives:
            known += f" and {counted(negatives, 'known negative')}"
            weight = counted(round(negative_weight(self.pool.states)), "row")
            known += f". A known negative counts as much as {weight} of the pool"
        yield f"The pool has {counted(rows, 'row')}. Their order was learnt from {known}."
        if self.depths is None:
            yield f"Ranked by {self._columns_used()}."
            yield (
                f"No check: it takes {FEWEST_TO_HIDE} different known positives. "
                "Label the top rows yes or no, and run this again."
            )
        else:
            which = "none did clearly better than" if self.is_default else "this one did clearly better than"
            yield f"Ranked by {self._columns_used()}. Of the methods tried, {which} the usual one."
            how = "one at a time" if positives <= MOST_FOLDS else "a few at a time"
            # A wider top that holds no further positive says nothing new.
            narrowest = {count: top for top, count in reversed(self.found_in_top().items())}
            (first, first_top), *rest = sorted(narrowest.items())
            tops = "".join(f", {count} in the top {top:.0%}" for count, top in rest)
            yield (
                f"Check: the known positives were hidden in the pool, {how}, and ranked like any other row. "
                f"{first} of {positives} came in the top {first_top:.0%}{tops}. "
                f"The last came {percent(float(self.depths.max()))} of the way down."
            )
            yield ASSUMPTION
        yield "A score orders rows. It is not a probability."

    def _columns_used(self) -> str:
        layout = self.pool.layout
        texts = [field.name for field, _ in layout.spans() if field.vocabulary]
        others = [field.name for field, _ in layout.spans() if not field.vocabulary]
        terms = "parts of words in" if self.recipe.preparation.features.terms == CHARACTERS else "the words of"
        parts = [f"{terms} {_joined(texts)}"] if texts else []
        if others:
            parts.append(f"the {'column' if len(others) == 1 else 'columns'} {_joined(others)}")
        return ", and by ".join(parts) or "the file's numbered features"

    @property
    def warnings(self) -> list[str]:
        found = list(self.pool.warnings)
        if self.fit.status == "uncertified":
            found.append(f"The fit is uncertified, so the order may reflect the solver: {self.fit.note}.")
        if len(self.scores) > 1 and not np.ptp(self.scores):
            found.append("All rows of the pool have the same score, so their order is only the file's.")
        elif (tied := int((self.scores == self.scores.max()).sum())) > max(MANY_TIED, TOPS[0] * len(self.scores)):
            found.append(
                f"The top {tied:,} rows have the same score, so their order is only the file's. "
                "If a column of short texts was read as categories, list it under `text`."
            )
        # By chance, a depth is uniform, with a mean of 1/2 and a variance of 1/12.
        elif self.depths is not None and self.depths.mean() > 0.5 - 1.645 / math.sqrt(12 * len(self.depths)):
            found.append("Hidden positives did not come clearly higher than by chance. Do not rely on this order yet.")
        return found


def _joined(names: Sequence[str]) -> str:
    if 1 < len(names) <= MOST_NAMED:
        return f"{', '.join(names[:-1])} and {names[-1]}"
    return listed(names, MOST_NAMED)


def rank_pool(request: PoolRequest) -> Ranked:
    loader = Loader()
    pool = read_pool(request, request.terms or WORDS, loader)
    can_check = units_of(pool).max() + 1 >= FEWEST_TO_HIDE
    is_long_english = pool.words is not None and pool.words.is_long_english
    if can_check and request.terms is None and 0 < pool.text_length <= MOST_CHARACTERS and not is_long_english:
        pool = read_pool(request, CHARACTERS, loader)
    del loader  # frees the files' cells before the fits
    ranker = Ranker(pool)
    hidden = hide_in_turn(ranker) if can_check else None
    recipe = ranker.recipes[hidden.best() if hidden else 0]
    fit, scores = ranker.fit(recipe, pool.states)
    depths = hidden.cross_validated_depths() if hidden else None
    is_default, preprocessor = recipe == ranker.recipes[0], ranker.prepared(recipe)[0]
    return Ranked(pool, recipe, is_default, preprocessor, fit, scores[pool.states == UNKNOWN], depths)
