"""The key that ties a label to its paper, made from the record's own content.

Logs hold these keys, so any change to how one is made is a new format of the log.
"""

import hashlib
import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping

from rebalance.core.arrays import Indices, row_hashes
from rebalance.data.columns.references import reference_fields
from rebalance.data.readers.table import Table

# A database changes the other fields, such as keywords and counts of citations, from one export to the next.
IDENTIFYING = ("title", "abstract", "authors", "year", "doi", "pmid", "journal", "volume", "issue", "pages")
# Without digits and vowels, a spreadsheet can take a key for no number, date or word.
LETTERS, LENGTH = "bcdfghjklmnpqrstvwxz", 11
KEY = re.compile(f"r[{LETTERS}]{{{LENGTH}}}(-[{LETTERS}]+)*")
FINGERPRINTS = 2**48


class Keys:
    """Records that are alike in all identifying fields, and yet no duplicates, get an ending that tells them apart."""

    def __init__(self, table: Table, originals: Indices, target: str | None) -> None:
        fields = reference_fields(table)
        names = [name for name in table.cells if name != target]
        columns = {field: fields[field][0] for field in IDENTIFYING if fields.get(field, [target])[0] != target}
        self._hashes = _row_hashes(table, columns or {name.casefold(): name for name in names})
        self._rest = [table.distinct(name) for name in names if name not in fields.get("keywords", ())]
        self._alike: dict[str, list[int]] = defaultdict(list)
        self.of_records = ["r" + _spelt(number, LENGTH) for number in self._hashes]
        for position, key in enumerate(self.of_records):
            self._alike[key].append(position)
        self._position_of: dict[str, int] = {}
        for key, positions in self._alike.items():
            if len(positions) > 1 and len(set(originals[positions].tolist())) > 1:
                self._tell_apart(key, positions)
            else:
                self._position_of[key] = positions[0]

    def position(self, key: str, row_position: int | None) -> int | None:
        """Of the record with that key. Among copies, it is the one at `row_position`, if that is one of them."""
        if row_position is not None and self.of_records[row_position] == key:
            return row_position
        if key in self._position_of:
            return self._position_of[key]
        stem, _, ending = key.partition("-")
        return next((at for at in self._alike.get(stem, ()) if self._ending(at) == ending), None)

    def fingerprint(self, positions: Iterable[int]) -> int:
        """Of a set of records. It is a sum, so neither their order nor their division into files changes it."""
        return sum(self._hashes[position] for position in positions) % FINGERPRINTS

    def _ending(self, position: int) -> str:
        return _spelt(_hash(sorted(filter(None, (cells[codes[position]] for cells, codes in self._rest)))), 6)

    def _tell_apart(self, stem: str, positions: list[int]) -> None:
        """By their other cells. Those that are equal in every cell can only be counted."""
        endings, seen = list(map(self._ending, positions)), Counter[str]()
        are_equal = len(set(endings)) == 1
        for position, ending in zip(positions, endings, strict=True):
            key = stem if are_equal else f"{stem}-{ending}"
            self.of_records[position] = f"{key}-{_spelt(seen[key], 4)}" if seen[key] else key
            self._position_of[self.of_records[position]] = position
            seen[key] += 1


def _row_hashes(table: Table, columns: Mapping[str, str]) -> list[int]:
    """A blank cell adds nothing, so a record keeps its key beside a file that has more columns."""
    parts = []
    for field in sorted(columns):
        cells, codes = table.distinct(columns[field])
        named = [cell and f"{field}={cell.casefold()}" for cell in cells]
        parts.append([named[code] for code in codes.tolist()])
    if table.matrix is not None:
        parts.append(list(map(str, row_hashes(table.matrix).tolist())))
    return [_hash(filter(None, row)) for row in zip(*parts, strict=True)]


def _hash(texts: Iterable[str]) -> int:
    return int.from_bytes(hashlib.sha256("\n".join(texts).encode("utf-8", "replace")).digest()[:8])


def _spelt(number: int, length: int) -> str:
    return "".join(LETTERS[number // len(LETTERS) ** place % len(LETTERS)] for place in range(length))
