"""Choosing a model's threshold on out-of-fold scores, for what the user asks of it."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from rebalance.core import formulas
from rebalance.core.errors import RebalanceError, counted
from rebalance.core.measures import F1, Measure, find_measure
from rebalance.core.scored_labels import ScoredLabels
from rebalance.model.bounds import Bound, parse_number, parse_share
from rebalance.model.promise import OperatingPoint, percent
from rebalance.model.training.confidence import (
    TooFewPositivesError,
    cut_for_precision,
    cut_for_recall,
    positives_for_recall,
)
from rebalance.spec.load import LoadedSpec

FEWEST_FOUND = 5  # positives, for a precision to count: the top row alone is often right by luck
SHOWN_BUDGETS = (0.005, 0.01, 0.02, 0.05, 0.1, 0.2)
TARGETS = {"top": "flagged", "min_precision": "precision", "min_recall": "recall"}  # the rate that each option bounds
COSTS = {
    "cost_ratio": "the false alarms that one miss is worth, such as 20",
    "review_cost": "what one review costs, as a plain number in the amounts' unit, such as 1500",
}


@dataclass(frozen=True)
class Goal:
    """The best value of a measure, unless a target or a cost is set."""

    measure: Measure = F1
    target: Bound | None = None  # on the share flagged, the precision or the recall
    cost_ratio: float | None = None
    confidence: float | None = None  # with which the precision or recall must hold
    amount: str | None = None  # the column by which each probability is multiplied, to give the expected loss
    review_cost: float | None = None  # the expected loss above which a row is flagged
    prevalence: float | None = None  # the share of positives where the model will be used

    @property
    def is_a_measure(self) -> bool:
        return self == Goal(self.measure, prevalence=self.prevalence)

    def require_positives(self, count: int) -> None:
        """Refuse, before any fit, a recall that this many positives cannot show."""
        if self.confidence and self.target and self.target.name == "recall":
            needed = positives_for_recall(self.target.limit, self.confidence)
            if needed is None or count < needed:
                raise self._unprovable(TooFewPositivesError(count, needed))

    def _unprovable(self, lack: TooFewPositivesError, circumstance: str = "") -> RebalanceError:
        cause = f"It would take about {lack.needed or 0:,} positives, and there are {lack.positives:,}{circumstance}"
        if lack.needed is None:
            cause = f"The {counted(lack.positives, 'positive')} do not suggest that any number of them would"
        return RebalanceError(
            f"No threshold is shown to give {self}. {cause}. No model was saved. "
            "Lower the target or `confidence`, or leave `confidence` out."
        )

    def _confident_cut(self, scored: ScoredLabels) -> int:
        assert self.target and self.confidence
        find = cut_for_recall if self.target.name == "recall" else cut_for_precision
        try:
            return find(scored, self.target.limit, self.confidence)
        except TooFewPositivesError as lack:
            grouped = "" if scored.groups is None else ", where those of one group count for less"
            later = "" if scored.periods is None else ". The target must hold in a later period, which takes more"
            raise self._unprovable(lack, f" held out{grouped}{later}") from None

    def threshold(self, scored: ScoredLabels) -> float:
        if self.review_cost:
            return self.review_cost
        cuts, target = scored.cuts, self.target
        cut: int | np.intp
        if self.cost_ratio:
            cut = np.argmin(self.cost_ratio * (cuts.n_pos - cuts.true) + cuts.false)
        elif target is None:
            return self.measure.best_threshold(scored)
        elif self.confidence:
            cut = self._confident_cut(scored)
        elif target.name == "flagged":
            # The first cut flags no row, and is of no use to a reviewer.
            cut = max(1, np.flatnonzero(target.holds(formulas.share_flagged(cuts)))[-1])
        elif target.name == "recall":
            cut = np.argmax(target.holds(formulas.recall(cuts)))
        else:
            precision = np.where(cuts.true >= min(FEWEST_FOUND, cuts.n_pos), formulas.precision(cuts), 0)
            reachable = replace(target, limit=min(target.limit, precision.max()))
            cut = np.argmax(np.where(reachable.holds(precision), cuts.true, -1))
        return scored.threshold_of(int(cut))

    def shortfall(self, point: OperatingPoint) -> str:
        """Why the goal was not reached, or nothing if it was. A recall can always be reached."""
        if self.target is None or self.target.holds(getattr(point, self.target.name)):
            return ""
        if self.target.name == "flagged":
            return f"No threshold keeps to {self}. The fewest that can be flagged are {percent(point.flagged)}."
        return (
            f"No threshold reaches {self}. The best is {percent(point.precision)}, "
            f"at a recall of {percent(point.recall)}. A precision counts from {FEWEST_FOUND} positives found."
        )

    def __str__(self) -> str:
        if self.prevalence:
            return f"{replace(self, prevalence=None)}, where {100 * self.prevalence:g}% of rows are positive"
        if self.review_cost:
            return f"a cost of {self.review_cost:g} for each review"
        if self.confidence:
            return f"{replace(self, confidence=None)}, with {100 * self.confidence:g}% confidence"
        if self.cost_ratio:
            return f"the least cost, where a miss costs {self.cost_ratio:g} false alarms"
        if self.target is None:
            return f"the best {self.measure.title}"
        share = f"{100 * self.target.limit:g}%"
        return f"a {self.target.name} of at least {share}" if self.target.is_floor else f"a budget of {share} of rows"


def goal_of(loaded: LoadedSpec, metric: str | None, **wishes: str | float | None) -> Goal:
    """From `metric`, `top`, `cost_ratio`, `min_precision` and `min_recall`, or `review_cost`: at most one of them.

    `confidence` goes with a precision or a recall, `amount` with `top` or `review_cost`, and `prevalence` with any.
    """
    given = {name: value for name, value in wishes.items() if value is not None}
    amount = str(given.pop("amount")) if "amount" in given else None
    modifiers = {name: given.pop(name) for name in ("confidence", "prevalence") if name in given}
    if amount and (metric or not given.keys() & {"top", "review_cost"}):
        raise RebalanceError(
            "`amount` goes with a budget, such as `top: 5%`, or with `review_cost`. Give one of those."
        )
    if "review_cost" in given and not amount:
        raise RebalanceError("`review_cost` is set against each row's expected loss. Name its column with `amount`.")
    if "confidence" in modifiers and not given.keys() & {"min_recall", "min_precision"}:
        raise RebalanceError("`confidence` says how surely a target must hold. Add `min_recall` or `min_precision`.")
    if len(given) + bool(metric) > 1:
        names = " and ".join(f"`{name}`" for name in [*given, *["metric"] * bool(metric)])
        raise RebalanceError(f"{names} each set the threshold. Give one of them.")
    numbers = {name: _number(name, str(value)) for name, value in (given | modifiers).items()}
    target = next((Bound(rate, numbers[name]) for name, rate in TARGETS.items() if name in numbers), None)
    others: dict[str, Any] = {name: number for name, number in numbers.items() if name not in TARGETS}
    return Goal(_threshold_measure(metric, loaded), target, amount=amount, **others)


def _number(name: str, text: str) -> float:
    number = parse_number(text) if name in COSTS else parse_share(text)
    if name in COSTS:
        if not 0 < number < np.inf or "%" in text or "," in text:
            raise RebalanceError(f"`{name}` is '{text}'. Give {COSTS[name]}.")
    elif name == "prevalence":
        if not 0 < number < 1:
            raise RebalanceError(f"`{name}` is '{text}'. Give the share of positives, such as 6% or 0.06.")
    elif name == "confidence":
        if not 0.5 <= number < 1:
            raise RebalanceError(f"`{name}` is '{text}'. Give a share from 50% to below 100%, such as 90% or 0.9.")
    elif not number > 0:
        raise RebalanceError(f"`{name}` is '{text}'. Give a share above 0 and up to 100%, such as 5% or 0.05.")
    return number


def _threshold_measure(name: str | None, loaded: LoadedSpec) -> Measure:
    """The measure that is named, else the spec's `nested` if it has a threshold."""
    try:
        measure = find_measure(name or loaded.spec.nested or F1.name, loaded.plugins)
    except ValueError as error:
        raise RebalanceError(f"`metric`: {str(error).rstrip('.')}.") from error
    if name and not measure.needs_threshold:
        raise RebalanceError(f"`metric`: {name} is the same at every threshold. Use f1, f2, bcr, gmean, mcc or kappa.")
    return measure if measure.needs_threshold else F1


def operating_points(scored: ScoredLabels, chosen: OperatingPoint) -> list[OperatingPoint]:
    """The chosen point among those of some usual budgets, strictest first."""
    usual = (
        OperatingPoint.at(scored, Goal(target=Bound("flagged", share)).threshold(scored)) for share in SHOWN_BUDGETS
    )
    by_share = {point.flagged: point for point in (*usual, chosen)}
    return [by_share[share] for share in sorted(by_share)]
