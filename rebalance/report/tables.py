"""Any study as tables of averages and their spreads."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from typing import Any

from rebalance.core.errors import RebalanceError, did_you_mean
from rebalance.report import captions
from rebalance.report.blocks import Cell, RowGroup, TableBlock
from rebalance.report.dataset_table import by_dataset
from rebalance.report.table_cells import Numbers, Scores
from rebalance.report.table_formats import FORMATS
from rebalance.report.table_layout import DATA_SET, Layout, TablePlanner
from rebalance.results.files import table_file
from rebalance.results.folder import StudyFolder
from rebalance.results.naming import COMPOSITES, group_by, label, varying
from rebalance.spec.plot_section import TableSection
from rebalance.verdict.against_baseline import Outcome, PairedTests


def _planner(study: StudyFolder, options: TableSection) -> TablePlanner:
    return TablePlanner(study.summary, study.axes, study.manifest.traits, options, study.manifest.simulated)


def _by_axes(study: StudyFolder, options: TableSection) -> Iterator[TableBlock]:
    """The tables that go by `rows` and `across`, and then that of their mean."""
    planner, scores, tests = _planner(study, options), Scores(study, options), PairedTests(study)
    layouts, simulated = planner.layouts(), study.manifest.simulated
    for layout in layouts:
        first = layout.settings[0]
        constant = [axis for axis in DATA_SET if not varying(layout.settings, [axis])]
        subject = captions.subject(study, first, constant)
        name = label(first, planner.table_axes, simulated)
        yield _block(layout, scores, tests, name, subject, subject if len(layouts) > 1 else "")
    if options.wants_mean(has_each_label=study.manifest.has_each_label) and (over := planner.mean_axes()):
        layout = planner.mean_layout()
        nouns = {"dataset": "data sets", "task": "tasks", "data_seed": "replicates (data_seed)", "seed": "seeds"}
        what = f"{len(group_by(layout.settings, over))} {nouns.get(over[0], 'scenarios')}"
        yield _block(layout, scores, tests, f"Mean over {what}", f"all {what}", f"all {what}", is_mean=True)


def _block(
    layout: Layout, scores: Scores, tests: PairedTests, name: str, subject: str, part: str, *, is_mean: bool = False
) -> TableBlock:
    """`name` leads a short title, `subject` names the data in the caption, and `part` does so after a user's own."""
    study, options, settings = scores.study, scores.options, layout.settings
    is_for_paper = bool(options.row_axes or options.wants_tests)
    pairs = [(row, None if i is None else settings[i]) for row, i in zip(settings, layout.baselines, strict=False)]
    measures, all_outcomes, cells = [], list[Outcome](), []
    for column in study.columns_of(options):
        found = [[scores.of(cell, column) for cell in line.cells] for line in layout.lines]
        numbers = Numbers(column, options, [score for line in found for score in line])
        by_row = tests.outcomes(column, pairs)
        outcomes = [[by_row.get(cell[0].summary_row) if cell else None for cell in line.cells] for line in layout.lines]
        cells.append([
            numbers.rivals(*line) if is_for_paper and layout.compares_methods else list(map(numbers.cell, *line))
            for line in zip(found, outcomes, strict=True)
        ])  # fmt: skip
        measures.append(numbers)
        all_outcomes += by_row.values()
    rows, groups = _arranged(layout, measures, cells, options)

    sentences = [*captions.contents(study, measures, settings, subject, is_mean=is_mean), *captions.signs(rows)]
    sentences += captions.tests(measures, _baseline_words(layout), "each data set and measure", all_outcomes)
    sentences += ["These means were not tested."] if is_mean and options.wants_tests else []
    usual = " ".join([*sentences, *captions.shared(study, settings)])
    title = f"{name}: {captions.short_contents(study, measures, settings, is_mean=is_mean)}"
    return TableBlock(
        captions.labelled(usual, study, settings) if is_for_paper else title,
        rows,
        is_page_wide=options.width == "page",
        caption=captions.whole(usual, options, study, settings, part),
        rows_are=", ".join(options.row_axes) or "setting",
        may_widen=is_for_paper and options.width is None,
        groups=groups if is_for_paper or len(measures) > 1 else (),
    )


def _baseline_words(layout: Layout) -> str:
    """The baseline by its column, if every row has its own there, and otherwise by its conditions."""
    pairs = zip(layout.settings, layout.baselines, strict=False)
    own = {row.summary_row: layout.settings[i].summary_row for row, i in pairs if i is not None}
    for position, heading in enumerate(layout.headings if layout.across and own else ()):
        if all(
            own[row.summary_row] in (other.summary_row for other in line.cells[position])
            for line in layout.lines
            for cell in line.cells
            for row in cell
            if row.summary_row in own
        ):
            return f"that of {heading} in the same row"
    return f"that of the like setting with {', '.join(layout.baseline)}"


