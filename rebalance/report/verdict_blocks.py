"""A study's findings as blocks, which the terminal and the page share."""

import math
from collections.abc import Iterator, Sequence

from rebalance.report.blocks import Block, Cell, Statement, TableBlock, Term
from rebalance.results.measures import MeasureColumn
from rebalance.verdict.across_datasets import RankSummary
from rebalance.verdict.advice_wording import full_label, plain_label
from rebalance.verdict.effect_wording import effect_words
from rebalance.verdict.evidence import Context
from rebalance.verdict.findings import Finding, Findings
from rebalance.verdict.selection import Recommendation

MOST_EXPLAINED = 6  # data sets; past that, only the page has the detail


def main_findings(findings: Findings) -> Iterator[Block]:
    if findings.maps:  # A map sums up its cells, so only the page gives each cell's own verdict.
        yield from (statement(found.words()) for found in findings.maps)
        return
    if findings.ranking:
        yield statement(findings.ranking_words)
    for finding in findings.by_context:
        if findings.ranking and len(findings.by_context) > MOST_EXPLAINED:
            yield Statement(finding.headline, subject=finding.context.name)
        else:
            yield from verdict(finding)


def statement(sentences: Sequence[str]) -> Statement:
    return Statement(sentences[0], sentences[1:])


def verdict(finding: Finding) -> Iterator[Statement]:
    if not finding.advice:
        yield Statement(finding.headline, finding.explanation, finding.context.name)
        return
    yield Statement(finding.action, finding.choice, finding.context.name)
    if finding.effects:
        effects = [Term(title, text) for title, text in effect_words(finding.context, finding.effects).items()]
        yield Statement("What re-balancing does to the best single machine:", effects)
    yield Statement(finding.headline, finding.explanation)


def kinds_table(context: Context, advice: Recommendation, column: MeasureColumn) -> TableBlock:
    sides = sorted(advice.by_kind.values(), key=lambda side: -column.sign * side.estimate)
    rows = (
        [
            plain_label(context, side.favourite),
            _figure(side.estimate, column),
            " to ".join(_figure(end, column) for end in side.interval or ()),
            full_label(context, side.favourite),
        ]
        for side in sides
    )
    header = ["Kind of model", column.compared_title, "95% interval", "Its best setting, as a spec names it"]
    return TableBlock.of(header, rows)


def comparisons_table(finding: Finding, column: MeasureColumn) -> TableBlock:
    label, measure = finding.context.label, column.compared_title
    rows: list[list[str | Cell]] = [
        [
            Cell(label(c.setting), is_best=c.verdict == "better" and not finding.advice),
            _figure(c.mean, column),
            label(c.baseline),
            _figure(c.baseline_mean, column),
            _figure(c.mean - c.baseline_mean, column, "+"),
            f"{_figure(c.test.low, column, '+')} to {_figure(c.test.high, column, '+')}" if c.test else "",
            _p_value(c.p_holm),
            c.verdict,
        ]
        for c in sorted(finding.comparisons, key=lambda c: (math.isnan(c.mean), -c.sign * c.mean))
    ]
    return TableBlock.of(
        ["Setting", measure, "Baseline", measure, "Difference", "95% interval", "Holm p", "Verdict"], rows
    )


def measures_table(context: Context, columns: Sequence[MeasureColumn]) -> TableBlock:
    counts = ("splits", "flat", "uncertified", "failed")
    rows: list[list[str | Cell]] = [
        [
            context.label(index),
            *(Cell(_figure(row[f"{c.name}_mean"], c), _figure(row[f"{c.name}_std"], c)) for c in columns),
            *(row[f"n_{count}"] for count in counts),
        ]
        for index, row in enumerate(context.settings)
    ]
    return TableBlock.of(["Setting", *(column.title for column in columns), *map(str.capitalize, counts)], rows)


def pairs_table(ranking: RankSummary, column: MeasureColumn) -> TableBlock:
    header = ["Better rank", "Worse rank", "Wins", "Losses", "Mean difference", "p", "Holm p"]
    rows: list[list[str | Cell]] = [
        [
            Cell(pair.first, is_best=pair.differs),
            pair.second,
            str(pair.wins),
            str(pair.losses),
            _figure(pair.difference, column, "+"),
            _p_value(pair.p),
            _p_value(pair.p_holm),
        ]
        for pair in ranking.pairs
    ]
    width = len(header) - (ranking.pairs[0].p_holm is None)  # Nemenyi's test needs no correction
    return TableBlock.of(header[:width], (row[:width] for row in rows))


def _figure(value: str | float, column: MeasureColumn, sign: str = "") -> str:
    return "" if value == "" or math.isnan(float(value)) else f"{float(value):{sign}z.{column.digits}f}"


def _p_value(p: float | None) -> str:
    return "" if p is None else "< 0.001" if p < 0.001 else f"{p:.3f}"
