"""Finding columns that give the label away: by their values as a whole, by their gaps, or by one value."""

import math
from collections.abc import Collection, Iterator
from dataclasses import replace

import numpy as np
from scipy import sparse

from rebalance.core.arrays import Floats, Indices, Mask
from rebalance.core.formulas import aroc
from rebalance.core.quoting import Quoting
from rebalance.core.scored_labels import ScoredLabels
from rebalance.data.columns.kinds import Field, Number
from rebalance.data.dataset import Dataset
from rebalance.data.remarks import Doubt

GIVEAWAY, SUSPECT = 0.99, 0.95  # of one column's AROC
PURITY = 0.95  # the share of positives among the rows with that gap or value
LEAST_SHARE, FEWEST_POSITIVES_TO_TELL = 0.05, 10  # of all positives
FALSE_ALARM = 0.001
FEWEST_ROWS = 20  # below this, a clean separation is unremarkable
SCREENED_PAIRS, SCREENED_ROWS, MOST_SCREENED_CELLS, MOST_EXAMINED = 100, 1000, 1_000_000, 2000
MANY_LEVELS = 20


def leaks(dataset: Dataset, kept: Collection[str] = ()) -> list[Doubt]:
    """A doubt for each such column, the gravest first. The user vouches for those in `kept`.

    A column without a name cannot be left out, so it does not stop `advise`.
    """
    x, positive = dataset.x[: dataset.n_train] if dataset.n_train else dataset.x, dataset.positive[: dataset.n_train]
    if len(positive) < FEWEST_ROWS or positive.all() or not positive.any():
        return []
    cases = np.arange(len(positive)) if dataset.groups is None else dataset.groups[: dataset.n_train]
    found, tried = [], len(dataset.fields) or x.shape[1]
    for field, block in _examined(x, positive, dataset.fields):
        doubts = [*_by_ranking(field, block, positive, tried)]
        if dataset.fields and positive.mean() < 0.5:
            doubts += _by_one_event(field, field.as_numbers(block), positive, cases, tried)
        doubt = max(doubts, key=lambda doubt: doubt.stops, default=None)
        if doubt and field.name in kept:
            found += [Doubt(doubt.text + " It was kept on request.")] if doubt.stops else []
        elif doubt and dataset.fields:
            fix = "If it is known only after the outcome, `ignore` it; if not, `keep` it."
            found.append(replace(doubt, fix=fix, columns=(field.name,)))
        elif doubt:
            found.append(Doubt(doubt.text, "If it is known only after the outcome, remove it from the file."))
    return sorted(found, key=lambda doubt: not doubt.stops)


def _examined(
    x: sparse.csr_matrix, positive: Mask, fields: tuple[Field, ...]
) -> Iterator[tuple[Field, sparse.csc_matrix]]:
    """Each field that could leak, with its matrix columns. A quick look at a few rows rules out most numbers."""
    may_leak = _may_separate(x, positive)
    if fields:
        starts = np.cumsum([0, *(field.width for field in fields)])[:-1]
        numbers = starts[[field.is_one_number for field in fields]]
        may_leak[numbers] |= _have_gaps_or_repeats(x, positive, numbers)
        chosen: list[tuple[Field, int]] = [
            (field, start)
            for field, start in zip(fields, starts.tolist(), strict=True)
            if field.width and (not field.is_one_number or may_leak[start])
        ]
    else:
        chosen = [(Number(f"feature {column + 1}"), column) for column in np.flatnonzero(may_leak).tolist()]
    chosen = chosen[:MOST_EXAMINED]
    widths = [1 if field.measurements else field.width for field, _ in chosen]
    columns = [start + offset for (_, start), width in zip(chosen, widths, strict=True) for offset in range(width)]
    by_column, end = x[:, columns].tocsc(), 0
    for (field, _), width in zip(chosen, widths, strict=True):
        yield field, by_column[:, end : (end := end + width)]


def _may_separate(x: sparse.csr_matrix, positive: Mask) -> Mask:
    """AROC is the share of (positive, negative) pairs that a column orders rightly, so a few pairs rule out most."""
    random = np.random.default_rng(0)
    first, second = (x[random.choice(np.flatnonzero(rows), SCREENED_PAIRS)] for rows in (positive, ~positive))
    differences = first - second
    above, below, gaps = (
        np.bincount(differences.indices[chosen], minlength=x.shape[1])
        for chosen in (differences.data > 0, differences.data < 0, np.isnan(differences.data))
    )
    return np.maximum(above, below) + gaps >= 0.8 * SCREENED_PAIRS


