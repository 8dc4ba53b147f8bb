"""Deciding what goes on x, which settings form a line, and which form a panel."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

from rebalance.core.errors import RebalanceError, did_you_mean
from rebalance.report.figures.printing import AS_IN_SPEC, MOST_COLUMNS, MOST_ROWS, Printing, Request
from rebalance.results.columns import LABEL, RATIO_COLUMNS
from rebalance.results.naming import COMPOSITES, group_by, number, parts_of, value_of, varying
from rebalance.results.traits import SettingRow
from rebalance.spec.plot_section import AXES, PlotSection
from rebalance.verdict.maps import matching

MOST_LINES = 8
MOST_SEPARATE_DATASETS = 8  # past that, they share panels unless the spec says otherwise
MOST_PAGES = 20  # without a `plot` section
NUMERIC_X = (
    "train_rows",
    "train_positives",
    "imbalance",
    "C",
    "fraction",
    "drop_frequent",
    "gamma",
    "degree",
    "nu",
    "train",
)


@dataclass(frozen=True)
class PanelPlan:
    title: str
    rows: list[SettingRow]


@dataclass(frozen=True)
class FigurePlan:
    stem: str
    page: int  # from 1, among the figures with that stem
    section: PlotSection
    x: str
    lines: list[str]
    panel_axes: list[str]
    constant_axes: list[str]
    mean_axes: list[str]  # each of their values is drawn faint, and the mean bold
    panels: list[PanelPlan]
    columns: int
    printing: Printing

    @property
    def name(self) -> str:
        return page_name(self.stem, self.page)


def page_name(stem: str, page: int) -> str:
    """A figure's file name. Only the pages after the first are numbered."""
    return stem if page == 1 else f"{stem}-{page}"


def plan_figures(
    rows: Sequence[SettingRow],
    sections: Sequence[PlotSection],
    name: str,
    axes: Sequence[str],
    request: Request = AS_IN_SPEC,
    all_sections: Sequence[PlotSection] = (),
) -> list[FigurePlan]:
    """The figures of `sections`. Any of `all_sections` may say how they are printed."""
    plans: list[FigurePlan] = []
    axes = [axis for axis in axes if axis not in RATIO_COLUMNS]
    for section in sections or [PlotSection()]:
        _require_known_axes(section, axes)
        stem, pages = section.name or name, _pages(rows, section, axes, request.printing(all_sections, section))
        if not sections and len(pages) > MOST_PAGES:
            omission = f"Only {MOST_PAGES} of {len(pages)} figures are drawn. A `plot` section in the spec draws all."
            pages = [replace(plan, printing=plan.printing.saying(omission)) for plan in pages[:MOST_PAGES]]
        for plan in pages:
            plans.append(replace(plan, stem=stem, page=1 + sum(other.stem == stem for other in plans)))
    return plans


def _require_known_axes(section: PlotSection, axes: Sequence[str]) -> None:
    wheres = [section.where, *(panel.where for panel in section.layout)]
    for axis in [
        section.x,
        *(section.lines or ()),
        *section.panels,
        *(section.mean_over or ()),
        *(key for where in wheres for key in where),
    ]:
        if axis and axis not in (*AXES, *axes):
            raise RebalanceError(f"plot: '{axis}' is not an axis. {did_you_mean(axis, [*axes, *COMPOSITES])}")


