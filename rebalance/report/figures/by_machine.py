"""Dealing a curve for each setting into panels by machine, and the panels into pages."""

import math
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any, Generic, TypeVar

from rebalance.report.figures import style
from rebalance.report.figures.layout import MOST_LINES
from rebalance.report.figures.palette import Palette
from rebalance.report.figures.printing import Printing
from rebalance.results.columns import LABEL
from rebalance.results.naming import group_by, short_label, varying
from rebalance.results.traits import SettingRow
from rebalance.verdict.evidence import Context

Points = TypeVar("Points")
MOST_PANELS = 3  # on a page, where each is a pair of plots. A paper's column holds one


@dataclass(frozen=True)
class Curve(Generic[Points]):
    name: str
    look: dict[str, Any]
    points: Points


@dataclass(frozen=True)
class CurvePanel(Generic[Points]):
    machine: str  # empty if it holds all curves
    curves: list[Curve[Points]]

    def title(self, plot: str) -> str:
        return f"{plot}: {self.machine}" if self.machine else plot


def pages_by_machine(
    context: Context,
    points: Mapping[int, Points],
    palette: Palette,
    printing: Printing,
    suffix: Callable[[SettingRow], str] = lambda _: "",
) -> list[list[CurvePanel[Points]]]:
    """`points` goes by position in the context. A machine with more curves than can be told apart gets more panels.

    Machines that have one curve each share a panel, since they would otherwise have nothing beside them.
    """
    positions = {context.settings[index].summary_row: index for index in points}
    rows = [context.settings[index] for index in points]
    groups, axes = group_by(rows, ["machine"]), context.axes
    is_by_machine = 1 < len(groups) < len(rows)
    if is_by_machine:
        within = {axis for group in groups for axis in varying(group, axes)}
        axes = [axis for axis in axes if axis in (*within, LABEL, "mode", "ratio")]
    panels, looks = [], dict[str, dict[str, Any]]()
    for group in groups if is_by_machine else filter(None, [rows]):
        curves = []
        for row in group:
            name = (short_label(row, axes) or row["machine"]) + suffix(row)
            look = looks.setdefault(name, style.line_style(len(looks)) if is_by_machine else palette.of_method(row))
            curves.append(Curve(name, look, points[positions[row.summary_row]]))
        size = math.ceil(len(curves) / math.ceil(len(curves) / MOST_LINES))
        machine = group[0]["machine"] if is_by_machine else ""
        panels += [CurvePanel(machine, curves[start : start + size]) for start in range(0, len(curves), size)]
    size = 1 if printing.width == "column" else MOST_PANELS
    return [panels[start : start + size] for start in range(0, len(panels), size)]
