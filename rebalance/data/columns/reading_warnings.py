"""What to tell the user about how a file's cells were read."""

from collections.abc import Sequence

from rebalance.core.errors import counted, listed
from rebalance.core.quoting import Quoting
from rebalance.data.columns.column import Column, Note
from rebalance.data.columns.kinds.field import Field


def reading_notes(columns: Sequence[Column], fields: Sequence[Field]) -> tuple[list[str], list[str]]:
    """What was decided for the user, and the warnings. Each note is said once, for all the columns that it fits."""
    entries: dict[Note, list[tuple[str, str]]] = {}
    for column, field in zip(columns, fields, strict=True):
        for note, entry in field.notes(column):
            entries.setdefault(note, []).append((field.name, entry))
    facts, warnings = list[str](), list[str]()
    for note, found in entries.items():
        sentence = f"{columns[0].table.path.name}: {note.before}" + _list(note, found) + note.after
        (warnings if note.is_warning else facts).append(sentence)
    return facts, warnings


def _list(note: Note, found: Sequence[tuple[str, str]]) -> str:
    """From pairs of a column and its entry. Without the cells, entries that quote them are only counted."""
    if not note.counted_as:
        return listed(entry for _, entry in found)
    columns = listed(dict.fromkeys(column for column, _ in found))
    cells = listed((f"{cells} in {column}" for column, cells in found), 4)
    return Quoting(cells, f"{counted(len(found), note.counted_as)}{note.ending} in {columns}")
