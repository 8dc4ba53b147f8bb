"""Text that a reader of references would skip: a format that has no reader, or a second file joined to the first."""

import csv
import re
from collections.abc import Mapping
from pathlib import Path
from typing import NoReturn

from rebalance.core.errors import RebalanceError
from rebalance.data.readers.reference_fields import fields_among

WITHOUT_READER = {
    "BibTeX": re.compile(r"\s*@[A-Za-z]+ *\{[^\s,]*,\s*(?:$|\w+ *=)"),
    "EndNote's tagged format (.enw)": re.compile(r"%0 [A-Z]"),
    "EndNote's XML": re.compile(r"\s*(?:<\?xml[^>]*>)?\s*(?:<xml>\s*)?<records>"),
    "XML": re.compile(r"\s*<\?xml "),
}
FIRST_LINES, LONGEST_HEADER = 5, 10_000


def require_format_with_reader(path: Path, text: str) -> None:
    """`text` is the file's start, where a vendor may put a few lines of its own above the first record."""
    lines = [line for line in text.split("\n") if line.strip() and not line.startswith("% ")][:FIRST_LINES]
    for name, start in WITHOUT_READER.items():
        if any(map(start.match, lines)):
            raise RebalanceError(f"{path} is in {name}, which is not read. Export the references as RIS.")


def is_table_header(line: str) -> bool:
    """Whether the line names the columns of a list of references."""
    return len(line) < LONGEST_HEADER and any(fields_among(line.split(mark)) for mark in ",;\t" if mark in line)


def require_no_other_file(path: Path, skipped: Mapping[int, str]) -> None:
    """`skipped` holds the lines that belong to no record, by their numbers."""
    for number, line in skipped.items():
        for name, start in WITHOUT_READER.items():
            if start.match(line):
                refuse_joined(path, number, f"a part in {name}", "Export that part as RIS, and give them as two files.")
        for mark in ",;\t":
            widths = {_width(skipped.get(number + step, ""), mark) for step in range(3)}
            if len(widths) == 1 and widths.pop() > 1:
                refuse_joined(path, number, "a table")


def refuse_joined(path: Path, line: int, part: str, advice: str = "Give them as two files.") -> NoReturn:
    raise RebalanceError(f"{path} joins two formats: {part} starts at line {line}, and would not be read. {advice}")


def _width(line: str, mark: str) -> int:
    return len(next(csv.reader([line[:LONGEST_HEADER]], delimiter=mark), []))
