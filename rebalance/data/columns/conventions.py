"""A file's decimal mark and order of dates. One cell can settle them for the whole file, even in another piece."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from functools import partial

from rebalance.core.errors import RebalanceError, listed
from rebalance.data.cells import dates, numbers, units
from rebalance.data.cells.missing import is_missing
from rebalance.data.readers.table import Table
from rebalance.data.source import ReadOptions


@dataclass
class Conventions:
    options: ReadOptions
    earlier: tuple[str | None, str | None] = (None, None)  # a training file's delimiter and decimal mark
    pieces: Callable[[], Iterable[Table]] | None = None  # reads the file anew, if it comes in pieces
    # For each mark, a way to name the first cell that shows it, or that fits it but also the other one.
    _shown: dict[str, Callable[[], str]] = field(default_factory=dict)
    _doubtful: dict[str, Callable[[], str]] = field(default_factory=dict)
    _marked_columns: dict[str, None] = field(default_factory=dict)
    _has_looked_ahead: bool = False
    _orders: dict[str, str | None] = field(default_factory=dict)

    def decimal(self, table: Table, names: Sequence[str]) -> str | None:
        """The mark, from the cells of these columns that can be read in only one way. None if it has no bearing."""
        if self.options.decimal:
            return self.options.decimal
        shown, doubtful = self._shown, self._doubtful
        self._note_marks(table, names)
        if doubtful and not shown and self.pieces and not self._has_looked_ahead:
            self._has_looked_ahead = True
            for piece in self.pieces():
                self._note_marks(piece, names)
                if shown:
                    break
        if len(shown) == 2:
            fix = "" if self.options.is_later_file else ", or list a column of codes under `nominal`"
            raise RebalanceError(
                f"{shown[',']()} has a decimal comma, but {shown['.']()} has a decimal point. Use one mark{fix}."
            )
        delimiter, mark_before = self.earlier
        if shown or (mark_before and delimiter == table.delimiter):
            return next(iter(shown), mark_before)
        # Semicolons come from places where 1.234 may mean 1234.
        point_is_doubtful = table.delimiter == ";" or mark_before == ","
        if doubt := doubtful.get(",") or (point_is_doubtful and doubtful.get(".")):
            columns = f" That settles {listed(self._marked_columns)}." if len(self._marked_columns) > 1 else ""
            raise RebalanceError(
                f"{doubt()} may have decimals or thousands. Set `decimal: '.'` or `decimal: ','`.{columns}"
            )
        return "." if doubtful else None

    def _note_marks(self, table: Table, names: Sequence[str]) -> None:
        for name in (name for name in names if table.is_text(name) and name not in table.typed_decimals):
            for cell in self._marked_cells(table, name):
                read = units.quantity(cell)
                marks = (
                    numbers.marks_that_fit(read.number) if read and ("." in read.number or "," in read.number) else ""
                )
                if marks:
                    found = self._shown if len(marks) == 1 else self._doubtful
                    mark = marks if len(marks) == 1 else "," if "," in cell else "."
                    found.setdefault(mark, partial(table.locate, name, cell))
                    self._marked_columns[name] = None

    def _marked_cells(self, table: Table, name: str) -> Iterator[str]:
        plain = table.plain_numbers(name, self.options)
        if plain is None:
            yield from (cell for cell in table.distinct(name)[0] if "." in cell or "," in cell)
        elif plain.mark not in self._shown and table.holds(name, plain.mark):
            yield from numbers.examples_of_mark(table.text(name)[:1000], plain.mark)
            if plain.mark not in self._shown:  # the first rows have not settled it
                yield from numbers.examples_of_mark(table.text(name)[1000:], plain.mark)

    def date_order(self, table: Table, name: str, given: str | None) -> str | None:
        words = table.gap_words(name, self.options)
        cells = [cell for cell in table.distinct(name)[0] if not is_missing(cell, words)]
        if given or self.pieces is None or not any(map(dates.open_parts, cells)):
            return dates.settle_order(cells, given, partial(table.locate, name))
        if name not in self._orders:
            places: dict[tuple[str, ...], tuple[str, str]] = {}
            for piece in self.pieces():
                for cell in piece.distinct(name)[0]:
                    if (parts := dates.open_parts(cell)) and parts not in places:
                        places[parts] = cell, piece.locate(name, cell)
            located = dict(places.values())
            self._orders[name] = dates.settle_order(list(located), None, located.__getitem__)
        return self._orders[name]
