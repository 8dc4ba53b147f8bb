"""The figure of decision boundaries, for data with two columns."""

from typing import Any

from matplotlib.figure import Figure
from matplotlib.lines import Line2D

from rebalance.report.figures import style
from rebalance.report.figures.printing import Printing
from rebalance.report.figures.series import Page
from rebalance.results.folder import StudyFolder


@style.printable
def draw(printing: Printing, study: StudyFolder, page: Page) -> Figure:
    height = 3.1 if printing.width == "column" else 6
    figure, (ax,) = style.new_figure(printing, (1, 1), f"Decision boundaries\n{page.shared}", (6.8, 7.2), height)
    ax.grid(False)
    row, (first, *_) = page.settings[0].row, page.settings[0].series
    handles: dict[str, Any] = {
        "training negatives": ax.plot(*first["negative"][:, :2].T, ".", color="#999999", markersize=3)[0],
        "training positives": ax.plot(*first["positive"][:, :2].T, "k+", markersize=7)[0],
    }
    if row["dataset"] == "checkerboard":
        outline = ([0, 0.5, 0.5, 1, 1, 0, 0], [0, 0, 1, 1, 0.5, 0.5, 0])
        handles["ideal boundary"] = ax.plot(*outline, color="#777777", linewidth=0.8)[0]
        ax.set_aspect("equal")
    for setting in page.settings:
        name, series, look = setting.name, setting.series[0], setting.look
        side = round(len(series["score"]) ** 0.5)
        x, y, score = series["score"].T.reshape(3, side, side)
        crosses = score.min() < 0 < score.max()
        if crosses:
            ax.contour(x, y, score, [0], colors=look["color"], linestyles=[look["linestyle"]], linewidths=1.8)
        handles[name if crosses else f"{name} (no boundary in view)"] = Line2D(
            [], [], color=look["color"], linestyle=look["linestyle"]
        )
    names = next(entry.axis_names for entry in study.manifest.datasets if entry.dataset == row["dataset"])
    x_title, y_title, *_ = names or ["column 1", "column 2"]
    ax.set(xlabel=x_title, ylabel=y_title)
    style.add_legend(figure, printing, handles)
    return figure
