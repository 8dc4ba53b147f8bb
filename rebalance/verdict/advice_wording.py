"""Advice in plain words: what to use, and what to expect of it."""

from rebalance.results.columns import LABEL
from rebalance.results.measures import MeasureColumn
from rebalance.results.naming import label, one_class_end
from rebalance.spec.plot_section import PIPELINE_AXES
from rebalance.stats.paired import ALPHA
from rebalance.verdict.differences import difference_test, series
from rebalance.verdict.evidence import Context
from rebalance.verdict.selection import Recommendation


def full_label(context: Context, index: int) -> str:
    row = context.settings[index]
    if row.blend_members and not row.get(LABEL):
        return f"{row['machine']}, members {row.blend_members}"
    shown = [axis for axis in context.machine_axes if axis in context.axes or axis not in PIPELINE_AXES]
    return label(row, dict.fromkeys(["machine", *shown, "mode", "ratio", *context.axes]))


def plain_label(context: Context, index: int) -> str:
    """A setting in everyday words, such as "kernel SVM with more weight on the positives"."""
    row = context.settings[index]
    if row.blend_members:
        return f"blend of the best {row.blend_members}"
    if end := one_class_end(row):
        return f"{row.kind} trained on {end}"
    return row.kind if row.is_plain else f"{row.kind} with {row.balancing_words}"


def choice_words(context: Context, advice: Recommendation, column: MeasureColumn) -> list[str]:
    """The sentences on which setting to use. The first one names it."""
    best, name, digits = advice.recommended, full_label(context, advice.recommended.favourite), column.digits
    if advice.members:
        name = f"a blend of: {'; '.join(plain_label(context, member) for member in advice.members)}"
    elif context.is_raced:
        name = f"{plain_label(context, best.favourite)} ({name})"
    ends = " to ".join(f"{end:z.{digits}f}" for end in best.interval or ())
    return [
        f"Use: {name}.",
        f"Expect {column.compared_title} of about {best.estimate:z.{digits}f} on new rows"
        f"{f' (95% interval {ends})' if ends else ''}, judged on rows that took no part in the choice.",
        *_simplest_words(context, advice, digits),
        *_svm_words(context, advice, column),
    ]


def _simplest_words(context: Context, advice: Recommendation, digits: int) -> list[str]:
    simplest, best = advice.simplest, advice.best
    if simplest is None:
        return []
    if simplest is best:
        return ["No simpler model is within noise of it."]
    if advice.recommended is simplest:
        return [
            "It is the simplest model within noise of the best, which is the "
            f"{plain_label(context, best.favourite)} and scores {best.estimate:z.{digits}f}."
        ]
    return [
        f"The simplest model within noise of it is {plain_label(context, simplest.favourite)}, which scores "
        f"{simplest.estimate:z.{digits}f}. To take that one, give `advise` --simplest."
    ]


def _svm_words(context: Context, advice: Recommendation, column: MeasureColumn) -> list[str]:
    """Whether an SVM is the best tool, if the study has both SVMs and reference machines."""
    rows = {kind: context.settings[side.favourite] for kind, side in advice.by_kind.items()}
    svm = next((kind for kind, row in rows.items() if row["kernel"] and not row.is_reference), None)
    reference = next((kind for kind, row in rows.items() if row.is_reference), None)
    if svm is None or reference is None:
        return []
    first, second, digits = advice.by_kind[svm], advice.by_kind[reference], column.digits
    test = difference_test(context, series(context, column, first.picks), series(context, column, second.picks))
    noise = ", which is within noise" if test and test.p >= ALPHA else ""
    figures = f"{svm} scores {first.estimate:z.{digits}f}, and {reference} {second.estimate:z.{digits}f}{noise}."
    svm_leads = first.inner_quality >= second.inner_quality
    if svm_leads != (column.sign * (first.estimate - second.estimate) >= 0):
        return [f"Neither an SVM nor another machine is clearly the best single tool: {figures}"]
    return [f"An SVM is {'' if svm_leads else 'not '}the best single tool here: {figures}"]
