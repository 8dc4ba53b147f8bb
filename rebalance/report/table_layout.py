"""Deciding which settings of a study stand in which row and column of a table. No score is needed for that."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass, replace

from rebalance.core.errors import RebalanceError, did_you_mean
from rebalance.results.columns import LABEL, RATIO_COLUMNS
from rebalance.results.naming import COMPOSITES, group_by, key_of, label, parts_of, value_of, varying, without_option
from rebalance.results.traits import SettingRow, SettingTraits
from rebalance.spec.plot_section import PIPELINE_AXES, TableSection
from rebalance.verdict.against_baseline import baseline_rows, own_baselines

DATA_SET = ("dataset", "task")


@dataclass(frozen=True)
class Line:
    scenario: str  # heads the block of rows that it belongs to
    name: str
    cells: list[list[SettingRow]]


@dataclass(frozen=True)
class Layout:
    settings: Sequence[SettingRow]
    down: list[str]
    across: str  # without it, the measures head the columns
    headings: list[str]
    lines: list[Line]
    compares_methods: bool  # the cells of a row have the same data
    baseline: Sequence[str]  # its conditions, if tests are wanted
    baselines: Sequence[int | None]  # for each setting, the position of its own


@dataclass(frozen=True)
class TablePlanner:
    """Lays out the tables of one `table` section."""

    settings: Sequence[SettingRow]
    columns: Sequence[str]  # of the settings
    traits: SettingTraits
    options: TableSection
    simulated: Collection[str] = ()

    @property
    def axes(self) -> list[str]:
        return [column for column in self.columns if column not in RATIO_COLUMNS]

    @property
    def choices(self) -> list[str]:
        return [axis for axis in (*self.traits.method_axes, *PIPELINE_AXES) if axis in self.axes]

    def check(self) -> None:
        """Raise the errors that making the table would."""
        if not self.options.is_by_dataset:
            self.layouts()
        elif self.options.baseline:
            baseline_rows(self.settings, self.options.baseline, self.axes, self.choices)

    def warnings(self) -> list[str]:
        is_idle = self.options.mean and not self.options.is_by_dataset and not self.mean_axes()
        return ["The table's `mean` adds nothing, since the study has only one data set."] if is_idle else []

    @property
    def across(self) -> str:
        """By default, whichever varies first of imbalance, ratio and C; or beside `rows`, of balancing and machine."""
        if self.options.across:
            return self.options.across
        if named := self.options.row_axes:
            free = (axis for axis in ("balancing", "machine") if self._parts([axis]).isdisjoint(self._parts(named)))
            return next(iter(varying(self.settings, free)), "")
        changing = {axis for rows in group_by(self.settings, ["machine"]) for axis in varying(rows, self.axes)}
        return next((axis for axis in ("imbalance", "ratio", "C") if axis in changing), "")

    @property
    def table_axes(self) -> list[str]:
        """The axes whose values each get a table. With `rows`, they get a block of rows in a single table."""
        return [] if self.options.row_axes else [axis for axis in DATA_SET if axis != self.across]

    def layouts(self) -> list[Layout]:
        across, named, known = self.across, self.options.row_axes, [*self.axes, *COMPOSITES]
        for axis in filter(None, [across, *named]):
            if axis not in known:
                raise RebalanceError(f"table: the study has no axis '{axis}'. {did_you_mean(axis, known)}")
        if not self._parts(named).isdisjoint(self._parts([across])):
            raise RebalanceError(f"table: the rows and the columns cannot both go by {across}. Change `rows`.")
        axes, baseline = [axis for axis in self.axes if axis not in self.table_axes], self._baseline()
        return [self._layout(rows, axes, across, baseline) for rows in group_by(self.settings, self.table_axes)]

    def mean_axes(self) -> list[str]:
        """What `mean` averages over: a scenario's replicates, or else the data sets, or else the splits' seeds."""
        others = [axis for axis in self.axes if axis not in self.choices]
        for candidates in (["data_seed"], DATA_SET, ["seed"], others, [self.across]):
            is_last = candidates == [self.across]
            found = [axis for axis in varying(self.settings, candidates) if is_last or axis != self.across]
            if found and set(found) <= set(others):
                return found
        return []

    def mean_layout(self) -> Layout:
        """A cell stays empty unless it has all that is averaged over, since a mean over fewer would not compare."""
        over = self.mean_axes()
        rows = [row for row in self.settings if any(key_of(row, over))]
        groups = group_by(rows, over)
        implied = [a for a in self.axes if a not in self.choices and not any(varying(g, [a]) for g in groups)]
        axes = [axis for axis in self.axes if axis not in implied]
        layout = self._layout(rows, axes, "" if self.across in over else self.across, ())
        lines = [
            replace(line, cells=[cell if len(cell) == len(groups) else [] for cell in line.cells])
            for line in layout.lines
        ]
        return replace(layout, lines=lines)

    def _parts(self, axes: Sequence[str]) -> set[str]:
        return parts_of(axes, self.settings[0])

    def _baseline(self) -> Sequence[str]:
        """The one that is named, or else no re-balancing, or else the first column."""
        if not self.options.wants_tests or self.options.baseline:
            return self.options.baseline if self.options.wants_tests else ()
        if varying(self.settings, ["mode"]) and any(row["mode"] == "none" for row in self.settings):
            return ["mode=none"]
        axis = self.across if self._is_choice(self.across) else "method"
        return [f"{part}={value_of(self.settings[0], part)}" for part in COMPOSITES.get(axis, [axis])]

    def _is_choice(self, axis: str) -> bool:
        return axis in (*self.choices, *COMPOSITES)

    def _layout(self, rows: Sequence[SettingRow], axes: Sequence[str], across: str, baseline: Sequence[str]) -> Layout:
        rows = [without_option(row, across) for row in rows]
        rest = [axis for axis in axes if axis not in parts_of([across], rows[0])]
        scenario_axes: list[str] = []
        if self.options.row_axes:
            down = [axis for axis in self.options.row_axes if axis in (*axes, *COMPOSITES)]
            scenario_axes = varying(rows, (axis for axis in rest if axis not in (*self.choices, *down)))
            for axis in sorted(rest, key=lambda axis: (axis != LABEL, axis != "machine", axis != "mode")):
                if any(varying(cell, [axis]) for cell in group_by(rows, [*scenario_axes, *down, across])):
                    down.append(axis)
        else:
            down = _setting_axes(rows, rest, self.traits.method_axes)
        # A machine that takes no balancing has no word for the lack of it, so another one names the column.
        firsts = [max(column, key=lambda row: row.is_plain) for column in group_by(rows, [across])]
        lines = []
        for line in (line for block in group_by(rows, scenario_axes) for line in group_by(block, down)):
            by_column = {value_of(cell[0], across): cell for cell in group_by(line, [across])}
            cells = [by_column.get(value_of(first, across), []) for first in firsts]
            scenario, name = (label(line[0], shown, self.simulated) for shown in (scenario_axes, down))
            lines.append(Line(scenario, name or "all", cells))
        headings = [label(first, [across], self.simulated).removeprefix(f"{across} ") or "all" for first in firsts]
        baselines = own_baselines(rows, baseline, [*scenario_axes, *down, across], self.axes, self.traits)
        return Layout(rows, down, across, headings, lines, self._is_choice(across), baseline, baselines)


def _setting_axes(rows: Sequence[SettingRow], axes: Sequence[str], method_axes: Sequence[str]) -> list[str]:
    """The machine and its balancing, then whatever else it takes to tell rows apart."""
    named = [axis for axis in (LABEL, *COMPOSITES["method"]) if axis in axes]
    if parts_of(["method"], rows[0]) <= set(axes):
        named = ["method"]
    rest = [axis for axis in axes if axis not in parts_of(named, rows[0])]
    by_method = group_by(rows, named)
    return named + [a for a in rest if any(varying(g, [a]) for g in (by_method if a in method_axes else [list(rows)]))]
