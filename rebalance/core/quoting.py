"""Messages that quote a user's cells. The terminal shows the cells, and a page or manifest for others does not."""

from typing import Self


class Quoting(str):
    """Text with cells in it, which also knows how it reads without them. Join it with `+`, which keeps both forms."""

    without_cells: str

    def __new__(cls, text: str, instead: str = "") -> Self:
        quoting = super().__new__(cls, text)
        quoting.without_cells = instead
        return quoting

    def __add__(self, other: str) -> str:
        return Quoting(f"{self}{other}", self.without_cells + without_cells(other))

    def __radd__(self, other: str) -> str:
        return Quoting(f"{other}{self}", without_cells(other) + self.without_cells)


def without_cells(text: str) -> str:
    return text.without_cells if isinstance(text, Quoting) else text