def _have_gaps_or_repeats(x: sparse.csr_matrix, positive: Mask, columns: np.ndarray) -> Mask:
    """A measurement that is never missing and seldom repeats among the positives has no value that could leak."""
    rows = np.flatnonzero(positive)
    most = int(np.clip(MOST_SCREENED_CELLS // max(len(columns), 1), 2 * FEWEST_POSITIVES_TO_TELL, SCREENED_ROWS))
    ordered = np.sort(x[rows[:: -(-len(rows) // most)]][:, columns].toarray(), axis=0)
    run = max(1, int(len(ordered) * LEAST_SHARE / 2))
    return (ordered[run:] == ordered[:-run]).any(axis=0) | np.isin(columns, x.indices[np.isnan(x.data)])


def _by_ranking(field: Field, block: sparse.csc_matrix, positive: Mask, tried: int) -> Iterator[Doubt]:
    score = _aroc_alone(field, block, positive)
    if score >= SUSPECT and not _ranks_by_luck(score, positive, tried):
        # An honest column can rank a handful of positives perfectly, and a word of a text may well name its class.
        is_sure = score >= GIVEAWAY and min(positive.sum(), (~positive).sum()) >= FEWEST_POSITIVES_TO_TELL
        claim = "gives the label away" if is_sure else "nearly gives the label away"
        stops = bool(is_sure) and not field.vocabulary
        yield Doubt(f"Column '{field.name}' {claim}: alone, it has an AROC of {score:.3f}.", stops=stops)


def _aroc_alone(field: Field, block: sparse.csc_matrix, positive: Mask) -> float:
    """The AROC of a number in either direction, of a category by its share of positives, or of a text's best word."""
    if field.measurements:
        values = block.toarray().ravel()
        is_gap = np.isnan(values)
        if is_gap.all():
            return 0.5
        fills = (np.nanmedian(values), np.nanmin(values) - 1, np.nanmax(values) + 1) if is_gap.any() else (0,)
        return 0.5 + max(abs(aroc(ScoredLabels(np.where(is_gap, fill, values), positive)) - 0.5) for fill in fills)
    in_positive, sizes = block.T @ positive.astype(float), np.diff(block.indptr)
    if field.vocabulary:
        return 0.5 + float(np.abs(in_positive / positive.sum() - (sizes - in_positive) / (~positive).sum()).max()) / 2
    # Each row is scored by the other rows of its level, or small levels would seem to know their own label.
    others = (block @ in_positive - positive) / np.maximum(block @ sizes - 1, 1)
    return aroc(ScoredLabels(others, positive)) if _has_large_levels(sizes) else 0.5


def _has_large_levels(sizes: np.ndarray) -> bool:
    """Where each of many small levels has one label, they are groups of rows, and the splits must keep them whole."""
    return len(sizes) < MANY_LEVELS or sizes.max() > 0.1 * sizes.sum()


def _ranks_by_luck(score: float, positive: Mask, tried: int) -> bool:
    """Whether one of `tried` columns of noise might do as well.

    The k rows of the rarer class have uniform depths, which sum to s = k (1 - AROC) or less with a chance of at most
    s^k / k!, in either direction. Among n other rows, a depth of 0 stands for anything up to 1 / n.
    """
    rare, others = sorted((int(positive.sum()), int((~positive).sum())))
    log_chance = rare * math.log(rare * (1 - score + 0.5 / others)) - math.lgamma(rare + 1)
    return log_chance > math.log(FALSE_ALARM / (2 * tried))


def _by_one_event(field: Field, values: Floats, positive: Mask, cases: Indices, tried: int) -> Iterator[Doubt]:
    """A gap or a value that all but decides the label, for a real part of the positives.

    `cases` holds each row's group. The value of one patient with many rows proves nothing.
    """
    total = int(positive.sum())
    fewest, is_gap = max(FEWEST_POSITIVES_TO_TELL, LEAST_SHARE * total), np.isnan(values)
    of_gaps = [("is empty", is_gap), ("is filled in", ~is_gap)]
    for words, rows in of_gaps:
        # A cause of death is such a column. The negatives that have one died later.
        others = rows[~positive].mean()
        if rows[positive].all() and others <= 0.5 and total >= 2 * FEWEST_POSITIVES_TO_TELL:
            text = f"Column '{field.name}' {words} for every positive, but for only {others:.0%} of the other rows."
            yield Doubt(text, stops=True)
    candidates = (*of_gaps, *_values(field, values, positive, fewest))
    events = [(int(rows[positive].sum()), words, rows) for words, rows in candidates]
    for hits, words, rows in sorted(events, key=lambda event: -event[0]):
        count, is_luck = np.count_nonzero(rows), tried * positive.mean() ** hits > FALSE_ALARM
        if hits >= fewest and hits >= PURITY * count and not is_luck:
            if len(np.unique(cases[rows])) < min(FEWEST_POSITIVES_TO_TELL, len(np.unique(cases[positive])) / 2):
                continue
            ending = f", {hits:,} of {count:,} rows are positive: {hits / total:.0%} of all positives."
            yield Doubt(f"Where column '{field.name}' " + words + ending, stops=2 * hits >= total)
            return


def _values(field: Field, values: Floats, positive: Mask, fewest: float) -> Iterator[tuple[str, Mask]]:
    """The rows of each value that many positives have, or of all but the negatives' one, with words for a doubt."""
    if not (field.is_one_number or field.categories):
        return
    distinct, counts = np.unique(values[positive & ~np.isnan(values)], return_counts=True)
    for value in distinct[counts >= fewest]:
        rows = values == value
        if field.categories or (positive[rows].mean() >= PURITY and _stands_alone(values, rows, value, positive)):
            yield Quoting(f"is {field.shown(value)}", "has one value"), rows
    # A refund is 0 for every negative, and has another value in each positive.
    of_negatives, counts = np.unique(values[~positive & ~np.isnan(values)], return_counts=True)
    if len(counts) and counts.max() >= PURITY * counts.sum():
        usual = of_negatives[counts.argmax()]
        yield Quoting(f"is not {field.shown(usual)}", "lacks its usual value"), (values != usual) & ~np.isnan(values)


def _stands_alone(values: Floats, rows: Mask, value: float, positive: Mask) -> bool:
    """Whether a value that marks positives is a code, such as -999, and not just the high end of a good predictor.

    It is a code if the rows with the nearest other values are mostly negative.
    """
    others = np.flatnonzero(~rows & ~np.isnan(values))
    distances = np.abs(values[others] - value)
    if len(others) == 0:
        return True
    reach = np.sort(distances)[min(len(others), int(np.count_nonzero(rows))) - 1]
    return bool(positive[others[distances <= reach]].mean() < 0.5)
