"""The main figure: a metric's mean against one axis, in an envelope of one standard deviation."""

import math
from collections.abc import Collection, Sequence
from itertools import pairwise
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import NullLocator

from rebalance.render.figures import style
from rebalance.render.figures.layout import FigurePlan, PanelPlan
from rebalance.results.columns import Cells
from rebalance.results.measures import MeasureColumn
from rebalance.results.naming import COMPOSITES, group_by, key_of, label, number, one_class_end, value_of

CHARACTERS_PER_INCH = 16.5
SUPERSCRIPTS = str.maketrans("-0123456789", "⁻⁰¹²³⁴⁵⁶⁷⁸⁹")
RATIO_TITLES = {  # by the column that holds the ratio's number
    "neg_share": "share of negatives : share of positives",
    "mixture": "negatives per positive",
    "balance": "balance factor B",
}
X_TITLES = {
    "imbalance": "negatives per training positive",
    "drop_frequent": "share of features dropped, most frequent first",
    "fraction": "share of features kept",
    "amount": "positives per negative afterwards",
    "weight": "weight of a positive",
    "method": "",
    "balancing": "",
}


def draw(plan: FigurePlan, measure: MeasureColumn, simulated: Collection[str]) -> Figure:
    section = plan.section
    views = [(panel, zoom) for zoom in dict.fromkeys([None, section.zoom]) for panel in plan.panels]
    columns = len(plan.panels) if section.zoom else min(plan.columns, len(plan.panels))
    rows = [row for panel in plan.panels for row in panel.rows]
    figure, axes = style.new_figure(
        math.ceil(len(views) / columns),
        columns,
        _title(plan, rows, simulated),
        height=3.8 if plan.x in COMPOSITES else 2.7,
        sharey=True,
    )
    styles = {key_of(group[0], plan.lines): i for i, group in enumerate(group_by(rows, plan.lines))}
    handles: dict[str, Any] = {}
    for position, (ax, (panel, zoom)) in enumerate(zip(axes, views, strict=False)):
        handles |= _draw_panel(ax, plan, measure, panel, zoom, styles, simulated)
        title = ", ".join(filter(None, [panel.title, label(panel.rows[0], plan.panel_axes, simulated)]))
        ax.set_title(style.wrapped(title + (f" ({zoom[0]:g} to {zoom[1]:g})" if zoom else ""), 42))
        if position % columns == 0:
            ax.set_ylabel(style.wrapped(f"mean {measure.title}", 32))
    for ax in axes[len(views) :]:
        ax.remove()
    if measure.measure.is_share:
        low, high = axes[0].get_ylim()
        axes[0].set_ylim(max(low, -0.01), min(high, 1.01))
    handles.pop("", None)
    if handles:
        style.add_legend(figure, dict(sorted(handles.items(), key=lambda item: item[0].startswith("hollow"))))
    return figure


def _title(plan: FigurePlan, rows: Sequence[Cells], simulated: Collection[str]) -> str:
    generated = all(row["dataset"] in simulated for row in rows)
    shown = [a for a in plan.constant_axes if not (a == "task" and rows[0][a] == "positive") and rows[0][a] != "auto"]
    fixed = label(rows[0], [a for a in shown if not (a in ("mode", "ratio") and plan.x == "ratio")], simulated)
    if "dataset" not in plan.constant_axes and any(row["dataset"] in simulated for row in rows):
        fixed = ("Simulated data; " if generated else "Includes simulated data; ") + fixed
    counts = sorted({int(row["n_splits"]) for row in rows})
    spread = "one split" if counts == [1] else f"mean ± deviation over {' or '.join(map(str, counts))} splits"
    return "\n".join(filter(None, [plan.section.title, f"{fixed}; {spread}".lstrip("; ")]))


