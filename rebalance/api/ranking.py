"""Ranking and screening a pool from Python."""

import os
import tempfile
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import pandas as pd

from rebalance.api.calling import texts, warning_notes
from rebalance.api.frames import CollectedRows, Data, label_keys, require_data, saved, with_own_ids
from rebalance.commands import rank as command
from rebalance.commands import screen as screen_command
from rebalance.commands.simulate import simulate as replay
from rebalance.core.errors import RebalanceError, require_choice
from rebalance.core.staging import all_or_nothing
from rebalance.data.cells.text import TERMS
from rebalance.report.report import Report
from rebalance.screening.pool import PoolRequest


def rank(
    data: Data,
    target: str | None = None,
    *,
    like: Data | None = None,
    positive: Any = None,
    negative: Any = None,
    pool: Any = None,
    terms: str | None = None,
    reasons: int = 0,
    ids: str | Sequence[str] = (),
    **reading: Any,
) -> pd.DataFrame:
    """Order the rows without a label from a few known positives, as `rebalance rank` does.

    The arguments are that command's options, and `reading` takes a spec's other `dataset` keys. The result has its
    columns, best row first, and a data frame's own index. In its `attrs`, `chosen` is the recipe in words, and
    `found_in_top` gives for each share of the pool how many hidden positives came within it.
    Raises `RebalanceError` for bad data, and warns of doubtful data or an order that is no better than chance.
    """
    require_data("rank", data, like)
    if reasons < 0:
        raise RebalanceError("`reasons` must be 0 or more.")
    if terms is not None:
        require_choice("terms", terms, TERMS)
    reading |= label_keys(target, positive, negative)
    rows = CollectedRows()
    with tempfile.TemporaryDirectory(prefix="rebalance-") as scratch:
        file, like_file = Path(saved(data, Path(scratch))), None if like is None else Path(saved(like, Path(scratch)))
        request = PoolRequest(file, like_file, reading, texts(pool), terms)
        report = command.rank(request, rows.write, warning_notes(), ids=texts(ids), reasons=reasons)
    result = rows.frame
    if isinstance(data, pd.DataFrame):
        result = with_own_ids(result, data.iloc[result["row"] - 1])
    result.attrs = {"chosen": report.chosen, "found_in_top": report.found_in_top}
    return result


def screen(
    data: Data | Sequence[Data],
    target: str | None = None,
    *,
    log: str | os.PathLike[str] | None = None,
    next: int | None = None,
    search: str = "",
    like: str | os.PathLike[str] | None = None,
    positive: Any = None,
    negative: Any = None,
    pool: Any = None,
    recall: str | float | None = None,
    confidence: str | float | None = None,
    out: str | os.PathLike[str] | None = None,
    decisions: str | os.PathLike[str] | None = None,
    against: str | os.PathLike[str] | None = None,
    overwrite: bool = False,
    simulate: bool = False,
    seed: int | None = None,
    **reading: Any,
) -> Report:
    """One round of `rebalance screen`, which adds `next` records to the `log`; or, with `simulate`, a whole replay.

    `data` is a frame or a path, or a list of them, which make one review.
    The arguments are that command's options, and `reading` takes a spec's other `dataset` keys. It never asks for keys,
    so without `next` it only reports on the log. Raises `RebalanceError` for bad data or a log that does not match it.
    """
    exports = list(data) if isinstance(data, list | tuple) else [data]
    if not exports:
        raise RebalanceError("`screen` got an empty list. Give it at least one export.")
    require_data("screen", *exports)
    if (next or 0) < 0:
        raise RebalanceError("`next` must be 0 or more.")
    of_review = {"log": log, "next": next, "out": out, "decisions": decisions, "against": against}
    screen_command.require_one_way(of_review, {"seed": seed}, simulate=simulate)
    reading, shares = reading | label_keys(target, positive, negative), screen_command.given_shares(recall, confidence)
    with tempfile.TemporaryDirectory(prefix="rebalance-") as scratch, all_or_nothing():
        first, *more = map(Path, saved(exports, Path(scratch)))
        records = PoolRequest(first, Path(like) if like else None, reading, texts(pool), more_files=more)
        if log is None:
            return replay(records, warning_notes(), shares, seed=seed or 0, search=search)
        written, table, other = (Path(path) if path else None for path in (out, decisions, against))
        request = screen_command.ScreenRequest(
            records, Path(log), search, shares, next or 0, written, overwrite, table, other
        )
        return screen_command.screen(request, warning_notes())
