"""Ranking a pool, and saying how that was done and how far to trust it."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from rebalance.core.arrays import Floats
from rebalance.core.errors import RebalanceError, counted
from rebalance.data.cells.text import CHARACTERS, WORDS
from rebalance.data.loading import Loader
from rebalance.features.preprocessing import Preprocessor
from rebalance.learners.models import Fit
from rebalance.learners.sigmoid import Sigmoid
from rebalance.model.predict import copied_columns, with_copies
from rebalance.model.promise import percent
from rebalance.model.reasons.by_column import Explainer, typical_row, words_of_stems
from rebalance.model.trained_model import TrainedModel
from rebalance.screening.hiding import FEWEST_TO_HIDE, MOST_TURNS, hide_in_turn, units_of, with_pool_sample
from rebalance.screening.known import NEGATIVE, POSITIVE, UNKNOWN
from rebalance.screening.pool import Pool, PoolRequest, read_pool
from rebalance.screening.recipes import Recipe, negative_weight, recipes_for
from rebalance.solvers.threads import single_threaded

OUTPUTS = ("row", "rank", "score")
MOST_CHARACTERS = 2_000_000  # of free text, up to which character n-grams are a candidate
MOST_TRAINING_ROWS = 200_000  # of the pool
MANY_TIED = 50  # rows at the top, which is more than a reader gets through in one round
TOPS = (0.01, 0.05, 0.1, 0.25)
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
    depths: Floats | None  # of the known positives when hidden, if there are enough

    @property
    def order(self) -> np.ndarray:
        return np.argsort(-self.scores, kind="stable")

    def columns(self, ids: Sequence[str], reasons: int) -> dict[str, Any]:
        """The output, best row first. Rows that tie stay in their file's order."""
        pool, order = self.pool, self.order
        values = (pool.table.records, order.argsort() + 1, self.scores)
        outputs: dict[str, Any] = dict(zip(OUTPUTS, values, strict=True))
        if reasons:
            x = pool.x[pool.states == UNKNOWN]
            model = TrainedModel(
                {}, False, pool.options, pool.layout, self.preprocessor, self.fit.model, 0, Sigmoid(1, 0)
            )
            explainer = Explainer(model, typical_row(x, pool.layout), words_of_stems(pool.table, pool.layout))
            outputs |= explainer.reasons(pool.table, x, pool.options, reasons)
        columns = with_copies(outputs, pool.table, copied_columns([pool.table], pool.options, ids))
        return {
            name: [cells[row] for row in order] if isinstance(cells, list) else cells[order]
            for name, cells in columns.items()
        }

    @property
    def chosen(self) -> str:
        return self.recipe.in_words(self.pool.count(POSITIVE))

    def found_in_top(self) -> dict[float, int]:
        """For each share of the pool, the hidden positives that came within it."""
        return {} if self.depths is None else {top: int((self.depths <= top).sum()) for top in TOPS}

    def account(self) -> Iterator[str]:
        positives, negatives, rows = (self.pool.count(state) for state in (POSITIVE, NEGATIVE, UNKNOWN))
        known = counted(positives, "known positive")
        if negatives:
            known += f" and {counted(negatives, 'known negative')}"
            known += f" (a negative weighs as much as {negative_weight(rows):.0f} pool rows)"
        yield f"A pool of {counted(rows, 'row')}, ranked from {known}."
        if self.depths is None:
            yield f"Chosen: {self.chosen}. That is the default."
            yield (
                f"No check: it takes {FEWEST_TO_HIDE} different known positives. "
                "Label the top rows yes or no, and run this again."
            )
        else:
            why = (
                "That is the default, and no other did clearly better."
                if self.is_default
                else "It did clearly better than the default."
            )
            yield f"Chosen: {self.chosen}. {why}"
            how = "each in turn" if positives <= MOST_TURNS else "a few at a time"
            # A wider top that holds no further positive says nothing new.
            narrowest = {count: top for top, count in reversed(self.found_in_top().items())}
            (first, first_top), *rest = sorted(narrowest.items())
            tops = "".join(f", {count} in the top {top:.0%}" for count, top in rest)
            yield (
                f"Check: hidden in the pool, {how}, {first} of {positives} known positives were in the top "
                f"{first_top:.0%}{tops}. The last came {percent(float(self.depths.max()))} of the way down."
            )
            yield ASSUMPTION
        yield "A score orders rows. It is not a probability."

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


def rank_pool(request: PoolRequest) -> Ranked:
    loader = Loader()
    pool = read_pool(request, request.terms or WORDS, loader)
    can_check = units_of(pool).max() + 1 >= FEWEST_TO_HIDE
    if can_check and request.terms is None and 0 < pool.text_length <= MOST_CHARACTERS:
        pool = read_pool(request, CHARACTERS, loader)
    del loader  # frees the files' cells before the fits
    recipes = recipes_for(pool.dataset, request.terms, has_negatives=pool.count(NEGATIVE) > 0)
    if not can_check:
        recipes = recipes[:1]
    prepared = {preparation: preparation.fitted(pool.dataset) for preparation in {r.preparation for r in recipes}}
    try:
        with single_threaded(), np.errstate(all="ignore"):
            hidden = hide_in_turn(pool, recipes, {key: x for key, (_, x) in prepared.items()}) if can_check else None
            recipe = recipes[hidden.best() if hidden else 0]
            (preprocessor, x), rows = prepared[recipe.preparation], with_pool_sample(pool.states, MOST_TRAINING_ROWS)
            fit = recipe.fit(x if len(rows) == x.shape[0] else x[rows], pool.states[rows])
            scores = fit.scores(x)[pool.states == UNKNOWN]
    except (ValueError, ArithmeticError) as error:
        raise RebalanceError(f"{request.file}: the fit failed: {error}.") from error
    return Ranked(
        pool, recipe, recipe == recipes[0], preprocessor, fit, scores, hidden.honest_depths() if hidden else None
    )
