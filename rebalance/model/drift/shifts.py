"""Each column's distribution in training: holding later rows against it, and mapping them back onto it."""

from dataclasses import dataclass

import numpy as np
from scipy import sparse

from rebalance.core.anonymity import group_means, rounded_range
from rebalance.core.arrays import Floats, Indices, Mask, canonical_csr, column_counts
from rebalance.core.quoting import Quoting
from rebalance.data.layout import Layout
from rebalance.model.profile import GAP, UNKNOWN, Profile, is_numeric
from rebalance.model.promise import percent
from rebalance.stats.chance import surprise

# Rare positives live in the tails, so the quantiles crowd there.
LOWER_HALF = np.array([0, 0.001, 0.0025, 0.005, 0.01, 0.02, 0.035, 0.05, 0.075, 0.1, 0.15, 0.2, 0.25, 0.3, 0.4])
QUANTILES = np.concatenate([LOWER_HALF, [0.5], 1 - LOWER_HALF[::-1]])
MEDIAN = len(LOWER_HALF)
MOST_LEVELS = 20  # that are compared one by one. Rarer categories are compared as one


@dataclass(frozen=True)
class Marginals:
    """How the training rows were distributed in each column, for comparing later files with.

    `cuts`, `below` and `up_to` have a row for each watched column, which is unused for categories and text.
    """

    cuts: Floats  # the values at QUANTILES
    below: Indices  # the training rows under each cut
    up_to: Indices  # those at or under it
    level_rows: Indices  # for each matrix column that stands for a category, the training rows that have it


def learn_marginals(x: sparse.csr_matrix, profile: Profile, layout: Layout, smallest_group: int) -> Marginals:
    shape, by_column = (len(profile.columns), len(QUANTILES)), x.tocsc()
    cuts, below, up_to = np.full(shape, np.nan), np.zeros(shape, np.intp), np.zeros(shape, np.intp)
    for index in np.flatnonzero(is_numeric(profile, layout)):
        column = profile.columns[index]
        stored = by_column.data[by_column.indptr[column] : by_column.indptr[column + 1]]
        values, zeros = np.sort(stored[~np.isnan(stored)]), np.zeros(x.shape[0] - len(stored))
        values = np.insert(values, np.searchsorted(values, 0), zeros)
        if len(values):
            positions = np.maximum(np.ceil(QUANTILES * len(values)).astype(int) - 1, 0)
            cuts[index] = group_means(values, positions, smallest_group)
            cuts[index, [0, -1]] = rounded_range(values, smallest_group)
            below[index] = np.searchsorted(values, cuts[index], "left")
            up_to[index] = np.searchsorted(values, cuts[index], "right")
    is_category = np.repeat([f.kind == "nominal" for f in layout.fields], [f.width for f in layout.fields])
    level_rows = column_counts(x) * is_category if is_category.any() else np.empty(0, np.intp)
    return Marginals(cuts, below, up_to, level_rows)


@dataclass(frozen=True)
class Shift:
    """Where a column differs most clearly from training."""

    surprise: float
    distance: float  # the difference between two shares of rows
    words: str
    is_stuck: bool = False


