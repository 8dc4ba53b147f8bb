"""A map: one setting's score less another's, in a cell for each pair of values on two axes."""

import math
from collections.abc import Collection, Sequence
from typing import Any

import numpy as np
from matplotlib import colormaps, rcParams
from matplotlib.axes import Axes
from matplotlib.cm import ScalarMappable
from matplotlib.colors import Normalize
from matplotlib.figure import Figure
from matplotlib.patches import Patch, Rectangle

from rebalance.report.figures import style
from rebalance.report.figures.printing import INCHES, MOST_INCHES_HIGH, Printing
from rebalance.report.figures.x_axis import X_TITLES
from rebalance.results.naming import key_of, label, number, simulated_note, value_of
from rebalance.results.traits import SettingRow
from rebalance.verdict.maps import DifferenceMap

HATCH: dict[str, Any] = {"hatch": "////", "edgecolor": "#b5b5b5", "linewidth": 0}
MOST_WRITTEN = 12  # cells across a panel that still leave room for their numbers
AXIS_INCHES, BAR_INCHES, TEXT_INCHES = 0.6, 0.9, 1.9  # in print: beside a panel, beside them all, above and below


def draw(printing: Printing, found: DifferenceMap, simulated: Collection[str]) -> list[Figure]:
    """One figure, or in print as many as it takes to keep each within a page."""
    plan, places = found.plan, found.plan.places
    by_key: dict[tuple[str, ...], list[int]] = {}
    for position, place in enumerate(places):
        by_key.setdefault(key_of(place, plan.panel_axes), []).append(position)
    panels = list(by_key.values())
    columns, size = plan.section.columns or min(len(panels), 2 if len(panels) == 4 else 3), len(panels)
    if printing.width:
        needed = AXIS_INCHES + 0.42 * len(_values(places, plan.x))
        columns = max(1, min(columns, int((INCHES[printing.width] - BAR_INCHES) / needed)))
        size = columns * max(1, int((MOST_INCHES_HIGH - TEXT_INCHES) / _printed_height(found)))
    pages = (panels[start : start + size] for start in range(0, len(panels), size))
    return [_page(printing.showing(plan.settings, simulated), found, page, columns, simulated) for page in pages]


def _printed_height(found: DifferenceMap) -> float:
    """Of one panel, with its title and its axis."""
    return 0.8 + 0.22 * max(3, len(_values(found.plan.places, found.plan.y)))


@style.printable
def _page(
    printing: Printing, found: DifferenceMap, panels: Sequence[list[int]], columns: int, simulated: Collection[str]
) -> Figure:
    plan, column, places = found.plan, found.column, found.plan.places
    xs, ys, rows = _values(places, plan.x), _values(places, plan.y), math.ceil(len(panels) / columns)
    height = max(1.9, 0.36 * min(len(ys), 20) + 0.6) + (0.8 if rows * columns == 1 else 0)
    size = max(6.8, (0.55 * min(len(xs), MOST_WRITTEN) + 1) * columns + 1.4), height * rows + 1
    is_narrow = printing.width == "column"  # then the colour bar goes below
    printed_height = rows * _printed_height(found) + (0.6 if is_narrow else 0)
    figure, axes = style.new_figure(printing, (rows, columns), _title(found, simulated), size, printed_height)
    width = (figure.get_figwidth() - (0 if is_narrow else BAR_INCHES)) / columns - AXIS_INCHES
    room = width * style.characters_per_inch() / len(xs)  # the characters across a cell
    is_written = room >= column.digits + 4 if printing.width else len(xs) <= MOST_WRITTEN

    # Blue always means that the first setting is better, also where a lower score is.
    reach = float(np.nanmax(np.abs(found.differences), initial=0)) or 1
    scale = ScalarMappable(Normalize(-reach, reach), colormaps["RdBu" if column.sign > 0 else "RdBu_r"])
    for ax, positions in zip(axes, panels, strict=False):
        for position in positions:
            at = xs.index(value_of(places[position], plan.x)), ys.index(value_of(places[position], plan.y))
            _cell(ax, at, found, position, scale, is_written=is_written)
        is_long = max(map(len, xs)) > min(7, room - 1) or len(xs) > MOST_WRITTEN
        slant = style.SLANTED if is_long else {}
        ax.set_xticks(range(len(xs)), [style.shortened(value, 30) for value in xs], **slant)
        ax.set_yticks(range(len(ys)), [style.shortened(value, 30) for value in ys])
        ax.set(xlim=(-0.5, len(xs) - 0.5), ylim=(-0.5, len(ys) - 0.5))
        ax.set(xlabel=X_TITLES.get(plan.x, plan.x), ylabel=X_TITLES.get(plan.y, plan.y))
        title = label(places[positions[0]], plan.panel_axes, simulated)
        ax.set_title(style.wrapped(title, style.characters(width + 0.3, "axes.titlesize")))
        ax.grid(False)
    for ax in axes[len(panels) :]:
        ax.remove()
    name = style.wrapped(f"difference in {column.compared_title}", 24 if printing.width == "page" else 34)
    figure.colorbar(scale, ax=axes[: len(panels)], label=name, aspect=25, location="bottom" if is_narrow else "right")
    noise = "within noise (paired test at 5%, with Holm's correction over the map)"
    noise += ", or not tested" if found.untested else ""
    style.add_legend(figure, printing, {noise: Patch(facecolor="white", **HATCH)})
    return figure


def _cell(
    ax: Axes, at: tuple[int, int], found: DifferenceMap, position: int, scale: ScalarMappable, *, is_written: bool
) -> None:
    difference, is_clear = found.differences[position], found.is_clear[position]
    if np.isnan(difference):
        return
    colour, look = scale.to_rgba(difference), {"linewidth": 0} if is_clear else HATCH
    ax.add_patch(Rectangle((at[0] - 0.48, at[1] - 0.47), 0.96, 0.94, facecolor=colour, **look))
    if is_written:
        ax.text(
            *at,
            f"{difference:+z.{found.column.digits}f}",
            ha="center",
            va="center",
            fontsize=min(8, rcParams["font.size"]),
            fontweight="bold" if is_clear else "normal",
            color="white" if abs(difference) > 0.6 * scale.get_clim()[1] else "black",
            bbox={"facecolor": colour, "linewidth": 0, "pad": 1},  # keeps the hatching off the number
        )


def _values(places: Sequence[SettingRow], axis: str) -> list[str]:
    """Numbers in rising order, and then words in the spec's order."""
    values = dict.fromkeys(value_of(place, axis) for place in places)
    return sorted(values, key=lambda value: np.nan_to_num(number(value), nan=math.inf))


def _title(found: DifferenceMap, simulated: Collection[str]) -> str:
    plan, places = found.plan, found.plan.places
    shown = [axis for axis in plan.shared_axes if (axis, places[0].get(axis)) != ("task", "positive")]
    shared = label(places[0], shown, simulated)
    if "dataset" not in shown and (note := simulated_note(places, simulated)):
        shared = f"{note}; {shared}".rstrip("; ")
    return "\n".join(filter(None, [plan.section.title_text, f"'{plan.names[0]}' less '{plan.names[1]}'", shared]))
