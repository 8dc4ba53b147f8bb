"""Figures, drawn from a study's summary, figure tables and manifest alone."""

from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import TYPE_CHECKING

from pydantic import ValidationError

from rebalance.core.errors import RebalanceError
from rebalance.core.files import atomic
from rebalance.render.figures.layout import plan_figures
from rebalance.results.folder import StudyFolder
from rebalance.spec.plot_section import PlotSection

if TYPE_CHECKING:
    from matplotlib.figure import Figure


def study_figures(study: StudyFolder) -> Iterator[tuple[str, "Figure"]]:
    """Each figure with its file name. Call it inside `style.applied()`."""
    from rebalance.render.figures import diagnostics, sweep

    try:
        sections = [PlotSection.model_validate(section) for section in study.manifest.spec.get("plot", [])]
    except ValidationError as error:
        raise RebalanceError(f"The manifest in {study.path} has a damaged `plot` section.") from error
    diagnostic_figures = list(diagnostics.figures(study))
    if sections or not diagnostic_figures or len(study.summary) > 3:
        for plan in plan_figures(study.summary, sections, Path(study.manifest.name).name, study.axes):
            yield plan.name, sweep.draw(plan, study.manifest.simulated)
    yield from diagnostic_figures


def draw_study(folder: Path, formats: Sequence[str] = ("png", "pdf")) -> list[Path]:
    from rebalance.render.figures import style

    written = []
    with style.applied():
        for name, figure in study_figures(StudyFolder(folder)):
            for kind in formats:
                written.append(folder / f"{name}.{kind}")
                with atomic(written[-1]) as stream:
                    style.save(figure, stream, kind)
    return written
