"""Numbers as people write them: either decimal mark, grouped thousands, currency signs and percentages."""

import re
from collections.abc import Iterable
from contextlib import suppress
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from rebalance.core.arrays import Floats

if TYPE_CHECKING:
    import pyarrow as pa

MISSING = frozenset({"", "?", "na", "n/a", "#n/a", "null", "<null>", "<na>", "\\n"})
NOT_FINITE = re.compile(r"[-+]?(nan|inf|infinity)", re.IGNORECASE)
DECORATION = re.compile(r"^([-+]?)[$€£¥]\s*|\s*[$€£¥%]$")
SPACES = "'\u2019 \u00a0\u202f"
ONE_GROUP = r"^[-+]?[1-9]\d{0,2}[.,]\d{3}([eE].*)?$"  # as in 1,234: the mark may stand for thousands


class PlainNumbers(NamedTuple):
    values: Floats  # NaN where missing
    mark: str  # the decimal mark that they were read with


def _pattern(decimal: str, grouping: str) -> re.Pattern[str]:
    whole = rf"(?:\d+|[1-9]\d{{0,2}}(?:[{grouping}{SPACES}]\d{{3}})+)"
    return re.compile(rf"[-+]?(?:{whole}(?:[{decimal}]\d*)?|[{decimal}]\d+)(?:[eE][-+]?\d+)?", re.ASCII)


NUMBER = {".": _pattern(".", ","), ",": _pattern(",", ".")}


def is_missing(cell: str, extra: Iterable[str] = ()) -> bool:
    return cell.lower() in MISSING or any(cell.casefold() == word.casefold() for word in extra)


def bare(cell: str) -> str:
    """The cell without a currency or percent sign, and with (5) and a typographic minus as -5."""
    cell = cell.replace("\u2212", "-")
    if cell.startswith("(") and cell.endswith(")"):
        cell = "-" + cell[1:-1]
    return DECORATION.sub(lambda match: match[1] or "", cell)


def marks_that_fit(cell: str) -> str:
    """The decimal marks under which the cell is a number: '', '.', ',' or '.,'."""
    text = bare(cell)
    return "".join(mark for mark, pattern in NUMBER.items() if pattern.fullmatch(text))


def looks_numeric(cell: str) -> bool:
    return bool(marks_that_fit(cell))


def to_number(cell: str, decimal: str) -> float | None:
    text = bare(cell)
    if not NUMBER[decimal].fullmatch(text):
        return None
    number = float(re.sub(rf"[^-+\deE{decimal}]", "", text).replace(",", "."))
    return number / 100 if cell.endswith("%") else number


def plain_numbers(text: "pa.ChunkedArray", extra_missing: Iterable[str]) -> PlainNumbers | None:
    """A whole column at the parser's speed; None if some cell needs a closer look."""
    import pyarrow as pa
    import pyarrow.compute as pc

    if (values := _parsed(text)) is not None:
        return PlainNumbers(values, ".")
    text = pc.utf8_trim_whitespace(text)
    is_gap = pc.is_in(pc.utf8_lower(text), pa.array([*MISSING, *map(str.lower, extra_missing)]))
    text = pc.if_else(is_gap, None, text)
    if (values := _parsed(text)) is not None:
        return PlainNumbers(values, ".")
    if pc.any(pc.match_substring(text, ".")).as_py():
        return None
    values = _parsed(pc.replace_substring(text, ",", "."))
    return None if values is None else PlainNumbers(values, ",")


def examples_of_mark(text: "pa.ChunkedArray", mark: str) -> list[str]:
    """Among plain numbers, the first in which the mark may group thousands, and the first in which it cannot."""
    import pyarrow.compute as pc

    marked = pc.utf8_trim_whitespace(text.filter(pc.match_substring(text, mark)))
    is_doubtful = pc.match_substring_regex(marked, ONE_GROUP)
    return [cell for kept in (is_doubtful, pc.invert(is_doubtful)) for cell in marked.filter(kept)[:1].to_pylist()]


def _parsed(text: "pa.ChunkedArray") -> Floats | None:
    with suppress(ValueError):
        if len(text) > 1000:
            text.slice(0, 50).cast("float64")  # a cast goes on to the end after a failure, and slowly
        values: Floats = text.cast("float64").to_numpy()
        if np.count_nonzero(np.isfinite(values)) + text.null_count == len(values):
            return values
    return None
