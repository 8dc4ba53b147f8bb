"""How the other kinds of model stand beside the recommended one, on the test rows."""

import math
from dataclasses import dataclass
from typing import Literal

from rebalance.core.measures import AROC
from rebalance.results.measures import MeasureColumn
from rebalance.stats.paired import ALPHA, holm
from rebalance.verdict.contest import margin_of
from rebalance.verdict.differences import beats_guessing, difference_test, series
from rebalance.verdict.evidence import Context
from rebalance.verdict.selection import Recommendation, Side

Standing = Literal["ahead", "tied", "behind"]


@dataclass(frozen=True)
class Rival:
    kind: str
    side: Side
    standing: Standing


def other_kinds(context: Context, advice: Recommendation, column: MeasureColumn) -> dict[str, Side]:
    """Each other kind of model, best first. The recommended kind is left out, so that it has only one figure."""
    own = context.settings[advice.recommended.favourite].kind
    others = ((kind, side) for kind, side in advice.by_kind.items() if kind != own and math.isfinite(side.estimate))
    return dict(sorted(others, key=lambda item: -column.sign * item[1].estimate))


def rivals(context: Context, advice: Recommendation, column: MeasureColumn) -> list[Rival]:
    """A kind ties with the recommended model unless a paired test, with Holm's correction, tells them apart."""
    others, chosen = other_kinds(context, advice, column), advice.recommended
    if not others:
        return []
    of_chosen = series(context, column, chosen.picks)
    tests = [difference_test(context, series(context, column, side.picks), of_chosen) for side in others.values()]
    adjusted, found = iter(holm([test.p for test in tests if test])), []
    for (kind, side), test in zip(others.items(), tests, strict=True):
        lead = column.sign * (side.estimate - chosen.estimate)
        # Without a test there is one split, which shows nothing, or the same difference in every split.
        differs = next(adjusted) < ALPHA if test else len(side.picks) > 1 and abs(lead) >= margin_of(context, column)
        found.append(Rival(kind, side, "tied" if not differs else "ahead" if lead > 0 else "behind"))
    return found


def has_skill(context: Context, advice: Recommendation, column: MeasureColumn) -> bool:
    """Whether the recommended model beats guessing. An interval that shows so is never overruled by the test."""
    interval = advice.recommended.interval
    if column.name == AROC.name and interval and interval[0] > 0.5:
        return True
    return beats_guessing(context, advice.recommended.picks)
