"""The cells of a table that are not gaps, and what several decisions about a column need to know of them."""

from collections import Counter

from rebalance.data.cells.missing import is_missing
from rebalance.data.cells.units import Quantity, quantity
from rebalance.data.columns.categories import level_of
from rebalance.data.columns.free_text import OPTION_LIST, are_option_lists
from rebalance.data.readers.table import Table, clean
from rebalance.data.source import ReadOptions

SCREENED_ROWS = 30


class KnownCells:
    """Each column's answers are worked out once."""

    def __init__(self, table: Table, options: ReadOptions) -> None:
        self._table, self._options = table, options
        self._gap_words: dict[str, frozenset[str]] = {}
        self._counts: dict[str, dict[str, int]] = {}
        self._quantities: dict[str, dict[str, Quantity]] = {}
        self._lists_options: dict[str, bool] = {}

    def is_gap(self, name: str, cell: str) -> bool:
        if name not in self._gap_words:
            self._gap_words[name] = self._table.gap_words(name, self._options)
        return is_missing(cell, self._gap_words[name])

    def blanked(self, name: str) -> list[str]:
        """The column's distinct cells, with an empty one for each spelling of a gap."""
        return ["" if self.is_gap(name, cell) else cell for cell in self._table.distinct(name)[0]]

    def counts(self, name: str) -> dict[str, int]:
        """Each value that is not missing, with its number of rows."""
        if name not in self._counts:
            self._counts[name] = {c: rows for c, rows in self._table.counts(name).items() if not self.is_gap(name, c)}
        return self._counts[name]

    def level_counts(self, name: str) -> Counter[str]:
        counts: Counter[str] = Counter()
        for cell, count in self.counts(name).items():
            counts[level_of(cell)] += count
        return counts

    def quantities(self, name: str) -> dict[str, Quantity]:
        """The number and unit of each value that has them."""
        if name not in self._quantities:
            self._quantities[name] = {cell: read for cell in self.counts(name) if (read := quantity(cell))}
        return self._quantities[name]

    def lists_options(self, name: str) -> bool:
        """Whether the cells may be lists such as 3,6. The first rows rule out most columns of numbers quickly."""
        if name not in self._lists_options:
            self._lists_options[name] = self._may_list_options(name) and are_option_lists(self.counts(name))
        return self._lists_options[name]

    def _may_list_options(self, name: str) -> bool:
        table = self._table
        if not table.is_text(name) or ((plain := table.plain_numbers(name, self._options)) and plain.mark != ","):
            return False
        first = (clean(cell.as_py()) for cell in table.text(name)[:SCREENED_ROWS])
        return all(OPTION_LIST.fullmatch(cell) or self.is_gap(name, cell) for cell in first)
