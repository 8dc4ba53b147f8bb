"""The short verdict: what to do, what could make it wrong, what to expect, and how that was tested."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

from rebalance.core.errors import counted
from rebalance.core.measures import F_BETA
from rebalance.results.measures import MeasureColumn
from rebalance.verdict.drivers import drivers_words
from rebalance.verdict.estimates import effort_would_narrow
from rebalance.verdict.evidence import Context
from rebalance.verdict.reliability import HEADLINE, SHARES, reliability
from rebalance.verdict.rivals import Rival
from rebalance.verdict.selection import Recommendation
from rebalance.verdict.split_design import SplitDesign
from rebalance.verdict.wording import clipped

MOST_WORDS = 119
# The user's own names and a plug-in's can be of any length. These limits leave room for the parts that must be there.
MOST_SUBJECT_WORDS, MOST_KIND_WORDS, MOST_TITLE_WORDS, MOST_DOUBT_WORDS = 8, 4, 10, 32
DO_NOT_RELY = "Do not rely on a model yet. Find more positives or better columns first."
ASSUMPTION = "New rows are like these, and every column is known before the outcome."
MORE_EFFORT = "`advise --effort thorough` should narrow that."
MEANINGS = {
    "aroc": "AROC is how often a positive ranks above a negative: guessing gives 0.5, perfection 1.",
    "aroc_matched": "That is how often a positive ranks above an equally long negative: guessing gives 0.5.",
    "ap": "That is the typical share of positives among the top rows: guessing gives {share:.3f}.",
    "bcr": "BCR averages the shares of positives and negatives judged rightly: guessing gives 0.5.",
    "f1": "F1 balances positives found against false alarms: 0 is worst, and 1 perfect.",
    "accuracy": "Accuracy is the share of rows judged rightly: flagging none gets only {share:.1%} wrong.",
    "kappa": "Kappa is how far decisions agree with the truth beyond chance: guessing gives 0, perfection 1.",
    "ece": "That is the mean gap between predicted and observed risks: lower is better.",
    "gmean": "G-mean combines the shares of positives and negatives judged rightly: 1 is perfect.",
    "mcc": "MCC is how well decisions agree with the truth: guessing gives 0, perfection 1.",
    "precision": "Precision is the share of flagged rows that are positive: guessing gives {share:.3f}.",
    "recall": "Recall is the share of the positives that are found.",
    "specificity": "Specificity is the share of the negatives that are left unflagged.",
    "brier": "That is the mean squared error of the predicted risks: lower is better.",
    "log_loss": "That is a penalty for confident wrong predictions: lower is better.",
}


@dataclass(frozen=True)
class Summary:
    """The sentences of the short verdict. Those that found no room in it are empty."""

    subject: str  # the data set
    advice: str
    estimate: str
    design: str
    doubts: Sequence[str]  # those that are shown
    n_doubts: int
    drivers: str = ""
    meaning: str = ""
    tie: str = ""
    balancing: str = ""
    reason: str = ""
    lift: str = ""

    @property
    def action(self) -> str:
        return _joined(self.advice, self.tie)

    @property
    def caveats(self) -> list[tuple[str, str]]:
        """Each doubt under its label, or the standing assumption if there is none."""
        if not self.doubts:
            return [("Assumption", ASSUMPTION)]
        rest = self.n_doubts - len(self.doubts)
        count = "" if not rest else "1 more doubt follows." if rest == 1 else f"{rest} more doubts follow."
        *others, last = self.doubts
        return [("Doubt", doubt) for doubt in (*others, _joined(last, count))]

    @property
    def lines(self) -> list[str | tuple[str, str]]:
        """The lines below the action. Doubts come before the estimate, so that nobody reads it without them."""
        tested = f"{self.design}, since {self.reason}." if self.reason else f"{self.design}."
        parts = (_joined(self.estimate, self.meaning), tested, self.drivers, self.lift, self.balancing)
        body = [line for line in parts if line]
        return [*self.caveats, *body] if self.doubts else [*body, *self.caveats]

    @property
    def text(self) -> str:
        return "\n".join([self.action, *(line if isinstance(line, str) else ": ".join(line) for line in self.lines)])

    @property
    def fits(self) -> bool:
        return len(f"{self.subject} {self.text}".split()) <= MOST_WORDS


def summarise(
    context: Context,
    advice: Recommendation,
    column: MeasureColumn,
    split: SplitDesign,
    doubts: Sequence[str],
    rivals: Sequence[Rival],
    balancing: str,
    *,
    has_skill: bool,
    drivers: Sequence[str] = (),
) -> Summary:
    """The parts that must be there, and then as many of the others as fit, the most needed first."""
    shown = [clipped(doubt, MOST_DOUBT_WORDS) for doubt in doubts[:1]]
    summary = Summary(
        clipped(context.name, MOST_SUBJECT_WORDS),
        _advice(context, advice) if has_skill else DO_NOT_RELY,
        _estimate(advice, column),
        split.words,
        shown,
        len(doubts),
        drivers_words(drivers),
    )
    could_narrow = effort_would_narrow(context, column, advice.recommended.picks, advice.recommended.test_scores)
    wishes = [
        {"meaning": _meaning(context, column)},
        {"estimate": _joined(summary.estimate, MORE_EFFORT if could_narrow else "")},
        {"tie": _tie(rivals) if has_skill else ""},
        {"reason": split.reason},
        {"balancing": balancing if has_skill else ""},
        *({"doubts": [*shown, *doubts[1:count]]} for count in range(2, len(doubts) + 1)),
        {"lift": _lift(context, advice) if has_skill else ""},
    ]
    for wish in wishes:
        longer = replace(summary, **wish)  # type: ignore[arg-type]
        summary = longer if longer.fits else summary
    return summary


def _advice(context: Context, advice: Recommendation) -> str:
    row = context.settings[advice.recommended.favourite]
    kind = f"a blend of {len(advice.members)} models" if advice.members else clipped(row.kind, MOST_KIND_WORDS)
    return f"Train the recommended model ({kind}) with `rebalance fit`."


def _tie(rivals: Sequence[Rival]) -> str:
    if not rivals or any(rival.standing == "ahead" for rival in rivals):  # the second is a doubt
        return ""
    tied = sum(rival.standing == "tied" for rival in rivals)
    if not tied:
        return "It clearly beat every other kind tried."
    return f"It ties with {counted(tied, 'other kind')} of model."


def _estimate(advice: Recommendation, column: MeasureColumn) -> str:
    best, digits = advice.recommended, column.digits
    ends = " to ".join(f"{end:z.{digits}f}" for end in best.interval or ())
    return (
        f"Expect {clipped(column.compared_title, MOST_TITLE_WORDS)} of about {best.estimate:z.{digits}f} on new rows"
        f"{f' (95% interval {ends})' if ends else ''}."
    )


def _meaning(context: Context, column: MeasureColumn) -> str:
    """A measure such as `recall@5%` means what `recall` does."""
    name, at, _ = column.measure.name.partition("@")
    if at and name == "precision":
        return "That is the share of those rows that are positive."
    if name not in MEANINGS and (f_beta := F_BETA.fullmatch(name)):
        return f"That counts recall {f_beta[1]} times as much as precision: 0 is worst, and 1 perfect."
    otherwise = f"{'Higher' if column.sign > 0 else 'Lower'} is better."
    return MEANINGS.get(name, otherwise).format(share=context.positive_share)


def _lift(context: Context, advice: Recommendation) -> str:
    found = reliability(context, advice.recommended)
    if not found:
        return ""
    return f"Reviewing the top {SHARES[HEADLINE]:.0%} of rows found {found.found[HEADLINE]:.0%} of the positives."


def _joined(*sentences: str) -> str:
    return " ".join(filter(None, sentences))
