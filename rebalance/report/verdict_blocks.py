"""A study's findings as blocks, which the terminal and the page share."""

import math
from collections.abc import Iterator, Sequence

from rebalance.report.blocks import Block, Cell, Paragraph, Section, Statement, TableBlock, Term
from rebalance.results.measures import MeasureColumn
from rebalance.verdict.across_datasets import RankSummary
from rebalance.verdict.advice_wording import full_label, rival_words, setting_words
from rebalance.verdict.contest import Effects
from rebalance.verdict.evidence import Context
from rebalance.verdict.findings import Finding, Findings
from rebalance.verdict.row_length import length_words
from rebalance.verdict.summary import Summary

MOST_EXPLAINED = 6  # data sets; past that, only the page has the detail


def main_findings(findings: Findings) -> Iterator[Block]:
    yield from leading_doubts(findings)
    yield from solver_effect(findings)
    if findings.maps:  # A map sums up its cells, so only the page gives each cell's own verdict.
        yield from (statement(found.words()) for found in findings.maps)
        return
    if findings.ranking:
        yield statement(findings.ranking_words)
    for finding in findings.by_context:
        if findings.ranking and len(findings.by_context) > MOST_EXPLAINED:
            yield Statement(finding.headline, subject=finding.context.name)
        else:
            yield from verdict(finding, findings.column)


def leading_doubts(findings: Findings) -> Iterator[Statement]:
    """The doubts that the data raised, where an overview of several data sets would otherwise come before them."""
    entries = findings.study.manifest.datasets if findings.maps or findings.ranking else []
    if doubts := dict.fromkeys(Term(entry.dataset, doubt) for entry in entries for doubt in entry.doubts):
        yield Statement("Doubts about the data:", list(doubts))


def solver_effect(findings: Findings) -> Iterator[Statement]:
    if findings.solver_words:
        yield statement(findings.solver_words)


def statement(sentences: Sequence[str]) -> Statement:
    return Statement(sentences[0], sentences[1:])


def verdict(finding: Finding, column: MeasureColumn) -> Iterator[Block]:
    summary, name = finding.summary, finding.context.name
    if not summary:
        if finding.doubts:
            first, *others = finding.doubts
            yield Statement(f"Doubt: {first}", [Term("Doubt", doubt) for doubt in others], name)
        yield Statement(finding.headline, finding.explanation, name)
        return
    lines = [line if isinstance(line, str) else Term(*line) for line in summary.lines]
    yield Statement(summary.action, lines, summary.subject)
    yield Paragraph("")
    # A doubt that the summary had to cut short is given again in full.
    if further := [doubt for doubt in finding.doubts if doubt not in summary.doubts]:
        yield Section("More doubts", [Paragraph(doubt) for doubt in further])
    yield Section("Detail", list(_detail(finding, summary, column)))


def _detail(finding: Finding, summary: Summary, column: MeasureColumn) -> Iterator[Block]:
    context, advice = finding.context, finding.advice
    assert advice is not None and context.dataset is not None
    if finding.split.reason and not summary.reason:
        yield Term("Why this test", finding.split.why)
    if finding.has_skill:
        yield Term("Model" if context.is_raced else "Setting", setting_words(context, advice))
        yield from (Term(*entry) for entry in rival_words(advice, finding.rivals, column).items())
    if words := length_words(context, context.dataset, advice):
        yield Term("Row length", words)
    yield Paragraph(" ".join(filter(None, [finding.headline, *finding.explanation])))


def kinds_table(finding: Finding, column: MeasureColumn) -> TableBlock:
    assert finding.advice is not None
    context, chosen = finding.context, finding.advice.recommended
    own = (context.settings[chosen.favourite].kind, chosen, "recommended" if finding.has_skill else "chosen")
    rows = (
        [
            kind,
            _figure(side.estimate, column),
            " to ".join(_figure(end, column) for end in side.interval or ()),
            standing,
            full_label(context, side.favourite),
        ]
        for kind, side, standing in [own, *((rival.kind, rival.side, rival.standing) for rival in finding.rivals)]
    )
    header = ["Kind of model", column.compared_title, "95% interval", "Standing", "Its setting, as a spec names it"]
    return TableBlock.of(header, rows)


def effects_table(context: Context, effects: Effects) -> TableBlock:
    """The changes alone, without the scores and the grades, since only one of them is the verdict."""
    parts = {
        "Ranking": effects.ranking,
        "Decisions at a tuned threshold": effects.decisions_tuned,
        "Decisions at the default threshold, which fit replaces": effects.decisions_own,
        "Raw probabilities, which fit recalibrates": effects.probabilities,
    }
    rows = (
        [
            name,
            context.settings[part.pairing.plain.favourite].kind,
            f"{part.column.compared_title}{'' if part.column.sign > 0 else ', lower is better'}",
            _figure(part.difference, part.column, "+"),
            " to ".join(_figure(end, part.column, "+") for end in (part.test.low, part.test.high)) if part.test else "",
        ]
        for name, part in parts.items()
        if part
    )
    return TableBlock.of(["Effect on", "Model", "Measure", "Change", "95% interval"], rows)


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
    counts = [
        count for count in ("splits", "stock", "flat", "uncertified", "failed") if f"n_{count}" in context.settings[0]
    ]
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
