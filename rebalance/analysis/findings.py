"""What a study shows, in numbers and in plain words."""

from collections.abc import Sequence
from dataclasses import dataclass

from rebalance.analysis.comparisons import NO_TEST, Comparison, compare
from rebalance.analysis.evidence import Context, contexts, select
from rebalance.analysis.ranking import RankSummary, across_datasets
from rebalance.analysis.selection import Advice, advise, outer_column
from rebalance.analysis.statistics import ALPHA, PairedTest, corrected_t_test
from rebalance.core.errors import RebalanceError, counted
from rebalance.core.ranking import METRICS, THRESHOLD_METRICS
from rebalance.results.folder import StudyFolder
from rebalance.results.naming import METHOD_AXES, is_unbalanced, label, number

METRIC_NAMES = METRICS | THRESHOLD_METRICS
NO_EVIDENCE = "No evidence that re-balancing helps."
FEW_TEST_POSITIVES = 10
FEWEST_DATASETS_FOR_WILCOXON = 6  # 2 / 2^5 is above 0.05


@dataclass(frozen=True)
class Finding:
    context: Context
    comparisons: list[Comparison]
    advice: Advice | None
    headline: str
    explanation: list[str]


@dataclass(frozen=True)
class Findings:
    study: StudyFolder
    metric: str
    column: str  # of runs.csv
    by_context: list[Finding]
    ranking: RankSummary | None
    warnings: list[str]

    @property
    def ranking_text(self) -> str:
        if self.ranking is None:
            return ""
        ranking, (best, rank) = self.ranking, next(iter(self.ranking.ranks.items()))
        text = f"Across {ranking.n_datasets} data sets, {best} has the best mean rank ({rank:.2f}). "
        if ranking.friedman:
            differs = "differ by more than" if ranking.friedman[1] < ALPHA else "do not differ by more than"
            text += f"The ranks {differs} chance (Friedman, {p_text(ranking.friedman[1])}). "
        clear = sum(pair.p_holm < ALPHA for pair in ranking.pairs)
        text += f"{clear} of {counted(len(ranking.pairs), 'pair')} differ by Wilcoxon's test with Holm's correction."
        if ranking.n_datasets < FEWEST_DATASETS_FOR_WILCOXON:
            text += f" That test cannot find a difference with fewer than {FEWEST_DATASETS_FOR_WILCOXON} data sets."
        return text


def examine(study: StudyFolder, metric: str | None = None, baseline: Sequence[str] = ()) -> Findings:
    nested = study.manifest.spec.get("nested")
    metric = metric or nested or "aroc"
    if not nested and metric not in METRICS:
        raise RebalanceError(f"{metric} needs a tuned threshold. Add `nested: {metric}` to the spec and run it again.")
    column = outer_column(metric) if nested else metric
    found = []
    for context in contexts(study):
        chosen = select(context.settings, baseline, study.axes) if baseline else None
        if chosen == []:
            raise RebalanceError(f"{context.name} has no setting with {', '.join(baseline)}.")
        comparisons = compare(context, column, chosen)
        advice = advise(context, metric) if nested and not baseline else None
        words = _advice_words(context, advice, metric) if advice else _comparison_words(context, comparisons, metric)
        found.append(Finding(context, comparisons, advice, words[0], words[1:]))
    return Findings(study, metric, column, found, across_datasets(study, column), _warnings(study, column))


def p_text(p: float) -> str:
    return "p < 0.001" if p < 0.001 else f"p = {p:.3f}"


def _interval(test: PairedTest) -> str:
    return f"95% interval {test.low:+.3f} to {test.high:+.3f}"


def full_label(context: Context, index: int) -> str:
    row = context.settings[index]
    return label(row, [axis for axis in dict.fromkeys([*METHOD_AXES, *context.axes]) if axis in row])


