"""Readable names for settings, shared by figures, tables and reports."""

import math
import re
from collections import Counter
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import replace
from typing import TypeVar

from rebalance.results.columns import LABEL, RATIO_COLUMNS
from rebalance.results.traits import SettingRow

TableRow = TypeVar("TableRow", bound=Mapping[str, str])
COMPOSITES = {"balancing": ("mode", "ratio"), "method": ("machine", "mode", "ratio")}
NOT_THE_NAME = re.compile(
    r"^imblearn/|(\.(csv|tsv|txt|dat|data|arff|xlsx|xlsm|parquet|pq|svm|svmlight|libsvm|npz))?(\.gz)?$", re.IGNORECASE
)
SELF_EXPLAINING = ("dataset", "task", "machine", "kernel", "mode", "ratio", "select", "balancing", "method", LABEL)


def short_names(datasets: Iterable[str]) -> dict[str, str]:
    """Each name without its file extension or its collection, unless two would then be the same."""
    short = {name: NOT_THE_NAME.sub("", name) or name for name in datasets}
    uses = Counter(short.values())
    return {name: brief if uses[brief] == 1 else name for name, brief in short.items()}


def value_of(row: Mapping[str, str], axis: str) -> str:
    """The row's cell on that axis. A setting also has a value on the axes that join several columns."""
    if axis not in COMPOSITES or not isinstance(row, SettingRow):
        return row.get(axis, "")
    if axis == "method" and row.get(LABEL):
        return label(row, ["method"])
    if axis == "method" and row["mode"] == "none":
        return row["machine"]
    options = ", ".join(f"{option} {row[option]}" for option in row.balancing_options if row.get(option))
    named = " ".join(row.get(part, "") for part in COMPOSITES[axis]).strip()
    return f"{named} ({options})" if options else named


def without_option(row: SettingRow, axis: str) -> SettingRow:
    """The row with that axis left out of its balancing's name, for a table that shows the axis elsewhere."""
    return replace(row, balancing_options=tuple(option for option in row.balancing_options if option != axis))


def parts_of(axes: Iterable[str], row: SettingRow) -> set[str]:
    """The table columns behind those axes. `balancing`, for example, stands for the mode and the ratio."""
    return {part for axis in axes for part in _parts(axis, row)}


def _parts(axis: str, row: SettingRow) -> list[str]:
    if axis not in COMPOSITES:
        return [axis]
    return [*([LABEL] if axis == "method" and LABEL in row else []), *COMPOSITES[axis], *row.balancing_options]


def key_of(row: Mapping[str, str], axes: Iterable[str]) -> tuple[str, ...]:
    return tuple(value_of(row, axis) for axis in axes)


def group_by(rows: Iterable[TableRow], axes: Sequence[str]) -> list[list[TableRow]]:
    groups: dict[tuple[str, ...], list[TableRow]] = {}
    for row in rows:
        groups.setdefault(key_of(row, axes), []).append(row)
    return list(groups.values())


def varying(rows: Sequence[Mapping[str, str]], axes: Iterable[str]) -> list[str]:
    return [axis for axis in axes if len({value_of(row, axis) for row in rows}) > 1]


def number(text: str) -> float:
    """The text's value, or NaN where it is empty or a word."""
    try:
        return float(text)
    except ValueError:
        return math.nan


def matches(row: Mapping[str, str], axis: str, wanted: str) -> bool:
    """Equal as text, or as numbers, so that 1e3 finds 1000. A data set also answers to its short name."""
    written = value_of(row, axis)
    if axis == "dataset" and NOT_THE_NAME.sub("", written) == wanted:
        return True
    return written.casefold() == wanted.casefold() or number(written) == number(wanted)


def one_class_end(row: SettingRow) -> str:
    """'positives only', 'negatives only', or '' for a two-class setting."""
    neg_share, pos_share, mixture, balance = (number(row.get(column, "")) for column in RATIO_COLUMNS)
    if neg_share == 0 or mixture == 0 or balance == 1:
        return "positives only"
    return "negatives only" if pos_share == 0 or balance == -1 else ""


def label(row: SettingRow, axes: Iterable[str], simulated: Iterable[str] = ()) -> str:
    """The row's values on those axes, in words. Its own label replaces all that it stands for."""
    axes, parts = list(axes), []
    if row.get(LABEL) and LABEL in parts_of(axes, row):
        left = [part for axis in axes for part in _parts(axis, row) if part not in row.labelled_axes]
        axes = list(dict.fromkeys([*(axis for axis in left if axis in ("dataset", "task")), LABEL, *left]))
    if "mode" in axes and "ratio" in axes:
        axes = ["balancing" if axis == "mode" else axis for axis in axes if axis != "ratio"]
    if not COMPOSITES.keys().isdisjoint(axes):
        axes = [axis for axis in axes if axis not in row.balancing_options]
    for axis in axes:
        value = value_of(row, axis)
        if axis == "dataset":
            value = (row.dataset_short_name or value) + (" (simulated)" if value in simulated else "")
        elif axis in ("balancing", "mode") and row.blend_members:
            value = ""  # each member has its own
        elif axis in ("balancing", "method", "ratio") and one_class_end(row):
            value += f" ({one_class_end(row)})"
        elif axis in ("balancing", "mode") and value == "none" and row.is_plain:
            value = "no re-balancing"
        elif axis in ("balancing", "mode") and value == "none" and row.balances_itself:
            value = "its own re-balancing"
        elif axis == "balancing" and row.is_plain:
            value += " (no re-balancing)"
        elif axis == "task" and math.isfinite(number(value)):
            value = f"class {value}"
        elif axis == "imbalance" and value:
            value = f"1:{value}"
        if value:
            parts.append(value if axis in SELF_EXPLAINING else f"{axis} {value}")
    return ", ".join(parts)


def simulated_note(rows: Iterable[Mapping[str, str]], simulated: Collection[str]) -> str:
    """The words that label a figure or a table of these rows as simulated, or '' for real data."""
    kinds = {row["dataset"] in simulated for row in rows}
    return "" if True not in kinds else "Includes simulated data" if False in kinds else "Simulated data"


def short_label(row: SettingRow, axes: Iterable[str]) -> str:
    """The label without the parts that say nothing: tuned values, and a mode that the machine ignores."""
    silent = ["mode"] if row.trains_on else []
    return label(row, [axis for axis in axes if row[axis] != "auto" and axis not in silent])
