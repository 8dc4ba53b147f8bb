"""Recognising a list of references, and the columns that say what each one is about."""

from rebalance.data.readers.reference_fields import fields_among
from rebalance.data.readers.table import Table

TO_SCREEN = "To label its records one by one, likeliest first, use `rebalance screen`."
MOST_DECISIONS = 10


def reference_fields(table: Table) -> dict[str, list[str]]:
    """The columns of each field, such as `title` or `doi`. Nothing, if the table is no list of references."""
    return fields_among(table.cells) if table.has_header and not table.nameless else {}


def reference_columns(table: Table) -> list[str]:
    """The title, then the abstract if there is one, then the keyword columns. Empty for any other table."""
    found = reference_fields(table)
    return [*found["title"][:1], *found.get("abstract", [])[:1], *found.get("keywords", [])] if found else []


def lacks_labels(table: Table) -> bool:
    """Whether this is a list of references whose last column is one more field, and holds no decisions."""
    fields, last = reference_fields(table), table.names[-1] if table.names else ""
    if not fields or table.target or table.labels:
        return False
    if table.tagged or any(last in columns for columns in fields.values()):
        return True
    return not 1 < len(table.counts(last)) <= min(MOST_DECISIONS, len(table.lines) - 1)