def _advice_words(context: Context, advice: Advice, metric: str) -> list[str]:
    name, test = METRIC_NAMES[metric], advice.test
    tuned = " with a tuned threshold" * (metric in THRESHOLD_METRICS)
    if test is None:
        noise = "No test applies: there is one split, or the difference is the same in all."
    else:
        reading = "more than noise" if test.p < ALPHA else "within noise"
        noise = f"That is {reading} ({_interval(test)}, {p_text(test.p)})."
    words = [
        "Re-balancing helps." if advice.beats_baseline else NO_EVIDENCE,
        f"Use: {full_label(context, advice.recommended.favourite)}. Expect {name} of about "
        f"{advice.recommended.estimate:.3f} on new rows, by nested selection.",
        f"Re-balancing scores {advice.rebalanced.estimate:.3f}, and no re-balancing{tuned} "
        f"{advice.baseline.estimate:.3f}: a difference of {advice.difference:+.3f}. {noise}",
    ]
    if not advice.beats_baseline:
        words.append(f"The best re-balanced candidate was: {full_label(context, advice.rebalanced.favourite)}.")
    chance = corrected_t_test(advice.recommended.test_scores - 0.5, context.overlap)
    if metric in ("aroc", "bcr") and (chance.low <= 0 if chance else advice.recommended.estimate <= 0.5):
        words.append("Even the recommended setting is not clearly better than guessing.")
    return words


def _comparison_words(context: Context, comparisons: list[Comparison], metric: str) -> list[str]:
    if not comparisons:
        return ["Nothing to compare.", "The study has one setting for this data."]
    if all(c.verdict == NO_TEST for c in comparisons):
        return ["No test applies.", "There is one split, or the differences are the same in every split."]
    about_balancing = all(
        is_unbalanced(context.settings[c.baseline]) > is_unbalanced(context.settings[c.setting]) for c in comparisons
    )
    against = "no re-balancing" if about_balancing else "the baseline"
    better = sorted((c for c in comparisons if c.verdict == "better"), key=lambda c: c.baseline_mean - c.mean)
    worse = sum(c.verdict == "worse" for c in comparisons)
    words = [
        f"{len(better)} of {counted(len(comparisons), 'setting')} beat {against} by more than noise."
        if better
        else NO_EVIDENCE
        if about_balancing
        else "No setting clearly beats the baseline."
    ]
    for c in better[:5] or [max((c for c in comparisons if c.test), key=lambda c: c.mean - c.baseline_mean)]:
        assert c.test is not None and c.p_holm is not None
        lead = f"{context.label(c.setting)} beats" if better else f"The nearest is {context.label(c.setting)} against"
        words.append(
            f"{lead} {context.label(c.baseline)}: {METRIC_NAMES[metric]} {c.mean:.3f} to {c.baseline_mean:.3f} "
            f"({c.test.difference:+.3f}, {_interval(c.test)}; Holm {p_text(c.p_holm)})."
        )
    if worse:
        words.append(f"{counted(worse, 'setting')} did clearly worse than {against}.")
    if better:
        words.append("The top score of a grid is optimistic. For a fair estimate, add `nested` to the spec.")
    return words


def _warnings(study: StudyFolder, column: str) -> list[str]:
    found = list(study.manifest.warnings)
    found += [f"{name} is simulated data." for name in sorted(study.manifest.simulated)]
    meanings = {
        "failed": "They are left out of means and tests.",
        "uncertified": "Their scores are included, but may reflect the solver rather than the setting.",
        "flat": "Their optimum is w = 0, which ranks nothing and scores an AROC of 0.5.",
    }
    for status, meaning in meanings.items():
        if count := int(sum(number(row[f"n_{status}"]) for row in study.summary)):
            found.append(f"{count:,} of {len(study.runs):,} fits have the status {status}. {meaning}")
    for entry in study.manifest.datasets:
        fewest = min(count for split in entry.splits for count in split.test_pos)
        if fewest < FEW_TEST_POSITIVES:
            found.append(
                f"{entry.dataset}: a test part holds only {counted(fewest, 'positive')}, "
                "so only a large difference can show."
            )
    if column == "bcr":
        found.append(
            "BCR is taken at a score of 0, so a gain may only mean that re-balancing moved the threshold. "
            "With `nested: bcr` in the spec, every setting gets a tuned threshold."
        )
    return list(dict.fromkeys(found))
