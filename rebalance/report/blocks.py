"""The parts of a report, before they take a format. A page leaves out any text that is marked as `Quoting`."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Literal, TypeAlias

from rebalance.report.notes import Note


@dataclass(frozen=True)
class Cell:
    text: str
    deviation: str = ""
    mark: str = ""  # of significance
    is_best: bool = False

    def __str__(self) -> str:
        return " ± ".join(filter(None, [self.text, self.deviation])) + (f" ({self.mark})" if self.mark else "")


@dataclass(frozen=True)
class TableBlock:
    """A header row, and then the others. The first cell of each row names it."""

    title: str
    rows: list[list[Cell]]
    footer_rows: int = 0
    is_page_wide: bool = False
    caption: str = ""  # for print, in whole sentences
    label: str = ""  # by which LaTeX refers to it

    @classmethod
    def of(cls, header: Sequence[str], rows: Iterable[Sequence[str | Cell]], title: str = "") -> "TableBlock":
        return cls(title, [[c if isinstance(c, Cell) else Cell(c) for c in row] for row in (header, *rows)])


@dataclass(frozen=True)
class Paragraph:
    text: str
    is_small_print: bool = False


@dataclass(frozen=True)
class Term:
    name: str
    meaning: str


@dataclass(frozen=True)
class Statement:
    """A finding that the reader should not miss, with the sentences that back it."""

    headline: str
    sentences: Sequence[str | Term] = ()
    subject: str = ""  # such as the data set


@dataclass(frozen=True)
class Picture:
    png: bytes
    description: str


@dataclass(frozen=True)
class Verbatim:
    text: str


@dataclass(frozen=True)
class Section:
    """On a page, an `open` or `closed` section can be folded, and a `grid` sets its blocks side by side."""

    title: str
    blocks: Sequence["Block"]
    layout: Literal["plain", "open", "closed", "grid"] = "plain"


Block: TypeAlias = Paragraph | Statement | Term | TableBlock | Picture | Verbatim | Section | Note
