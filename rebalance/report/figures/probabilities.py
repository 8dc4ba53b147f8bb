"""Calibration curves beside decision curves."""

from collections.abc import Mapping
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import PercentFormatter

from rebalance.core.arrays import Floats
from rebalance.report.figures import style
from rebalance.report.figures.printing import Printing
from rebalance.stats.shares import Share
from rebalance.verdict.curves import ProbabilityCurves

GUIDE = "#555555"


def error_bars(shares: Floats, sizes: Floats) -> Floats:
    """The distances down and up to the ends of each share's 95% interval, which stays within 0 and 1."""
    low, high = np.reshape([Share(*pair).interval for pair in zip(shares, sizes, strict=True)], (-1, 2)).T
    return np.maximum([shares - low, high - shares], 0)


@style.printable
def draw(printing: Printing, title: str, curves: Mapping[str, ProbabilityCurves]) -> Figure:
    figure, (calibration, decisions) = style.panels_in_a_row(printing, 2, title, (8.8, 4.5))
    handles, first = {}, next(iter(curves.values()))
    for index, (name, curve) in enumerate(curves.items()):
        look, errors = style.line_style(index), error_bars(curve.observed, curve.sizes)
        calibration.errorbar(curve.predicted, curve.observed, errors, elinewidth=0.6, **look)
        (handles[name],) = decisions.plot(curve.risks, 100 * curve.net_benefits, markevery=5, **look)
    top = min(1.02, 1.15 * max(max(curve.predicted.max(), curve.observed.max()) for curve in curves.values()))
    calibration.plot([0, top], [0, top], linestyle=(0, (1, 2)), color=GUIDE, linewidth=0.9)
    frame_calibration(calibration, top)
    style.add_legend(figure, printing, handles | frame_decisions(decisions, first))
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
