"""Figures, drawn from a study's folder alone."""

from collections import Counter
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import TYPE_CHECKING

from rebalance.render.figures.layout import plan_figures
from rebalance.results.files import PROBABILITIES_FIGURE, RATIOS_FIGURE, SCORES_FILE, file_stem
from rebalance.results.folder import StudyFolder
from rebalance.results.measures import MeasureColumn, choose_column

if TYPE_CHECKING:
    from matplotlib.figure import Figure

MOST_PROBABILITY_FIGURES = 20


def study_figures(study: StudyFolder, measure: MeasureColumn | None = None) -> Iterator[tuple[str, "Figure"]]:
    """Each figure with its file name, of `measure` or else the spec's own. Call it inside `style.applied()`."""
    if any(section.difference for section in study.plot_sections):
        yield from _map_figures(study, measure)
    yield from figures_but_maps(study, measure)


def _map_figures(study: StudyFolder, measure: MeasureColumn | None) -> Iterator[tuple[str, "Figure"]]:
    from rebalance.analysis.maps import study_maps
    from rebalance.render.figures import maps

    pages: Counter[str] = Counter()
    for found in study_maps(study, measure):
        section = found.plan.section
        name = section.name or f"{Path(study.manifest.name).name}-map"
        if found.column != choose_column(study.manifest.measures, section.metric, section.threshold):
            name += f"-{file_stem(found.column.name)}"
        pages[name] += 1
        yield name if pages[name] == 1 else f"{name}-{pages[name]}", maps.draw(found, study.manifest.simulated)


def figures_but_maps(study: StudyFolder, measure: MeasureColumn | None) -> Iterator[tuple[str, "Figure"]]:
    from rebalance.render.figures import diagnostics, sweep
    from rebalance.render.figures.palette import Palette

    sections = [section for section in study.plot_sections if not section.difference]
    if "race" in study.manifest.spec:
        yield from _race_figures(study, measure)
        yield from _probability_figures(study)
        return
    palette = Palette(study.summary, study.choice_axes)
    diagnostic_figures = list(diagnostics.figures(study, palette))
    has_maps = len(sections) < len(study.plot_sections)
    if sections or (not has_maps and (measure or not diagnostic_figures or len(study.summary) > 3)):
        for plan in plan_figures(study.summary, sections, Path(study.manifest.name).name, study.axes):
            planned = choose_column(study.manifest.measures, plan.section.metric, plan.section.threshold)
            shown = measure or planned
            name = plan.name if shown == planned else plan.named_for(file_stem(shown.name))
            yield name, sweep.draw(plan, shown, palette, study.manifest.simulated)
    yield from diagnostic_figures
    yield from _probability_figures(study)


def _race_figures(study: StudyFolder, measure: MeasureColumn | None) -> Iterator[tuple[str, "Figure"]]:
    """A race leaves gaps in every sweep, so its figures rank the kinds of machine, and follow the winners by ratio."""
    from rebalance.analysis.evidence import contexts
    from rebalance.analysis.selection import advise
    from rebalance.render.figures import candidates, ratios

    raced_by = choose_column(study.manifest.measures, study.manifest.spec["nested"], prefer_tuned=True)
    column = choose_column(study.manifest.measures, measure.measure.name, prefer_tuned=True) if measure else raced_by
    for page, context in enumerate(contexts(study), 1):
        if advice := advise(context, column, prefers_simplest=study.prefers_simplest):
            suffix = ("" if column == raced_by else f"-{file_stem(column.name)}") + ("" if page == 1 else f"-{page}")
            yield Path(study.manifest.name).name + suffix, candidates.draw_ranked(context, advice, column)
            if figure := ratios.draw(context, advice, column):
                yield RATIOS_FIGURE + suffix, figure


def _probability_figures(study: StudyFolder) -> Iterator[tuple[str, "Figure"]]:
    """The calibration and decision curves, if the study kept its scores and is a race or measures probabilities."""
    from rebalance.analysis.curves import probability_curves
    from rebalance.analysis.evidence import contexts
    from rebalance.render.figures import probabilities

    is_wanted = "race" in study.manifest.spec or any(measure.needs_probability for measure in study.manifest.measures)
    if is_wanted and (study.path / SCORES_FILE).exists():
        for page, context in enumerate(contexts(study)[:MOST_PROBABILITY_FIGURES], 1):
            if curves := probability_curves(study, context):
                yield PROBABILITIES_FIGURE + ("" if page == 1 else f"-{page}"), probabilities.draw(context.name, curves)


def draw_study(
    study: StudyFolder, formats: Sequence[str] = ("png", "pdf"), measure: MeasureColumn | None = None
) -> list[Path]:
    from rebalance.render.figures import style

    written = []
    with style.applied():
        for name, figure in study_figures(study, measure):
            for kind in formats:
                output = study.output(f"{name}.{kind}")
                with output.open() as stream:
                    style.save(figure, stream, kind)
                written.append(output.path)
    return written
