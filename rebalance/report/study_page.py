"""The blocks of a study's page, in their order."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path, PureWindowsPath
from typing import Any

import yaml

from rebalance.core.errors import listed
from rebalance.report import glossary, study_pictures, verdict_blocks
from rebalance.report.blocks import Block, Paragraph, Picture, Section, TableBlock, Term, Verbatim
from rebalance.report.dataset_table import by_dataset
from rebalance.report.figures import style
from rebalance.report.notes import Note
from rebalance.results.files import PROBABILITIES_FIGURE, RATIOS_FIGURE
from rebalance.results.manifest import Manifest
from rebalance.results.measures import all_columns
from rebalance.spec.plot_section import TableSection
from rebalance.verdict.across_datasets import RankSummary
from rebalance.verdict.findings import Finding, Findings

MOST_UNFOLDED_VERDICTS, MOST_UNFOLDED_DATASETS = 4, 8
HOW_RACED = (
    "Within each split, the training rows alone chose the best setting of each kind of model, and the best overall. "
    "Those choices were then scored on the split's other rows. The recommendation follows the training rows, so by "
    "chance another kind can score a little higher here."
)
OWN_SECTIONS = {  # the figures that get one: its heading, and how to read the figure
    RATIOS_FIGURE: (
        "From positives alone to all negatives",
        "One machine, trained on all positives and ever more negatives. At each point, the training rows chose its "
        "other settings. Where the line is level, re-balancing makes no difference to it.",
    ),
    PROBABILITIES_FIGURE: (
        "Probabilities",
        "On the left, true probabilities follow the dotted line, and those below it are too high. On the right, say "
        "that you act on every row whose probability reaches some risk: the highest line there serves you best.",
    ),
}
TWIN_CAVEAT = (
    "A twin has the same C, which may suit it badly. A gain here is therefore no verdict on re-balancing: "
    "that is above."
)


def study_page(findings: Findings, notes: Sequence[Note], drawn: Sequence[Path]) -> list[Block]:
    manifest, column = findings.study.manifest, findings.column
    measure = f"Measure: {column.compared_title}{', where lower is better' if column.sign < 0 else ''}."
    with style.applied():
        return [
            *_overview(findings),
            Paragraph(f"{manifest.spec.get('description', '')} {measure}", is_small_print=True),
            Section("Warnings", [note for note in notes if note.level == "warning"]),
            *_figures(findings, drawn),
            *(_use_of_race(findings) if "race" in manifest.spec else _each_dataset(findings)),
            Section("Provenance", list(_provenance(manifest))),
        ]


def _overview(findings: Findings) -> Iterator[Block]:
    yield from verdict_blocks.leading_doubts(findings)
    if findings.maps or findings.ranking:
        yield from verdict_blocks.solver_effect(findings)
    for found in findings.maps:
        yield verdict_blocks.statement(found.words())
        yield from study_pictures.map_pictures(findings, found)
    if findings.ranking:
        ranks = list(_ranks(findings, findings.ranking))
        yield Section("Across data sets", ranks, "closed" if findings.maps else "plain")
    elif not findings.maps:
        yield from verdict_blocks.main_findings(findings)


def _ranks(findings: Findings, ranking: RankSummary) -> Iterator[Block]:
    scores = by_dataset(findings.study, findings.column, TableSection())
    caveat = "Both tests assume independent data sets. Tasks on the same rows are not, so read them with care there."
    yield verdict_blocks.statement(findings.ranking_words)
    yield study_pictures.rank_picture(findings, ranking)
    yield Paragraph(f"{scores.title} {caveat}", is_small_print=True)
    yield replace(scores, title="")
    pairs = verdict_blocks.pairs_table(ranking, findings.column)
    yield Section(f"{ranking.test_name}, on {len(ranking.pairs)} pairs", [pairs], "closed")


def _figures(findings: Findings, drawn: Sequence[Path]) -> Iterator[Section]:
    pictures = {
        name: Picture(png, f"Figure {name}. The study's tables hold its numbers.")
        for name, png in study_pictures.pngs_of_run(findings, drawn).items()
    }
    main = [picture for name, picture in pictures.items() if not name.startswith(tuple(OWN_SECTIONS))]
    if "race" in findings.study.manifest.spec:
        kinds = (verdict_blocks.kinds_table(f, findings.column) for f in findings.by_context if f.advice)
        yield Section("The candidates", [Paragraph(HOW_RACED), *main, *kinds])
    else:
        yield Section("Results by setting", main)
    for stem, (heading, how_to_read) in OWN_SECTIONS.items():
        if shown := [picture for name, picture in pictures.items() if name.startswith(stem)]:
            yield Section(heading, [Paragraph(how_to_read), *shown])


def _use_of_race(findings: Findings) -> Iterator[Section]:
    curves = study_pictures.curve_blocks(findings)
    useful = [finding.context.name for finding in findings.by_context if finding.has_skill]
    yield Section("Putting it to work", [block for name in useful for block in curves.get(name, ())])
    for finding in findings.by_context:
        yield from _effects(finding)
    intervals = f"{' '.join(findings.designs)} Here J is the number of splits, and d their scores or differences."
    yield Section("Terms", [*glossary.OF_ADVICE, Term("The intervals", intervals)])


def _effects(finding: Finding) -> Iterator[Section]:
    if finding.effects:
        table = verdict_blocks.effects_table(finding.context, finding.effects)
        yield Section(f"What re-balancing changes, measure by measure ({finding.context.name})", [table], "closed")


def _each_dataset(findings: Findings) -> Iterator[Section]:
    curves, has_overview = study_pictures.curve_blocks(findings), bool(findings.ranking or findings.maps)
    designs = " ".join(findings.designs)
    method = (
        f"Each setting is paired, split by split, with the baseline that most resembles it. {designs} Here d is the "
        "paired difference and J the number of splits. Holm's correction runs over all rows of one table. "
        "The intervals are not corrected, so one can exclude 0 while its row shows no clear difference."
    )
    blocks: list[Block] = [Paragraph(method, is_small_print=True)]
    for finding in findings.by_context:
        name = finding.context.name
        detail = [*curves.get(name, ()), *_effects(finding), *_tables(findings, finding)]
        if has_overview:
            verdict = verdict_blocks.verdict(finding, findings.column)
            blocks.append(Section(f"{name}: {finding.headline}", [*verdict, *detail], "closed"))
        else:
            blocks.append(
                Section(name, detail, "open" if len(findings.by_context) <= MOST_UNFOLDED_VERDICTS else "closed")
            )
    yield Section("Each data set" if has_overview else "Curves and comparisons", blocks)


def _tables(findings: Findings, finding: Finding) -> Iterator[Block]:
    if finding.comparisons:
        table = verdict_blocks.comparisons_table(finding, findings.column)
        caveat = Paragraph(TWIN_CAVEAT, is_small_print=True)
        yield Section("Each setting against its own twin", [caveat, table], "closed") if finding.advice else table
    measures = verdict_blocks.measures_table(finding.context, all_columns(findings.study.manifest.measures))
    yield Section("All measures", [measures], "closed")


def _provenance(manifest: Manifest) -> Iterator[Block]:
    rows = [
        [
            entry.dataset + " (simulated)" * entry.simulated,
            entry.task,
            *map(str, (entry.rows, entry.columns, entry.positives)),
            f"{entry.splits[0].repeats} ({entry.splits[0].design})" + ", grouped" * entry.grouped,
            listed(entry.ids),
            entry.sha256[:16],
        ]
        for entry in manifest.datasets
    ]
    header = ["Data", "Positive class", "Rows", "Columns", "Positives", "Splits", "Ids left out", "Content hash"]
    table = TableBlock.of(header, rows)
    yield Section("The data", [table], "open" if len(rows) <= MOST_UNFOLDED_DATASETS else "closed")
    yield Paragraph(", ".join(f"{name} {version}" for name, version in manifest.versions.items()), is_small_print=True)
    spec = yaml.safe_dump(_without_folders(manifest.spec), sort_keys=False, allow_unicode=True, default_flow_style=None)
    yield Section("The spec", [Verbatim(spec)], "closed")


def _without_folders(value: Any, key: str = "") -> Any:
    """Part of a spec, with the name of each file in place of its path."""
    if isinstance(value, dict):
        return {name: entry if name == "params" else _without_folders(entry, name) for name, entry in value.items()}
    if isinstance(value, list):
        return [_without_folders(entry, key) for entry in value]
    is_path = key in ("path", "test") or (key == "labels" and value.lower().endswith(".xml"))
    return PureWindowsPath(value).name if is_path and isinstance(value, str) else value  # it splits at both slashes