class ColumnComparison:
    """Some rows `x` of a later file, beside the training rows. Columns go by their position in the profile."""

    def __init__(self, x: sparse.csr_matrix, marginals: Marginals, profile: Profile, layout: Layout) -> None:
        self._x, self._marginals, self._profile, self._layout = x, marginals, profile, layout
        self._is_numeric = is_numeric(profile, layout)

    def shifts(self, least_surprise: float) -> dict[int, Shift]:
        """Dates are left out, since later dates are what a model is for."""
        kinds = np.array([field.kind for field in self._layout.fields] or ["numeric"] * len(self._is_numeric))
        found = self._of_numbers(np.flatnonzero(kinds == "numeric"), least_surprise)
        found |= {index: self._of_categories(index) for index in np.flatnonzero(kinds == "nominal").tolist()}
        return {index: shift for index, shift in found.items() if shift.surprise > least_surprise}

    def _of_numbers(self, indices: Indices, least_surprise: float) -> dict[int, Shift]:
        """The share of values up to each cut is tested, much as Kolmogorov and Smirnov do."""
        values = self._x[:, self._profile.columns[indices]].toarray()
        cuts, usual = self._marginals.cuts[indices], self._marginals.up_to[indices]
        known = np.count_nonzero(~np.isnan(values), axis=0)[:, None]
        counts = np.column_stack([np.count_nonzero(values <= cut, axis=0) for cut in cuts.T])
        surprises = surprise(counts, known, usual, usual[:, -1:]) * (usual[:, -1:] > 0)
        gaps, usual_gaps = len(values) - known[:, 0], self._profile.counts[GAP, indices]
        of_gaps = surprise(gaps, len(values), usual_gaps, self._profile.rows)
        found = {}
        for at in np.flatnonzero(np.maximum(surprises.max(axis=1), of_gaps) > least_surprise).tolist():
            cut = surprises[at].argmax()
            if of_gaps[at] > surprises[at, cut]:
                share, usual_share = gaps[at] / len(values), usual_gaps[at] / self._profile.rows
                words = f"is missing in {percent(share)} of rows, against {percent(usual_share)} in training."
                found[int(indices[at])] = Shift(of_gaps[at], abs(share - usual_share), words)
                continue
            share, usual_share = counts[at, cut] / known[at, 0], usual[at, cut] / usual[at, -1]
            distance, is_stuck = abs(share - usual_share), np.nanmin(values[:, at]) == np.nanmax(values[:, at])
            side = Quoting(f"{cuts[at, cut]:.6g} or less", "low")
            if share < usual_share:
                share, usual_share, side = 1 - share, 1 - usual_share, Quoting(f"above {cuts[at, cut]:.6g}", "high")
            against = f", against {percent(usual_share)} in training."
            words = f"has shifted: {percent(share)} of its values are " + side + against
            if is_stuck:
                value = Quoting(f"{np.nanmax(values[:, at]):.6g}", "one value")
                words = "is stuck at " + value + ", though it varied in training."
            elif (median := np.nanmedian(values[:, at])) != cuts[at, MEDIAN]:
                words += Quoting(f" Its median is {median:.6g}, and was {cuts[at, MEDIAN]:.6g}.")
            found[int(indices[at])] = Shift(surprises[at, cut], distance, words, bool(is_stuck))
        return found

    def _buckets(self, index: int) -> tuple[Indices, Indices, Floats]:
        """The bucket of each category and of each row, and the training rows in each bucket.

        Each common category is a bucket. The last but one holds the rare categories, and the last the unseen ones.
        """
        start, end = self._layout.starts[index : index + 2]
        level_rows = self._marginals.level_rows[start:end]
        common = np.argsort(-level_rows, kind="stable")[: min(MOST_LEVELS, np.count_nonzero(level_rows > 1))]
        of_level = np.full(len(level_rows), len(common))
        of_level[common] = np.arange(len(common))
        block = self._x[:, start:end]
        of_row = np.full(block.shape[0], len(common) + 1)
        of_row[np.diff(block.indptr) > 0] = of_level[block.indices]
        usual = np.bincount(of_level, level_rows, len(common) + 2).astype(float)
        usual[-1] = self._profile.counts[UNKNOWN, index]
        usual[-2] = max(self._profile.rows - usual[:-2].sum() - usual[-1], 0)
        return of_level, of_row, usual

    def _of_categories(self, index: int) -> Shift:
        of_level, of_row, usual = self._buckets(index)
        counts, rows, usual_rows = np.bincount(of_row, minlength=len(usual)), len(of_row), self._profile.rows
        surprises, gains = surprise(counts, rows, usual, usual_rows), counts / rows - usual / usual_rows
        bucket = int(np.argmax(surprises * (gains > 0)))
        names = ["a rare category", "a category that was rare or unseen in training"]
        if bucket < len(usual) - 2:
            level = self._layout.fields[index].levels[int(np.argmax(of_level == bucket))]
            name = Quoting(f"'{level[:40]}'", "one category") if level else "a gap"
        else:
            name = names[bucket - len(usual) + 2]
        shares = percent(counts[bucket] / rows), percent(usual[bucket] / usual_rows)
        words = f"has shifted: {shares[0]} of rows have " + name + f", against {shares[1]} in training."
        is_stuck = bool(counts[bucket] == rows and bucket < len(usual) - 2)
        return Shift(float(surprises.max()), float(np.abs(gains).sum() / 2), words, is_stuck)

    def repair(self, index: int) -> sparse.csr_matrix | None:
        """The matrix columns of one watched column, changed as little as it takes to be distributed as in training.

        None for free text, whose distribution is not kept.
        """
        random = np.random.default_rng(index)
        if self._is_numeric[index]:
            return sparse.csr_matrix(self._repaired_numbers(index, random)[:, None])
        return self._repaired_categories(index, random) if self._layout.fields[index].kind == "nominal" else None

    def _repaired_numbers(self, index: int, random: np.random.Generator) -> Floats:
        """Each value becomes the training value of the same rank. Ties and surplus gaps get ranks at random."""
        values, marginals = self._x[:, self._profile.columns[index]].toarray().ravel(), self._marginals
        if not marginals.up_to[index, -1]:
            return values
        known, ranks = random.permutation(np.flatnonzero(~np.isnan(values))), random.random(len(values))
        ranks[known[np.argsort(values[known], kind="stable")]] = (np.arange(len(known)) + 0.5) / max(len(known), 1)
        cuts, first = np.unique(marginals.cuts[index], return_index=True)
        steps = np.column_stack([marginals.below[index, first], marginals.up_to[index, first]]).ravel()
        repaired = np.interp(ranks * steps[-1], steps, np.repeat(cuts, 2))
        gaps = self._profile.counts[GAP, index]
        is_gap = _rebalanced(np.isnan(values).astype(np.intp), np.array([self._profile.rows - gaps, gaps]), random)
        return np.where(is_gap, np.nan, repaired)

    def _repaired_categories(self, index: int, random: np.random.Generator) -> sparse.csr_matrix:
        (start, end), (of_level, of_row, usual) = self._layout.starts[index : index + 2], self._buckets(index)
        wanted, block = _rebalanced(of_row, usual, random), self._x[:, start:end]
        levels = np.full(len(of_row), -1)
        levels[np.diff(block.indptr) > 0] = block.indices
        for bucket in np.unique(wanted[wanted != of_row]).tolist():
            moved = np.flatnonzero((wanted == bucket) & (of_row != bucket))
            weights = self._marginals.level_rows[start:end] * (of_level == bucket)
            levels[moved] = random.choice(len(weights), len(moved), p=weights / weights.sum()) if weights.any() else -1
        rows = np.flatnonzero(levels >= 0)
        return sparse.csr_matrix((np.ones(len(rows)), (rows, levels[rows])), block.shape)


def _rebalanced(buckets: Indices, usual: Floats, random: np.random.Generator) -> Indices:
    """Each row's bucket, once random rows have moved from the buckets that are fuller than usual to the emptier."""
    shares = np.bincount(buckets, minlength=len(usual)) / len(buckets)
    surplus = shares - usual / usual.sum()
    deficit = np.maximum(-surplus, 0)
    if not deficit.any():
        return buckets
    moves: Mask = random.random(len(buckets)) * shares[buckets] < surplus[buckets]
    return np.where(moves, random.choice(len(usual), len(buckets), p=deficit / deficit.sum()), buckets)


def with_block(x: sparse.csr_matrix, start: int, block: sparse.csr_matrix) -> sparse.csr_matrix:
    """The matrix with `block` in the place of its columns from `start` on."""
    return canonical_csr(sparse.hstack([x[:, :start], block, x[:, start + block.shape[1] :]], format="csr"))
