"""Numbers as people write them: either decimal mark, grouped thousands, currency signs and percentages."""

import re
from collections.abc import Iterable

MISSING = frozenset({"", "?", "na", "n/a", "#n/a", "null", "<null>", "<na>", "\\n"})
NOT_FINITE = re.compile(r"[-+]?(nan|inf|infinity)", re.IGNORECASE)
DECORATION = re.compile(r"^([-+]?)[$€£¥]\s*|\s*[$€£¥%]$")
SPACES = "'\u2019 \u00a0\u202f"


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
