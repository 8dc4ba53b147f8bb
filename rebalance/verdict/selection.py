"""Nested selection: which setting to use, and which settings stand for re-balancing and against it.

In each split, a setting is picked by cross-validation on the training rows, and only that pick is scored on
the test rows. So no estimate is the lucky best of a grid.
"""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import partial

import numpy as np

from rebalance.core.arrays import Floats, Indices
from rebalance.results.columns import INNER_LEFT_OUT
from rebalance.results.measures import MeasureColumn
from rebalance.results.traits import SettingRow
from rebalance.stats.resamples import jackknife_error
from rebalance.validation.blending import BlendCandidate, choose_members
from rebalance.verdict.estimates import estimate_interval
from rebalance.verdict.evidence import Context
from rebalance.verdict.likeness import are_twins, same_kind

NOISE = 2  # standard errors of the paired difference


@dataclass(frozen=True)
class Side:
    """A group of settings, such as all that re-balance, and the test scores of choosing among them in each split."""

    favourite: int  # the one with the best mean inner score
    inner_quality: float  # that score, signed so that higher is better
    picks: Indices  # the one that each split's training rows chose
    test_scores: Floats  # of those picks
    interval: tuple[float, float] | None  # 95%, for their mean

    @property
    def estimate(self) -> float:
        return float(self.test_scores.mean())


@dataclass(frozen=True)
class Pairing:
    """The two sides of a verdict: some re-balanced settings, and the settings that are like them but plain."""

    rebalanced: Side
    plain: Side


@dataclass(frozen=True)
class Recommendation:
    recommended: Side  # either `best` or `simplest`
    best: Side
    simplest: Side | None  # of those within noise of the best
    by_kind: dict[str, Side]  # each kind of machine by itself, with the best by inner score first
    members: list[int]  # of the recommended setting, if it is a blend
    pairings: list[Pairing]  # one for each kind of machine that has both sides, best first
    unmatched: int  # the number of settings that are in no pairing

    def pairing_with_probabilities(self, context: Context) -> Pairing | None:
        """The best pairing whose machine has probabilities of its own."""
        return next((pair for pair in self.pairings if context.settings[pair.plain.favourite].has_probability), None)


def favourite(context: Context, column: MeasureColumn, among: Sequence[int]) -> tuple[int, float] | None:
    """The usable setting with the best mean inner score, and that score, signed so that higher is better."""
    usable = _usable(context, column, among)
    if not usable:
        return None
    inner = (column.sign * column.compared(context.values(column.inner)[usable])).round(12)
    # A dropped setting has an inner score only by the race's own measure. By any other, it counts as the worst.
    means = np.where(np.isfinite(inner), inner, np.nanmin(inner)).mean(axis=1)
    return usable[int(means.argmax())], float(means.max())


def blend_members(context: Context, column: MeasureColumn, among: Sequence[int], blend: int) -> list[int]:
    """A blend's members: the best setting of each of the best kinds of machine. A single machine has none."""
    singles = [index for index in among if not context.settings[index].blend_members]
    rows, candidates = context.settings, []
    for kind, settings in _by_kind(context, sorted(singles)).items():
        if best := favourite(context, column, settings):
            candidates.append(BlendCandidate(best[0], kind, best[1], not rows[best[0]].is_plain))
    return choose_members(candidates, rows[blend].blend_members)


def _usable(context: Context, column: MeasureColumn, among: Sequence[int]) -> list[int]:
    """The settings that can be chosen. Those without re-balancing come first, so that they win ties."""
    is_usable = np.isfinite(context.values(column.inner)).any(axis=1) & ~context.has_failures
    rows = context.settings
    return sorted((i for i in among if is_usable[i]), key=lambda i: (bool(rows[i].blend_members), not rows[i].is_plain))


def _by_kind(context: Context, among: Sequence[int]) -> dict[str, list[int]]:
    kinds: dict[str, list[int]] = {}
    for index in among:
        kinds.setdefault(context.settings[index].kind, []).append(index)
    return kinds


