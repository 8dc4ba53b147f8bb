"""Saying which lines of a figure hide behind others, and why, as far as the study's summary shows it."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from rebalance.core.arrays import Floats
from rebalance.results.columns import LABEL
from rebalance.results.folder import StudyFolder
from rebalance.results.measures import MeasureColumn
from rebalance.results.naming import number, varying
from rebalance.results.traits import SettingRow

MOST_NOTES, MOST_NAMED = 3, 3
SAME_AROC = 0.005
LEAST_HARD_COST = 1  # of one row's error; a far smaller cost also makes lines coincide, for another reason


@dataclass(frozen=True)
class Line:
    name: str
    points: list[list[SettingRow]]  # the rows at each x: one, or one for each data set that the line averages
    x: Floats
    mean: Floats


def notes(
    study: StudyFolder, column: MeasureColumn, panels: Sequence[tuple[str, Sequence[Line]]], tolerance: float
) -> list[str]:
    """Sentences for the named panels' lines. Two lines coincide if they are nowhere further apart than `tolerance`."""
    everything = [line for _, lines in panels for line in lines]
    if any(len(lines) > 1 for _, lines in panels) and len(_groups(everything, tolerance)) == 1:
        return [f"All {len(everything)} lines coincide: {_reason(study, column, everything)}."]
    places: dict[tuple[str, str], list[str]] = {}
    for title, lines in panels:
        for group in (group for group in _groups(lines, tolerance) if len(group) > 1):
            names = "The lines" if len(group) == len(lines) else f"Lines {' ≈ '.join(line.name for line in group)}"
            places.setdefault((names, _reason(study, column, group)), []).append(title)
    by_reason: dict[str, list[str]] = {}
    for (names, reason), titles in list(places.items())[:MOST_NOTES]:
        where = f" in {'; '.join(titles)}" if len(titles) <= MOST_NAMED else f" in {len(titles)} panels"
        if len(titles) == len(panels):
            where = " in each panel" if len(panels) > 1 else ""
        by_reason.setdefault(reason, []).append(f"{names} coincide{where}")
    sentences = [f"{'. '.join(parts)}: {reason}." for reason, parts in by_reason.items()]
    return sentences + (["Some other lines coincide too."] if len(places) > MOST_NOTES else [])


def _groups(lines: Sequence[Line], tolerance: float) -> list[list[Line]]:
    groups: list[list[Line]] = []
    for line in lines:
        alike = (
            g for g in groups if np.array_equal(g[0].x, line.x) and np.abs(g[0].mean - line.mean).max() <= tolerance
        )
        if group := next(alike, None):
            group.append(line)
        else:
            groups.append([line])
    return groups


def _reason(study: StudyFolder, column: MeasureColumn, lines: Sequence[Line]) -> str:
    rows = [row for line in lines for point in line.points for row in point]
    if all(row["n_flat"] == row["n_splits"] for row in rows):
        return "their fits are flat, and give every row the same score"
    if column.measure.is_share and column.sign > 0 and all(line.mean.min() >= 0.9995 for line in lines):
        return "each has a perfect score"
    # Each of these holds one row of every line, at the same x and on the same data.
    alongside = [
        same for points in zip(*(line.points for line in lines), strict=True) for same in zip(*points, strict=False)
    ]
    axes = [axis for axis in study.axes if axis != LABEL and any(varying(same, [axis]) for same in alongside)]
    ranks_alike = all(np.ptp([number(row["aroc_mean"]) for row in same]) <= SAME_AROC for same in alongside)
    if set(axes) <= {"machine", "C"} and ranks_alike and all(_has_hard_margin(study, row) for row in rows):
        penalty = ", ".join(
            "C" if axis == "C" else " or ".join(sorted({row[axis] for row in rows})) for axis in axes[::-1]
        )
        return (
            "with more features than training rows, an SVM can fit those rows almost without error, "
            f"so its penalty for errors ({penalty}) hardly matters"
        )
    if len({row.get("tolerance") for row in rows} - {""}) == 1:  # it then follows from the solver
        axes = [axis for axis in axes if axis != "tolerance"]
    return f"the choice of {' and '.join(axes) or 'line'} hardly changes the {column.measure.title} here"


def _has_hard_margin(study: StudyFolder, row: SettingRow) -> bool:
    """Whether it is a linear hSVM, solved to its optimum, with a high cost of errors and more columns than rows."""
    machine, data = study.manifest.traits.machines.get(row["machine"]), study.dataset_entry(row)
    if not (machine and machine.certified and row.is_linear and row["n_ok"] == row["n_splits"]):
        return False
    training_rows = max(
        sum(sizes) for split in data.splits for sizes in zip(split.train_pos, split.train_neg, strict=True)
    )
    columns = data.columns * float(row.get("fraction") or 1) * (1 - float(row.get("drop_frequent") or 0))
    cost = number(row["C"]) / (training_rows if row.divides_weights else 1)
    return columns > training_rows and cost >= LEAST_HARD_COST
