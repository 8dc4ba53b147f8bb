"""What a study shows, in numbers and in plain words."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from rebalance.core.errors import RebalanceError, counted, listed
from rebalance.core.outputs import Output
from rebalance.results.folder import StudyFolder
from rebalance.results.measures import MeasureColumn, choose_column
from rebalance.results.naming import number
from rebalance.verdict.across_datasets import WILCOXON, RankSummary, across_datasets, score_table
from rebalance.verdict.comparisons import Comparison, compare
from rebalance.verdict.contest import Contest, Effects, deciding_contest, effects
from rebalance.verdict.doubts import advice_doubts, comparison_doubts
from rebalance.verdict.effect_wording import balancing_words, evidence_words, headline_words, side_effect_words
from rebalance.verdict.evidence import Context, contexts, select
from rebalance.verdict.maps import DifferenceMap, study_maps
from rebalance.verdict.rivals import Rival, has_skill, rivals
from rebalance.verdict.row_length import length_warnings
from rebalance.verdict.selection import Recommendation, advise
from rebalance.verdict.solver_effect import solver_words
from rebalance.verdict.split_design import SplitDesign, split_design
from rebalance.verdict.summary import Summary, summarise
from rebalance.verdict.wording import comparison_words, ranking_words

FEW_TEST_POSITIVES = 10


@dataclass(frozen=True)
class Finding:
    context: Context
    comparisons: list[Comparison]
    split: SplitDesign
    doubts: list[str]  # the gravest first
    headline: str  # on re-balancing
    explanation: list[str]
    # Only a nested study has the rest.
    advice: Recommendation | None = None
    summary: Summary | None = None
    has_skill: bool = True  # the recommended model beats guessing
    rivals: Sequence[Rival] = ()
    contest: Contest | None = None  # the one verdict: the best single machine, by the chosen measure
    effects: Effects | None = None
    drivers: Sequence[str] = ()  # the columns that a stand-in for the recommended model leans on most, in order

    @property
    def values(self) -> dict[str, Any]:
        """The keys that `advise` and `report` share."""
        return {
            "summary": self.summary and self.summary.text,
            "action": self.summary and self.summary.action,
            "doubts": self.doubts,
            "drivers": list(self.drivers),
            "split": self.split.values,
            "verdict": self.headline,
        }


@dataclass(frozen=True)
class Findings:
    study: StudyFolder
    column: MeasureColumn
    by_context: list[Finding]
    ranking: RankSummary | None
    warnings: list[str]
    maps: list[DifferenceMap]
    solver_words: list[str]  # empty unless the study has both solvers

    def output(self, name: str) -> Output:
        """The study's file of that name, for this measure."""
        return self.study.output(self.study.file_name(name, self.column))

    @property
    def ranking_words(self) -> list[str]:
        return ranking_words(self.ranking) if self.ranking else []

    @property
    def designs(self) -> list[str]:
        return list(dict.fromkeys(finding.context.design for finding in self.by_context))


