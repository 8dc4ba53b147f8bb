"""A finding in plain words: a headline, and the sentences below it."""

import math
from collections.abc import Sequence

from rebalance.core.errors import counted
from rebalance.results.measures import MeasureColumn
from rebalance.stats.paired import ALPHA, PairedTest
from rebalance.verdict.across_datasets import RankSummary
from rebalance.verdict.comparisons import NO_TEST, Comparison
from rebalance.verdict.evidence import Context
from rebalance.verdict.likeness import are_twins

NO_EVIDENCE = "No evidence that re-balancing helps."
MOST_NAMED = 8


def clipped(text: str, most_words: int) -> str:
    words = text.split()
    return " ".join(words[:most_words]) + "..." * (len(words) > most_words)


def p_text(p: float) -> str:
    return "p < 0.001" if p < 0.001 else f"p = {p:.3f}"


def interval_text(test: PairedTest, digits: int) -> str:
    """An interval that leaves out 0 gets the digits that it takes to show that."""
    if test.low * test.high > 0:
        digits = max(digits, math.ceil(-math.log10(2 * min(abs(test.low), abs(test.high)))))
    return f"95% interval {test.low:+z.{digits}f} to {test.high:+z.{digits}f}"


def comparison_words(context: Context, comparisons: Sequence[Comparison], column: MeasureColumn) -> list[str]:
    if not comparisons:
        return ["Nothing to compare.", "The study has one setting for this data."]
    if all(c.verdict == NO_TEST for c in comparisons):
        return [
            "No test applies.",
            "There is one split, the differences are the same in every split, or a side has no score.",
        ]
    about_balancing = all(_isolates_balancing(context, c) for c in comparisons)
    against = "no re-balancing" if about_balancing else "the baseline"
    better = sorted((c for c in comparisons if c.verdict == "better"), key=lambda c: -c.gain)
    worse = sum(c.verdict == "worse" for c in comparisons)
    if better:
        words = [f"{len(better)} of {counted(len(comparisons), 'setting')} beat {against} by more than noise."]
        words += [f"{context.label(c.setting)} beats {_against_baseline(context, c, column)}" for c in better[:5]]
    else:
        nearest = max((c for c in comparisons if math.isfinite(c.gain)), key=lambda c: c.gain)
        words = [NO_EVIDENCE if about_balancing else "No setting clearly beats the baseline."]
        lead = "Even the nearest is clearly worse:" if nearest.verdict == "worse" else "The nearest is"
        words.append(f"{lead} {context.label(nearest.setting)} against {_against_baseline(context, nearest, column)}")
    if lucky := sum(c.gain > 0 and not c.has_skill for c in comparisons):
        words.append(f"{counted(lucky, 'setting')} scored higher, but cannot rank clearly better than guessing.")
    if worse:
        words.append(f"{counted(worse, 'setting')} did clearly worse than {against}.")
    if better:
        words.append("The top score of a grid is optimistic. For a fair estimate, add `nested` to the spec.")
    return words


def _isolates_balancing(context: Context, comparison: Comparison) -> bool:
    compared, baseline = (context.settings[index] for index in (comparison.setting, comparison.baseline))
    return baseline.is_plain and not compared.is_plain and are_twins(context, comparison.setting, comparison.baseline)


def _against_baseline(context: Context, c: Comparison, column: MeasureColumn) -> str:
    digits = column.digits
    means = (
        f"{context.label(c.baseline)}: {column.compared_title} {c.mean:z.{digits}f} to {c.baseline_mean:z.{digits}f}"
    )
    if c.test is None and context.has_failures[[c.setting, c.baseline]].any():
        return f"{means} (not tested, on the splits where neither failed)."
    if c.test is None or c.p_holm is None:
        return f"{means} ({'a tie' if abs(c.gain) < 1e-12 else 'the same difference'} in every split)."
    return f"{means} ({c.test.difference:+z.{digits}f}, {interval_text(c.test, digits)}; Holm {p_text(c.p_holm)})."


def ranking_words(ranking: RankSummary) -> list[str]:
    best = [name for name, rank in ranking.ranks.items() if rank == min(ranking.ranks.values())]
    subject = f"{best[0]} has" if len(best) == 1 else f"{'; '.join(best)} share"
    words = [f"Across {ranking.n_datasets} data sets, {subject} the best mean rank ({ranking.ranks[best[0]]:.2f})."]
    if ranking.friedman:
        differs = "differ by more than" if ranking.friedman[1] < ALPHA else "do not differ by more than"
        words.append(f"The ranks {differs} chance (Friedman, {p_text(ranking.friedman[1])}).")
    clear = [pair for pair in ranking.pairs if pair.differs]
    words.append(f"{len(clear)} of {counted(len(ranking.pairs), 'pair')} differ by {ranking.test_name}.")
    if beaten := [pair.second for pair in clear if pair.first == best[0] and pair.wins > pair.losses]:
        words.append(
            f"{best[0]} clearly beats: {'; '.join(beaten[:MOST_NAMED])}{'; ...' if len(beaten) > MOST_NAMED else '.'}"
        )
    if critical := ranking.critical_difference:
        words.append(f"Two mean ranks differ if they are more than {critical:.2f} apart.")
        # The widest gap is one less than the number of settings, and the critical difference shrinks as 1 / sqrt(n).
        needed = math.floor(ranking.n_datasets * (critical / (len(ranking.ranks) - 1)) ** 2) + 1
    else:
        # With n data sets that all agree, the p-value is 2 / 2^n, and Holm multiplies it by the number of pairs.
        needed = math.floor(math.log2(2 * len(ranking.pairs) / ALPHA)) + 1
    if ranking.n_datasets < needed:
        words.append(f"That test cannot find a difference with fewer than {needed} data sets.")
    if ranking.table.left_out:
        words.append(
            f"Left out, since some data set has no score for them: {counted(ranking.table.left_out, 'setting')}."
        )
    return words
