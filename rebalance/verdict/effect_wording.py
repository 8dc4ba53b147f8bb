"""The evidence on re-balancing in plain words. Every sentence follows the one contest, by the user's own measure."""

from rebalance.core.errors import counted
from rebalance.stats.paired import ALPHA
from rebalance.verdict.contest import Contest, Effects
from rebalance.verdict.evidence import Context
from rebalance.verdict.selection import Recommendation
from rebalance.verdict.wording import NO_EVIDENCE, interval_text

REBALANCING = "Re-balancing (favouring the rare class in training)"


def balancing_words(context: Context, advice: Recommendation, contest: Contest | None) -> str:
    """The short verdict's sentence on re-balancing, which holds whether or not the recommended model re-balances.

    It is empty where the contest says nothing about that model.
    """
    if contest is None or contest.evidence == "untested":
        return ""
    if not contest.is_clear:
        return f"{REBALANCING} makes no {'clear' if contest.evidence == 'unclear' else 'real'} difference to the score."
    are_plain = all(context.settings[index].is_plain for index in advice.members or [advice.recommended.favourite])
    if contest.evidence == "hurts":
        return f"{REBALANCING} hurts, and this model does without it." if are_plain else ""
    return "" if are_plain else f"{REBALANCING} helps, and this model includes it."


def headline_words(contest: Contest | None) -> str:
    if contest is None:
        return "Re-balancing was not tested."
    if contest.test is None and contest.column.sign * contest.difference > 0:
        return "No test applies."
    return f"Re-balancing {contest.evidence}." if contest.is_clear else NO_EVIDENCE


def evidence_words(context: Context, advice: Recommendation, contest: Contest | None) -> str:
    """The figures behind the headline. They give the difference alone, so that no model gets a second score."""
    if contest is None:
        return "That needs two settings that differ only in their balancing, one of them `none`."
    column, digits = contest.column, contest.column.digits
    test = f" ({interval_text(contest.test, digits)})" if contest.test else ""
    words = (
        f"For {context.settings[contest.pairing.plain.favourite].kind}, it changes {column.compared_title} by "
        f"{contest.difference:+z.{digits}f}{test}{_meaning(contest)}."
    )
    if advice.unmatched and not context.is_raced:
        words += f" The test leaves out {counted(advice.unmatched, 'setting')} with no like on the other side."
    return words


def _meaning(contest: Contest) -> str:
    if contest.evidence == "unclear" and not contest.has_skill and contest.column.sign * contest.difference > 0:
        return ", but no gain counts for a model that is no better than guessing"
    if contest.evidence == "unclear" and contest.is_disputed and contest.test and contest.test.p < ALPHA:
        return ", but the training rows point the other way"
    meanings = {"unclear": ", which may be noise", "negligible": ", which is a tie"}
    return meanings.get(contest.evidence, "")


def side_effect_words(effects: Effects) -> str:
    """What re-balancing clearly does to the parts of a model that `fit` replaces."""
    parts = {"default threshold": effects.decisions_own, "raw probabilities": effects.probabilities}
    moved = [f"the {name}" for name, contest in parts.items() if contest and contest.is_clear]
    return f"It also shifts {' and '.join(moved)}, which `fit` sets anew in any case." if moved else ""
