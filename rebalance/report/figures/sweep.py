"""The main figure: a measure's mean against one axis, with its deviation or each data set's own values."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from rebalance.core.arrays import Floats
from rebalance.report.captions import repetitions
from rebalance.report.figures import coincidence, style, x_axis
from rebalance.report.figures.coincidence import Line
from rebalance.report.figures.layout import FigurePlan, PanelPlan
from rebalance.report.figures.palette import Palette
from rebalance.report.figures.printing import INCHES, MOST_COLUMNS, MOST_INCHES_HIGH, Printing
from rebalance.results.folder import StudyFolder
from rebalance.results.measures import MeasureColumn
from rebalance.results.naming import COMPOSITES, group_by, label, number, simulated_note, value_of
from rebalance.results.traits import SettingRow

COINCIDENT = 0.012  # of the y axis's range, which is about the width of a line
Y_AXIS_INCHES = 0.6


def draw(study: StudyFolder, plan: FigurePlan, measure: MeasureColumn, palette: Palette) -> Figure:
    """A figure that would be larger than a page is drawn as for a page, unless the spec asks for more columns."""
    columns = min(plan.columns, len(plan.panels))
    grid = math.ceil(len(plan.panels) / columns) * (2 if plan.section.zoom else 1), columns
    height = (3.8 if plan.x in COMPOSITES else 2.7) + (0.8 if grid == (1, 1) else 0)
    size = max(6.8, 3.2 * columns + 0.6), height * grid[0] + 1
    shown = [study.summary[row.summary_row - 1] for panel in plan.panels for row in panel.rows]
    shown = [same[0] for same in group_by(shown, study.axes)]  # a setting may stand in several panels
    unscored = [row for row in shown if not row[f"{measure.name}_mean"]]
    printing = plan.printing.showing(shown, study.manifest.simulated).lacking(measure.measure.title, unscored)
    is_too_large = round(size[0], 1) > INCHES["page"] or size[1] > MOST_INCHES_HIGH
    if is_too_large and not printing.width and columns <= MOST_COLUMNS["page"]:
        printing = replace(printing, width="page")
    return _draw(printing, _Painter(study, plan, measure, palette, {}), grid, size)


@style.printable
def _draw(printing: Printing, painter: "_Painter", grid: tuple[int, int], size: tuple[float, float]) -> Figure:
    plan, measure, simulated = painter.plan, painter.measure, painter.study.manifest.simulated
    title = _title(plan, [row for panel in plan.panels for row in panel.rows], painter.study)
    width = ((INCHES[printing.width] if printing.width else size[0]) - Y_AXIS_INCHES) / grid[1]  # of a panel
    height = min(max(0.62 * width, 1.45), 2.6) * grid[0] + (1.1 if plan.x in COMPOSITES or plan.section.zoom else 0.6)
    figure, slots = style.new_figure(printing, grid, title, size, height, sharey=True)
    axes, drawn = {}, []
    for position, (ax, (panel, zoom)) in enumerate(zip(slots, _views(plan, *grid), strict=True)):
        if panel is None:
            ax.remove()
            continue
        axes[position] = ax
        rows = [row for row in panel.rows if not zoom or zoom[0] <= number(value_of(row, plan.x)) <= zoom[1]]
        title = ", ".join(filter(None, [panel.title, label(panel.rows[0], plan.panel_axes, simulated)]))
        title += f" ({zoom[0]:g} to {zoom[1]:g})" if zoom else ""
        drawn.append((title, painter.panel(ax, rows, width - 0.15) if rows else []))
        ax.set_title(style.wrapped(title, style.characters(width - 0.1, "axes.titlesize")))
        if position % grid[1] == 0:
            ax.set_ylabel(_y_title(measure, 24 if printing.width else 32))
    if printing.width:
        x_axis.drop_repeats(axes, grid[1])
    _fit_y_axis(list(axes.values()), measure)
    notes = coincidence.notes(painter.study, measure, drawn, COINCIDENT * float(np.ptp(axes[0].get_ylim())))
    if handles := {name: handle for name, handle in painter.handles.items() if name}:
        style.add_legend(
            figure, printing, dict(sorted(handles.items(), key=lambda item: item[0].startswith("hollow"))), notes
        )
    return figure


def _y_title(measure: MeasureColumn, most: int) -> str:
    title = f"mean {measure.title}"
    parts = title.replace(" (", "\n(").splitlines() if len(title) > most else [title]
    return "\n".join(style.wrapped(part, most) for part in parts)


def _views(plan: FigurePlan, rows: int, columns: int) -> list[tuple[PanelPlan | None, tuple[float, float] | None]]:
    """The panel and the range of x for each place in the grid. A zoomed row stands below its whole one."""
    zooms = list(dict.fromkeys([None, plan.section.zoom]))
    panels = [*plan.panels, *[None] * columns]
    starts = range(0, rows // len(zooms) * columns, columns)
    return [(panel, zoom) for start in starts for zoom in zooms for panel in panels[start : start + columns]]


def _title(plan: FigurePlan, rows: Sequence[SettingRow], study: StudyFolder) -> str:
    simulated, over = study.manifest.simulated, repetitions(study, rows)
    shown = [a for a in plan.constant_axes if not (a == "task" and rows[0][a] == "positive") and rows[0][a] != "auto"]
    fixed = label(rows[0], [a for a in shown if not (a in ("mode", "ratio") and plan.x == "ratio")], simulated)
    if "dataset" not in plan.constant_axes and (note := simulated_note(rows, simulated)):
        fixed = f"{note}; {fixed}"
    spread = over if over.startswith("one ") and " or " not in over else f"mean ± deviation over {over}"
    if plan.mean_axes:
        what = {"dataset": "data set"}.get(plan.mean_axes[0], plan.mean_axes[0])
        each = f"each of {len(group_by(rows, plan.mean_axes))} {what}s"
        spread = f"faint: {each}, on {over}; bold: their mean"
    return "\n".join(filter(None, [plan.section.title_text, f"{fixed}; {spread}".lstrip("; ")]))


@dataclass(frozen=True)
class _Painter:
    study: StudyFolder
    plan: FigurePlan
    measure: MeasureColumn
    palette: Palette
    handles: dict[str, Any]  # for the legend

    def panel(self, ax: Axes, rows: Sequence[SettingRow], inches: float) -> list[Line]:
        """Draw one panel. Returns the lines whose points are joined, since only those can hide each other."""
        plan = self.plan
        positions, ordered = x_axis.set_up(ax, rows, plan.x, inches, zoomed=bool(plan.section.zoom))
        lines = [self._line(of_line, positions) for of_line in group_by(rows, plan.lines)]
        for line in lines:
            x = line.x if ordered else _side_by_side(line, lines)
            if ordered and len(line.x) > 1:
                self._joined(ax, line, len(lines))
            else:
                self._points(ax, line, x)
            self._mark_doubts(ax, line, x)
        return [line for line in lines if ordered and len(line.x) > 1]

    def _line(self, rows: Sequence[SettingRow], positions: Mapping[str, float]) -> Line:
        points = sorted(group_by(rows, [self.plan.x]), key=lambda point: positions[value_of(point[0], self.plan.x)])
        name = label(rows[0], self.plan.lines, self.study.manifest.simulated) or (
            "other settings" if self.plan.lines else ""
        )
        x = np.array([positions[value_of(point[0], self.plan.x)] for point in points])
        return Line(name, points, x, np.array([self._values(point, "mean").mean() for point in points]))

    def _values(self, rows: Sequence[SettingRow], statistic: str) -> Floats:
        return np.array([number(row[f"{self.measure.name}_{statistic}"]) for row in rows])

    def _look(self, row: SettingRow, **changes: Any) -> dict[str, Any]:
        """Without lines, a point that stands for a method takes that method's own look."""
        is_method = not self.plan.lines and self.plan.x in COMPOSITES
        return self.palette.look(row, self.study.choice_axes if is_method else self.plan.lines, **changes)

    def _joined(self, ax: Axes, line: Line, n_lines: int) -> None:
        look = self._look(line.points[0][0])
        if self.plan.mean_axes:
            at = {row.summary_row: x for x, point in zip(line.x, line.points, strict=True) for row in point}
            for rows in group_by((row for point in line.points for row in point), self.plan.mean_axes):
                faint = {"color": look["color"], "alpha": 0.25 / n_lines**0.7, "linewidth": 0.7, "zorder": 1.5}
                ax.plot([at[row.summary_row] for row in rows], self._values(rows, "mean"), **faint)
            look |= {"linewidth": 2.6, "markersize": 5.5}
        else:
            spread = self._values([point[0] for point in line.points], "std")
            alpha = 0.15 if n_lines < 5 else 0.07
            ax.fill_between(
                line.x, line.mean - spread, line.mean + spread, color=look["color"], alpha=alpha, linewidth=0
            )
        (self.handles[line.name],) = ax.plot(line.x, line.mean, **look)

    def _points(self, ax: Axes, line: Line, x: Floats) -> None:
        for position, mean, rows in zip(x, line.mean, line.points, strict=True):
            look = self._look(rows[0], linestyle="none")
            if self.plan.mean_axes:
                beside = position + np.linspace(-0.08, 0.08, len(rows))
                ax.plot(beside, self._values(rows, "mean"), ".", color=look["color"], alpha=0.3, markeredgewidth=0)
                (handle,) = ax.plot(position, mean, **look, markersize=8, markeredgecolor="white")
            else:
                handle = ax.errorbar(position, mean, np.nan_to_num(self._values(rows, "std")), **look, capsize=2)[0]
            self.handles[line.name] = handle

    def _mark_doubts(self, ax: Axes, line: Line, x: Floats) -> None:
        def total(column: str) -> Floats:
            return np.array([sum(int(row[column]) for row in rows) for rows in line.points])

        doubtful, flat = total("n_uncertified") + total("n_failed") > 0, 2 * total("n_flat") > total("n_splits")
        for index in np.flatnonzero(flat):
            hollow = self._look(line.points[index][0], linestyle="none", markerfacecolor="white", markersize=5.5)
            ax.plot(x[index], line.mean[index], **hollow)
            (self.handles["hollow: mostly flat fits (w = 0)"],) = ax.plot(
                [], [], "o", color="grey", markerfacecolor="white"
            )
        if doubtful.any():
            (self.handles["has uncertified or failed fits"],) = ax.plot(
                x[doubtful], line.mean[doubtful], "kx", markersize=10
            )


def _side_by_side(line: Line, lines: Sequence[Line]) -> Floats:
    """The line's positions, moved so that the points that share a tick stand next to each other."""
    moved = []
    for x in line.x:
        sharing = [other is line for other in lines if x in other.x]
        moved.append(x + (sharing.index(True) - (len(sharing) - 1) / 2) * 0.6 / len(sharing))
    return np.array(moved)


def _fit_y_axis(axes: Sequence[Axes], column: MeasureColumn) -> None:
    """The axis spans the data. The line of chance, or of the best value, is drawn only where it is nearly in view."""
    low, high = axes[0].get_ylim()
    chance = column.measure.chance if column.measure.best_value is None else column.measure.best_value
    near = 0.15 * (high - low)
    if chance is not None and low - near < chance < high + near:
        low, high = min(low, chance - near / 4), max(high, chance + near / 4)
        for ax in axes:
            ax.axhline(chance, **style.REFERENCE_LINE, zorder=1)
    if column.measure.is_share:
        low, high = max(low, -near / 10), min(high, 1 + near / 10)
    axes[0].set_ylim(low, high)
