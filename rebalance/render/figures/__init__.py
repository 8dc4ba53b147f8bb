"""Figures, drawn from a study's summary, figure tables and manifest alone."""

from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import TYPE_CHECKING

from pydantic import ValidationError

from rebalance.core.errors import RebalanceError
from rebalance.core.files import atomic
from rebalance.render.figures.layout import plan_figures
from rebalance.results.folder import StudyFolder, file_stem
from rebalance.results.measures import MeasureColumn, choose_column
from rebalance.spec.plot_section import PlotSection

if TYPE_CHECKING:
    from matplotlib.figure import Figure


def study_figures(study: StudyFolder, measure: MeasureColumn | None = None) -> Iterator[tuple[str, "Figure"]]:
    """Each figure with its file name, of `measure` or else the spec's own. Call it inside `style.applied()`."""
    from rebalance.render.figures import diagnostics, sweep
    from rebalance.render.figures.palette import Palette

    try:
        sections = [PlotSection.model_validate(section) for section in study.manifest.spec.get("plot", [])]
    except ValidationError as error:
        raise RebalanceError(f"The manifest in {study.path} has a damaged `plot` section.") from error
    if "race" in study.manifest.spec:
        yield from _race_figures(study, measure)
        return
    palette = Palette(study.summary, study.choice_axes)
    diagnostic_figures = list(diagnostics.figures(study, palette))
    if sections or measure or not diagnostic_figures or len(study.summary) > 3:
        for plan in plan_figures(study.summary, sections, Path(study.manifest.name).name, study.axes):
            own = choose_column(study.manifest.measures, plan.section.metric, plan.section.threshold)
            shown = measure or own
            name = plan.name if shown == own else plan.named_for(file_stem(shown.name))
            yield name, sweep.draw(plan, shown, palette, study.manifest.simulated)
    yield from diagnostic_figures


def _race_figures(study: StudyFolder, measure: MeasureColumn | None) -> Iterator[tuple[str, "Figure"]]:
    """A race leaves gaps in every sweep, so its figure ranks the kinds of machine instead."""
    from rebalance.analysis.findings import examine
    from rebalance.render.figures import candidates

    findings, stem = examine(study, measure.name if measure else None), Path(study.manifest.name).name
    if findings.column.measure.name != study.manifest.spec["nested"]:
        stem += f"-{file_stem(findings.column.name)}"
    for page, finding in enumerate(findings.by_context, 1):
        if finding.advice:
            yield (
                stem if page == 1 else f"{stem}-{page}",
                candidates.draw_ranked(finding.context, finding.advice, findings.column),
            )


def draw_study(
    study: StudyFolder, formats: Sequence[str] = ("png", "pdf"), measure: MeasureColumn | None = None
) -> list[Path]:
    from rebalance.render.figures import style

    written = []
    with style.applied():
        for name, figure in study_figures(study, measure):
            for kind in formats:
                written.append(study.path / f"{name}.{kind}")
                with atomic(written[-1]) as stream:
                    style.save(figure, stream, kind)
    return written
