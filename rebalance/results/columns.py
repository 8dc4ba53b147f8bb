"""The tables' columns, and CSV text that is safe to open in a spreadsheet."""

import csv
import io
import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any, TypeAlias

from rebalance.core.errors import RebalanceError
from rebalance.core.outputs import Output
from rebalance.core.scored_labels import RECALLS

Cells: TypeAlias = dict[str, str]

CORE = ("dataset", "task", "machine", "kernel", "mode", "ratio", "C")
LABEL = "label"  # the author's own name for a method
RATIO_COLUMNS = ("neg_share", "pos_share", "mixture", "balance")
SIZE_COLUMNS = ("split", "n_pos", "n_neg")
SOLVER_COLUMNS = ("objective", "gap", "status", "note")
USED = "_used"  # ends the column that holds a parameter's value in one fit
USED_COLUMNS = ("C_used", "gamma_used", "nu_used")
INNER_LEFT_OUT = "inner_left_out"  # a race's inner score without each block of training rows, for its noise
SPLIT_COLUMNS = ("n_train", "n_test")
STATISTICS = ("mean", "std", "median", "se")  # of each measure in the summary. Only draws have the last
STATUSES = ("ok", "flat", "uncertified", "failed")
OCCASIONAL_STATUSES = ("stock", "dropped")  # the summary counts these only in a study that can have them
TEST_COLUMNS = (
    "metric",
    "baseline",
    "mean",
    "baseline_mean",
    "difference",
    "ci_low",
    "ci_high",
    "t",
    "df",
    "p",
    "p_holm",
    "verdict",
)
CURVE_POINTS = [f"p{index}" for index in range(len(RECALLS))]

FORMULA_START = re.compile(r"'*\s*[=+\-@]|'*[\t\r]")
NUMBER_OR_RATIO = re.compile(r"([-+]?(\d+\.?\d*|\.\d+)([eE][-+]?\d+)?(:|$))+")


def setting_columns(settings: Sequence[Mapping[str, str]]) -> list[str]:
    """The fixed columns, then one for each other axis that the study uses."""
    used = (column for cells in settings for column, value in cells.items() if (column, value) != ("scale", "none"))
    return list(dict.fromkeys([*CORE, *sorted(set(used) - {*CORE, *RATIO_COLUMNS}), *RATIO_COLUMNS]))


def escape(text: str) -> str:
    """An apostrophe keeps a spreadsheet from running text as a formula. Numbers and ratios need none."""
    return f"'{text}" if FORMULA_START.match(text) and not NUMBER_OR_RATIO.fullmatch(text) else text


def unescape(text: str) -> str:
    return text[1:] if text.startswith("'") and escape(text[1:]) == text else text


def _cell(value: Any) -> str:
    return "" if value is None else escape(value) if isinstance(value, str) else str(value)


class CsvWriter:
    def __init__(self, stream: Any, columns: Sequence[str]) -> None:
        self._columns = columns
        self._writer = csv.writer(stream, lineterminator="\n")
        self._writer.writerow(map(_cell, columns))

    def write(self, row: Mapping[str, Any]) -> None:
        self._writer.writerow(_cell(row.get(column)) for column in self._columns)


@contextmanager
def csv_file(output: Output, columns: Sequence[str]) -> Iterator[CsvWriter]:
    with output.open() as stream:
        text = io.TextIOWrapper(stream, "utf-8", newline="", write_through=True)
        yield CsvWriter(text, columns)
        text.detach()


def write_csv(output: Output, columns: Sequence[str], rows: Iterable[Mapping[str, Any]]) -> None:
    with csv_file(output, columns) as writer:
        for row in rows:
            writer.write(row)


def read_csv(path: Path, required: Iterable[str] = ()) -> list[Cells]:
    try:
        with path.open(encoding="utf-8-sig", newline="") as stream:
            reader = csv.DictReader(stream, restval="")
            absent = [column for column in required if column not in (reader.fieldnames or ())]
            if absent:
                raise csv.Error(f"it has no column '{absent[0]}'")
            return [{column: unescape(cell) for column, cell in row.items() if column} for row in reader]
    except (OSError, UnicodeError, csv.Error) as error:
        cause = getattr(error, "strerror", None) or error
        raise RebalanceError(f"Cannot read {path}: {cause}. Run the study again to rewrite it.") from error
