"""Re-balanced settings against plain ones, by one measure or by their three effects, and the grade of the evidence."""

import math
from dataclasses import dataclass, replace

from rebalance.core.measures import AROC, BCR, BRIER
from rebalance.results.measures import MeasureColumn, MeasureEntry
from rebalance.stats.paired import ALPHA, PairedTest
from rebalance.verdict.differences import beats_guessing, difference_test, series
from rebalance.verdict.evidence import Context
from rebalance.verdict.selection import Pairing, Recommendation

MARGIN = 0.01  # a smaller difference, in the measure's own units, is negligible


@dataclass(frozen=True)
class Contest:
    pairing: Pairing
    column: MeasureColumn
    rebalanced_score: float
    plain_score: float
    test: PairedTest | None
    margin: float = MARGIN
    has_skill: bool = True  # the re-balanced side ranks clearly better than guessing
    is_disputed: bool = False  # the training rows favour one side, and the test rows the other

    @property
    def difference(self) -> float:
        return self.rebalanced_score - self.plain_score

    @property
    def evidence(self) -> str:
        if self.test is None:
            if len(self.pairing.plain.picks) == 1:
                return "untested"
            return "negligible" if abs(self.difference) < self.margin else "unclear"  # it is the same in every split
        # Many rows can make a difference certain that is still too small to matter.
        if self.test.low > -self.margin and self.test.high < self.margin:
            return "negligible"
        is_clear = self.test.p < ALPHA and not self.is_disputed
        if is_clear and self.column.sign * self.difference < 0:
            return "hurts"
        return "helps" if is_clear and self.has_skill else "unclear"

    @property
    def is_clear(self) -> bool:
        return self.evidence in ("helps", "hurts")


def margin_of(context: Context, column: MeasureColumn) -> float:
    return MARGIN * (context.positive_share if column.measure.shrinks_with_positives else 1)


def hold_contest(context: Context, column: MeasureColumn, pairing: Pairing) -> Contest:
    first, second = (series(context, column, side.picks) for side in (pairing.rebalanced, pairing.plain))
    return Contest(
        pairing,
        column,
        float(first.values.mean()),
        float(second.values.mean()),
        difference_test(context, first, second),
        margin_of(context, column),
        beats_guessing(context, pairing.rebalanced.picks),
    )


def deciding_contest(context: Context, column: MeasureColumn, pairing: Pairing) -> Contest:
    """The contest by the measure that chose the settings, which is clear only if the training rows agree with it.

    The recommendation follows the training rows, so a verdict against them would be a second answer.
    """
    contest = hold_contest(context, column, pairing)
    is_favoured = pairing.rebalanced.inner_quality > pairing.plain.inner_quality
    return replace(contest, is_disputed=is_favoured != (column.sign * contest.difference > 0))


@dataclass(frozen=True)
class Effects:
    """What re-balancing does to the best single machine: to its ranking, its decisions and its probabilities."""

    ranking: Contest
    decisions_own: Contest | None  # None where the study did not take what it needs
    decisions_tuned: Contest | None
    probabilities: Contest | None


def effects(context: Context, advice: Recommendation, verdict: Contest) -> Effects:
    """Each part is judged by the measure that chose the settings, if that is of its sort.

    Otherwise the measures are AROC, BCR and the Brier score. One part is often the `verdict` itself.
    """
    chosen_by, best = verdict.column.measure, verdict.pairing
    of_ranking = MeasureEntry.of(AROC) if chosen_by.can_be_tuned else chosen_by
    of_decisions = chosen_by if chosen_by.needs_threshold else MeasureEntry.of(BCR)
    of_probabilities = chosen_by if chosen_by.needs_probability else MeasureEntry.of(BRIER)

    def held(column: MeasureColumn, pairing: Pairing) -> Contest:
        return verdict if column == verdict.column and pairing is best else hold_contest(context, column, pairing)

    def measured(measure: MeasureEntry, pairing: Pairing | None, *, tuned: bool = False) -> Contest | None:
        contest = held(MeasureColumn(measure, tuned), pairing) if pairing else None
        return contest if contest and math.isfinite(contest.difference) else None

    return Effects(
        held(MeasureColumn(of_ranking, tuned=False), best),
        measured(of_decisions, best),
        measured(of_decisions, best, tuned=True),
        measured(of_probabilities, advice.pairing_with_probabilities(context)),
    )
