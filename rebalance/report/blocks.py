"""A table, before it takes a format."""

from dataclasses import dataclass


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
