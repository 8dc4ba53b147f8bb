"""Whether a comparison is evidence enough to replace the old model with the new one."""

from dataclasses import dataclass
from typing import Any, Literal

from rebalance.core.errors import RebalanceError
from rebalance.core.measures import AROC
from rebalance.model.bounds import parse_share
from rebalance.model.comparison import Comparison

DEFAULT_MARGIN = 0.05
GUESSING_LOSS = 0.5  # of AROC, against a perfect model. A margin this wide would let any guess pass

Outcome = Literal["passed", "loss", "too_few_positives", "too_few_negatives", "unfair"]


def parse_margin(written: str | float | None) -> float:
    margin = DEFAULT_MARGIN if written is None else parse_share(str(written))
    if not margin < GUESSING_LOSS:
        raise RebalanceError(
            f"`margin` is the loss of AROC to rule out, from 0 to under {GUESSING_LOSS}, and '{written}' is not. "
            "Write it as in 0.05 or 5%."
        )
    return margin


@dataclass(frozen=True)
class Gate:
    """It passes only if a loss of AROC beyond the margin is ruled out, and no measure is clearly worse."""

    comparison: Comparison
    margin: float

    @property
    def outcome(self) -> Outcome:
        found = self.comparison
        if not found.is_fair:
            return "unfair"
        if found.clearly(-1):
            return "loss"
        if found.differences and found.differences[AROC.name].interval[0] >= -self.margin:
            return "passed"
        return "too_few_negatives" if found.lacks_negatives else "too_few_positives"

    @property
    def positives_needed(self) -> int | None:
        """The positives with which a file like this one would usually pass a model as good as the old one.

        None unless the gate failed for too few rows, and those are enough to plan from. A model that seems to lose
        more than the margin gets none either, since nothing suggests that more rows would pass it.
        """
        aroc = self.comparison.differences.get(AROC.name)
        if not (self.outcome.startswith("too_few") and aroc and aroc.noise and aroc.value > -self.margin):
            return None
        times = aroc.noise.times_needed(self.margin)
        # The error is itself an estimate, so two digits are plenty.
        return None if times is None else int(float(f"{times * self.comparison.new.scored.positive.sum():.2g}"))

    def figures(self) -> dict[str, Any]:
        return {"outcome": self.outcome, "margin": self.margin, "positives_needed": self.positives_needed}
