"""Calibration curves beside decision curves."""

from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import PercentFormatter

from rebalance.core.arrays import Floats
from rebalance.report.figures import style
from rebalance.report.figures.by_machine import Curve, CurvePanel, pages_by_machine
from rebalance.report.figures.palette import Palette
from rebalance.report.figures.printing import Printing
from rebalance.results.folder import StudyFolder
from rebalance.stats.shares import Share
from rebalance.verdict.curves import ProbabilityCurves, curves_of_race, curves_of_settings
from rebalance.verdict.evidence import Context

GUIDE = "#555555"


def error_bars(shares: Floats, sizes: Floats) -> Floats:
    """The distances down and up to the ends of each share's 95% interval, which stays within 0 and 1."""
    low, high = np.reshape([Share(*pair).interval for pair in zip(shares, sizes, strict=True)], (-1, 2)).T
    return np.maximum([shares - low, high - shares], 0)


def pages(study: StudyFolder, context: Context, printing: Printing) -> Iterator[Figure]:
    """The figures of one data set. A race has scores of its winners only, and any other study shows every setting."""
    printing = printing.showing(context.settings, study.manifest.simulated)
    if context.is_raced:
        named = enumerate(curves_of_race(study, context).items())
        curves = [Curve(name, style.line_style(index), points) for index, (name, points) in named]
        of_pages = [[CurvePanel("", curves)]] if curves else []
    else:
        found = curves_of_settings(study, context)
        printing = printing.lacking("probabilities", [row for i, row in enumerate(context.settings) if i not in found])
        of_pages = pages_by_machine(
            context, found, Palette(study), printing, lambda row: "" if row.has_probability else ", recalibrated"
        )
    return (draw(printing, context.name, panels) for panels in of_pages)


@style.printable
def draw(printing: Printing, title: str, panels: Sequence[CurvePanel[ProbabilityCurves]]) -> Figure:
    figure, axes = style.panels_in_a_row(printing, 2, title, (8.8, 4.5), len(panels))
    handles, guides, every = {}, {}, [curve.points for panel in panels for curve in panel.curves]
    top = min(1.02, 1.15 * max(max(points.predicted.max(), points.observed.max()) for points in every))
    for panel, calibration, decisions in zip(panels, axes[::2], axes[1::2], strict=True):
        for curve in panel.curves:
            points, errors = curve.points, error_bars(curve.points.observed, curve.points.sizes)
            calibration.errorbar(points.predicted, points.observed, errors, elinewidth=0.6, **curve.look)
            (handles[curve.name],) = decisions.plot(points.risks, 100 * points.net_benefits, markevery=5, **curve.look)
        calibration.plot([0, top], [0, top], linestyle=(0, (1, 2)), color=GUIDE, linewidth=0.9)
        frame_calibration(calibration, top)
        guides = frame_decisions(decisions, every[0])
        for ax in (calibration, decisions):
            ax.set_title(style.wrapped(panel.title(ax.get_title()), 40))
    style.add_legend(figure, printing, handles | guides)
    return figure


def frame_calibration(ax: Axes, top: float) -> None:
    ax.set(title="Calibration", xlabel="predicted probability", ylabel="share that was positive")
    ax.set(xlim=(0, top), ylim=(0, top))


def frame_decisions(ax: Axes, curve: ProbabilityCurves) -> dict[str, Any]:
    """Add the axes' titles, and the two lines that a model must beat. Those are returned for a legend."""
    (on_all,) = ax.plot(curve.risks, 100 * curve.acting_on_all, color="#999999")
    on_none = ax.axhline(0, color=GUIDE, linewidth=0.9, linestyle=":")
    most = 100 * curve.positive_share
    ax.set(
        title="Decision curve",
        xlabel="risk from which you act",
        ylabel="net benefit:\npositives per 100 rows",
        xlim=(0, curve.risks[-1]),
        ylim=(-0.5 * most, 1.05 * most),
    )
    ax.xaxis.set_major_formatter(PercentFormatter(1, 0))
    return {"acting on every row": on_all, "acting on none": on_none}