def _arranged(
    layout: Layout, measures: Sequence[Numbers], cells: Sequence[Sequence[list[Cell]]], options: TableSection
) -> tuple[list[list[Cell]], list[RowGroup]]:
    """The table's rows, and the group of each. `cells` goes by measure, line and column."""
    corner, lines = ", ".join(options.row_axes) or layout.across or "setting", list(enumerate(layout.lines))
    if not layout.across:
        titles = [numbers.heading if len(measures) > 1 else numbers.column.measure.title for numbers in measures]
        body = [[Cell(line.name), *(of_measure[i][0] for of_measure in cells)] for i, line in lines]
        return [list(map(Cell, [corner, *titles])), *body], [RowGroup(line.scenario) for line in layout.lines]
    grouped = [
        (RowGroup(scenario, numbers.heading), [Cell(line.name), *of_measure[i]])
        for scenario in dict.fromkeys(line.scenario for line in layout.lines)
        for numbers, of_measure in zip(measures, cells, strict=True)
        for i, line in lines
        if line.scenario == scenario
    ]
    return [list(map(Cell, [corner, *layout.headings])), *(row for _, row in grouped)], [group for group, _ in grouped]


def study_tables(study: StudyFolder, sections: Sequence[TableSection]) -> list[TableBlock]:
    """The tables of those sections. Each has a label of its own, and none is given twice."""
    blocks: list[TableBlock] = []
    stems: list[str] = []
    for options in sections:
        if options.is_by_dataset:
            own = [by_dataset(study, column, options) for column in study.columns_of(options)]
        else:
            own = list(_by_axes(study, options))
        stem, earlier = options.label or captions.default_label(study, options), [(b.title, b.rows) for b in blocks]
        for block in (block for block in own if (block.title, block.rows) not in earlier):
            stems.append(stem)
            blocks.append(replace(block, label=stem if stems.count(stem) == 1 else f"{stem}-{stems.count(stem)}"))
    return blocks


def with_spec_defaults(study: StudyFolder, given: Mapping[str, Any]) -> list[TableSection]:
    """The keys that were given, over each of the spec's tables, or over the one that they name."""
    asked, sections = TableSection.model_validate(dict(given)), study.table_sections or [TableSection()]
    if asked.name and (names := [section.name for section in sections if section.name]):
        sections = [section for section in sections if section.name == asked.name]
        if not sections:
            raise RebalanceError(f"The spec has no table '{asked.name}'. {did_you_mean(asked.name, names)}")
    return [_merged(study, section, asked) for section in sections]


def _merged(study: StudyFolder, section: TableSection, asked: TableSection) -> TableSection:
    dropped = _outdated_keys(section, asked) | ({"threshold"} if asked.metric else set())
    keys = section.model_dump(exclude_unset=True, exclude=dropped) | asked.model_dump(exclude_unset=True)
    merged = TableSection.model_validate(keys)
    if study.columns_of(merged) == study.columns_of(section):
        return merged
    # The spec's caption and label belong to the table of its own measures.
    return merged.model_copy(update={"caption": asked.caption, "label": asked.label})


def _outdated_keys(section: TableSection, asked: TableSection) -> set[str]:
    """The keys of the spec's layout that do not go with the layout that was asked for."""
    whole = {"rows", "across", "baseline", "marks"}
    if section.is_by_dataset:
        return whole if (asked.across or asked.rows) and not asked.is_by_dataset else set()
    if not (section.row_axes or section.wants_tests):
        if asked.is_by_dataset:
            return {"rows", "across"}
    elif asked.rows and asked.is_by_dataset:
        return whole

    def parts(*axes: str | None) -> set[str]:
        return {part for axis in filter(None, axes) for part in COMPOSITES.get(axis, [axis])}

    clashes = {
        "rows": parts(*section.row_axes) & parts(asked.across),
        "across": parts(section.across) & parts(*asked.row_axes),
    }
    return {key for key, shared in clashes.items() if shared}


def table_warnings(study: StudyFolder, options: TableSection) -> list[str]:
    return _planner(study, options).warnings()


def write_exports(study: StudyFolder, options: TableSection) -> None:
    blocks = study_tables(study, [options])
    for suffix, render in FORMATS.items():
        study.output(table_file(options.name, suffix)).write(render(blocks))
