"""Finding cells that lie far beyond the rest of their column, such as 99999 written for a gap."""

from collections.abc import Iterator

import numpy as np

from rebalance.core.arrays import CELLS_IN_CACHE
from rebalance.core.errors import counted, listed
from rebalance.core.quoting import Quoting
from rebalance.data.user_file import UserFile

OUTLIER_RANGES = 100  # an outlier lies this many usual ranges (1st to 99th percentile) from its column's middle
SAMPLED_ROWS, MOST_CELLS_FOR_RANGES = 2000, 500_000
FEWEST_VALUES = 20  # a column needs this many non-zero values to have a usual range
MOST_NAMED = 4


def outlier_warning(file: UserFile) -> Iterator[str]:
    """One warning, which names the furthest cell of each such column."""
    x, layout = file.x, file.layout
    names = {span.start: field.name for field, span in layout.spans() if field.is_one_number}
    if not layout.fields and x.shape[1] * FEWEST_VALUES <= MOST_CELLS_FOR_RANGES:
        names = {column: layout.feature_name(column) for column in range(x.shape[1])}
    if not names:
        return
    rows = min(x.shape[0], SAMPLED_ROWS, max(FEWEST_VALUES, MOST_CELLS_FOR_RANGES // len(names)))
    sample = x[np.linspace(0, x.shape[0] - 1, rows).astype(int)][:, list(names)].toarray()
    centre, reach = np.zeros(x.shape[1]), np.full(x.shape[1], np.inf)
    centre[list(names)], reach[list(names)] = _usual(sample)
    found = [np.empty(0, np.intp)]
    for start in range(0, x.nnz, CELLS_IN_CACHE):
        cells, columns = x.data[start : start + CELLS_IN_CACHE], x.indices[start : start + CELLS_IN_CACHE]
        found.append(start + np.flatnonzero(np.abs(cells - centre[columns]) > reach[columns]))
    outliers = np.concatenate(found)
    places, values = [], []
    for column in np.unique(x.indices[outliers]).tolist():
        entries = outliers[x.indices[outliers] == column]
        furthest = entries[np.abs(x.data[entries] - centre[column]).argmax()]
        line = file.table.lines[np.searchsorted(x.indptr, furthest, "right") - 1]
        others = f" (with {counted(len(entries) - 1, 'other')})" if len(entries) > 1 else ""
        places.append(f"in '{names[column]}' at {file.table.unit} {line}{others}")
        values.append(f"{x.data[furthest]:.10g} {places[-1]}")
    if places:
        yield (
            f"{file.table.path.name}: these cells lie far beyond the rest of their column: "
            + Quoting(listed(values, MOST_NAMED), listed(places, MOST_NAMED))
            + ". One such value can silence its column in a scaled model. Correct it; or, if it marks a gap, "
            "list it under `missing`."
        )


def _usual(sample: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Each column's middle, and the distance from it at which a value counts as an outlier.

    Zeros are left out, since in a mostly empty column they would make every other value look like an outlier.
    """
    ordered = np.sort(np.where(sample == 0, np.nan, sample), axis=0)
    counts, columns = np.count_nonzero(~np.isnan(ordered), axis=0), np.arange(sample.shape[1])
    tail = np.minimum(counts // 100 + 1, len(ordered) - 1)
    low, high = ordered[tail, columns], ordered[np.maximum(counts - 1 - tail, 0), columns]
    width = np.where(high > low, high - low, np.abs(high))
    return np.nan_to_num((low + high) / 2), np.where(counts >= FEWEST_VALUES, OUTLIER_RANGES * width, np.inf)
