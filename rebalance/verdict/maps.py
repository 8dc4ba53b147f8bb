"""Maps: one setting's score less another's, over two axes."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from rebalance.core.errors import RebalanceError, counted, did_you_mean
from rebalance.results.columns import LABEL, RATIO_COLUMNS, write_csv
from rebalance.results.files import MAPS
from rebalance.results.folder import StudyFolder
from rebalance.results.measures import MeasureColumn
from rebalance.results.naming import group_by, key_of, label, matches, number, value_of, varying
from rebalance.results.traits import SettingRow
from rebalance.spec.plot_section import PlotSection
from rebalance.stats.paired import ALPHA
from rebalance.verdict.comparisons import compare_pairs
from rebalance.verdict.evidence import locate_settings

MOST_CELLS = 2000
NUMBER_COLUMNS = ("difference", "ci_low", "ci_high", "p_holm")


@dataclass(frozen=True)
class MapCell:
    first: int  # positions in the summary
    second: int
    place: SettingRow  # the first's row, with the second's values on the axes that only the second varies along


@dataclass(frozen=True)
class MapPlan:
    section: PlotSection
    x: str
    y: str
    panel_axes: list[str]
    shared_axes: list[str]  # those on which all its settings agree
    names: tuple[str, str]
    cells: list[MapCell]
    settings: list[SettingRow]  # of both sides

    @property
    def places(self) -> list[SettingRow]:
        return [cell.place for cell in self.cells]


@dataclass(frozen=True)
class DifferenceMap:
    plan: MapPlan
    column: MeasureColumn
    numbers: np.ndarray  # cells by NUMBER_COLUMNS, with NaN where there is no score or no test

    @property
    def differences(self) -> np.ndarray:
        return self.numbers[:, 0]

    @property
    def is_clear(self) -> np.ndarray:
        return self.numbers[:, 3] < ALPHA

    @property
    def untested(self) -> int:
        return int(np.isnan(self.numbers[:, 3]).sum())

    def words(self) -> list[str]:
        plan, gains = self.plan, self.column.sign * self.differences
        wins, losses = (int(np.sum(self.is_clear & side)) for side in (gains > 0, gains < 0))
        within_noise = len(gains) - wins - losses - self.untested
        sentences = [
            f"By {self.column.compared_title}, '{plan.names[0]}' beats '{plan.names[1]}' in {wins} of "
            f"{counted(len(gains), 'cell')}, loses in {losses}, and is within noise in {within_noise}."
        ]
        sentences += [f"{counted(self.untested, 'cell')} could not be tested."] if self.untested else []
        for count, kind, sign in ((wins, "lead", 1), (losses, "loss", -1)):
            if count:
                cell = int(np.argmax(np.where(self.is_clear, sign * gains, -np.inf)))
                place = label(plan.cells[cell].place, [*plan.panel_axes, plan.x, plan.y])
                sentences.append(f"Its largest clear {kind} is {abs(gains[cell]):.{self.column.digits}f}, at {place}.")
        return sentences


def plan_map(rows: Sequence[SettingRow], section: PlotSection, axes: Sequence[str], choices: Sequence[str]) -> MapPlan:
    """`choices` are the axes of a method. A cell's two settings agree on all others, so they share their splits."""
    assert section.difference is not None
    x, y, axes = section.x or "", section.y or "", [axis for axis in axes if axis not in RATIO_COLUMNS]
    for axis in (x, y, *section.panels, *section.where, *section.difference[0], *section.difference[1]):
        if not any(value_of(row, axis) for row in rows):
            raise RebalanceError(f"plot: no setting has `{axis}`. {did_you_mean(axis, axes)}")
    sides = [matching(rows, {**section.where, **side}, "`difference` or `where`") for side in section.difference]
    free = [varying([rows[position] for position in side], axes) for side in sides]
    agreed = [axis for axis in axes if axis not in choices or (axis != LABEL and axis in free[0] and axis in free[1])]
    seconds: dict[tuple[str, ...], list[int]] = {}
    for position in sides[1]:
        seconds.setdefault(key_of(rows[position], agreed), []).append(position)
    only_second = [axis for axis in free[1] if axis not in free[0]]
    cells = [
        MapCell(first, second, rows[first].with_cells({axis: rows[second].get(axis, "") for axis in only_second}))
        for first in sides[0]
        for second in seconds.get(key_of(rows[first], agreed), [])[:MOST_CELLS]
        if first != second
    ]
    if not cells:
        raise RebalanceError(
            "plot: `difference` compares two methods on the same data and splits, and no such pair fits it."
        )
    if len(cells) > MOST_CELLS:
        raise RebalanceError(f"plot: the map has over {MOST_CELLS:,} cells. Narrow it with `where`.")
    places, panel_axes = [cell.place for cell in cells], list(section.panels)
    for axis in axes:
        if any(varying(group, [axis]) for group in group_by(places, [x, y, *panel_axes])):
            panel_axes.append(axis)
    first, second = rows[cells[0].first], rows[cells[0].second]
    fixed = [axis for axis in axes if axis not in (*free[0], *free[1])]
    telling = [axis for axis in axes if axis in choices and first.get(axis) != second.get(axis)]
    telling += ["mode"] if "ratio" in telling else []
    first_name, second_name = (
        label(row, [axis for axis in dict.fromkeys(telling) if axis not in of_side])
        for row, of_side in zip((first, second), free, strict=True)
    )
    shared = [axis for axis in fixed if axis not in telling]
    settings = [rows[position] for position in sorted({p for cell in cells for p in (cell.first, cell.second)})]
    return MapPlan(section, x, y, panel_axes, shared, (first_name, second_name), cells, settings)


