"""Warnings about data that would make a result look better than it is. They change no fit."""

import re
from collections.abc import Iterator, Sequence
from itertools import accumulate

import numpy as np
from scipy import sparse

from rebalance.core.arrays import Floats, Indices, Mask, column_counts, row_hashes
from rebalance.core.errors import listed
from rebalance.core.formulas import aroc
from rebalance.core.scored_labels import ScoredLabels
from rebalance.data.checks.leaks import leak_warning
from rebalance.data.dataset import Dataset, Field
from rebalance.data.readers.table import ID_NAME
from rebalance.data.user_file import UserFile

GIVEAWAY = 0.99  # one column's AROC
INDEX_NAME = re.compile(r"index$", re.IGNORECASE)  # as often a measurement as an id
FEWEST_ROWS = 20  # below this, distinct values and clean separation are unremarkable
MOST_RANKED_COLUMNS, SCREENED_ROWS = 2000, 100
FEWEST_ID_DIGITS = 7
SHORTEST_COUNT = 100  # rows; in fewer, a measurement such as age can take each value once


def column_warnings(dataset: Dataset) -> Iterator[str]:
    rows = len(dataset.positive)
    if rows < FEWEST_ROWS or dataset.positive.all() or not dataset.positive.any():
        return
    ids, giveaways, empty, measured = [], [], [], []
    suspicious = _may_separate(dataset.x, dataset.positive) | _may_be_ids(dataset.x)
    for field, block in _suspects(dataset.x, dataset.fields, suspicious):
        if field.name in dataset.ids:
            continue
        if field.kind == "numeric":
            values = block.toarray().ravel()
            if np.isnan(values).all():
                empty.append(field.name)
                continue
            gives_away = _separates(values, dataset.positive)
        else:
            gives_away = not _is_id(field, block) and _levels_separate(block, dataset.positive, field.kind)
        if _is_id(field, block):
            ids.append(field.name)
        elif _looks_measured(field):
            measured.append(f"{field.name} ({field.width:,} categories)")
        if gives_away:
            giveaways.append(field.name)
    if dataset.ids:
        yield (
            f"{dataset.name}: these id-like columns are left out, since they name rows rather than describe them: "
            f"{listed(dataset.ids)}. If rows that share a value belong together, name that column as `group`. "
            "To learn from one, list it under `nominal` or `numeric`."
        )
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
    yield from leak_warning(dataset, giveaways)
    if measured:
        yield (
            f"{dataset.name}: these columns look like dates or amounts with units, but are read as categories: "
            f"{listed(measured)}. List dates under `date`, make amounts plain numbers, or `ignore` them."
        )
    if empty:
        yield f"{dataset.name}: these columns have no values at all: {listed(empty)}."


def id_columns(file: UserFile, *, only_certain: bool = True) -> tuple[str, ...]:
    """The named columns that name rows rather than describe them, less those that the user has given a type."""
    x, fields, is_id = file.x, file.layout.fields, _is_certainly_id if only_certain else _is_id
    if x.shape[0] < FEWEST_ROWS or not fields:
        return ()
    typed = {file.table.require(name, key) for key in ("nominal", "numeric") for name in getattr(file.options, key)}
    suspects = _suspects(x, fields, _may_be_ids(x))
    return tuple(field.name for field, block in suspects if field.name not in typed and is_id(field, block))


def _is_id(field: Field, block: sparse.csc_matrix) -> bool:
    if field.kind == "numeric":
        return _is_numeric_id(field.name, block.toarray().ravel())
    return field.kind == "nominal" and field.width > block.shape[0] / 2


def _is_certainly_id(field: Field, block: sparse.csc_matrix) -> bool:
    """Long or sorted whole numbers may be measurements, so there it takes a telling name or a running count."""
    rows, is_named = block.shape[0], ID_NAME.search(field.name) and not INDEX_NAME.search(field.name)
    if field.kind != "numeric":
        is_many = field.width > max(FEWEST_ROWS / 2, rows / 20)
        return _is_id(field, block) or bool(field.kind == "nominal" and is_named and is_many)
    values = block.toarray().ravel()
    is_count = len(np.unique(values)) == rows >= SHORTEST_COUNT and np.ptp(values) < 2 * rows
    return _is_numeric_id(field.name, values) and bool(is_named or is_count)


def duplicate_warning(dataset: Dataset, train: Indices, test: Indices) -> Iterator[str]:
    # Equal rows have equal projections, and only rows that share one need the slower exact hash.
    projections = np.nan_to_num(dataset.x @ np.random.default_rng(0).random(dataset.x.shape[1]))
    _, which, sizes = np.unique(projections, return_inverse=True, return_counts=True)
    sides = (rows[sizes[which[rows]] > 1] for rows in (test, train))
    tested, known = (row_hashes(dataset.x[rows]) + dataset.positive[rows] for rows in sides)
    repeated = np.isin(tested, known).sum()
    if repeated and not _repeats_by_nature(dataset, len(projections) - len(sizes)):
        yield (
            f"{dataset.name}: {repeated:,} of {len(test):,} test rows in the first split are duplicates of "
            "training rows. If they are one case recorded twice, the scores are optimistic: remove them or set `group`."
        )


