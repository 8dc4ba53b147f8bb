"""Holding later rows against each column's distribution in training, and mapping them back onto it."""

from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np
from scipy import sparse

from rebalance.core.arrays import Floats, Indices, Mask
from rebalance.core.quoting import Quoting
from rebalance.model.drift.check import Change, DriftCheck, with_block
from rebalance.model.drift.seasons import at_any_season
from rebalance.model.pieces import Piece, RowSample
from rebalance.model.profile import GAP, MEDIAN, UNKNOWN
from rebalance.model.promise import percent
from rebalance.model.trained_model import TrainedModel
from rebalance.stats.chance import g_statistic, is_beyond_chance

MOST_SAMPLED_ROWS, FEWEST_SAMPLED_ROWS, MOST_COMPARED_CELLS = 5000, 100, 1_000_000
MOST_LEVELS = 20  # that are compared one by one. Rarer categories are compared as one


@dataclass(frozen=True)
class Shift(Change):
    """Where a column differs most clearly from training. It is a breakage if the column is stuck at one value."""

    distance: float  # the difference between two shares of rows


class Shifts(DriftCheck):
    """Compares a sample of the file's rows with each column's distribution in training."""

    def __init__(self, model: TrainedModel, false_alarm: float) -> None:
        super().__init__(model, false_alarm)
        self._fields = self._profile.fields(self._layout)
        size = np.clip(MOST_COMPARED_CELLS // max(len(self._fields), 1), FEWEST_SAMPLED_ROWS, MOST_SAMPLED_ROWS)
        self.sample = RowSample(int(size), self._layout.matrix_width)

    def see(self, piece: Piece) -> None:
        self.sample.see(piece)

    def changes(self) -> dict[int, Shift]:
        """The largest first. Dates are left out, since later dates are what a model is for."""
        if not self._profile.has_distributions:
            return {}
        found = self._of_numbers(np.flatnonzero([field.is_one_number for field in self._fields]))
        nominal = [index for index, field in enumerate(self._fields) if field.categories]
        found |= {index: shift for index in nominal if (shift := self._of_categories(index))}
        return dict(sorted(found.items(), key=lambda item: -item[1].distance))

    def _of_numbers(self, indices: Indices) -> dict[int, Shift]:
        """The share of values up to each cut is tested, much as Kolmogorov and Smirnov do."""
        values = self.sample.x[:, self._profile.columns[indices]].toarray()
        cuts, usual = self._profile.cuts[indices], self._profile.up_to[indices]
        known = np.count_nonzero(~np.isnan(values), axis=0)[:, None]
        counts = np.column_stack([np.count_nonzero(values <= cut, axis=0) for cut in cuts.T])
        g = g_statistic(counts, known, usual, usual[:, -1:]) * (usual[:, -1:] > 0)
        gaps, usual_gaps = len(values) - known[:, 0], self._profile.counts[GAP, indices]
        of_gaps = g_statistic(gaps, len(values), usual_gaps, self._profile.rows)
        found = {}
        for at in np.flatnonzero(is_beyond_chance(np.maximum(g.max(axis=1), of_gaps), self._column_level)).tolist():
            cut = g[at].argmax()
            if of_gaps[at] > g[at, cut]:
                share, usual_share = gaps[at] / len(values), usual_gaps[at] / self._profile.rows
                words = f"is missing in {percent(share)} of rows, against {percent(usual_share)} in training."
                found[int(indices[at])] = Shift(words, False, abs(share - usual_share))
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
            found[int(indices[at])] = Shift(words, bool(is_stuck), distance)
        return found

    def _buckets(self, index: int) -> tuple[Indices, Indices, Floats]:
        """The bucket of each category and of each row, and the training rows in each bucket.

        Each common category is a bucket. The last but one holds the rare categories, and the last the unseen ones.
        """
        start, end = self._layout.starts[index : index + 2]
        level_rows = self._profile.level_rows[start:end]
        common = np.argsort(-level_rows, kind="stable")[: min(MOST_LEVELS, np.count_nonzero(level_rows > 1))]
        of_level = np.full(len(level_rows), len(common))
        of_level[common] = np.arange(len(common))
        block = self.sample.x[:, start:end]
        of_row = np.full(block.shape[0], len(common) + 1)
        of_row[np.diff(block.indptr) > 0] = of_level[block.indices]
        usual = np.bincount(of_level, level_rows, len(common) + 2).astype(float)
        usual[-1] = self._profile.counts[UNKNOWN, index]
        usual[-2] = max(self._profile.rows - usual[:-2].sum() - usual[-1], 0)
        return of_level, of_row, usual

    def _of_categories(self, index: int) -> Shift | None:
        of_level, of_row, usual = self._buckets(index)
        counts, rows, usual_rows = np.bincount(of_row, minlength=len(usual)), len(of_row), self._profile.rows
        g, gains = g_statistic(counts, rows, usual, usual_rows), counts / rows - usual / usual_rows
        if not is_beyond_chance(g.max(), self._column_level):
            return None
        bucket = int(np.argmax(g * (gains > 0)))
        names = ["a rare category", "a category that was rare or unseen in training"]
        if bucket < len(usual) - 2:
            level = self._layout.fields[index].levels[int(np.argmax(of_level == bucket))]
            name = Quoting(f"'{level[:40]}'", "one category") if level else "a gap"
        else:
            name = names[bucket - len(usual) + 2]
        shares = percent(counts[bucket] / rows), percent(usual[bucket] / usual_rows)
        words = f"has shifted: {shares[0]} of rows have " + name + f", against {shares[1]} in training."
        is_stuck = bool(counts[bucket] == rows and bucket < len(usual) - 2)
        return Shift(words, is_stuck, float(np.abs(gains).sum() / 2))

    def can_repair(self, index: int) -> bool:
        """Whether the profile holds the column's distribution, which it never does for free text."""
        field = self._fields[index]
        return self._profile.has_distributions and bool(field.measurements or field.categories)

    def repaired(self, indices: Iterable[int]) -> sparse.csr_matrix:
        """The sample, with those columns changed as little as it takes to be distributed as in training."""
        x = self.sample.x
        for index in indices:
            field = self._fields[index]
            repair = self._repaired_categories if field.categories else self._repaired_numbers
            random, start = np.random.default_rng(index), self._profile.columns[index]
            x = with_block(x, start, repair(index, random))
            if field.cycles:
                x = with_block(x, start, at_any_season(x[:, start : start + field.width], field, random))
        return x

    def _repaired_numbers(self, index: int, random: np.random.Generator) -> sparse.csr_matrix:
        """Each value becomes the training value of the same rank. Ties and surplus gaps get ranks at random."""
        values, profile = self.sample.x[:, self._profile.columns[index]].toarray().ravel(), self._profile
        if not profile.up_to[index, -1]:
            return sparse.csr_matrix(values[:, None])
        known, ranks = random.permutation(np.flatnonzero(~np.isnan(values))), random.random(len(values))
        ranks[known[np.argsort(values[known], kind="stable")]] = (np.arange(len(known)) + 0.5) / max(len(known), 1)
        cuts, first = np.unique(profile.cuts[index], return_index=True)
        steps = np.column_stack([profile.below[index, first], profile.up_to[index, first]]).ravel()
        repaired = np.interp(ranks * steps[-1], steps, np.repeat(cuts, 2))
        gaps = self._profile.counts[GAP, index]
        is_gap = _rebalanced(np.isnan(values).astype(np.intp), np.array([self._profile.rows - gaps, gaps]), random)
        return sparse.csr_matrix(np.where(is_gap, np.nan, repaired)[:, None])

    def _repaired_categories(self, index: int, random: np.random.Generator) -> sparse.csr_matrix:
        (start, end), (of_level, of_row, usual) = self._layout.starts[index : index + 2], self._buckets(index)
        wanted, block = _rebalanced(of_row, usual, random), self.sample.x[:, start:end]
        levels = np.full(len(of_row), -1)
        levels[np.diff(block.indptr) > 0] = block.indices
        for bucket in np.unique(wanted[wanted != of_row]).tolist():
            moved = np.flatnonzero((wanted == bucket) & (of_row != bucket))
            weights = self._profile.level_rows[start:end] * (of_level == bucket)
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
