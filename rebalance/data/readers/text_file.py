"""A file as text, whole or in blocks of lines."""

import gzip
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, TextIO

from rebalance.core.errors import RebalanceError

WHOLE = -1  # as the size of a piece
LONGEST_LINE = 100_000_000
GZIP = b"\x1f\x8b"
NUL = "a NUL character"
EXPORT = "Save it as CSV, .xlsx or Parquet."
SIGNATURES = {
    b"PK\x03\x04": "is a workbook or another zip archive, not text. Set `format: excel` or `format: npz`, or unzip it.",
    b"PAR1": "is a Parquet file, not text. Set `format: parquet`.",
    GZIP: "is compressed with gzip. Add .gz to its name.",
    b"\xd0\xcf\x11\xe0": f"is an old or password-protected Office file, not text. {EXPORT}",
    b"<stata_dta>": f"is a Stata file, not text. {EXPORT}",
    b"$FL": f"is an SPSS file, not text. {EXPORT}",
    b"\x89HDF": f"is an HDF5 file, not text. {EXPORT}",
    b"\x93NUMPY": "is one NumPy array, not text. Save `X` and `y` with numpy.savez.",
    b"ARROW1": f"is an Arrow or Feather file, not text. {EXPORT}",
    b"SQLite format": f"is an SQLite database, not text. {EXPORT}",
    b"%PDF": f"is a PDF, not text. {EXPORT}",
}


@contextmanager
def open_text(path: Path, encoding: str) -> Iterator[TextIO]:
    """The file's text with \\n line ends, unzipped if its name ends in .gz."""
    opener: Any = gzip.open if path.suffix.lower() == ".gz" else open
    try:
        with opener(path, "rt", encoding="utf-8-sig" if encoding == "utf-8" else encoding) as stream:
            yield stream
    except UnicodeError as error:
        nul = f" It holds {NUL}; if that is a stray one, remove it." if error.args == (NUL,) else ""
        raise RebalanceError(
            other_format(path)
            or f"{path} is not {encoding} text. Save it as UTF-8, or set `encoding` "
            "(cp1252 for older Windows files, utf-16 for Excel's Unicode text). If it is no text file, set `format`."
            + nul
        ) from error
    except (OSError, EOFError, zlib.error) as error:
        raise RebalanceError(f"Cannot read {path}: {getattr(error, 'strerror', None) or error}.") from error


def other_format(path: Path) -> str | None:
    """What a file that could not be read really is, by its first bytes."""
    with path.open("rb") as stream:
        start = stream.read(16)
    if start.startswith(GZIP) and path.suffix.lower() == ".gz":
        return None
    return next((f"{path} {words}" for mark, words in SIGNATURES.items() if start.startswith(mark)), None)


def read_lines(stream: TextIO, characters: int) -> str:
    """That many characters, and the rest of their last line."""
    text = stream.read(characters) + (rest := stream.readline(LONGEST_LINE))
    if len(rest) == LONGEST_LINE:
        raise OSError(f"a line is longer than the limit of {LONGEST_LINE:,} characters")
    if "\0" in text:
        raise UnicodeError(NUL)
    return text


def read_text(path: Path, encoding: str, characters: int = WHOLE) -> str:
    with open_text(path, encoding) as stream:
        return read_lines(stream, characters)


def numbered_lines(path: Path, encoding: str, characters: int) -> Iterator[list[tuple[int, str]]]:
    """The lines in blocks of about that many characters, each line with its number."""
    with open_text(path, encoding) as stream:
        first = 1
        while text := read_lines(stream, characters):
            yield list(enumerate(text.split("\n"), first))
            first += text.count("\n")
