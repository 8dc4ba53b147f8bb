"""Reading and scoring a later file piece by piece, so that memory does not grow with its length."""

from array import array
from collections.abc import Callable, Iterable, Iterator, Mapping
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from functools import cached_property
from pathlib import Path
from typing import Any, TypeVar

import numpy as np
from scipy import sparse

from rebalance.core.arrays import Floats
from rebalance.core.errors import RebalanceError
from rebalance.data.layout import encode_like, options_like, read_like
from rebalance.data.readers.table import Table
from rebalance.data.source import FORM, MEANING, RULES, ReadOptions, keys_of
from rebalance.model.accepted_ranges import RangeCheck
from rebalance.model.budget import Budget, Cut
from rebalance.model.drift.watch import Drift, DriftWatch
from rebalance.model.pieces import Piece
from rebalance.model.trained_model import TrainedModel
from rebalance.spec.open_file import read_options

T = TypeVar("T")
PIECE_BYTES = 4_000_000
ROWS_PER_THREAD, MOST_THREADS = 3000, 4


class NewRows:
    """One pass over some rows. Its warnings and refusals are complete when the pass has ended.

    With a `cut`, which an earlier pass has found, that decides which rows are flagged in place of the threshold.
    """

    def __init__(
        self,
        model: TrainedModel,
        options: ReadOptions,
        tables: Iterable[tuple[Table, sparse.csr_matrix]],
        cut: Cut | None = None,
    ) -> None:
        self.model, self.options, self._tables, self.cut = model, options, tables, cut
        self._watch, self.file_warnings = DriftWatch(model, cut), list[str]()
        self._ranges, self.refusals = RangeCheck(model), dict[str, str]()
        self._conventions, self._missing_amounts = model.layout.conventions(options_like(options, model.layout)), 0

    def __iter__(self) -> Iterator[Piece]:
        tied = 0
        for table, x in self._tables:
            self.file_warnings += [warning for warning in table.warnings if warning not in self.file_warnings]
            for name, refusal in self._ranges.refusals(table, x, self.options).items():
                self.refusals.setdefault(name, refusal)
            scores, amounts = self._scores(x), self._amounts(table)
            priorities = self.model.priorities(scores, amounts)
            if self.cut:
                flagged = self.cut.flags(priorities, tied)
                tied += int(np.count_nonzero(priorities == self.cut.level))
            else:
                flagged = priorities > self.model.threshold
            piece = Piece(table, self.options, x, scores, amounts, flagged)
            self._watch.see(piece)
            yield piece

    def find_cut(self, budget: Budget) -> Cut:
        """Spend this pass on finding where the budget ends. It holds 8 bytes for each row, and checks nothing."""
        priorities = array("d")
        for table, x in self._tables:
            priorities.frombytes(self.model.priorities(self._scores(x), self._amounts(table)).astype(float).tobytes())
        return Cut.of(budget, np.frombuffer(priorities))

    def _amounts(self, table: Table) -> Floats:
        if self.model.amount is None:
            return np.ones(len(table.lines))
        values = self.model.amount.read(table, self.model.layout, self._conventions)
        self._missing_amounts += int(np.isnan(values).sum())
        return self.model.amount.filled(values)

    def _scores(self, x: sparse.csr_matrix) -> Floats:
        """Score the rows on several cores, since trees and kernels take longer than reading the rows does."""
        parts = [x[start : start + ROWS_PER_THREAD] for start in range(0, x.shape[0], ROWS_PER_THREAD)]
        with ThreadPoolExecutor(MOST_THREADS) as executor:
            return np.concatenate(list(executor.map(self.model.scores, parts)))

    @cached_property
    def drift(self) -> Drift:
        return self._watch.drift()

    @property
    def warnings(self) -> list[str]:
        of_amounts = [self.model.amount.gap_warning(self._missing_amounts)] if self.model.amount else []
        of_budget = self.cut.warnings if self.cut else []
        return [*self.file_warnings, *filter(None, of_amounts), *of_budget, *self.drift.warnings, *self.model.warnings]


def options_for(model: TrainedModel, reading: Mapping[str, Any]) -> ReadOptions:
    """`reading` holds the later file's own format keys, as a spec would write them."""
    if unknown := sorted(reading.keys() - keys_of(FORM, RULES)):
        raise RebalanceError(f"`{unknown[0]}` does not say how to read a file. The model knows its own columns.")
    given = read_options(reading)
    meanings = {key: getattr(model.options, key) for key in keys_of(MEANING)}
    missing = (*model.options.missing, *given.missing)
    return replace(given, **meanings, missing=missing, training_columns=model.layout.names, keep_empty_rows=True)


def with_rows(
    model: TrainedModel,
    data: Path | Table,
    reading: Mapping[str, Any],
    work: Callable[[NewRows], T],
    budget: Budget | None = None,
) -> tuple[T, list[str]]:
    """The work's result, and the warnings. With a `budget`, the rows are read and scored twice.

    The file is read as it stands, and only if it is refused, again with the training file's keys.
    That order keeps `skip_rows`, say, from cutting the first rows off a file that has no titles.
    """

    def tables(options: ReadOptions) -> Iterable[tuple[Table, sparse.csr_matrix]]:
        if isinstance(data, Table):
            return [(data, encode_like(data, options, model.layout))]
        return read_like(data, options, model.layout, PIECE_BYTES)

    def attempt(options: ReadOptions) -> tuple[T, list[str]]:
        cut = NewRows(model, options, tables(options)).find_cut(budget) if budget else None
        rows = NewRows(model, options, tables(options), cut)
        return work(rows), rows.warnings

    options = options_for(model, reading)
    # Without labels, LIBSVM rows are hard to tell from other text.
    stated = replace(model.options, format="libsvm") if model.layout.is_libsvm else model.options
    trained_with = {key: getattr(stated, key) for key in keys_of(FORM) if key not in reading}
    remembered = {key: value for key, value in trained_with.items() if value != getattr(options, key)}
    try:
        return attempt(options)
    except RebalanceError as first:
        if not remembered or isinstance(data, Table):
            raise
        try:
            return attempt(replace(options, **remembered))
        except RebalanceError as second:
            keys = ", ".join(f"{key} {value!r}" for key, value in remembered.items())
            again = f"\nRead like the training file ({keys}), it fails too: {second}"
            raise RebalanceError(f"{first}{again if str(second) != str(first) else ''}") from second
