"""The main figure's horizontal axis: its order, its ticks and its title."""

import math
from collections.abc import Mapping, Sequence
from itertools import pairwise

import numpy as np
from matplotlib.axes import Axes
from matplotlib.ticker import NullLocator

from rebalance.report.figures import style
from rebalance.results.columns import LABEL
from rebalance.results.naming import group_by, label, number, one_class_end, value_of, varying
from rebalance.results.traits import SettingRow

SUPERSCRIPTS = str.maketrans("-0123456789", "⁻⁰¹²³⁴⁵⁶⁷⁸⁹")
RATIO_TITLES = {  # by the column that holds the ratio's number
    "neg_share": "share of negatives : share of positives",
    "mixture": "negatives per positive",
    "balance": "balance factor B",
}
X_TITLES = {
    "imbalance": "negatives per training positive",
    "train_rows": "training rows",
    "train_positives": "training positives",
    "positive_share": "share of positives",
    "noise_columns": "noise columns",
    "drop_frequent": "share of features dropped, most frequent first",
    "fraction": "share of features kept",
    "amount": "positives per negative afterwards",
    "weight": "weight of a positive",
    "tolerance": "tolerance of the stock solver",
    "method": "",
    "balancing": "",
}


def set_up(
    ax: Axes, rows: Sequence[SettingRow], x: str, inches: float, *, zoomed: bool
) -> tuple[dict[str, float], bool]:
    """Set up ticks and title for that width. Returns each value's position, and whether the values have an order."""
    firsts = [group[0] for group in group_by(rows, [x])]
    kind = next((column for column in RATIO_TITLES if x == "ratio" and all(row[column] for row in rows)), "")
    title = RATIO_TITLES.get(kind, "") if x == "ratio" else X_TITLES.get(x, x)
    ax.set_xlabel(style.wrapped(title, style.characters(inches + 0.15)))
    numbers = np.array([number(value_of(row, x)) for row in firsts])
    if kind in ("neg_share", "mixture"):
        firsts.sort(key=_negatives_per_positive)
    elif x in ("train_rows", "train_positives") and np.isnan(numbers).any():
        kind = x  # with `all` among them, the sizes are evenly spaced, but still in order
        firsts.sort(key=lambda row: np.nan_to_num(number(row.get(x, "")), nan=math.inf))
    elif x == "tolerance" and any(row.get("solver") == "exact" for row in firsts):
        kind = x  # from the loosest to the tightest, and then the optimum
        firsts.sort(key=lambda row: -np.nan_to_num(number(row[x])))
    elif kind == "balance" and not zoomed and np.diff(np.sort(numbers)).min(initial=2) < np.ptp(numbers) / 30:
        firsts.sort(key=lambda row: number(row["ratio"]))  # evenly spaced, or 0.99 would hide behind 1
    elif np.isfinite(numbers).all() and len(set(numbers)) == len(numbers):
        _numeric_ticks(ax, firsts, numbers, x, inches)
        return dict(zip((value_of(row, x) for row in firsts), numbers.tolist(), strict=True)), True
    names = [_name(row, x, rows) for row in firsts]
    widths = [len(name.split("\n")[0]) for name in names]
    room = inches * style.characters_per_inch() / len(names)
    if any((left + right) / 2 + 0.5 > room for left, right in pairwise(widths)):
        one_line = [name.replace("\n", ": ", 1).replace("\n", " ") for name in names]
        if inches / len(names) < 1.4 * style.line_inches():  # slanted names would touch
            ax.set_xticks(range(len(names)), one_line, rotation=90)
        else:
            ax.set_xticks(range(len(names)), one_line, **style.SLANTED)
    else:
        ax.set_xticks(range(len(names)), names)
    ax.set_xlim(-0.5, len(names) - 0.5)
    return {value_of(row, x): float(i) for i, row in enumerate(firsts)}, bool(kind)


def drop_repeats(axes: Mapping[int, Axes], columns: int) -> None:
    """Take the names off each panel's x axis if the panel below has the same. `axes` go by their place in the grid."""

    def names(ax: Axes) -> tuple[object, ...]:
        return ax.get_xlabel(), ax.get_xlim(), [tick.get_text() for tick in ax.get_xticklabels()]

    for ax in [ax for at, ax in axes.items() if at + columns in axes and names(ax) == names(axes[at + columns])]:
        ax.tick_params(labelbottom=False)
        ax.set_xlabel("")


def _name(first: SettingRow, x: str, rows: Sequence[SettingRow]) -> str:
    """A tick that holds one labelled method goes by its label."""
    at_tick = [row for row in rows if value_of(row, x) == value_of(first, x)]
    if x in ("method", "balancing", "machine", "mode") and first.get(LABEL) and not varying(at_tick, [LABEL]):
        return label(first, [LABEL, x])
    if x == "tolerance" and first.get("solver") == "exact":
        return "exact"
    return style.shortened(value_of(first, x) or "none", 40) + _end_name(first, x)


def _negatives_per_positive(row: SettingRow) -> float:
    return number(row["mixture"]) if row["mixture"] else math.atan2(number(row["neg_share"]), number(row["pos_share"]))


def _end_name(row: SettingRow, x: str) -> str:
    end = one_class_end(row) if x in ("ratio", "balancing", "method") else ""
    return "\n" + end.replace(" ", "\n") if end else ""


def _numeric_ticks(ax: Axes, firsts: Sequence[SettingRow], numbers: np.ndarray, x: str, inches: float) -> None:
    logarithmic = numbers.min() > 0 and numbers.max() / numbers.min() >= 20 and x != "ratio"
    if logarithmic:
        ax.set_xscale("log")
        ax.xaxis.set_minor_locator(NullLocator())
    spaced = np.log(numbers) if logarithmic else numbers
    most = min(9, style.characters(inches) / (max(len(f"{value:.3g}") for value in numbers) + 1))
    as_power = logarithmic and np.ptp(spaced) > 10
    ticks: dict[float, str] = {}
    kept: list[float] = []
    # Ends first, so that they keep their ticks where values crowd.
    for index in sorted(range(len(numbers)), key=lambda i: (spaced.min() < spaced[i] < spaced.max(), spaced[i])):
        if all(abs(spaced[index] - other) >= np.ptp(spaced) / most for other in kept):
            kept.append(spaced[index])
            ticks[numbers[index]] = _tick(numbers[index], as_power) + _end_name(firsts[index], x)
    ax.set_xticks(list(ticks), list(ticks.values()))


def _tick(value: float, as_power: bool) -> str:
    if as_power and math.log10(value).is_integer():
        return "10" + str(round(math.log10(value))).translate(SUPERSCRIPTS)
    return f"{value:g}"
