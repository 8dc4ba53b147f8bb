"""The parts of a report, before they take a format. A page leaves out any text that is marked as `Quoting`."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Literal, TypeAlias

from rebalance.report.notes import Note

NO_VALUE = "\N{EN DASH}"


@dataclass(frozen=True)
class Cell:
    text: str
    deviation: str = ""
    mark: str = ""  # of significance
    is_best: bool = False
    is_bracketed: bool = False  # the deviation stands in brackets, since it is no standard deviation
    notes: tuple[str, ...] = ()  # a few words each

    @property
    def spread(self) -> str:
        return self.deviation and (f"({self.deviation})" if self.is_bracketed else f"± {self.deviation}")

    def __str__(self) -> str:
        mark, notes = self.mark and f"({self.mark})", f"[{'; '.join(self.notes)}]" if self.notes else ""
        return " ".join(filter(None, [self.text, self.spread, mark, notes]))


@dataclass(frozen=True)
class RowGroup:
    """What a block of a table's rows has in common."""

    scenario: str = ""
    measure: str = ""


@dataclass(frozen=True)
class TableBlock:
    """A header row, and then the others. The first cell of each row names it."""

    title: str
    rows: list[list[Cell]]
    footer_rows: int = 0
    is_page_wide: bool = False
    caption: str = ""  # for print, in whole sentences
    label: str = ""  # by which LaTeX refers to it
    rows_are: str = "setting"  # heads the first cells in a CSV file
    groups: Sequence[RowGroup] = ()  # of each row below the header
    may_widen: bool = False  # it may span both columns of a paper, if that keeps its rows whole

    @cached_property
    def group_headings(self) -> list[str]:
        """For each row below the header, the words that tell its group from the others."""
        has_measures = len({group.measure for group in self.groups}) > 1
        headings = [": ".join(filter(None, [g.scenario, g.measure * has_measures])) for g in self.groups]
        return headings or [""] * (len(self.rows) - 1)

    def heading_above(self, position: int, first: int = 0) -> str:
        """The group's heading, if that row opens its group or is the `first` one shown."""
        headings = self.group_headings
        return headings[position] if position == first or headings[position] != headings[position - 1] else ""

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
