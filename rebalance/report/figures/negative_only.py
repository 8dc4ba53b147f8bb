"""The figure of the features that occur only in training negatives."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.ticker import NullFormatter, StrMethodFormatter

from rebalance.report.figures import style
from rebalance.report.figures.printing import Printing
from rebalance.report.figures.series import Page, Series
from rebalance.results.folder import StudyFolder

SHARES = np.linspace(0.01, 1, 100)  # where several tasks' curves are averaged


@style.printable
def draw(printing: Printing, study: StudyFolder, page: Page) -> Figure:
    tasks = page.settings[0].series
    total, count, _ = np.mean([task["count"][0] for task in tasks], axis=0)
    title = f"{count:,.0f} of {total:,.0f} features occur only in training negatives (NegOnly)\n{page.shared}"
    if len(tasks) > 1:
        title = f"On average, {title}; faint: each of {len(tasks)} tasks; bold: their mean"
    grid, height = ((4, 1), 7) if printing.width == "column" else ((2, 2), 4.8)
    figure, (usage, weight, contribution, use) = style.new_figure(printing, grid, title, (8.4, 6.8), height)
    ranks, rows = tasks[0]["usage"][tasks[0]["usage"][:, 1] > 0, :2].T
    usage.loglog(ranks, rows, color="black")
    for axis in (usage.xaxis, usage.yaxis):
        axis.set_major_formatter(StrMethodFormatter("{x:,g}"))
        axis.set_minor_formatter(NullFormatter())
    usage.set(title="A. Use of all features", xlabel="features, most used first", ylabel="rows with the feature")
    weight.set(title="B. Weights of NegOnly features", xlabel="share of NegOnly features", ylabel="|weight|")
    contribution.set(
        title="C. Their part of test scores", xlabel="share of test rows", ylabel="score from NegOnly features"
    )
    use.set(
        title="D. Their use by test positives", xlabel="share of test positives", ylabel="NegOnly features in the row"
    )
    _curve(use, tasks, "use_positive", color="black", drawstyle="steps-pre")
    handles: dict[str, Any] = {}
    for setting in page.settings:
        look = setting.look | {"markevery": 0.15}
        _curve(weight, setting.series, "weight", **look)
        handles[setting.name] = _curve(contribution, setting.series, "contribution_positive", **look)
        negatives = _mean_curve(setting.series, "contribution_negative")
        contribution.plot(*negatives, color=look["color"], linewidth=3.5, alpha=0.25)
    handles["C: test negatives (lines are positives)"] = Line2D([], [], color="grey", linewidth=3.5, alpha=0.4)
    if printing.width == "column":
        for ax in figure.axes:
            ax.set_ylabel(style.wrapped(ax.get_ylabel(), 18))
    if count == 0:
        weight.set(xlim=(0, 1), ylim=(0, 1))
        weight.text(0.5, 0.5, "There are none.", ha="center")
    style.add_legend(figure, printing, handles)
    return figure


def _curve(ax: Axes, tasks: Sequence[Series], name: str, **look: Any) -> Any:
    if len(tasks) > 1:
        for task in (task for task in tasks if name in task):
            ax.plot(*task[name][:, :2].T, color=look["color"], alpha=0.12, linewidth=0.7)
        look["linewidth"] = 2.2
    return ax.plot(*_mean_curve(tasks, name), **look)[0]


def _mean_curve(tasks: Sequence[Series], name: str) -> np.ndarray:
    """The mean of several curves, as two rows: x and then y."""
    curves = [task[name][:, :2].T for task in tasks if name in task]
    if len(curves) < 2:
        return curves[0] if curves else np.empty((2, 0))
    return np.array([SHARES, np.mean([np.interp(SHARES, *curve) for curve in curves], axis=0)])
