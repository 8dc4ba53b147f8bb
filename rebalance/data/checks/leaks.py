"""Finding a gap, or one value of a column, that all but decides the label for a real part of the positives."""

from collections.abc import Collection, Iterator

import numpy as np
from scipy import sparse

from rebalance.core.arrays import Floats, Mask
from rebalance.core.errors import listed
from rebalance.core.quoting import Quoting, without_cells
from rebalance.data.dataset import Dataset, Field

PURITY = 0.95  # the share of positives among the rows with that gap or value
LEAST_SHARE, FEWEST_POSITIVES = 0.05, 10  # of all positives
FALSE_ALARM = 0.001
SCREENED_ROWS, MOST_SCREENED_CELLS, MOST_EXAMINED = 1000, 1_000_000, 2000


def leak_warning(dataset: Dataset, already_named: Collection[str]) -> Iterator[str]:
    positive, found = dataset.positive, []
    fewest = max(FEWEST_POSITIVES, LEAST_SHARE * positive.sum())
    for field, values in _examined(dataset, already_named):
        events = [
            (int(np.count_nonzero(rows & positive)), words, rows)
            for words, rows in _events(field, values, positive, fewest)
        ]
        for hits, words, rows in sorted(events, key=lambda event: -event[0]):
            count = np.count_nonzero(rows)
            is_luck = len(dataset.fields) * positive.mean() ** hits > FALSE_ALARM
            if hits >= fewest and hits >= PURITY * count and not is_luck:
                share = f"{hits / positive.sum():.0%} of all positives"
                ending = f" '{field.name}', {hits:,} are positive ({share})"
                found.append(f"of the {count:,} rows with " + words + ending)
                break
    if found:
        yield (
            f"{dataset.name}: a gap or one value all but decides the label: "
            + Quoting(listed(found, 4), listed(map(without_cells, found), 4))
            + ". If that is known only after the outcome, the scores will not hold on new rows: `ignore` the column, "
            "or remove those rows."
        )


def _examined(dataset: Dataset, left_out: Collection[str]) -> Iterator[tuple[Field, Floats]]:
    """Each field that could leak, as one number per row: a category's position, and NaN for a gap."""
    if not dataset.fields or not 0 < dataset.positive.mean() < 0.5:
        return
    starts = np.cumsum([0, *(field.width for field in dataset.fields)])
    is_number = np.array([field.kind == "numeric" for field in dataset.fields])
    may_leak = ~is_number
    may_leak[is_number] = _have_gaps_or_repeats(dataset, starts[:-1][is_number])
    chosen = [i for i in np.flatnonzero(may_leak) if dataset.fields[i].name not in left_out][:MOST_EXAMINED]
    widths = [1 if dataset.fields[i].kind == "date" else dataset.fields[i].width for i in chosen]
    columns = [starts[i] + offset for i, width in zip(chosen, widths, strict=True) for offset in range(width)]
    by_column, end = dataset.x[:, columns].tocsc(), 0
    for index, width in zip(chosen, widths, strict=True):
        end += width
        yield dataset.fields[index], _as_numbers(dataset.fields[index], by_column[:, end - width : end])


def _have_gaps_or_repeats(dataset: Dataset, columns: np.ndarray) -> Mask:
    """A measurement that is never missing and seldom repeats among the positives cannot leak in this way."""
    rows = np.flatnonzero(dataset.positive)
    most = int(np.clip(MOST_SCREENED_CELLS // max(len(columns), 1), 2 * FEWEST_POSITIVES, SCREENED_ROWS))
    ordered = np.sort(dataset.x[rows[:: -(-len(rows) // most)]][:, columns].toarray(), axis=0)
    run = max(1, int(len(ordered) * LEAST_SHARE / 2))
    has_gaps = np.isin(columns, dataset.x.indices[np.isnan(dataset.x.data)]) if dataset.has_gaps else False
    return (ordered[run:] == ordered[:-run]).any(axis=0) | has_gaps


def _as_numbers(field: Field, block: sparse.csc_matrix) -> Floats:
    if field.kind == "text":
        return np.where(block.getnnz(axis=1) > 0, 0.0, np.nan)
    if field.kind == "nominal":
        return block @ np.array([position if level else np.nan for position, level in enumerate(field.levels)], float)
    return block.toarray().ravel()


def _events(field: Field, values: Floats, positive: Mask, fewest: float) -> Iterator[tuple[str, Mask]]:
    """The sets of rows that might give the label away, such as those with a gap, each with its words for a warning."""
    is_gap = np.isnan(values)
    yield "a gap in", is_gap
    yield "any value in", ~is_gap
    if field.kind not in ("numeric", "nominal"):
        return
    distinct, counts = np.unique(values[positive & ~is_gap], return_counts=True)
    for value in distinct[counts >= fewest]:
        rows = values == value
        if field.kind == "nominal":
            yield Quoting(f"'{field.levels[int(value)][:40]}' in", "one value in"), rows
        elif positive[rows].mean() >= PURITY and _stands_alone(values, rows, value, positive):
            yield Quoting(f"{value:.10g} in", "one value in"), rows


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
