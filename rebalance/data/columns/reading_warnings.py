"""Warnings about how a file's cells were read, where the user may have meant otherwise."""

import re
from collections.abc import Iterator, Sequence

from rebalance.core.errors import counted, listed
from rebalance.core.quoting import Quoting
from rebalance.data.cells.text import WHAT_WORDS_ARE, WORDS
from rebalance.data.columns.categories import near_duplicates
from rebalance.data.columns.encoding import Columns
from rebalance.data.dataset import Field

SPREADSHEET_ERROR = re.compile(r"#(DIV/0!|REF!|VALUE!|NAME\?|NUM!|NULL!|SPILL!)")


def reading_warnings(columns: Columns, fields: Sequence[Field]) -> Iterator[str]:
    table, options, file = columns.table, columns.options, columns.table.path.name
    if prose := [f.name for f in fields if f.kind == "text" and columns.kinds.get(f.name) != "text"]:
        yield f"{file}: read as free text: {listed(prose)}. Use `nominal` or `ignore` if that is wrong."
    for field in (field for field in fields if field.terms == WORDS):
        wordless, with_text = columns.rows_without_words(field)
        if 2 * wordless > with_text:
            yield (
                f"{file}: the text of column '{field.name}' gives no word in {wordless:,} of {with_text:,} rows. "
                f"{WHAT_WORDS_ARE} If it holds codes, list it under `nominal`."
            )
    nans = {f.name: count for f in fields if (count := columns.nan_count(f))}
    if nans and "nan" not in map(str.lower, options.missing):
        yield f"{file}: NaN is read as a missing value, in {counted(sum(nans.values()), 'cell')} of {listed(nans)}."
    padded = [f for f in fields if columns.padded_digits(f.name)]
    if codes := [f.name for f in padded if f.kind == "nominal"]:
        yield (
            f"{file}: leading zeros mark these columns as codes, which are read as categories: {listed(codes)}. "
            "If one is a quantity, list it under `numeric`."
        )
    if short := [f.name for f in padded if f.kind == "numeric"]:
        yield (
            f"{file}: these columns have values such as 01, and are read as numbers: {listed(short)}. "
            "List each under `nominal` if it holds codes, or under `numeric` if not."
        )
    amounts = (f.name for f in fields if f.kind == "numeric" and table.is_text(f.name))
    written = (name for name in amounts if not table.plain_numbers(name, options))
    if mixed := [name for name in written if sum(table.holds(name, sign) for sign in "$€£¥") > 1]:
        yield f"{file}: these columns mix currencies, and are read without their signs: {listed(mixed)}."
    if broken := [f.name for f in fields if any(map(SPREADSHEET_ERROR.fullmatch, f.categories))]:
        yield f"{file}: spreadsheet errors such as #REF! are read as categories in {listed(broken)}."
    categorical = [f for f in fields if f.kind == "nominal"]
    merged = [
        (f.name, f"'{level}' as '{usual}'")
        for f in categorical
        for level, usual in columns.spellings(f.name).items()
        if level != usual
    ]
    if merged:
        yield (
            f"{file}: read "
            + _examples(merged, "spelling", " as another")
            + ". If a column's spellings differ in meaning, list it under `verbatim`."
        )
    similar = [
        (f.name, " and ".join(f"'{level}'" for level in alike[:3]))
        for f in categorical
        if not table.is_verbatim(f.name, options)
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
