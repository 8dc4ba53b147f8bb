"""Advice in plain words: what to use and what to expect, and then the evidence on re-balancing."""

from rebalance.analysis.evidence import Context
from rebalance.analysis.selection import MARGIN, Advice, Contest, Side
from rebalance.analysis.statistics import ALPHA, corrected_t_test
from rebalance.analysis.wording import NO_EVIDENCE, interval_text, p_text
from rebalance.core.errors import counted
from rebalance.results.measures import MeasureColumn
from rebalance.results.naming import PIPELINE_AXES, is_plain, label, one_class_end
from rebalance.results.traits import BALANCING_WORDS, BLENDS, KIND, REFERENCE

EVIDENCE = {
    "helps": "The gain is more than noise.",
    "hurts": "The loss is more than noise.",
    "negligible": f"Any difference is under {MARGIN} either way.",
    "unclear": "The data cannot tell a gain from a loss.",
    "untested": "No test applies to one split.",
}


def full_label(context: Context, index: int) -> str:
    row = context.settings[index]
    if row[BLENDS]:
        return f"{row['machine']}, members {row[BLENDS]}"
    shown = [axis for axis in context.machine_axes if axis in context.axes or axis not in PIPELINE_AXES]
    return label(row, dict.fromkeys(["machine", *shown, "mode", "ratio", *context.axes]))


def plain_label(context: Context, index: int) -> str:
    """Such as "kernel SVM with more weight on the positives"."""
    row = context.settings[index]
    if row[BLENDS]:
        return f"blend of the best {row[BLENDS]}"
    if end := one_class_end(row):
        return f"{row[KIND]} trained on {end}"
    return row[KIND] if is_plain(row) else f"{row[KIND]} with {row[BALANCING_WORDS]}"


def choice_words(context: Context, advice: Advice, column: MeasureColumn) -> list[str]:
    """The first sentence names the choice."""
    best, name = advice.recommended, full_label(context, advice.recommended.favourite)
    if advice.members:
        name = f"a blend of: {'; '.join(plain_label(context, member) for member in advice.members)}"
    elif context.is_raced:
        name = f"{plain_label(context, best.favourite)} ({name})"
    spread = f" (95% interval {best.interval[0]:z.3f} to {best.interval[1]:z.3f})" if best.interval else ""
    words = [
        f"Use: {name}.",
        f"Expect {column.title} of about {best.estimate:z.3f} on new rows{spread}, judged on rows that took no part "
        "in the choice.",
        *_svm_words(context, advice, column),
    ]
    chance = column.measure.chance
    if chance is not None and (best.interval[0] if best.interval else best.estimate) <= chance:
        words.append("Even the recommended setting is not clearly better than guessing.")
    return words


def _svm_words(context: Context, advice: Advice, column: MeasureColumn) -> list[str]:
    """Whether an SVM is the best tool, if the study has both SVMs and reference machines."""
    rows = {kind: context.settings[side.favourite] for kind, side in advice.by_kind.items()}
    svm = next((kind for kind, row in rows.items() if row["kernel"] and not row[REFERENCE]), None)
    reference = next((kind for kind, row in rows.items() if row[REFERENCE]), None)
    if svm is None or reference is None:
        return []
    own, other = advice.by_kind[svm], advice.by_kind[reference]
    figures = f"{svm} scores {own.estimate:z.3f}, and {reference} {other.estimate:z.3f}{_noise(context, own, other)}."
    svm_leads = own.inner_quality >= other.inner_quality
    if svm_leads != (column.sign * (own.estimate - other.estimate) >= 0):
        return [f"Neither an SVM nor another machine is clearly the best single tool: {figures}"]
    return [f"An SVM is {'' if svm_leads else 'not '}the best single tool here: {figures}"]


def _noise(context: Context, first: Side, second: Side) -> str:
    test = corrected_t_test(first.test_scores - second.test_scores, context.overlap)
    return ", which is within noise" if test and test.p >= ALPHA else ""


def verdict_words(context: Context, advice: Advice, column: MeasureColumn) -> list[str]:
    """The first sentence is the verdict on re-balancing."""
    contest = advice.contest
    if contest is None:
        return [
            "Re-balancing was not tested.",
            "A test needs two settings that differ only in their balancing, one of them `none`.",
        ]
    tuned = " with a tuned threshold" if column.tuned else ""
    test = f" ({interval_text(contest.test)}, {p_text(contest.test.p)})" if contest.test else ""
    words = [
        _headline(contest),
        f"Evidence: {contest.evidence}. {EVIDENCE[contest.evidence]} Like for like, re-balancing scores "
        f"{contest.rebalanced.estimate:z.3f}, and no re-balancing{tuned} {contest.baseline.estimate:z.3f}: "
        f"a difference of {contest.difference:+z.3f}{test}.",
    ]
    chosen = advice.members or [advice.recommended.favourite]
    if not contest.beats_baseline and not all(is_plain(context.settings[index]) for index in chosen):
        words.append(
            "The choice re-balances all the same, since that did best on the training rows. It is a best guess."
        )
    if advice.unmatched and not context.is_raced:
        words.append(f"The test leaves out {counted(advice.unmatched, 'setting')} with no like on the other side.")
    return words


def _headline(contest: Contest) -> str:
    if contest.test is None and contest.sign * contest.difference > 0:
        return "No test applies."
    return "Re-balancing helps." if contest.beats_baseline else NO_EVIDENCE
