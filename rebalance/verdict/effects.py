"""What re-balancing does to the best single machine: to its ranking, its decisions and its probabilities."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

from rebalance.core.measures import AROC, BCR, BRIER
from rebalance.results.measures import MeasureColumn, MeasureEntry
from rebalance.verdict.contest import Contest, hold_contest
from rebalance.verdict.evidence import Context
from rebalance.verdict.selection import Recommendation


@dataclass(frozen=True)
class Effects:
    ranking: Contest
    decisions_own: Contest | None  # None where the study did not take what it needs
    decisions_tuned: Contest | None
    probabilities: Contest | None


def effects(context: Context, advice: Recommendation, chosen_by: MeasureEntry) -> Effects | None:
    """Each part is judged by the measure that chose the settings, if that is of its sort.

    Otherwise the measures are AROC, BCR and the Brier score. None if no machine ran with and without re-balancing.
    """
    if not advice.pairings:
        return None
    of_ranking = MeasureEntry.of(AROC) if chosen_by.can_be_tuned else chosen_by
    of_decisions = chosen_by if chosen_by.needs_threshold else MeasureEntry.of(BCR)
    of_probabilities = chosen_by if chosen_by.needs_probability else MeasureEntry.of(BRIER)
    best = advice.pairings[0]
    with_probabilities = [
        pairing for pairing in advice.pairings if context.settings[pairing.plain.favourite].has_probability
    ]
    return Effects(
        hold_contest(context, MeasureColumn(of_ranking, tuned=False), best),
        _measured([hold_contest(context, MeasureColumn(of_decisions, tuned=False), best)]),
        _measured([hold_contest(context, MeasureColumn(of_decisions, tuned=True), best)]),
        _measured(
            [
                hold_contest(context, MeasureColumn(of_probabilities, tuned=False), pairing)
                for pairing in with_probabilities[:1]
            ]
        ),
    )


def _measured(contests: Sequence[Contest]) -> Contest | None:
    return next((contest for contest in contests if math.isfinite(contest.difference)), None)
