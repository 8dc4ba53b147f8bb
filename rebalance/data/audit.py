"""Warnings about data that would make a result look better than it is. They change no fit."""

import re
from collections.abc import Iterator

import numpy as np
from scipy import sparse

from rebalance.core.arrays import Floats, Indices, Mask, column_counts, row_hashes
from rebalance.core.errors import listed
from rebalance.core.formulas import aroc
from rebalance.core.ranking import Ranking
from rebalance.data.dataset import Dataset, Field

GIVEAWAY = 0.99  # one column's AROC
ID_NAME = re.compile(r"(^|[\W_])(id|index|key|no|nr|number|uuid)$|^id[\W_]|^unnamed|[a-z](?-i:I[dD])$", re.IGNORECASE)
FEWEST_ROWS = 20  # below this, distinct values and clean separation are unremarkable
MOST_RANKED_COLUMNS = 2000


def column_warnings(dataset: Dataset) -> Iterator[str]:
    rows, by_column = len(dataset.positive), dataset.x.tocsc()
    if rows < FEWEST_ROWS:
        return
    ids, giveaways, empty, measured = [], [], [], []
    for field, block in _suspects(dataset, by_column):
        if field.kind == "numeric":
            values = block.toarray().ravel()
            if np.isnan(values).all():
                empty.append(field.name)
                continue
            is_id, gives_away = _is_numeric_id(field.name, values), _separates(values, dataset.positive)
        else:
            is_id = field.kind == "nominal" and field.width > rows / 2
            gives_away = not is_id and _levels_separate(block, dataset.positive, field.kind)
        if is_id:
            ids.append(field.name)
        elif _looks_measured(field):
            measured.append(f"{field.name} ({field.width:,} categories)")
        if gives_away:
            giveaways.append(field.name)
    if ids:
        yield (
            f"{dataset.name}: id-like columns, which name rows rather than describe them: {listed(ids)}. "
            "List them under `ignore`, or name one as `group`."
        )
    if giveaways:
        yield (
            f"{dataset.name}: these columns each give the label away (AROC of {GIVEAWAY} or more alone): "
            f"{listed(giveaways)}. If they would not be known at prediction time, `ignore` them."
        )
    if measured:
        yield (
            f"{dataset.name}: these columns look like dates or amounts with units, but are read as categories: "
            f"{listed(measured)}. List dates under `date`, make amounts plain numbers, or `ignore` them."
        )
    if empty:
        yield f"{dataset.name}: these columns have no values at all: {listed(empty)}."


def duplicate_warning(dataset: Dataset, train: Indices, test: Indices) -> Iterator[str]:
    hashes = row_hashes(dataset.x) + dataset.positive
    repeated = int(np.isin(hashes[test], hashes[train]).sum())
    if repeated:
        yield (
            f"{dataset.name}: {repeated:,} of {len(test):,} test rows in the first split are duplicates of "
            "training rows. If they are one case recorded twice, the scores are optimistic: remove them or set `group`."
        )


def _suspects(dataset: Dataset, by_column: sparse.csc_matrix) -> Iterator[tuple[Field, sparse.csc_matrix]]:
    """The fields worth ranking. A column that is zero in most rows of both classes can be neither fault."""
    positive = dataset.positive
    common = np.zeros(dataset.x.shape[1], bool)
    for rows in (positive, ~positive):
        common |= column_counts(dataset.x[rows]) > 0.9 * rows.sum()
    if not dataset.fields:
        for column in np.flatnonzero(common)[:MOST_RANKED_COLUMNS]:
            yield Field(f"feature {column + 1}", "numeric"), by_column[:, [column]]
    start = 0
    for field in dataset.fields:
        if field.kind in ("nominal", "text") or (field.kind == "numeric" and common[start]):
            yield field, by_column[:, start : start + field.width]
        start += field.width


def _looks_measured(field: Field) -> bool:
    dated_or_unit = sum(bool(re.match(r"[-+]?\d[\d.,]*[ /:a-zA-Z°-]", level)) for level in field.levels)
    return field.kind == "nominal" and field.width > 10 and dated_or_unit > 0.8 * field.width


def _is_numeric_id(name: str, values: Floats) -> bool:
    if not np.array_equal(values, np.round(values)):
        return False
    distinct = len(np.unique(values))
    if ID_NAME.search(name):
        return distinct > max(FEWEST_ROWS / 2, len(values) / 20)
    return distinct == len(values) and bool((np.diff(values) > 0).all() or np.ptp(values) < 2 * len(values))


def _separates(values: Floats, positive: Mask) -> bool:
    """By its values, or by where it is missing."""
    missing = np.isnan(values)
    candidates = [np.where(missing, np.nanmedian(values), values), missing.astype(float)]
    return any(abs(aroc(Ranking(scores, positive)) - 0.5) >= GIVEAWAY - 0.5 for scores in candidates)


def _levels_separate(block: sparse.csc_matrix, positive: Mask, kind: str) -> bool:
    in_positive, sizes = block.T @ positive.astype(float), np.diff(block.indptr)
    if kind == "text":
        difference = in_positive / positive.sum() - (sizes - in_positive) / (~positive).sum()
        return bool(np.abs(difference).max(initial=0) >= 2 * GIVEAWAY - 1)
    # Each row is scored by the other rows of its level, or small levels would seem to know their own label.
    others = (block @ in_positive - positive) / np.maximum(block @ sizes - 1, 1)
    return aroc(Ranking(others, positive)) >= GIVEAWAY