def _repeats_by_nature(dataset: Dataset, repeats: int) -> bool:
    """Whether chance explains the repeated rows, as it does in a table of a few yes/no columns.

    It does if half as many rows would repeat after each column was shuffled by itself.
    """
    rows, width = dataset.x.shape
    fields = dataset.fields or (Field("", "numeric"),) * min(width, MOST_RANKED_COLUMNS + 1)
    if len(fields) > MOST_RANKED_COLUMNS:
        return False
    random, by_column, start = np.random.default_rng(0), dataset.x.tocsc(), 0
    shuffled = np.zeros(rows)
    for field in fields:
        values = np.nan_to_num(
            by_column[:, start : (start := start + field.width)] @ random.random(field.width), nan=-1
        )
        # Shuffling keeps the repeats of a text or an id, which do not happen by chance.
        if field.kind in ("text", "nominal") and len(np.unique(values)) > rows / 4:
            return False
        shuffled += random.permutation(values)
    return rows - len(np.unique(shuffled)) >= repeats / 2


def _suspects(
    x: sparse.csr_matrix, fields: Sequence[Field], suspicious: Mask
) -> Iterator[tuple[Field, sparse.csc_matrix]]:
    """The fields worth a closer look, each with its columns: categories, text, and the `suspicious` numbers."""
    if not fields:
        chosen = [(Field(f"feature {c + 1}", "numeric"), c) for c in np.flatnonzero(suspicious)[:MOST_RANKED_COLUMNS]]
    else:
        starts = accumulate((field.width for field in fields), initial=0)
        chosen = [
            (field, start)
            for field, start in zip(fields, starts, strict=False)
            if field.kind in ("nominal", "text") or (field.kind == "numeric" and suspicious[start])
        ]
    by_column, end = x[:, [start + i for field, start in chosen for i in range(field.width)]].tocsc(), 0
    for field, _ in chosen:
        yield field, by_column[:, end : (end := end + field.width)]


def _may_separate(x: sparse.csr_matrix, positive: Mask) -> Mask:
    """AROC is the share of (positive, negative) pairs that a column orders rightly, so a few pairs rule out most."""
    random = np.random.default_rng(0)
    first, second = (x[random.choice(np.flatnonzero(rows), SCREENED_ROWS)] for rows in (positive, ~positive))
    differences = first - second
    above, below, gaps = (
        np.bincount(differences.indices[chosen], minlength=x.shape[1])
        for chosen in (differences.data > 0, differences.data < 0, np.isnan(differences.data))
    )
    return np.maximum(above, below) + gaps >= 0.85 * SCREENED_ROWS


def _may_be_ids(x: sparse.csr_matrix) -> Mask:
    """Columns that hold many different whole numbers, in rows spread over the file."""
    sample = x[:: max(1, x.shape[0] // SCREENED_ROWS)]
    fractions = np.bincount(sample.indices[sample.data % 1 != 0], minlength=sample.shape[1])
    whole = (fractions == 0) & (column_counts(sample) > 0.8 * sample.shape[0])
    steps = np.diff(np.sort(sample[:, whole].toarray(), axis=0), axis=0)
    whole[whole] = np.count_nonzero(steps, axis=0) >= FEWEST_ROWS / 4
    return whole


def _looks_measured(field: Field) -> bool:
    dated_or_unit = sum(bool(re.match(r"[-+]?\d[\d.,]*[ /:a-zA-Z°-]", level)) for level in field.levels)
    return field.kind == "nominal" and field.width > 10 and dated_or_unit > 0.8 * field.width


def _is_numeric_id(name: str, values: Floats) -> bool:
    if not np.array_equal(values, np.round(values)):
        return False
    distinct = len(np.unique(values))
    if ID_NAME.search(name):
        return distinct > max(FEWEST_ROWS / 2, len(values) / 20)
    digits = {len(f"{value:.0f}") for value in (values.min(), values.max())}
    if len(digits) == 1 and digits.pop() >= FEWEST_ID_DIGITS and values.min() > 0:
        return distinct > 0.95 * len(values)
    return distinct == len(values) and bool((np.diff(values) > 0).all() or np.ptp(values) < 2 * len(values))


def _separates(values: Floats, positive: Mask) -> bool:
    """Whether a numeric column all but separates the classes, by its values or by where it is missing."""
    missing = np.isnan(values)
    candidates = [np.where(missing, np.nanmedian(values), values), missing.astype(float)]
    return any(abs(aroc(ScoredLabels(scores, positive)) - 0.5) >= GIVEAWAY - 0.5 for scores in candidates)


def _levels_separate(block: sparse.csc_matrix, positive: Mask, kind: str) -> bool:
    in_positive, sizes = block.T @ positive.astype(float), np.diff(block.indptr)
    if kind == "text":
        difference = in_positive / positive.sum() - (sizes - in_positive) / (~positive).sum()
        return bool(np.abs(difference).max(initial=0) >= 2 * GIVEAWAY - 1)
    # Each row is scored by the other rows of its level, or small levels would seem to know their own label.
    others = (block @ in_positive - positive) / np.maximum(block @ sizes - 1, 1)
    return aroc(ScoredLabels(others, positive)) >= GIVEAWAY
