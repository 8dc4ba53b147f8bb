"""Finding the texts that stand in for a missing one, such as [No abstract available]."""

from collections import Counter
from collections.abc import Mapping
from statistics import median

import numpy as np

from rebalance.core.anonymity import People
from rebalance.data.cells.text import word_count
from rebalance.data.columns.references import reference_fields
from rebalance.data.readers.table import Table

MANY_ROWS, FEWEST_TITLES = 5, 3
SHORT = 0.25  # of the words in the column's usual text
CELLS_FOR_USUAL_LENGTH = 500
BRACKETS = ("[]", "()", "<>")


def placeholders(table: Table, name: str, counts: Mapping[str, int], people: People) -> tuple[str, ...]:
    """The column's placeholders in folded case. `counts` holds the rows of each cell that is no gap already.

    Repeating is not enough, since short answers and copies repeat too. Labels play no part.
    """
    if max(counts.values(), default=0) < 2:
        return ()
    rows: Counter[str] = Counter()
    for cell, count in counts.items():
        rows[cell.casefold()] += count
    rare = [cell for cell, count in rows.items() if count < MANY_ROWS]
    shared = [cell for cell, count in rows.items() if count >= FEWEST_TITLES]
    if not shared or 2 * len(rare) <= len(rows):
        return ()
    longest = SHORT * median(map(word_count, rare[:: 1 + len(rare) // CELLS_FOR_USUAL_LENGTH]))
    fields = reference_fields(table)
    if name in fields.get("abstract", ()):
        titles = _titles_of(table, name, fields["title"][0], shared)
        found = [c for c in shared if titles[c] >= (FEWEST_TITLES if word_count(c) <= longest else MANY_ROWS)]
        return tuple(sorted(found))
    if people.ids is not None:
        cells, codes = table.distinct(name)
        folded = np.array([cell.casefold() for cell in cells], object)
        shared = [cell for cell in shared if people.are_enough((folded == cell)[codes])]
    found = [cell for cell in shared if rows[cell] >= MANY_ROWS and word_count(cell) <= longest]
    bracketed = [cell for cell in found if cell[0] + cell[-1] in BRACKETS]
    # Where people write short texts, there are many different ones. A placeholder stands alone among long texts.
    stands_alone = len(found) == 1 and rows[found[0]] > 2 * sum(word_count(cell) <= longest for cell in rows)
    return tuple(sorted(found if stands_alone else bracketed))


def _titles_of(table: Table, name: str, title: str, cells: list[str]) -> Counter[str]:
    """The number of different titles above each of those abstracts. Copies of one record have one title."""
    (abstracts, codes), (titles, title_codes), wanted = table.distinct(name), table.distinct(title), set(cells)
    folded = [cell.casefold() for cell in abstracts]
    rows = np.flatnonzero(np.array([cell in wanted for cell in folded])[codes])
    pairs = {(folded[codes[row]], "".join(filter(str.isalnum, titles[title_codes[row]].casefold()))) for row in rows}
    return Counter(abstract for abstract, _ in pairs)
