"""From the cells of categories to their matrix columns, in the spellings that `predict` accepts.

ONNX can't trim a string, and changes its case only by the locale of the computer. But it has regular expressions. So
each known spelling gets a number, and one expression for each binary digit matches the spellings in which that digit
is 1. A few nodes then read all columns at once.
"""

import re
import unicodedata
from collections.abc import Iterable, Mapping, Sequence
from functools import partial, reduce
from itertools import groupby
from operator import itemgetter
from os.path import commonprefix

import numpy as np

from rebalance.data.cells.text import folded
from rebalance.data.columns.categories import POOLED_LEVEL, in_todays_reading, other_spellings
from rebalance.data.columns.kinds import Category
from rebalance.data.readers.table import clean
from rebalance.data.source import ReadOptions
from rebalance.model.export.graph import INTEGER, Graph

# Python's `split` splits at these. Within a value only the common ones count, which keeps the expressions small.
SPACE = r"[\t-\r\x1c- \x85\xa0\x{1680}\x{2000}-\x{200a}\x{2028}\x{2029}\x{202f}\x{205f}\x{3000}]"
INNER_SPACE = r"[\s\xa0]"
# Of the spellings in one expression, where a space counts as five. Past some 15,000, RE2 lacks the memory for its
# automaton, runs far slower, and logs an error for every cell.
MOST_BYTES = 5000
UNKNOWN = -1
NULL = "None"  # what ONNX Runtime makes of Python's None. NaN becomes nan, which is a word for a gap anyway


def spellings_of(field: Category, options: ReadOptions) -> list[str]:
    """The cells that stand for a category or a gap. Each also stands for itself in other case and with more spaces."""
    levels = [level for level in field.levels if level != POOLED_LEVEL]
    cells = [*levels, *sorted(field.gap_words(options))]
    if not field.is_verbatim:
        cells += [*other_spellings(levels), *map(in_todays_reading, levels)]
        # Folding also drops optional marks, and treats the four Turkish letters i as one.
        cells += [form for cell in cells for form in (folded(cell), cell.upper()) if not cell.isascii()]
        cells += [cell.replace("i", "\u0130").upper() for cell in levels if "i" in cell]
        cells += [cell.replace("I", "\u0131").lower() for cell in levels if "I" in cell]
    cells += [cell + end for cell in cells if re.fullmatch(r"-?\d+", cell) for end in (".0", ",0")]
    return [cell for cell in dict.fromkeys(cells) if clean(cell) == cell]


def null_is_a_gap(field: Category, options: ReadOptions) -> bool:
    """It is, unless its word spells a category that training had."""
    rules = field.row_rules(options)
    return field.value(NULL, rules) in (None, field.value("", rules))


def level_columns(
    graph: Graph, cells: str, fields: Sequence[Category], starts: Sequence[int], options: ReadOptions
) -> str:
    """For strings of shape [rows, fields], the matrix column that each sets, or UNKNOWN."""
    in_any_case: list[dict[str, int]] = []
    as_written: list[dict[str, int]] = []
    alike: dict[str, set[str]] = {}
    for field, start in zip(fields, starts, strict=True):
        spellings = spellings_of(field, options)
        for spelling in spellings:
            alike.setdefault(spelling.casefold(), set()).add(spelling.lower() if spelling.isascii() else spelling)
        loose = _in_any_case(spellings, field, start, options)
        exact = zip(spellings, _columns(spellings, field, start, options), strict=True)
        in_any_case.append(loose)
        as_written.append({cell: column for cell, column in exact if column != loose.get(cell.casefold(), UNKNOWN)})
    columns = _look_up(graph, cells, in_any_case, alike, "(?i)")
    if any(as_written):
        exactly = _look_up(graph, cells, as_written, {cell: {cell} for table in as_written for cell in table}, "")
        columns = graph("Where", graph("Equal", exactly, UNKNOWN), columns, exactly)
    of_null = [
        _columns(["" if null_is_a_gap(field, options) else NULL], field, start, options)[0]
        for field, start in zip(fields, starts, strict=True)
    ]
    return graph("Where", graph("Equal", cells, np.array([NULL], object)), of_null, columns)


def _columns(cells: Sequence[str], field: Category, start: int, options: ReadOptions) -> list[int]:
    positions = map(partial(field.value, rules=field.row_rules(options)), cells)
    return [UNKNOWN if position is None else start + position for position in positions]


def _in_any_case(spellings: Sequence[str], field: Category, start: int, options: ReadOptions) -> dict[str, int]:
    """For each spelling in folded case, the column that it sets when its case is that of no level."""
    levels, words, example = set(field.levels), field.gap_words(options), {}
    for cell in spellings:
        key = cell.casefold()
        if not field.is_verbatim or key in words or cell.lower() == cell.upper():
            forms = (form for form in (cell, key, cell.upper(), cell.title()) if form.casefold() == key)
            example[key] = next((form for form in forms if form not in levels), cell)
    return dict(zip(example, _columns(list(example.values()), field, start, options), strict=True))


def _look_up(
    graph: Graph, cells: str, tables: Sequence[Mapping[str, int]], spellings: Mapping[str, set[str]], flags: str
) -> str:
    """Each cell's entry in the table of its column. No cell may match the spellings of two keys."""
    keys = sorted({key for table in tables for key in table})
    number = {key: n for n, key in enumerate(keys, 1)}
    digits = []
    for digit in range(len(keys).bit_length()):
        matches = []
        for choice in _patterns(cell for key in keys if number[key] >> digit & 1 for cell in spellings[key]):
            matches.append(graph("RegexFullMatch", cells, pattern=rf"{flags}\x{{feff}}?{SPACE}*(?:{choice}){SPACE}*"))
        digits.append(graph("Where", reduce(partial(graph, "Or"), matches), float(len(tables) << digit), 0.0))
    entries = {
        number[key] * len(tables) + place: column for place, table in enumerate(tables) for key, column in table.items()
    }
    found = graph("Cast", graph("Add", graph("Sum", *digits), np.arange(len(tables), dtype=float)), to=INTEGER)
    return graph(
        "LabelEncoder", found, keys_int64s=list(entries), values_int64s=list(entries.values()), default_int64=UNKNOWN
    )


def _patterns(spellings: Iterable[str]) -> list[str]:
    """Expressions that together match the spellings, with their accents composed or not."""
    forms = sorted({form for spelling in spellings for form in (spelling, unicodedata.normalize("NFD", spelling))})
    groups = np.cumsum([len(form.encode()) + 4 * form.count(" ") + 1 for form in forms]) // MOST_BYTES
    return [
        _any_of([form for _, form in group]) for _, group in groupby(zip(groups, forms, strict=True), itemgetter(0))
    ]


def _any_of(forms: Sequence[str]) -> str:
    """Sorted forms as a trie. As plain alternatives, all that start alike would be followed at once, which is slow."""
    shared = commonprefix(forms)  # noqa: RUF071 (these are no paths)
    if len(forms) == 1:
        return _escaped(shared)
    ends = groupby((form[len(shared) :] for form in forms), lambda end: end[:1])
    return f"{_escaped(shared)}(?:{'|'.join(_any_of(list(group)) for _, group in ends)})"


def _escaped(text: str) -> str:
    """A space stands for any run of spaces."""
    return re.sub(
        r"[^0-9A-Za-z]", lambda found: f"{INNER_SPACE}+" if found[0] == " " else rf"\x{{{ord(found[0]):x}}}", text
    )
