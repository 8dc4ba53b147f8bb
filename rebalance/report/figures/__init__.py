"""Figures, drawn from a study's folder alone."""

from collections import Counter
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import TYPE_CHECKING

from rebalance.report.figures.layout import page_name, plan_figures
from rebalance.report.figures.printing import AS_IN_SPEC, Printing, Request
from rebalance.results.files import (
    CRITICAL_DIFFERENCE,
    PROBABILITIES_FIGURE,
    RANKS,
    RATIOS_FIGURE,
    SCORES_FILE,
    file_stem,
)
from rebalance.results.folder import StudyFolder
from rebalance.results.measures import MeasureColumn, choose_column

if TYPE_CHECKING:
    from matplotlib.figure import Figure


def study_figures(
    study: StudyFolder, measure: MeasureColumn | None = None, request: Request = AS_IN_SPEC
) -> Iterator[tuple[str, "Figure"]]:
    """Each figure with its file name, of `measure` or else the spec's own. Call it inside `style.applied()`."""
    if any(section.difference for section in study.plot_sections):
        yield from _map_figures(study, measure, request)
    yield from figures_but_maps(study, measure, request)
    yield from _reported_diagram(study, measure or study.main_column(), request.printing(study.plot_sections))


def _measure_suffix(shown: MeasureColumn, usual: MeasureColumn) -> str:
    """Another measure's figure gets another file name, so that it does not replace the usual one."""
    return "" if shown == usual else f"-{file_stem(shown.name)}"


def _reported_diagram(study: StudyFolder, column: MeasureColumn, printing: Printing) -> Iterator[tuple[str, "Figure"]]:
    """The critical-difference diagram, if `report` has ranked by that measure, and with the test that it used."""
    if ranks := study.table(study.file_name(RANKS, column)):
        from rebalance.report.figures import critical_difference
        from rebalance.verdict.across_datasets import NEMENYI, WILCOXON, across_datasets, score_table

        test = NEMENYI if ranks[0].get("test") == NEMENYI else WILCOXON
        if ranking := across_datasets(score_table(study, column), column, test):
            figure = critical_difference.draw(
                printing.showing(study.summary, study.manifest.simulated), ranking, column
            )
            yield study.file_name(CRITICAL_DIFFERENCE, column), figure


def _map_figures(study: StudyFolder, measure: MeasureColumn | None, request: Request) -> Iterator[tuple[str, "Figure"]]:
    from rebalance.report.figures import maps
    from rebalance.verdict.maps import study_maps

    pages: Counter[str] = Counter()
    for found in study_maps(study, measure):
        section = found.plan.section
        name = section.name or f"{Path(study.manifest.name).name}-map"
        name += _measure_suffix(found.column, study.column_of(section))
        for figure in maps.draw(request.printing(study.plot_sections, section), found, study.manifest.simulated):
            pages[name] += 1
            yield page_name(name, pages[name]), figure


def figures_but_maps(
    study: StudyFolder, measure: MeasureColumn | None, request: Request
) -> Iterator[tuple[str, "Figure"]]:
    from rebalance.report.figures import diagnostics, sweep
    from rebalance.report.figures.palette import Palette

    sections = [section for section in study.plot_sections if not section.difference]
    printing = request.printing(study.plot_sections)
    if "race" in study.manifest.spec:
        yield from _race_figures(study, measure, printing)
        yield from _probability_figures(study, printing)
        return
    palette = Palette(study)
    diagnostic_figures = list(diagnostics.figures(study, palette, printing))
    has_maps = len(sections) < len(study.plot_sections)
    if sections or (not has_maps and (measure or not diagnostic_figures or len(study.summary) > 3)):
        for plan in plan_figures(
            study.summary, sections, Path(study.manifest.name).name, study.axes, request, study.plot_sections
        ):
            planned = study.column_of(plan.section)
            shown = measure or planned
            name = page_name(plan.stem + _measure_suffix(shown, planned), plan.page)
            yield name, sweep.draw(study, plan, shown, palette)
    yield from diagnostic_figures
    yield from _probability_figures(study, printing)


def _race_figures(
    study: StudyFolder, measure: MeasureColumn | None, printing: Printing
) -> Iterator[tuple[str, "Figure"]]:
    """A race leaves gaps in every sweep, so its figures rank the kinds of machine, and follow the winners by ratio."""
    from rebalance.report.figures import candidates, ratios
    from rebalance.verdict.evidence import contexts
    from rebalance.verdict.selection import advise

    raced_by = study.main_column()
    column = choose_column(study.manifest.measures, measure.measure.name, prefer_tuned=True) if measure else raced_by
    for page, context in enumerate(contexts(study), 1):
        if advice := advise(context, column, prefers_simplest=study.prefers_simplest):
            suffix = page_name(_measure_suffix(column, raced_by), page)
            of_page = printing.showing(context.settings, study.manifest.simulated)
            yield Path(study.manifest.name).name + suffix, candidates.draw_ranked(of_page, context, advice, column)
            if figure := ratios.draw(of_page, context, advice, column):
                yield RATIOS_FIGURE + suffix, figure


def _probability_figures(study: StudyFolder, printing: Printing) -> Iterator[tuple[str, "Figure"]]:
    """The calibration and decision curves, if the study kept its scores and is a race or measures probabilities."""
    from rebalance.report.figures import probabilities
    from rebalance.verdict.evidence import contexts

    is_wanted = "race" in study.manifest.spec or any(measure.needs_probability for measure in study.manifest.measures)
    if is_wanted and (study.path / SCORES_FILE).exists():
        figures = (figure for context in contexts(study) for figure in probabilities.pages(study, context, printing))
        yield from ((page_name(PROBABILITIES_FIGURE, page), figure) for page, figure in enumerate(figures, 1))


def draw_study(
    study: StudyFolder,
    formats: Sequence[str] = ("png", "pdf"),
    measure: MeasureColumn | None = None,
    request: Request = AS_IN_SPEC,
) -> list[Path]:
    from rebalance.report.figures import style

    written = []
    with style.applied():
        for name, figure in study_figures(study, measure, request):
            for kind in formats:
                output = study.output(f"{name}.{kind}")
                with output.open() as stream:
                    style.save(figure, stream, kind)
                written.append(output.path)
    return written