def _draw_panel(
    ax: Axes,
    plan: FigurePlan,
    measure: MeasureColumn,
    panel: PanelPlan,
    zoom: tuple[float, float] | None,
    styles: dict[tuple[str, ...], int],
    simulated: Collection[str],
) -> dict[str, Any]:
    metric, handles = measure.name, {}
    rows = [row for row in panel.rows if not zoom or zoom[0] <= number(value_of(row, plan.x)) <= zoom[1]]
    if not rows:
        return {}
    positions, ordered = _x_axis(ax, rows, plan.x, zoomed=bool(plan.section.zoom))
    lines = group_by(rows, plan.lines)
    for index, line in enumerate(lines):
        line.sort(key=lambda row: positions[value_of(row, plan.x)])
        x = np.array([positions[value_of(row, plan.x)] for row in line])
        mean, std = (np.array([number(row[f"{metric}_{s}"]) for row in line]) for s in ("mean", "std"))
        turn = styles[key_of(line[0], plan.lines)]
        look, unjoined = style.line_style(turn), style.line_style(turn, linestyle="none")
        if ordered and len(line) > 1:
            ax.fill_between(
                x, mean - std, mean + std, color=look["color"], alpha=0.15 if len(lines) < 5 else 0.07, linewidth=0
            )
            (handle,) = ax.plot(x, mean, **look)
        else:  # unordered categories are not joined
            x = x + (0 if ordered else (index - (len(lines) - 1) / 2) * 0.6 / len(lines))
            handle = ax.errorbar(x, mean, np.nan_to_num(std), **unjoined, capsize=2)[0]
        handles[label(line[0], plan.lines, simulated) or "other settings" * bool(plan.lines)] = handle
        doubtful = np.array([int(row["n_uncertified"]) + int(row["n_failed"]) > 0 for row in line])
        flat = np.array([2 * int(row["n_flat"]) > int(row["n_splits"]) for row in line])
        if flat.any():
            ax.plot(x[flat], mean[flat], **unjoined, markerfacecolor="white", markersize=5.5)
            handles["hollow: mostly flat fits (w = 0)"] = ax.plot([], [], "o", color="grey", markerfacecolor="white")[0]
        if doubtful.any():
            handles["has uncertified or failed fits"] = ax.plot(x[doubtful], mean[doubtful], "kx", markersize=10)[0]
    if measure.measure.chance is not None:
        ax.axhline(measure.measure.chance, color="#555555", linewidth=0.8, linestyle=(0, (1, 2)), zorder=1)
    return handles


def _x_axis(ax: Axes, rows: Sequence[Cells], x: str, *, zoomed: bool) -> tuple[dict[str, float], bool]:
    """Set up ticks and title. Returns each value's position, and whether the values have an order."""
    firsts = [group[0] for group in group_by(rows, [x])]
    kind = next((column for column in RATIO_TITLES if x == "ratio" and all(row[column] for row in rows)), "")
    ax.set_xlabel(RATIO_TITLES.get(kind, "") if x == "ratio" else X_TITLES.get(x, x))
    numbers = np.array([number(value_of(row, x)) for row in firsts])
    if kind in ("neg_share", "mixture"):
        firsts.sort(key=_negatives_per_positive)
    elif kind == "balance" and not zoomed and np.diff(np.sort(numbers)).min(initial=2) < np.ptp(numbers) / 30:
        firsts.sort(key=lambda row: number(row["ratio"]))  # evenly spaced, or 0.99 would hide behind 1
    elif np.isfinite(numbers).all():
        _numeric_ticks(ax, firsts, numbers, x)
        return dict(zip((value_of(row, x) for row in firsts), numbers.tolist(), strict=True)), True
    names = [style.shortened(value_of(row, x) or "none", 40) + _end_name(row, x) for row in firsts]
    widths = [len(name.split("\n")[0]) for name in names]
    room = CHARACTERS_PER_INCH * ax.bbox.width / ax.figure.dpi / len(names)
    if any((left + right) / 2 + 1 > room for left, right in pairwise(widths)):
        one_line = [name.replace("\n", ": ", 1).replace("\n", " ") for name in names]
        ax.set_xticks(range(len(names)), one_line, rotation=40, ha="right", rotation_mode="anchor")
    else:
        ax.set_xticks(range(len(names)), names)
    ax.set_xlim(-0.5, len(names) - 0.5)
    return {value_of(row, x): float(i) for i, row in enumerate(firsts)}, kind in RATIO_TITLES


def _negatives_per_positive(row: Cells) -> float:
    return number(row["mixture"]) if row["mixture"] else math.atan2(number(row["neg_share"]), number(row["pos_share"]))


def _end_name(row: Cells, x: str) -> str:
    end = one_class_end(row) if x in ("ratio", "balancing", "method") else ""
    return "\n" + end.replace(" ", "\n") if end else ""


def _numeric_ticks(ax: Axes, firsts: Sequence[Cells], numbers: np.ndarray, x: str) -> None:
    logarithmic = numbers.min() > 0 and numbers.max() / numbers.min() >= 20 and x != "ratio"
    if logarithmic:
        ax.set_xscale("log")
        ax.xaxis.set_minor_locator(NullLocator())
    spaced = np.log(numbers) if logarithmic else numbers
    ticks: dict[float, str] = {}
    kept: list[float] = []
    # Ends first, so that they keep their ticks where values crowd.
    for index in sorted(range(len(numbers)), key=lambda i: (spaced.min() < spaced[i] < spaced.max(), spaced[i])):
        if all(abs(spaced[index] - other) >= np.ptp(spaced) / 9 for other in kept):
            kept.append(spaced[index])
            ticks[numbers[index]] = _tick(numbers[index], np.ptp(spaced) > 10 and logarithmic) + _end_name(
                firsts[index], x
            )
    ax.set_xticks(list(ticks), list(ticks.values()))


def _tick(value: float, as_power: bool) -> str:
    if as_power and math.log10(value).is_integer():
        return "10" + str(round(math.log10(value))).translate(SUPERSCRIPTS)
    return f"{value:g}"
