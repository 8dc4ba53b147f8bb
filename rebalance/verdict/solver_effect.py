"""How much of a result is the solver: each stock setting against the same setting solved exactly."""

import math
from collections.abc import Iterator, Sequence

from rebalance.core.errors import counted
from rebalance.results.columns import LABEL
from rebalance.results.measures import MeasureColumn
from rebalance.results.naming import key_of, number
from rebalance.stats.paired import ALPHA
from rebalance.verdict.comparisons import Comparison, compare_pairs
from rebalance.verdict.evidence import Context
from rebalance.verdict.wording import interval_text, p_text

QUESTION = "How much of this result is the solver?"


def solver_words(contexts: Sequence[Context], column: MeasureColumn) -> list[str]:
    """The answer, and then its evidence. Empty unless the study has both solvers. Holm's correction spans all pairs."""
    pairs = [(context, *pair) for context in contexts if not context.is_raced for pair in _twins(context)]
    compared = zip((context for context, _, _ in pairs), compare_pairs(column, pairs), strict=True)
    found = [(context, result) for context, result in compared if math.isfinite(result.difference)]
    if not found:
        return []
    clear = [(context, result) for context, result in found if result.p_holm is not None and result.p_holm < ALPHA]
    sizes = [abs(result.difference) for _, result in found]
    answer = (
        f"Over {counted(len(found), 'setting')}, the stock solver moves mean {column.compared_title} by up to "
        f"{max(sizes):.{column.digits}f}, and by {sum(sizes) / len(sizes):.{column.digits}f} on average"
    )
    if clear:
        answer += f"; in {len(clear)} of them, that is more than noise."
    elif any(result.test for _, result in found):
        answer += "; the test cannot tell any of these changes from noise."
    else:
        answer += "; no test applies, as there is one split or the change is the same in every split."
    context, largest = max(clear or found, key=lambda pair: abs(pair[1].difference))
    gap = max(number(run["gap"]) for c, result in found for run in c.runs[result.setting] if run["gap"])
    return [
        f"{QUESTION} {answer}",
        f"The largest {'clear ' if clear else ''}change is on {context.name}, for {_change(context, largest, column)}.",
        f"The largest duality gap of a stock fit is {gap:.2g}, on a scale from 0, at the optimum, to 1.",
    ]


def _twins(context: Context) -> Iterator[tuple[int, int]]:
    """The position of each stock setting, with that of the exact one that is otherwise the same."""
    axes = [axis for axis in context.axes if axis not in ("solver", "tolerance", LABEL)]
    exact = {key_of(row, axes): i for i, row in enumerate(context.settings) if row.get("solver") == "exact"}
    for position, row in enumerate(context.settings):
        if int(row.get("n_stock") or 0) and key_of(row, axes) in exact:
            yield position, exact[key_of(row, axes)]


def _change(context: Context, result: Comparison, column: MeasureColumn) -> str:
    digits, evidence = column.digits, [f"{result.difference:+z.{column.digits}f}"]
    if result.test and result.p_holm is not None:
        evidence += [interval_text(result.test, digits), f"paired test with Holm's correction, {p_text(result.p_holm)}"]
    scores = f"{result.mean:z.{digits}f} against {result.baseline_mean:z.{digits}f} at the optimum"
    return f"{context.label(result.setting)}: {scores} ({'; '.join(evidence)})"
