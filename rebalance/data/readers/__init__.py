"""File readers. Each module here has `read(path, options, size)`, which yields tables of about `size` bytes."""

import importlib
import re
from collections.abc import Iterator
from pathlib import Path

from rebalance.core.errors import RebalanceError
from rebalance.core.files import is_stream
from rebalance.data.readers.limits import require_small_text
from rebalance.data.readers.other_formats import require_format_with_reader
from rebalance.data.readers.table import Table
from rebalance.data.readers.tagged import tagged_format
from rebalance.data.readers.text_file import WHOLE, read_text
from rebalance.data.source import READERS, ReadOptions

SUFFIXES = {
    **{f".{name}": name for name in ("csv", "tsv", "parquet", "arff", "libsvm", "npz", "ris", "nbib")},
    ".ciw": "wos",
    **{".xlsx": "excel", ".xlsm": "excel", ".pq": "parquet", ".svm": "libsvm", ".svmlight": "libsvm"},
}
UNSUPPORTED = re.compile(
    r"\.(xlsb?|ods|numbers|jsonl?|zip|bz2|xz|7z|zst|tar|pkl|pickle|mat|dta|sav|sas7bdat|rds|rda|rdata|h5|feather|orc)"
)


def read_table(path: Path, options: ReadOptions) -> Table:
    (table,) = read_pieces(path, options, WHOLE)
    return table


def read_pieces(path: Path, options: ReadOptions, size: int) -> Iterator[Table]:
    """The file's rows in order. A workbook, an .npz archive or a tagged export always comes in one piece."""
    if not path.exists():
        raise RebalanceError(f"{path} does not exist.")
    if is_stream(path):
        raise RebalanceError(f"{path} is a pipe or a device, and its data must be read again later. Save it to a file.")
    if path.is_file() and path.stat().st_size == 0:
        raise RebalanceError(f"{path} is empty.")
    if size == WHOLE and not path.is_dir():
        require_small_text(path, options)
    name = "parquet" if path.is_dir() else options.format or _format_of(path, options)
    reader = importlib.import_module(f"{__name__}.{READERS[name]}")
    table, has_rows = None, False
    for table in reader.read(path, options, size):
        if len(table.lines):
            has_rows = True
            yield table
    if not has_rows:
        is_lone_row = table and options.is_later_file and not any(map(table.find, options.training_columns))
        if is_lone_row and table and table.delimiter:
            raise RebalanceError(f"{path} has one line, and it is not the header. Add a header, or set `header: no`.")
        raise RebalanceError(f"{path} is empty: it has no data rows.")


def _format_of(path: Path, options: ReadOptions) -> str:
    suffix = Path(path.name.lower().removesuffix(".gz")).suffix
    if UNSUPPORTED.fullmatch(suffix):
        raise RebalanceError(
            f"{path}: {suffix} files are not read. Save it as CSV, .xlsx, Parquet or LIBSVM. "
            "If it is one of those, set `format`."
        )
    if suffix in SUFFIXES:
        return SUFFIXES[suffix]
    start = read_text(path, options.encoding, 100_000)
    if tagged := tagged_format(start):
        return tagged
    require_format_with_reader(path, start)
    if re.search(r"^\s*@(relation|attribute)\s", start, re.IGNORECASE | re.MULTILINE):
        return "arff"
    libsvm_line = r"^[ \t]*(?:[-+\w.]+(?:,\d+)*)(?:[ \t]+(?:\d+|qid):[-+.\w]+)+[ \t]*(?:#.*)?$"
    return "libsvm" if re.search(libsvm_line, start, re.MULTILINE) else "csv"
