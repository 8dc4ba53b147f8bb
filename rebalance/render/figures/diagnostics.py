"""Figures of single fits: the features seen only in negatives, and decision boundaries."""

from collections.abc import Iterator
from typing import Any

import numpy as np
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.ticker import NullFormatter, StrMethodFormatter

from rebalance.render.figures import style
from rebalance.results.columns import Cells
from rebalance.results.folder import StudyFolder, figure_table
from rebalance.results.naming import group_by, label, number, short_label, varying

Series = dict[str, np.ndarray]  # rows of x, y and value
Drawn = list[tuple[Cells, Series]]
MOST_SETTINGS, MOST_FIGURES = 6, 20


def figures(study: StudyFolder) -> Iterator[tuple[str, Figure]]:
    """One figure per data set and few settings."""
    for name, draw in (("negative_only", _negative_only), ("boundary", _boundary)):
        series = {}
        for points in group_by(study.table(figure_table(name)), ["summary_row"]):
            series[points[0]["summary_row"]] = {
                group[0]["series"]: np.array([[number(p[c]) for c in ("x", "y", "value")] for p in group])
                for group in group_by(points, ["series"])
            }
        rows = [row | {"row": str(n)} for n, row in enumerate(study.summary, 1) if str(n) in series]
        contexts = group_by(rows, [axis for axis in study.axes if axis not in study.manifest.traits.method_axes])
        pages = [group[i : i + MOST_SETTINGS] for group in contexts for i in range(0, len(group), MOST_SETTINGS)]
        for page, group in enumerate(pages[:MOST_FIGURES], 1):
            yield name + f"-{page}" * (page > 1), draw(study, [(row, series[row["row"]]) for row in group])


def _names(study: StudyFolder, drawn: Drawn) -> tuple[str, list[str]]:
    """What the settings share, and what tells each apart."""
    rows = [row for row, _ in drawn]
    changing = varying(rows, study.axes) or ["machine"]
    changing = list(dict.fromkeys([*changing, *["mode", "ratio"] * ("ratio" in changing)]))
    shared = label(
        rows[0], [a for a in study.axes if a not in changing and rows[0][a] != "auto"], study.manifest.simulated
    )
    return f"{shared}; first split", [short_label(row, changing) for row in rows]


def _negative_only(study: StudyFolder, drawn: Drawn) -> Figure:
    shared, names = _names(study, drawn)
    first = drawn[0][1]
    total, count, _ = first["count"][0]
    title = f"{count:,.0f} of {total:,.0f} features occur only in training negatives (NegOnly)\n{shared}"
    figure, (usage, weight, contribution, use) = style.new_figure(2, 2, title, height=2.9)
    figure.set_figwidth(8.4)
    ranks, rows = first["usage"][first["usage"][:, 1] > 0, :2].T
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
    use.plot(*first["use_positive"][:, :2].T, color="black", drawstyle="steps-pre")
    handles: dict[str, Any] = {}
    for index, (name, (_, series)) in enumerate(zip(names, drawn, strict=True)):
        look = style.line_style(index, markevery=0.15)
        weight.plot(*series.get("weight", np.empty((0, 2)))[:, :2].T, **look)
        (handles[name],) = contribution.plot(*series["contribution_positive"][:, :2].T, **look)
        contribution.plot(*series["contribution_negative"][:, :2].T, color=look["color"], linewidth=3.5, alpha=0.25)
    handles["C: test negatives (lines are positives)"] = Line2D([], [], color="grey", linewidth=3.5, alpha=0.4)
    if count == 0:
        weight.set(xlim=(0, 1), ylim=(0, 1))
        weight.text(0.5, 0.5, "There are none.", ha="center")
    style.add_legend(figure, handles)
    return figure


def _boundary(study: StudyFolder, drawn: Drawn) -> Figure:
    shared, names = _names(study, drawn)
    figure, (ax,) = style.new_figure(1, 1, f"Decision boundaries\n{shared}")
    figure.set_size_inches(6.8, 7.2)
    ax.grid(False)
    row, first = drawn[0]
    handles: dict[str, Any] = {
        "training negatives": ax.plot(*first["negative"][:, :2].T, ".", color="#999999", markersize=3)[0],
        "training positives": ax.plot(*first["positive"][:, :2].T, "k+", markersize=7)[0],
    }
    if row["dataset"] == "checkerboard":
        outline = ([0, 0.5, 0.5, 1, 1, 0, 0], [0, 0, 1, 1, 0.5, 0.5, 0])
        handles["ideal boundary"] = ax.plot(*outline, color="#777777", linewidth=0.8)[0]
        ax.set_aspect("equal")
    for index, (name, (_, series)) in enumerate(zip(names, drawn, strict=True)):
        look = style.line_style(index, marker="")
        side = round(len(series["score"]) ** 0.5)
        x, y, score = series["score"].T.reshape(3, side, side)
        crosses = score.min() < 0 < score.max()
        if crosses:
            ax.contour(x, y, score, [0], colors=look["color"], linestyles=[look["linestyle"]], linewidths=1.8)
        handles[name + " (no boundary in view)" * (not crosses)] = Line2D([], [], **look)
    axis_names = next(e.axis_names for e in study.manifest.datasets if e.dataset == row["dataset"]) or [
        "column 1",
        "column 2",
    ]
    ax.set(xlabel=axis_names[0], ylabel=axis_names[1])
    style.add_legend(figure, handles)
    return figure