def advise(context: Context, column: MeasureColumn, *, prefers_simplest: bool = False) -> Recommendation | None:
    """The recommendation, with the evidence on re-balancing. None if every setting has a failed fit."""
    usable = _usable(context, column, range(len(context.settings)))
    if not usable:
        return None
    side = partial(_side, context, column)
    best, sides = side(usable), {kind: side(of_kind) for kind, of_kind in _by_kind(context, usable).items()}
    by_kind = dict(sorted(sides.items(), key=lambda item: -item[1].inner_quality))
    simplest = _simplest(context, best, by_kind.values())
    recommended = simplest if simplest and prefers_simplest else best
    members = blend_members(context, column, usable, recommended.favourite)

    rebalanced, plain = _like_for_like(context, usable)
    pairings = [
        Pairing(side(of_kind), side(_like_for_like(context, [*of_kind, *plain])[1]))
        for of_kind in _by_kind(context, rebalanced).values()
    ]
    pairings.sort(key=lambda pair: -max(pair.rebalanced.inner_quality, pair.plain.inner_quality))
    return Recommendation(
        recommended, best, simplest, by_kind, members, pairings, len(usable) - len(rebalanced) - len(plain)
    )


def side_of(context: Context, column: MeasureColumn, among: Sequence[int]) -> Side | None:
    """What choosing among these settings achieves. None unless one of them was tested in every split."""
    usable = _usable(context, column, among)
    is_tested = np.isfinite(context.values(column.name)[usable]).any(axis=0)
    return _side(context, column, usable) if usable and is_tested.all() else None


def _side(context: Context, column: MeasureColumn, members: Sequence[int]) -> Side:
    inner, outer = (column.compared(context.values(name)[members]) for name in (column.inner, column.name))
    # A setting that a race dropped from a split has no test score there, and so cannot be picked.
    picks = np.take(members, np.where(np.isfinite(outer), (column.sign * inner).round(12), -np.inf).argmax(axis=0))
    scores, best = column.compared(context.picked(column.name, picks)), favourite(context, column, members)
    assert best is not None
    return Side(*best, picks, scores, estimate_interval(context, column, picks, scores))


def _like_for_like(context: Context, usable: Sequence[int]) -> tuple[list[int], list[int]]:
    """The re-balanced settings that have a plain twin, and the plain settings of the same kinds at any C.

    A race tests only the best plain and the best re-balanced setting of a kind of machine, so there a kind
    takes part whole or not at all.
    """
    rows = context.settings
    plain = [index for index in usable if rows[index].is_plain]
    others = [index for index in usable if not rows[index].is_plain]
    rebalanced = [index for index in others if any(are_twins(context, index, other) for other in plain)]
    if context.is_raced:
        incomplete = {rows[index].kind for index in set(others) - set(rebalanced)}
        rebalanced = [index for index in rebalanced if rows[index].kind not in incomplete]
    baseline = [index for index in plain if any(same_kind(context, index, other) for other in rebalanced)]
    if context.is_raced:
        baseline = [index for index in plain if rows[index].kind in {rows[member].kind for member in baseline}]
    return rebalanced, baseline


def _complexity(row: SettingRow) -> int:
    """A rank from simple to complex: logistic regression, linear SVMs, kernel SVMs, other machines, blends."""
    if row.is_linear:
        return 0 if row.has_probability else 1
    if row.blend_members:
        return 4
    return 2 if row.get("kernel") else 3


def _simplest(context: Context, best: Side, kinds: Iterable[Side]) -> Side | None:
    """The simplest kind of machine that is within noise of the best, by inner scores alone. `kinds` come best first.

    Returns None if the study did not record the noise of its inner scores, which only a race does.
    """
    lead, rows = _left_out(context, best), context.settings
    if lead is None:
        return None
    for side in sorted(kinds, key=lambda side: _complexity(rows[side.favourite])):
        if _complexity(rows[side.favourite]) >= _complexity(rows[best.favourite]):
            break
        if (left_out := _left_out(context, side)) is not None:
            noise = np.sqrt(np.mean([jackknife_error(differences) ** 2 for differences in lead - left_out]))
            if best.inner_quality - side.inner_quality <= NOISE * noise + 1e-9:
                return side
    return best


def _left_out(context: Context, side: Side) -> Floats | None:
    """The inner scores with one block of training rows left out: a row per split, and a column per block."""
    cells = [context.runs[pick][split].get(INNER_LEFT_OUT) for split, pick in enumerate(side.picks)]
    return np.array([cell.split(";") for cell in cells if cell], float) if all(cells) else None
