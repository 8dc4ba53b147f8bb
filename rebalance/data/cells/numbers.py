"""Numbers as people write them: either decimal mark, grouped thousands, currency signs and percentages."""

import re
from contextlib import suppress
from functools import lru_cache
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from rebalance.core.arrays import Floats, from_arrow

if TYPE_CHECKING:
    import pyarrow as pa

EXACT_INTEGERS = 2**53  # a float holds every whole number below this
NOT_FINITE = re.compile(r"[-+]?(nan|inf|infinity)", re.IGNORECASE)
DECORATION = re.compile(r"^([-+]?)[$€£¥]\s*|\s*[$€£¥%]$")
ACCOUNTING_ZERO = re.compile(r"[$€£¥] ?-|- ?[$€£¥]")
SPACES = "'\u2019 \u00a0\u202f"
ONE_GROUP = r"^[-+]?[1-9]\d{0,2}[.,]\d{3}([eE].*)?$"  # as in 1,234: the mark may stand for thousands


class PlainNumbers(NamedTuple):
    values: Floats  # NaN where missing
    mark: str  # the decimal mark that they were read with


def _pattern(decimal: str, grouping: str) -> re.Pattern[str]:
    whole = rf"(?:\d+|[1-9]\d{{0,2}}(?:[{grouping}{SPACES}]\d{{3}})+)"
    return re.compile(rf"[-+]?(?:{whole}(?:[{decimal}]\d*)?|[{decimal}]\d+)(?:[eE][-+]?\d+)?", re.ASCII)


NUMBER = {".": _pattern(".", ","), ",": _pattern(",", ".")}


def bare(cell: str) -> str:
    """The cell without a currency or percent sign. An accountant's (5) and a typographic minus both become -5."""
    if ACCOUNTING_ZERO.fullmatch(cell):
        return "0"
    cell = DECORATION.sub(r"\1", cell.replace("\u2212", "-"))
    if cell.startswith("(") and cell.endswith(")"):
        return DECORATION.sub(r"\1", "-" + cell[1:-1].strip())
    return cell


def marks_that_fit(cell: str) -> str:
    """The decimal marks under which the cell is a number: '', '.', ',' or '.,'."""
    text = bare(cell)
    return "".join(mark for mark, pattern in NUMBER.items() if pattern.fullmatch(text))


@lru_cache(maxsize=1024)
def looks_numeric(cell: str) -> bool:
    return bool(marks_that_fit(cell))


def to_number(cell: str, decimal: str) -> float | None:
    text = bare(cell)
    if not NUMBER[decimal].fullmatch(text):
        return None
    number = float(re.sub(rf"[^-+\deE{decimal}]", "", text).replace(",", "."))
    return number / 100 if "%" in cell else number


def plain_numbers(text: "pa.ChunkedArray", gap_words: frozenset[str]) -> PlainNumbers | None:
    """A whole column at the parser's speed; None if some cell needs a closer look."""
    import pyarrow.compute as pc

    if plain := _parsed(text, "."):
        return plain
    text = pc.utf8_trim_whitespace(text)
    text = pc.if_else(pc.is_in(pc.utf8_lower(text), value_set=_words(gap_words)), None, text)
    if (plain := _parsed(text, ".")) or pc.any(pc.match_substring(text, ".")).as_py():
        return plain
    return _parsed(pc.replace_substring(text, ",", "."), ",")


@lru_cache(maxsize=8)
def _words(gap_words: frozenset[str]) -> "pa.Array":
    """The spellings of a gap as a pyarrow array."""
    import pyarrow as pa

    return pa.array(list(gap_words))


def examples_of_mark(text: "pa.ChunkedArray", mark: str) -> list[str]:
    """Up to two cells that hold the mark: one like 1,234, where it may group thousands, and one like 1,5."""
    import pyarrow.compute as pc

    marked = pc.utf8_trim_whitespace(text.filter(pc.match_substring(text, mark)))
    is_doubtful = pc.match_substring_regex(marked, ONE_GROUP)
    return [cell for kept in (is_doubtful, pc.invert(is_doubtful)) for cell in marked.filter(kept)[:1].to_pylist()]


def _parsed(text: "pa.ChunkedArray", mark: str) -> PlainNumbers | None:
    with suppress(ValueError):
        if len(text) > 1000:
            text.slice(0, 50).cast("float64")  # a cast goes on to the end after a failure, and slowly
        values = from_arrow(text.cast("float64"))
        if not np.isinf(values).any():
            return PlainNumbers(values, mark)
    return None
