"""The names of settings in plain words, and the detail on the recommended one."""

from collections.abc import Sequence

from rebalance.results.columns import LABEL
from rebalance.results.measures import MeasureColumn
from rebalance.results.naming import label, one_class_end
from rebalance.results.traits import SettingRow
from rebalance.spec.plot_section import PIPELINE_AXES
from rebalance.verdict.evidence import Context
from rebalance.verdict.rivals import Rival
from rebalance.verdict.selection import Recommendation


def full_label(context: Context, index: int) -> str:
    row = context.settings[index]
    if row.blend_members and not row.get(LABEL):
        return f"{row['machine']}, members {row.blend_members}"
    shown = [axis for axis in context.machine_axes if axis in context.axes or axis not in PIPELINE_AXES]
    return label(row, dict.fromkeys(["machine", *shown, "mode", "ratio", *context.axes]))


def plain_label(row: SettingRow) -> str:
    """A setting in everyday words, such as "kernel SVM with more weight on the positives"."""
    if row.blend_members:
        return f"blend of the best {row.blend_members}"
    if row.trains_on:
        return f"{row.kind} trained on {row.trains_on} only"
    if end := one_class_end(row):
        return f"{row.kind} trained on {end}"
    return row.kind if row.is_plain else f"{row.kind} with {row.balancing_words}"


def setting_words(context: Context, advice: Recommendation) -> str:
    """The recommended setting. Whoever wrote out a grid knows its terms, and a race's are left to the page."""
    index = advice.recommended.favourite
    if advice.members:
        return f"a blend of: {'; '.join(plain_label(context.settings[member]) for member in advice.members)}."
    return f"{plain_label(context.settings[index]) if context.is_raced else full_label(context, index)}."


def rival_words(advice: Recommendation, rivals: Sequence[Rival], column: MeasureColumn) -> dict[str, str]:
    """The other kinds of model with their scores, under the heading of their standing."""
    words = {}
    for standing, heading in (("ahead", "Clearly ahead"), ("tied", "Tied, within noise"), ("behind", "Clearly behind")):
        if alike := [rival for rival in rivals if rival.standing == standing]:
            scores = ", ".join(f"{rival.kind} {rival.side.estimate:z.{column.digits}f}" for rival in alike)
            simpler = [rival.kind for rival in alike if rival.side is advice.simplest and standing != "behind"]
            words[heading] = f"{scores}." + (f" `advise --simplest` takes {simpler[0]}." if simpler else "")
    return words
