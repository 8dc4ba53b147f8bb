"""The tables' cells as typed columns."""

from collections.abc import Mapping, Sequence

import pandas as pd

from rebalance.results.columns import LABEL

TEXT_COLUMNS = ("dataset", "task", "machine", "mode", "ratio", "note", LABEL)


def typed_frame(rows: Sequence[Mapping[str, str]], columns: Sequence[str]) -> pd.DataFrame:
    """A column holds numbers if every filled cell is one."""
    frame = pd.DataFrame([[row.get(column, "") for column in columns] for row in rows], columns=list(columns))
    for column in frame.columns.difference(TEXT_COLUMNS):
        numbers = pd.to_numeric(frame[column], errors="coerce")
        # As parameters, 1 and 1.0 may be two settings, which must stay apart.
        is_filled = frame[column] != ""
        if (numbers.notna() == is_filled).all() and not ({"1", "1.0"} <= set(frame[column])):
            frame[column] = numbers
    return frame
