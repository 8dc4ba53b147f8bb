"""The evidence on re-balancing in plain words: what to do, the verdict behind that, and its three effects."""

import math

from rebalance.core.errors import counted
from rebalance.verdict.advice_wording import plain_label
from rebalance.verdict.contest import Contest, Effects
from rebalance.verdict.evidence import Context
from rebalance.verdict.selection import Recommendation
from rebalance.verdict.wording import NO_EVIDENCE, interval_text, p_text

SMALL_GAIN = 5  # times the negligible margin; a bound above this rules out too little to act on
TRAIN = "train the model below with `rebalance fit`, and choose there how many rows to flag"
NO_SKILL = (
    "Do not rely on a model yet: none ranks rows clearly better than guessing, "
    "so find more positives or better columns."
)
NOT_TAKEN = "The study did not take this measure. Run it again with `scores: yes`."
NO_PROBABILITIES = (
    "That needs a machine with probabilities of its own, such as logistic, with and without re-balancing, and "
    "`scores: yes`. An SVM has none."
)


def action_words(contest: Contest | None, *, has_skill: bool) -> str:
    """The sentence that says what to do.

    It follows the effect of re-balancing on the user's own measure, after thresholds and probabilities are tuned.
    """
    if not has_skill and not (contest and contest.evidence == "helps"):
        return NO_SKILL
    if contest is None:
        return f"{TRAIN.capitalize()}."
    measure, what = contest.column.measure, "the order of the rows"
    if measure.needs_probability:
        what = "even the recalibrated probabilities"
    elif measure.needs_threshold:
        what = "the decisions even at a tuned threshold"
    if contest.evidence == "helps":
        return f"Re-balance, since here it improves {what}: {TRAIN}."
    if contest.evidence == "hurts":
        return f"Add no re-balancing of your own, since here it worsens {what}: {TRAIN}."
    if contest.evidence == "negligible":
        return f"You need not re-balance, since it makes no difference here: {TRAIN}."
    if contest.largest_gain is not None and contest.largest_gain <= SMALL_GAIN * contest.margin:
        return f"You need not re-balance, since any gain in {measure.title} is at most {_bound(contest)}: {TRAIN}."
    return f"Do not count on re-balancing, since this data cannot show a gain from it: {TRAIN}."


def effect_words(context: Context, effects: Effects) -> dict[str, str]:
    """For each effect by its title, the grade of the evidence and then the figures."""
    ranking, probabilities = effects.ranking, effects.probabilities
    bound = f" Any gain is at most {_bound(ranking)}." if ranking.evidence == "unclear" and ranking.test else ""
    other_machine = ""
    if probabilities and probabilities.pairing is not ranking.pairing:
        other_machine = f"An SVM gives no probabilities of its own. {_sides(context, probabilities)}: "
    return {
        "Ranking": f"{ranking.evidence}. {_sides(context, ranking)}: {_figures(ranking)}{bound}",
        "Decisions at the machine's own threshold": _effect(effects.decisions_own, NOT_TAKEN),
        "Decisions with both thresholds tuned": _effect(effects.decisions_tuned, NOT_TAKEN),
        "Probabilities, before recalibration": _effect(probabilities, NO_PROBABILITIES, other_machine),
    }


def _effect(contest: Contest | None, if_absent: str, opening: str = "") -> str:
    return f"{contest.evidence}. {opening}{_figures(contest)}" if contest else f"untested. {if_absent}"


def _sides(context: Context, contest: Contest) -> str:
    """The opening words that name what is compared, such as "For linear SVM with fewer negatives"."""
    rebalanced, plain = (side.favourite for side in (contest.pairing.rebalanced, contest.pairing.plain))
    kind = context.settings[plain].kind
    against = "" if context.settings[rebalanced].kind == kind else f" against {kind}"
    return f"For {plain_label(context, rebalanced)}{against}"


def _figures(contest: Contest) -> str:
    column, digits = contest.column, contest.column.digits
    title = column.measure.title if column.measure.best_value is None else column.compared_title
    test = f", {interval_text(contest.test, digits)}" if contest.test else ""
    return (
        f"{title}{'' if column.sign > 0 else ' (lower is better)'} goes from {contest.plain_score:z.{digits}f} to "
        f"{contest.rebalanced_score:z.{digits}f} ({contest.difference:+z.{digits}f}{test})."
    )


def _bound(contest: Contest) -> str:
    """A bound as text. It is rounded up, so that the printed figure is still a bound."""
    digits = contest.column.digits
    return f"{math.ceil(max(contest.largest_gain or 0, 0) * 10**digits) / 10**digits:.{digits}f}"


def verdict_words(context: Context, advice: Recommendation, contest: Contest | None) -> list[str]:
    """The first sentence is the verdict on re-balancing."""
    if contest is None:
        return [
            "Re-balancing was not tested.",
            "A test needs two settings that differ only in their balancing, one of them `none`.",
        ]
    column, digits = contest.column, contest.column.digits
    tuned = ", at tuned thresholds" if column.tuned and column.measure.needs_threshold else ""
    test = f" ({interval_text(contest.test, digits)}, {p_text(contest.test.p)})" if contest.test else ""
    words = [
        _headline(contest),
        f"Evidence: {contest.evidence}. {_meaning(contest)} For that machine{tuned}, the best re-balanced setting "
        f"scores {contest.rebalanced_score:z.{digits}f}, and the best without re-balancing "
        f"{contest.plain_score:z.{digits}f}: a difference of {contest.difference:+z.{digits}f}{test}.",
    ]
    chosen = advice.members or [advice.recommended.favourite]
    if contest.evidence != "helps" and not all(context.settings[index].is_plain for index in chosen):
        words.append(
            "The choice re-balances all the same, since that did best on the training rows. It is a best guess."
        )
    if advice.unmatched and not context.is_raced:
        words.append(f"The test leaves out {counted(advice.unmatched, 'setting')} with no like on the other side.")
    return words


def _meaning(contest: Contest) -> str:
    if contest.evidence == "unclear" and not contest.has_skill:
        return "The re-balanced side ranks no better than guessing, so no gain of its counts."
    return {
        "helps": "The gain is more than noise.",
        "hurts": "The loss is more than noise.",
        "negligible": f"Any difference is under {contest.margin:.2g} either way.",
        "unclear": "The data cannot tell a gain from a loss.",
        "untested": "One split gives too little to test.",
    }[contest.evidence]


def _headline(contest: Contest) -> str:
    if contest.test is None and contest.column.sign * contest.difference > 0:
        return "No test applies."
    return "Re-balancing helps." if contest.evidence == "helps" else NO_EVIDENCE
