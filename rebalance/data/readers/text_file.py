"""A file as text, whole or in blocks of lines."""

import gzip
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, TextIO

from rebalance.core.errors import RebalanceError

WHOLE = -1  # as the size of a piece


@contextmanager
def open_text(path: Path, encoding: str) -> Iterator[TextIO]:
    """The file's text with \\n line ends, unzipped if its name ends in .gz."""
    opener: Any = gzip.open if path.suffix.lower() == ".gz" else open
    try:
        with opener(path, "rt", encoding="utf-8-sig" if encoding == "utf-8" else encoding) as stream:
            yield stream
    except UnicodeError as error:
        raise RebalanceError(
            f"{path} is not {encoding} text. Save it as UTF-8, or set `encoding` "
            "(cp1252 for older Windows files, utf-16 for Excel's Unicode text)."
        ) from error
    except (OSError, EOFError, zlib.error) as error:
        raise RebalanceError(f"Cannot read {path}: {getattr(error, 'strerror', None) or error}.") from error


def read_lines(stream: TextIO, characters: int) -> str:
    """That many characters, and the rest of their last line."""
    text = stream.read(characters) + stream.readline()
    if "\0" in text:
        raise UnicodeError("text holds no NUL")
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
