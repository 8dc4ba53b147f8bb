"""A diagnostic's stored points, arranged into pages."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from rebalance.report.figures.palette import Palette
from rebalance.results.files import figure_table
from rebalance.results.folder import StudyFolder
from rebalance.results.naming import group_by, label, number, short_label, varying
from rebalance.results.traits import SettingRow

Series = dict[str, np.ndarray]  # rows of x, y and value
MOST_SETTINGS = 6  # on a page


@dataclass(frozen=True)
class DrawnSetting:
    name: str
    row: SettingRow
    look: dict[str, Any]
    series: list[Series]  # one for each task on the page


@dataclass(frozen=True)
class Page:
    shared: str  # what its settings have in common
    settings: list[DrawnSetting]
    on_same_data: list[SettingRow]  # with those that have nothing to draw, as after a failed fit


def pages(study: StudyFolder, diagnostic: str, palette: Palette, together: Sequence[str]) -> Iterator[Page]:
    """The figure's pages, each with a few settings on one data set. The axes in `together` do not split a page."""
    series = {
        int(points[0]["summary_row"]): {
            group[0]["series"]: np.array([[number(point[c]) for c in ("x", "y", "value")] for point in group])
            for group in group_by(points, ["series"])
        }
        for points in group_by(study.table(figure_table(diagnostic)), ["summary_row"])
    }
    methods = study.manifest.traits.method_axes
    for context in group_by(study.summary, [axis for axis in study.axes if axis not in (*methods, *together)]):
        settings = group_by((row for row in context if row.summary_row in series), methods)
        for start in range(0, len(settings), MOST_SETTINGS):
            groups = settings[start : start + MOST_SETTINGS]
            shared, names = _names(study, [group[0] for group in groups], together)
            drawn = [
                DrawnSetting(name, group[0], palette.of_method(group[0]), [series[row.summary_row] for row in group])
                for name, group in zip(names, groups, strict=True)
            ]
            yield Page(shared, drawn, context)


def _names(study: StudyFolder, rows: Sequence[SettingRow], unnamed: Sequence[str]) -> tuple[str, list[str]]:
    """What the settings share, and what tells each apart."""
    changing = varying(rows, study.axes) or ["machine"]
    if "ratio" in changing:
        changing = list(dict.fromkeys([*changing, "mode"]))
    constant = [axis for axis in study.axes if axis not in (*changing, *unnamed) and rows[0][axis] != "auto"]
    shared = label(rows[0], constant, study.manifest.simulated)
    return f"{shared}; first split", [short_label(row, changing) for row in rows]
