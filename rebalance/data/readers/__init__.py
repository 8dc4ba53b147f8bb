"""File readers. Each module here has `read(path, options) -> Table`."""

import importlib
import re
from pathlib import Path

from rebalance.core.errors import RebalanceError
from rebalance.data.readers.table import Table, read_text
from rebalance.data.source import ReadOptions

# Format name -> module, imported on use.
READERS = {
    "csv": "delimited",
    "tsv": "delimited",
    "excel": "excel",
    "parquet": "parquet",
    "arff": "arff",
    "keel": "arff",
    "libsvm": "svmlight",
    "npz": "npz",
}
SUFFIXES = {
    **{f".{name}": name for name in ("csv", "tsv", "parquet", "arff", "libsvm", "npz")},
    **{".xlsx": "excel", ".xlsm": "excel", ".pq": "parquet", ".svm": "libsvm", ".svmlight": "libsvm"},
}
UNSUPPORTED = (".xls", ".ods", ".numbers", ".json", ".jsonl", ".zip", ".bz2", ".xz", ".pkl", ".pickle", ".mat")


def read_table(path: Path, options: ReadOptions) -> Table:
    if not path.is_file():
        raise RebalanceError(f"{path} {'is a folder, not a file' if path.is_dir() else 'does not exist'}.")
    if path.stat().st_size == 0:
        raise RebalanceError(f"{path} is empty.")
    reader = importlib.import_module(f"{__name__}.{READERS[options.format or _format_of(path, options)]}")
    table: Table = reader.read(path, options)
    if len(table.lines) == 0:
        raise RebalanceError(f"{path} is empty: it has no data rows.")
    return table


def _format_of(path: Path, options: ReadOptions) -> str:
    suffix = Path(path.name.lower().removesuffix(".gz")).suffix
    if suffix in UNSUPPORTED:
        raise RebalanceError(f"{path}: {suffix} files are not read. Save it as CSV, .xlsx, Parquet or LIBSVM.")
    if suffix in SUFFIXES:
        return SUFFIXES[suffix]
    start = read_text(path, options.encoding, 100_000)
    if re.search(r"^\s*@(relation|attribute)\s", start, re.IGNORECASE | re.MULTILINE):
        return "arff"
    libsvm_line = r"^[ \t]*(?:[-+\w.]+(?:,\d+)*)(?:[ \t]+(?:\d+|qid):[-+.\w]+)+[ \t]*(?:#.*)?$"
    return "libsvm" if re.search(libsvm_line, start, re.MULTILINE) else "csv"