def matching(rows: Sequence[SettingRow], where: Mapping[str, Sequence[str]], keys: str) -> list[int]:
    """The positions of the rows that fit `where`. If there are none, the error names the spec's `keys`."""
    kept = list(range(len(rows)))
    for axis, values in where.items():
        kept = [position for position in kept if any(matches(rows[position], axis, value) for value in values)]
        if not kept:
            raise RebalanceError(f"plot: no setting has {axis} {' or '.join(values)}. Mend {keys}.")
    return kept


def study_maps(study: StudyFolder, measure: MeasureColumn | None = None) -> list[DifferenceMap]:
    """The maps that the spec asks for, by `measure` if one is given.

    A map's numbers for the spec's own measure are stored in the folder, so it can be drawn without runs.csv.
    """
    stored = {(rows[0]["map"], rows[0]["metric"]): rows for rows in group_by(study.table(MAPS), ["map"])}
    maps = []
    for position, (plan, planned_column) in enumerate(_plans(study), 1):
        column = measure or planned_column
        rows = stored.get((str(position), column.name), [])
        numbers = np.array([[number(row[name]) for name in NUMBER_COLUMNS] for row in rows])
        is_stored = len(rows) == len(plan.cells)
        maps.append(DifferenceMap(plan, column, numbers) if is_stored else _tested(study, plan, column))
    return maps


def write_maps(study: StudyFolder) -> None:
    maps = [_tested(study, plan, column) for plan, column in _plans(study)]
    rows = [
        {"map": position, "metric": found.column.name, "panel": label(cell.place, found.plan.panel_axes)}
        | {"x": value_of(cell.place, found.plan.x), "y": value_of(cell.place, found.plan.y)}
        | {"first_row": cell.first + 1, "second_row": cell.second + 1}
        | {
            name: f"{value:z.6g}" if np.isfinite(value) else ""
            for name, value in zip(NUMBER_COLUMNS, numbers, strict=True)
        }
        for position, found in enumerate(maps, 1)
        for cell, numbers in zip(found.plan.cells, found.numbers, strict=True)
    ]
    if rows:
        write_csv(study.output(MAPS), list(rows[0]), rows)


def _plans(study: StudyFolder) -> Iterator[tuple[MapPlan, MeasureColumn]]:
    for section in (section for section in study.plot_sections if section.difference):
        yield plan_map(study.summary, section, study.axes, study.choice_axes), study.column_of(section)


def _tested(study: StudyFolder, plan: MapPlan, column: MeasureColumn) -> DifferenceMap:
    """Each cell has the paired test of `report`, and Holm's correction runs over the whole map."""
    places = locate_settings(study)
    located = [places[key_of(row, study.axes)] for row in study.summary]
    pairs = [(*located[cell.first], located[cell.second][1]) for cell in plan.cells]
    numbers = [
        (c.difference, c.test.low, c.test.high, c.p_holm) if c.test else (c.difference, np.nan, np.nan, np.nan)
        for c in compare_pairs(column, pairs)
    ]
    return DifferenceMap(plan, column, np.array(numbers))
