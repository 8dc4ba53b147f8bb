"""The simplest kind of machine that is within noise of the best. Like every choice, it rests on inner scores alone."""

from collections.abc import Iterable
from typing import TYPE_CHECKING

import numpy as np

from rebalance.core.arrays import Floats
from rebalance.results.columns import INNER_LEFT_OUT
from rebalance.results.traits import SettingRow
from rebalance.stats.resamples import jackknife_error
from rebalance.verdict.evidence import Context

if TYPE_CHECKING:
    from rebalance.verdict.selection import Side

NOISE = 2  # standard errors of the paired difference


def complexity(row: SettingRow) -> int:
    """A rank from simple to complex: logistic regression, linear SVMs, kernel SVMs, other machines, blends."""
    if row.is_linear:
        return 0 if row.has_probability else 1
    if row.blend_members:
        return 4
    return 2 if row.get("kernel") else 3


def simplest(context: Context, best: "Side", kinds: Iterable["Side"]) -> "Side | None":
    """The simplest kind of machine that is within noise of the best. `kinds` come best first.

    Returns None if the study did not record the noise of its inner scores, which only a race does.
    """
    lead, rows = _left_out(context, best), context.settings
    if lead is None:
        return None
    for side in sorted(kinds, key=lambda side: complexity(rows[side.favourite])):
        if complexity(rows[side.favourite]) >= complexity(rows[best.favourite]):
            break
        if (left_out := _left_out(context, side)) is not None:
            noise = np.sqrt(np.mean([jackknife_error(differences) ** 2 for differences in lead - left_out]))
            if best.inner_quality - side.inner_quality <= NOISE * noise + 1e-9:
                return side
    return best


def _left_out(context: Context, side: "Side") -> Floats | None:
    """The inner scores with one block of training rows left out: a row per split, and a column per block."""
    cells = [context.runs[pick][split].get(INNER_LEFT_OUT) for split, pick in enumerate(side.picks)]
    return np.array([cell.split(";") for cell in cells if cell], float) if all(cells) else None