def _pages(
    rows: Sequence[SettingRow], section: PlotSection, axes: Sequence[str], printing: Printing
) -> list[FigurePlan]:
    rows = _where(rows, section.where)
    blocks = [PanelPlan(panel.title, _where(rows, panel.where)) for panel in section.layout] or [PanelPlan("", rows)]
    x = section.x or _default_x(rows, axes)
    if not any(value_of(row, x) for row in rows) and x != "ratio":
        raise RebalanceError(f"plot: x is `{x}`, which no setting of this study has.")
    panel_axes = list(section.panels)
    mean_axes = list(section.mean_over) if section.mean_over is not None else _default_mean_axes(rows, section)
    lines = (
        list(section.lines) if section.lines is not None else _default_lines(rows, x, [*panel_axes, *mean_axes], axes)
    )
    # A line that holds one labelled method goes by its label.
    names_method = not parts_of(lines, rows[0]).isdisjoint(parts_of(["method"], rows[0]))
    if names_method and varying(rows, [LABEL]) and not any(varying(line, [LABEL]) for line in group_by(rows, lines)):
        lines = list(dict.fromkeys([LABEL, *lines]))
    along_x = ["solver"] if x == "tolerance" else []  # the exact fit is where the tolerances end
    # An axis that still varies within a line must split the figure further.
    for axis in axes:
        if axis not in parts_of([x, *along_x, *lines, *panel_axes, *mean_axes], rows[0]):
            within = (
                panel_axes
                if axis in ("dataset", "task")
                else [*panel_axes, *lines, *mean_axes, *([x] if x in COMPOSITES else [])]
            )
            groups = (group for block in blocks for group in group_by(block.rows, within))
            if any(varying(_merge_fixed_modes(group, x), [axis]) for group in groups):
                panel_axes.insert(len(panel_axes) - len(section.panels), axis)
    panels = [
        PanelPlan(block.title, group)
        for block in blocks
        for group in _in_order(_merge_fixed_modes(block.rows, x), panel_axes)
    ]
    across = len({value_of(row, panel_axes[-1]) for row in rows}) if len(panel_axes) > 1 else 0
    columns = _columns(section, len(panels), across, printing)
    constant = [axis for axis in axes if not varying(rows, [axis])]
    size = columns * (MOST_ROWS // 2 if section.zoom else MOST_ROWS)
    return [
        FigurePlan(
            "", 1, section, x, lines, panel_axes, constant, mean_axes, panels[start : start + size], columns, printing
        )
        for start in range(0, len(panels), size)
    ]


def _columns(section: PlotSection, panels: int, across: int, printing: Printing) -> int:
    """The panels in a row. `across` counts the values of the last axis, if several axes split the figure."""
    most = MOST_COLUMNS[printing.width or "page"]
    if section.columns:
        return min(section.columns, most) if printing.width else section.columns
    if printing.width == "column" and panels * (2 if section.zoom else 1) < MOST_ROWS:
        return 1
    if 1 < across <= most and not section.zoom and panels <= across * MOST_ROWS:
        return across
    return min(most, panels if panels <= 3 or section.zoom else math.ceil(math.sqrt(panels)))


def _in_order(rows: Sequence[SettingRow], axes: Sequence[str]) -> list[list[SettingRow]]:
    """The panels, with the last axis changing fastest and each axis's values in the spec's order."""
    values = {axis: list(dict.fromkeys(value_of(row, axis) for row in rows)) for axis in axes}
    return sorted(group_by(rows, axes), key=lambda group: [values[a].index(value_of(group[0], a)) for a in axes])


def _merge_fixed_modes(rows: Sequence[SettingRow], x: str) -> list[SettingRow]:
    """In a figure against ratio, put the modes without a ratio into one panel, with their names as its ticks."""

    def merged(row: SettingRow) -> SettingRow:
        tick = row.get(LABEL) or (row["machine"] if row.trains_on else value_of(row, "balancing"))
        return row.with_cells(dict.fromkeys(parts_of(["balancing"], row), "") | {"mode": "other modes", "ratio": tick})

    return [merged(row) if x == "ratio" and row["ratio"] in ("", "auto") else row for row in rows]


def _where(rows: Sequence[SettingRow], where: Mapping[str, Sequence[str]]) -> list[SettingRow]:
    return [rows[position] for position in matching(rows, where, "`where`")]


def _parameter_axes(axes: Sequence[str]) -> list[str]:
    """The axes that come from the parameters of this study's machines and modes, such as `trees`."""
    return [axis for axis in axes if axis not in AXES]


def _default_mean_axes(rows: Sequence[SettingRow], section: PlotSection) -> list[str]:
    placed = {section.x, *(section.lines or ()), *section.panels}
    is_many = len(group_by(rows, ["dataset", "task"])) > MOST_SEPARATE_DATASETS
    return varying(rows, ["dataset", "task"]) if is_many and placed.isdisjoint({"dataset", "task"}) else []


def _default_x(rows: Sequence[SettingRow], axes: Sequence[str]) -> str:
    if any(varying(group, ["ratio"]) for group in group_by(rows, ["mode", LABEL])):
        return "ratio"
    for axis in (*NUMERIC_X, *_parameter_axes(axes)):
        values = {number(row.get(axis, "")) for row in rows}
        is_swept = any(varying(of_machine, [axis]) for of_machine in group_by(rows, ["machine", LABEL]))
        if is_swept and len(values) == len(group_by(rows, [axis])) and not any(map(math.isnan, values)):
            return axis
    if not varying(rows, ["method"]):  # nothing else to put on x
        for axis in varying(rows, (*NUMERIC_X, "scale", "select", "kernel", *_parameter_axes(axes))):
            return axis
    return "balancing" if varying(rows, ["balancing"]) and not varying(rows, ["machine", LABEL]) else "method"


def _default_lines(rows: Sequence[SettingRow], x: str, panels: Sequence[str], axes: Sequence[str]) -> list[str]:
    taken = parts_of([x, *panels], rows[0])
    if taken.isdisjoint(parts_of(["balancing"], rows[0]) - {"mode"}) and varying(rows, ["balancing"]):
        return ["method" if varying(rows, ["machine", LABEL]) else "balancing"]
    options = parts_of(["balancing"], rows[0])
    # Against ratio, each mode has its own panel, and a mode's options are part of its name.
    extra = [a for a in ("mode", *_parameter_axes(axes)) if x != "ratio" or a not in options]
    lines: list[str] = []
    for axis in varying(
        rows, [a for a in ("machine", "C", "kernel", "degree", "gamma", "select", *extra, "task") if a in axes]
    ):
        fits = len(group_by(rows, [*lines, axis])) <= MOST_LINES
        # Where x names the machine, a parameter that follows from the machine tells nothing apart.
        is_implied = x in COMPOSITES and not any(varying(group, [axis]) for group in group_by(rows, [x]))
        if (
            axis not in taken
            and fits
            and not is_implied
            and not (axis == "task" and (lines or varying(rows, ["dataset"])))
        ):
            lines.append(axis)
    return lines
