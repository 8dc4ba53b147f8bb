"""What a study shows, in numbers and in plain words."""

from collections.abc import Sequence
from dataclasses import dataclass

from rebalance.analysis.comparisons import Comparison, compare
from rebalance.analysis.evidence import Context, contexts, select
from rebalance.analysis.ranking import RankSummary, across_datasets
from rebalance.analysis.selection import Advice, advise
from rebalance.analysis.statistics import ALPHA
from rebalance.analysis.wording import advice_words, comparison_words, p_text
from rebalance.core.errors import RebalanceError, counted
from rebalance.core.measures import DEFAULT_MEASURE
from rebalance.results.folder import StudyFolder
from rebalance.results.measures import MeasureColumn, choose_column
from rebalance.results.naming import number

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
    column: MeasureColumn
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


def examine(
    study: StudyFolder, metric: str | None = None, baseline: Sequence[str] = (), threshold: str | None = None
) -> Findings:
    nested = study.manifest.spec.get("nested")
    name = metric or nested or DEFAULT_MEASURE.name
    column = choose_column(study.manifest.measures, name, threshold, prefer_tuned=True)
    # Inner scores are taken at tuned thresholds, so they cannot choose for a machine's own.
    can_advise = nested and not baseline and column.tuned == column.measure.needs_threshold
    found = []
    for context in contexts(study):
        chosen = select(context.settings, baseline, study.axes) if baseline else None
        if chosen == []:
            raise RebalanceError(f"{context.name} has no setting with {', '.join(baseline)}.")
        comparisons = compare(context, column, chosen)
        advice = advise(context, column) if can_advise else None
        words = advice_words(context, advice, column) if advice else comparison_words(context, comparisons, column)
        found.append(Finding(context, comparisons, advice, words[0], words[1:]))
    return Findings(study, column, found, across_datasets(study, column), _warnings(study, column))


def _warnings(study: StudyFolder, column: MeasureColumn) -> list[str]:
    found = list(study.manifest.warnings)
    found += [f"{name} is simulated data." for name in sorted(study.manifest.simulated)]
    meanings = {
        "failed": "They are left out of means and tests.",
        "uncertified": "Their scores are included, but may reflect the solver rather than the setting.",
        "flat": "They give every row the same score, as at w = 0, and so an AROC of 0.5.",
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
    if column.measure.needs_threshold and not column.tuned:
        found.append(
            f"{column.measure.title} is taken at each machine's own threshold, so a gain may only mean that "
            f"re-balancing moved it. With `nested: {column.measure.name}` in the spec, and without --threshold own, "
            "every setting gets a tuned threshold."
        )
    return list(dict.fromkeys(found))
