"""Bounds on a model's figures: the target of its threshold, and the limits that `evaluate` holds it to."""

import math
from dataclasses import dataclass
from typing import Any

from rebalance.core.errors import RebalanceError
from rebalance.core.measures import MEASURES, UnknownMeasureError, find_measure
from rebalance.model.promise import percent
from rebalance.stats.shares import Interval

NOT_MEASURES = ("flagged", "npv", "seen")  # shares of an assessment that a limit can name too
SLACK = 1e-12  # so that 3 of 30 meets a bound of 10%
AMBIGUOUS_SHARES = ("1", "1,000")  # these could mean all rows, or a count of rows; and 1 could mean 1%


def parse_number(text: str) -> float:
    """A number with a decimal point or comma, and perhaps a percent sign. Anything else gives NaN."""
    text = text.strip()
    try:
        number = float(text.removesuffix("%").replace(",", "."))
    except ValueError:
        return math.nan
    return number / 100 if text.endswith("%") else number


def parse_share(text: str) -> float:
    """A share from 0 to 1, such as 5%, 5,5% or 0.05. Anything else gives NaN, which lies in no range."""
    share = parse_number(text)
    return share if 0 <= share <= 1 and text.strip() not in AMBIGUOUS_SHARES else math.nan


@dataclass(frozen=True)
class Bound:
    """A figure must be at least `limit`, or at most that."""

    name: str
    limit: float
    # A threshold's target leaves this open, since it is a ceiling for the share flagged and otherwise a floor.
    as_floor: bool | None = None

    @property
    def is_floor(self) -> bool:
        return self.name != "flagged" if self.as_floor is None else self.as_floor

    def holds(self, value: Any) -> Any:
        """For a number, or for each of an array."""
        return value >= self.limit - SLACK if self.is_floor else value <= self.limit + SLACK

    @classmethod
    def parse(cls, text: str, *, is_floor: bool) -> "Bound":
        """The value of --fail-under or --fail-over, such as recall=80%."""
        option = "--fail-under" if is_floor else "--fail-over"
        name, _, written = (part.strip() for part in text.lower().rpartition("="))
        try:
            measure = find_measure(name) if name and name not in NOT_MEASURES else None
        except UnknownMeasureError as error:
            raise RebalanceError(f"{option}: {error.cause}") from error
        except ValueError as error:
            raise RebalanceError(f"{option}: {str(error).rstrip('.')}.") from error
        limit = parse_number(written) if measure and not measure.is_share else parse_share(written)
        is_unbounded = measure and measure.needs_probability and measure.name in MEASURES
        if not name or not (-1 <= limit <= 1 or (is_unbounded and math.isfinite(limit))):
            raise RebalanceError(
                f"{option} {text}: write a measure and a value up to 100%, as in ap=0.3 or recall=80%."
            )
        if is_floor and measure and not measure.higher_is_better:
            raise RebalanceError(f"{option} {text}: a lower {measure.title} is better. Use --fail-over.")
        if is_floor and name == "seen":
            raise RebalanceError(f"{option} {text}: fewer training rows are better. Use --fail-over.")
        return cls(measure.name if measure else name, limit, is_floor)


@dataclass(frozen=True)
class Check:
    """What some rows show of a bounded figure."""

    bound: Bound
    value: float | None  # None if the rows lack a class that it needs
    interval: Interval | None

    @property
    def met(self) -> bool:
        return self.value is not None and bool(self.bound.holds(self.value))

    @property
    def within_chance(self) -> bool:
        return self.interval is not None and self.interval[0] <= self.bound.limit <= self.interval[1]

    @property
    def miss(self) -> str:
        """The sentence for a limit that was missed, or nothing if it was met."""
        name, side = self.bound.name, "under" if self.bound.is_floor else "over"
        if self.value is None:
            return f"{name} cannot be measured on rows of one class, so nothing shows that its limit is met."
        return "" if self.met else f"{name} is {self.value:.6g}, {side} the limit of {self.bound.limit:g}."

    @property
    def is_hairline_miss(self) -> bool:
        """Whether the figure misses its bound by too little to show in a sentence."""
        return self.value is not None and not self.met and percent(self.value) == percent(self.bound.limit)

    def __str__(self) -> str:
        """The sentence for a model's own target."""
        assert self.value is not None
        what, side = (self.bound.name, "least") if self.bound.is_floor else ("the share flagged", "most")
        fact = f"{what} is {percent(self.value)}, and its threshold was set for at {side} {100 * self.bound.limit:g}%"
        if self.met:
            return f"The model met its own target: {fact}."
        extent = "That may be chance in these rows." if self.within_chance else "That is more than chance."
        return f"The model missed its own target: {fact}. {extent}"

    def figures(self) -> dict[str, Any]:
        outcome = {"value": self.value, "met": self.met, "within_chance": self.within_chance}
        return {"name": self.bound.name, "target": self.bound.limit} | outcome
