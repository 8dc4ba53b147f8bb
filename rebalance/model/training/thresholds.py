"""Choosing a model's threshold on out-of-fold scores, for what the user asks of it."""

from dataclasses import dataclass, replace

import numpy as np

from rebalance.core import formulas
from rebalance.core.errors import RebalanceError, counted
from rebalance.core.measures import BCR, Measure, find_measure
from rebalance.core.scored_labels import ScoredLabels
from rebalance.model.promise import OperatingPoint, percent
from rebalance.model.trained_model import Target
from rebalance.model.training.confidence import (
    TooFewPositivesError,
    cut_for_precision,
    cut_for_recall,
    positives_for_recall,
)
from rebalance.spec.load import LoadedSpec

FEWEST_FOUND = 5  # positives, for a precision to count: the top row alone is often right by luck
SHOWN_BUDGETS = (0.005, 0.01, 0.02, 0.05, 0.1, 0.2)
SLACK = 1e-12  # so that 3 of 30 meets a target of 10%


@dataclass(frozen=True)
class Goal:
    """The best value of a measure, unless one of the next four is set."""

    measure: Measure = BCR
    top: float | None = None
    cost_ratio: float | None = None
    min_precision: float | None = None
    min_recall: float | None = None
    confidence: float | None = None  # with which the precision or recall must hold

    @property
    def is_a_measure(self) -> bool:
        return self == Goal(self.measure)

    @property
    def target(self) -> Target | None:
        shares = {"flagged": self.top, "precision": self.min_precision, "recall": self.min_recall}
        return next((Target(name, share) for name, share in shares.items() if share), None)

    def require_positives(self, count: int) -> None:
        """Refuse, before any fit, a recall that this many positives cannot show."""
        if self.confidence and self.min_recall:
            needed = positives_for_recall(self.min_recall, self.confidence)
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

    def _confident_cut(self, ranking: ScoredLabels) -> int:
        assert self.target and self.confidence
        find = cut_for_recall if self.min_recall else cut_for_precision
        try:
            return find(ranking, self.target.share, self.confidence)
        except TooFewPositivesError as lack:
            grouped = "" if ranking.groups is None else ", where those of one group count for less"
            raise self._unprovable(lack, f" held out{grouped}") from None

    def threshold(self, ranking: ScoredLabels) -> float:
        true, false, n_pos, n_neg = ranking.cuts
        cut: int | np.intp
        if self.confidence:
            cut = self._confident_cut(ranking)
        elif self.top:
            # The first cut flags no row, and is of no use to a reviewer.
            cut = max(1, np.flatnonzero((true + false) / (n_pos + n_neg) <= self.top + SLACK)[-1])
        elif self.cost_ratio:
            cut = np.argmin(self.cost_ratio * (n_pos - true) + false)
        elif self.min_recall:
            cut = np.argmax(true / n_pos >= self.min_recall - SLACK)
        elif self.min_precision:
            precision = np.where(true >= min(FEWEST_FOUND, n_pos), formulas.precision(ranking.cuts), 0)
            is_precise = precision >= min(self.min_precision, precision.max()) - SLACK
            cut = np.argmax(np.where(is_precise, true, -1))
        else:
            return self.measure.best_threshold(ranking)
        return ranking.threshold_of(int(cut))

    def shortfall(self, point: OperatingPoint) -> str:
        """Why the goal was not reached, or nothing if it was."""
        if self.min_precision and point.precision < self.min_precision - SLACK:
            return (
                f"No threshold reaches {self}. The best is {percent(point.precision)}, "
                f"at a recall of {percent(point.recall)}. A precision counts from {FEWEST_FOUND} positives found."
            )
        if self.top and point.flagged > self.top + SLACK:
            return f"No threshold keeps to {self}. The fewest that can be flagged are {percent(point.flagged)}."
        return ""

    def __str__(self) -> str:
        if self.confidence:
            return f"{replace(self, confidence=None)}, with {100 * self.confidence:g}% confidence"
        if self.top:
            return f"a budget of {100 * self.top:g}% of rows"
        if self.cost_ratio:
            return f"the least cost, where a miss costs {self.cost_ratio:g} false alarms"
        if self.min_recall:
            return f"a recall of at least {100 * self.min_recall:g}%"
        if self.min_precision:
            return f"a precision of at least {100 * self.min_precision:g}%"
        return f"the best {self.measure.title}"


def goal_of(loaded: LoadedSpec, metric: str | None, **wishes: str | float | None) -> Goal:
    """From `metric`, `top`, `cost_ratio`, `min_precision` and `min_recall`, of which at most one is given.

    `confidence` goes with the last two.
    """
    given = {name: value for name, value in wishes.items() if value is not None}
    sureness = {"confidence": given.pop("confidence")} if "confidence" in given else {}
    if sureness and not given.keys() & {"min_recall", "min_precision"}:
        raise RebalanceError("`confidence` says how surely a target must hold. Add `min_recall` or `min_precision`.")
    if len(given) + bool(metric) > 1:
        names = " and ".join(f"`{name}`" for name in [*given, *["metric"] * bool(metric)])
        raise RebalanceError(f"{names} each set the threshold. Give one of them.")
    numbers = {name: _number(name, str(value)) for name, value in (given | sureness).items()}
    return Goal(_threshold_measure(metric, loaded), **numbers)


def _number(name: str, text: str) -> float:
    try:
        number = float(text.strip().removesuffix("%").replace(",", ".")) / (100 if "%" in text else 1)
    except ValueError:
        number = np.nan
    if name == "cost_ratio":
        if not 0 < number < np.inf or "%" in text or "," in text:
            raise RebalanceError(f"`{name}` is '{text}'. Give the false alarms that one miss is worth, such as 20.")
    elif name == "confidence":
        if not 0.5 <= number < 1:
            raise RebalanceError(f"`{name}` is '{text}'. Give a share from 50% to below 100%, such as 90% or 0.9.")
    elif not 0 < number <= 1 or (name == "top" and text == "1"):
        raise RebalanceError(f"`{name}` is '{text}'. Give a share above 0 and up to 100%, such as 5% or 0.05.")
    return number


def _threshold_measure(name: str | None, loaded: LoadedSpec) -> Measure:
    """The measure that is named, else the spec's `nested` if it has a threshold."""
    try:
        measure = find_measure(name or loaded.spec.nested or BCR.name, loaded.plugins)
    except ValueError as error:
        raise RebalanceError(f"`metric`: {str(error).rstrip('.')}.") from error
    if name and not measure.needs_threshold:
        raise RebalanceError(f"`metric`: {name} is the same at every threshold. Use bcr, f1, gmean or mcc.")
    return measure if measure.needs_threshold else BCR


def operating_points(ranking: ScoredLabels, chosen: OperatingPoint) -> list[OperatingPoint]:
    """The chosen point among those of some usual budgets, strictest first."""
    usual = (OperatingPoint.at(ranking, Goal(top=share).threshold(ranking)) for share in SHOWN_BUDGETS)
    by_share = {point.flagged: point for point in (*usual, chosen)}
    return [by_share[share] for share in sorted(by_share)]
