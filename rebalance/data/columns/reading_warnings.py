"""What to tell the user about how a file's cells were read."""

import re
from collections.abc import Iterator, Sequence

from rebalance.core.errors import counted, listed
from rebalance.core.quoting import Quoting
from rebalance.data.cells.text import COUNTS, OPTIONS, WHAT_WORDS_ARE, WORDS
from rebalance.data.columns.categories import near_duplicates
from rebalance.data.columns.encoding import Columns
from rebalance.data.dataset import Field

SPREADSHEET_ERROR = re.compile(r"#(DIV/0!|REF!|VALUE!|NAME\?|NUM!|NULL!|SPILL!)")


def reading_facts(columns: Columns, fields: Sequence[Field]) -> Iterator[str]:
    """What was decided for the user, each with the key that overrules it."""
    file = columns.table.path.name
    found = [f for f in fields if columns.kinds.get(f.name) != f.kind]
    padded = [f for f in fields if columns.padded_digits(f.name)]
    for reading, names, key in (
        ("free text", [f.name for f in found if f.kind == "text" and f.terms != OPTIONS], "nominal"),
        ("lists of options", [f.name for f in found if f.terms == OPTIONS], "nominal"),
        ("dates", [f.name for f in found if f.kind == "date" and f.name not in columns.numbered_dates], "nominal"),
        ("dates that are written as numbers", columns.numbered_dates, "numeric"),
        ("numbers with a unit", [f"{f.name} ({f.unit})" for f in found if any(map(str.isalpha, f.unit))], "nominal"),
        ("categories, for their leading zeros", [f.name for f in padded if f.kind == "nominal"], "numeric"),
        ("numbers, despite values such as 01", [f.name for f in padded if f.kind == "numeric"], "nominal"),
    ):
        if names:
            yield f"{file}: read as {reading}: {listed(names)}. `{key}` overrules that."
    if shared := [(f.name, f"'{text[:40]}'") for f in fields for text in f.placeholders]:
        yield f"{file}: read as a gap, since many rows share it word for word: " + _examples(shared, "text") + "."
    categorical = [f.name for f in fields if f.kind == "nominal"]
    if cased := [name for name in categorical if name in columns.cased]:
        yield f"{file}: common categories that differ only in letter case are kept apart in {listed(cased)}."
    merged = [
        (name, f"'{level}' as '{usual}'")
        for name in categorical
        for level, usual in columns.spellings(name).items()
        if level != usual
    ]
    if merged:
        yield f"{file}: read " + _examples(merged, "spelling", " as another") + ". `verbatim` overrules that."


def reading_warnings(columns: Columns, fields: Sequence[Field]) -> Iterator[str]:
    """What only the user can put right."""
    table, options, file = columns.table, columns.options, columns.table.path.name
    for field in (field for field in fields if field.terms in (WORDS, COUNTS)):
        wordless, with_text = columns.rows_without_words[field.name]
        if 2 * wordless > with_text:
            yield (
                f"{file}: the text of column '{field.name}' gives no word in {wordless:,} of {with_text:,} rows. "
                f"{WHAT_WORDS_ARE} If it holds codes, list it under `nominal`."
            )
    if broken := [f.name for f in fields if any(map(SPREADSHEET_ERROR.fullmatch, f.categories))]:
        yield f"{file}: spreadsheet errors such as #REF! are read as categories in {listed(broken)}."
    similar = [
        (f.name, " and ".join(f"'{level}'" for level in alike[:3]))
        for f in fields
        if f.kind == "nominal" and f.form != "verbatim" and not table.is_verbatim(f.name, options)
        for alike in near_duplicates(f.levels)
    ]
    if similar:
        start = f"{file}: these categories are nearly the same, and are kept apart: "
        yield start + _examples(similar, "set") + ". Mend any typos."


def _examples(found: Sequence[tuple[str, str]], noun: str, ending: str = "") -> Quoting:
    """From pairs of a column and its cells. Without the cells, they are only counted."""
    columns = listed(dict.fromkeys(column for column, _ in found))
    cells = listed((f"{cells} in {column}" for column, cells in found), 4)
    return Quoting(cells, f"{counted(len(found), noun)}{ending} in {columns}")
