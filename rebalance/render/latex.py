"""Tables in LaTeX that need no package, and fit a paper's column without being scaled down.

A table that is too wide first gets a smaller font. Then its deviations move below their means, or its columns
are dealt into bands, one under another: whichever takes fewer lines.
"""

import textwrap
from collections.abc import Sequence
from dataclasses import dataclass, replace

from rebalance.render.blocks import Cell, TableBlock
from rebalance.render.escaping import for_latex

COLUMN_POINTS, PAGE_POINTS = 229, 469  # the standard article class has the narrowest text in common use
LONGEST_NAME_LINE = 22  # characters, in the first column of a table in the smaller font
BOLD = 1.15  # times as wide
# Characters' widths in ems of Computer Modern, rounded up. Any other is 0.56 wide, or 0.8 as a capital.
EMS = {**dict.fromkeys("0123456789aegovcz/", 0.5), **dict.fromkeys("ijl.,:' ()-ft", 0.34), "r": 0.4, "s": 0.4}
EMS |= {"m": 0.84, "w": 0.73, "M": 0.92, "W": 1.03, "±": 0.78}


@dataclass(frozen=True)
class TableLayout:
    is_small: bool
    is_stacked: bool = False  # each deviation stands below its mean

    @property
    def padding(self) -> float:
        return 3 if self.is_small else 6

    def points(self, text: str, *, is_bold: bool = False) -> float:
        # Small type is cut wider than its size: an em of the 8-point font has 8.5.
        ems = sum(EMS.get(character, 0.8 if character.isupper() else 0.56) for character in text)
        return ems * (8.5 if self.is_small else 10) * (BOLD if is_bold else 1)

    def width(self, cell: Cell) -> float:
        mean = self.points(cell.text, is_bold=cell.is_best) + (self.points("n") * 1.1 if cell.mark else 0)
        if not cell.deviation:
            return mean
        if not self.is_small:
            return mean + self.points(f" ± {cell.deviation}", is_bold=cell.is_best)
        deviation = 0.94 * self.points(f"±{cell.deviation}")
        return max(mean, deviation) if self.is_stacked else mean + deviation

    def lines(self, text: str, room: float) -> list[str]:
        """The text, broken at spaces and hyphens so that it takes about that much room."""
        most = max(1, int(len(text) * room / max(self.points(text), 1)))
        return (textwrap.wrap(text, most, break_long_words=False) if self.is_small else [text]) or [""]

    def number(self, cell: Cell, *, leaves_room_for_mark: bool) -> str:
        text = for_latex(cell.text)
        if not self.is_small and cell.deviation:
            text += rf" $\pm$ {cell.deviation}"
        text = rf"\textbf{{{text}}}" if cell.is_best else text
        if self.is_small and cell.deviation and not self.is_stacked:
            text += _deviation(cell)
        if cell.mark or leaves_room_for_mark:
            text += f"$^{{{cell.mark}}}$" if cell.mark else r"$^{\phantom{+}}$"
        return text


def _deviation(cell: Cell) -> str:
    return rf"{{\scriptsize$\pm${cell.deviation}}}" if cell.deviation else ""


def _stack(lines: Sequence[str], side: str) -> str:
    escaped = list(map(for_latex, lines))
    body = r"\\".join(escaped)
    return escaped[0] if len(lines) == 1 else rf"\begin{{tabular}}[b]{{@{{}}{side}@{{}}}}{body}\end{{tabular}}"


@dataclass(frozen=True)
class Arrangement:
    """A block in one layout."""

    block: TableBlock
    layout: TableLayout

    def heading(self, column: int) -> list[str]:
        text = self.block.rows[0][column].text
        longest_word = max(map(self.layout.points, text.split()), default=0)
        return self.layout.lines(text, max(self._numbers_width(column), longest_word))

    def name(self, row: Sequence[Cell]) -> list[str]:
        return (textwrap.wrap(row[0].text, LONGEST_NAME_LINE) if self.layout.is_small else [row[0].text]) or [""]

    def _is_marked(self, column: int) -> bool:
        return any(row[column].mark for row in self.block.rows)

    def _numbers_width(self, column: int) -> float:
        mark = "+" if self._is_marked(column) else ""
        return max(self.layout.width(replace(row[column], mark=mark)) for row in self.block.rows[1:])

    def bands(self) -> list[list[int]]:
        """The columns after the first, in as few runs as fit the width."""
        layout, rows = self.layout, self.block.rows
        room: float = PAGE_POINTS if self.block.is_page_wide else COLUMN_POINTS
        room -= max(layout.points(line) for row in rows for line in self.name(row))
        bands: list[list[int]] = [[]]
        used = 0.0
        for column in range(1, len(rows[0])):
            width = max(self._numbers_width(column), *map(layout.points, self.heading(column))) + 2 * layout.padding
            if bands[-1] and used + width > room:
                bands.append([])
                used = 0
            bands[-1].append(column)
            used += width
        return bands

    def tabular(self, columns: Sequence[int]) -> list[str]:
        (header, *rows), layout = self.block.rows, self.layout
        headings = [_stack(self.name(header), "l"), *(_stack(self.heading(column), "r") for column in columns)]
        lines = [rf"\begin{{tabular}}{{@{{}}l{'r' * len(columns)}@{{}}}}", r"\hline", _row(headings), r"\hline"]
        for position, row in enumerate(rows):
            if position and position == len(rows) - self.block.footer_rows:
                lines.append(r"\hline")
            numbers = [layout.number(row[column], leaves_room_for_mark=self._is_marked(column)) for column in columns]
            lines.append(_row([_stack(self.name(row), "l"), *numbers]))
            if layout.is_stacked and any(row[column].deviation for column in columns):
                spaces = [layout.number(Cell(""), leaves_room_for_mark=self._is_marked(column)) for column in columns]
                deviations = [_deviation(row[column]) + space for column, space in zip(columns, spaces, strict=True)]
                lines[-1] += "[-2pt]"
                lines.append(_row(["", *deviations]))
        return [*lines, r"\hline", r"\end{tabular}"]


def _row(cells: Sequence[str]) -> str:
    return " & ".join(cells) + r" \\"


def _table(block: TableBlock) -> str:
    chosen = Arrangement(block, TableLayout(is_small=False))
    if len(chosen.bands()) > 1:
        inline, stacked = (
            Arrangement(block, TableLayout(is_small=True, is_stacked=choice)) for choice in (False, True)
        )
        chosen = inline if len(inline.bands()) < 2 * len(stacked.bands()) else stacked
    environment = "table*" if block.is_page_wide else "table"
    lines = [rf"\begin{{{environment}}}", r"\centering", rf"\caption{{{for_latex(block.title)}}}", r"\smallskip"]
    if chosen.layout.is_small:
        lines.append(rf"\footnotesize\setlength{{\tabcolsep}}{{{chosen.layout.padding}pt}}")
    for position, columns in enumerate(chosen.bands()):
        lines += [*([r"\par\medskip"] if position else []), *chosen.tabular(columns)]
    return "\n".join([*lines, rf"\end{{{environment}}}", ""])


def as_latex(blocks: Sequence[TableBlock]) -> str:
    return "\n".join(map(_table, blocks))