def examine(
    study: StudyFolder,
    metric: str | None = None,
    baseline: Sequence[str] = (),
    threshold: str | None = None,
    test: str = WILCOXON,
) -> Findings:
    nested = study.manifest.spec.get("nested")
    name = metric or study.main_column().measure.name
    column = choose_column(study.manifest.measures, name, threshold, prefer_tuned=True)
    # Inner scores are taken at tuned thresholds, so they cannot choose for a machine's own.
    can_advise = nested and not baseline and column.tuned == column.measure.can_be_tuned
    can_advise = can_advise and not column.measure.is_duration
    if "race" in study.manifest.spec and not can_advise:
        raise RebalanceError(
            f"{study.path} is a race, which tested only its winners. For --baseline, --threshold own or run times, "
            "remove `race` from the spec and run it again."
        )
    found = []
    for context in contexts(study):
        chosen = select(context.settings, baseline, study.axes) if baseline else None
        if chosen == []:
            raise RebalanceError(f"{context.name} has no setting with {', '.join(baseline)}.")
        # A race tests each setting on the splits that it won and no others, so pairs of them cannot be compared.
        comparisons = [] if context.is_raced else compare(context, column, chosen)
        if advice := advise(context, column, prefers_simplest=study.prefers_simplest) if can_advise else None:
            found.append(_advised(study, context, comparisons, advice, column))
        else:
            headline, *explanation = comparison_words(context, comparisons, column)
            row = context.settings[0]
            doubts = comparison_doubts(context, study.dataset_entry(row))
            found.append(Finding(context, comparisons, split_design(study, row), doubts, headline, explanation))
    table, warnings = score_table(study, column), [*study.manifest.changes, *study.manifest.warnings]
    if table.merged:
        warnings.append(
            f"{counted(table.merged, 'data set')} of this study only split another's rows differently. Folds are not "
            "independent data sets, so they count once across data sets. For folds, use `splits.folds` or `partitions`."
        )
    ranking = None if "race" in study.manifest.spec else across_datasets(table, column, test)
    maps = study_maps(study, column if metric else None)
    # Where short verdicts lead the report, their doubts have already said this.
    if ranking or maps or not all(finding.summary for finding in found):
        warnings += length_warnings(study, [(finding.context, finding.advice) for finding in found])
        warnings += _warnings(study, column)
    on_solver = solver_words([finding.context for finding in found], column)
    return Findings(study, column, found, ranking, list(dict.fromkeys(warnings)), maps, on_solver)


def _advised(
    study: StudyFolder, context: Context, comparisons: list[Comparison], advice: Recommendation, column: MeasureColumn
) -> Finding:
    contest = deciding_contest(context, column, advice.pairings[0]) if advice.pairings else None
    found = effects(context, advice, contest) if contest else None
    entry, split = study.dataset_entry(context.settings[0]), split_design(study, context.settings[0])
    skilled, others = has_skill(context, advice, column), rivals(context, advice, column)
    doubts = advice_doubts(context, entry, advice, column, others, has_skill=skilled)
    balancing = balancing_words(context, advice, contest)
    drivers = entry.drivers.columns if entry.drivers and skilled else []
    return Finding(
        context,
        comparisons,
        split,
        doubts,
        headline_words(contest),
        [evidence_words(context, advice, contest), side_effect_words(found) if found and skilled else ""],
        advice,
        summarise(context, advice, column, split, doubts, others, balancing, has_skill=skilled, drivers=drivers),
        skilled,
        others,
        contest,
        found,
        drivers,
    )


def _warnings(study: StudyFolder, column: MeasureColumn) -> list[str]:
    found = [f"{name} is simulated data." for name in sorted(study.manifest.simulated)]
    meanings = {
        "failed": "They are left out of means and tests.",
        "uncertified": "Their scores are included, but may reflect the solver rather than the setting.",
        "flat": "They give every row the same score, as at w = 0, and so an AROC of 0.5.",
    }
    for status, meaning in meanings.items():
        if count := int(sum(number(row[f"n_{status}"]) for row in study.summary)):
            found.append(f"{count:,} of {len(study.runs):,} fits have the status {status}. {meaning}")
    sizes = ((count, e.dataset) for e in study.manifest.datasets for split in e.splits for count in split.test_pos)
    few = {name: count for count, name in sorted(sizes, reverse=True) if count < FEW_TEST_POSITIVES}
    if few:
        at_least = "only" if len(few) == 1 else "as few as"
        found.append(
            f"{listed(sorted(few))}: a test part holds {at_least} {counted(min(few.values()), 'positive')}, "
            "so only a large difference can show."
        )
    if column.measure.needs_threshold and not column.tuned:
        found.append(
            f"{column.measure.title} is taken at each machine's own threshold, so a gain may only mean that "
            f"re-balancing moved it. With `nested: {column.measure.name}` in the spec, and without --threshold own, "
            "every setting gets a tuned threshold."
        )
    return found
