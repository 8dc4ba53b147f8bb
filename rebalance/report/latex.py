"""Tables in LaTeX that need no package, and fit a paper's column without being scaled down.

A table that is too wide first gets a smaller font. Then its deviations move below their means, or its columns
are dealt into bands, one under another: whichever takes fewer lines. A float cannot break across pages, and
longtable does not work in two columns, so a table that is too tall goes on in further floats.
"""

import math
import textwrap
import unicodedata
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import pairwise, zip_longest

from rebalance.report.blocks import Cell, TableBlock
from rebalance.report.latex_text import engine_note, for_latex, paragraph

COLUMN_POINTS, PAGE_POINTS = 229, 469  # the standard article class has the narrowest text in common use
ONE_COLUMN_POINTS = 345  # the text of that class in one column
HEIGHT_POINTS = 535  # its text is 550 high
RULES_POINTS = 10  # the height of a tabular's rules, and of the space above it
GROUP_LINES = 1.25  # the height of a line that heads a group of rows, with the space above it
MOST_WAITING_FLOATS = 30  # LaTeX stops when 52 wait for a place, and the paper has some of its own
WIDEST_LINE = 105  # points, in the smaller font, so that a name and one heading always fit a column
BOLD, SCRIPT = 1.15, 0.94  # times as wide as normal type, and as the smaller font
# Characters' widths in ems of Computer Modern, rounded up. Any other is 0.56 wide, or 0.8 as a capital.
EMS = {**dict.fromkeys("0123456789aegovcz/", 0.5), **dict.fromkeys("ijl.,:' ()-ft", 0.34), "r": 0.4, "s": 0.4}
EMS |= {"m": 0.84, "w": 0.73, "M": 0.92, "W": 1.03, "±": 0.78}


def _ems(character: str) -> float:
    if character in EMS or character.isascii():
        return EMS.get(character, 0.8 if character.isupper() or character in "%&@#+=<>" else 0.56)
    is_small_letter = character.islower() and unicodedata.east_asian_width(character) not in "WF"
    return 0.66 if is_small_letter else 1


@dataclass(frozen=True)
class TableLayout:
    is_small: bool
    is_stacked: bool = False  # each deviation stands below its mean

    @property
    def padding(self) -> float:
        return 3 if self.is_small else 6

    @property
    def line_height(self) -> float:
        return 9.5 if self.is_small else 12

    def points(self, text: str, *, is_bold: bool = False) -> float:
        # Small type is cut wider than its size: an em of the 8-point font has 8.5.
        return sum(map(_ems, text)) * (8.5 if self.is_small else 10) * (BOLD if is_bold else 1)

    def width(self, cell: Cell) -> float:
        mean = self.points(cell.text, is_bold=cell.is_best) + (self.points("n") * 1.1 if cell.mark else 0)
        if cell.deviation and not self.is_small:
            mean += self.points(f" {cell.spread}", is_bold=cell.is_best)
        elif cell.deviation:
            deviation = SCRIPT * self.points(cell.spread.replace(" ", "") + " " * cell.is_bracketed)
            mean = max(mean, deviation) if self.is_stacked else mean + deviation
        notes = (SCRIPT * TableLayout(is_small=True).points(note + "n" * bool(cell.mark)) for note in cell.notes)
        return max([mean, *notes])

    def below(self, cell: Cell) -> list[str]:
        """The lines of small print under a cell's number."""
        notes = [rf"{{\scriptsize {for_latex(note)}}}" for note in cell.notes]
        return [_deviation(cell), *notes] if self.is_stacked and cell.deviation else notes

    def lines(self, text: str, room: float) -> list[str]:
        """The text, broken at spaces and hyphens so that it takes about that much room."""
        most = max(1, int(len(text) * room / max(self.points(text), 1)))
        return self.narrowed(textwrap.wrap(text, most, break_long_words=False)) if self.is_small else [text]

    def narrowed(self, lines: Sequence[str]) -> list[str]:
        """The lines, with each one that is too wide broken further, if need be within a word."""
        narrow = []
        for line in filter(str.strip, lines):
            tries = (textwrap.wrap(line, most) for most in range(len(line), 0, -1))
            narrow += next(parts for parts in tries if max(map(self.points, parts)) <= WIDEST_LINE)
        return narrow or [""]

    def number(self, cell: Cell, *, leaves_room_for_mark: bool) -> str:
        text = for_latex(cell.text)
        if not self.is_small and cell.deviation:
            text += f" {for_latex(cell.spread)}"
        text = rf"\textbf{{{text}}}" if cell.is_best else text
        if self.is_small and cell.deviation and not self.is_stacked:
            text += _deviation(cell)
        if cell.mark or leaves_room_for_mark:
            text += f"$^{{{cell.mark}}}$" if cell.mark else r"$^{\phantom{+}}$"
        return text


def _deviation(cell: Cell) -> str:
    return rf"{{\scriptsize\,{cell.spread}}}" if cell.is_bracketed else rf"{{\scriptsize$\pm${cell.deviation}}}"


def _stack(lines: Sequence[str], side: str) -> str:
    escaped = list(map(for_latex, lines))
    body = r"\\".join(escaped)
    return escaped[0] if len(lines) == 1 else rf"\begin{{tabular}}[b]{{@{{}}{side}@{{}}}}{body}\end{{tabular}}"


def _line_points(block: TableBlock) -> float:
    """A table that was widened unasked must also fit a paper of one column."""
    if not block.is_page_wide:
        return COLUMN_POINTS
    return ONE_COLUMN_POINTS if block.may_widen else PAGE_POINTS


def _caption_height(block: TableBlock) -> float:
    """With the space around it. Words do not fill a line, so a tenth of each counts as lost."""
    normal = TableLayout(is_small=False)
    lines = math.ceil(normal.points(f"Table 10: {block.caption}") / (0.9 * _line_points(block)))
    return (lines + 1) * normal.line_height


@dataclass(frozen=True)
class Part:
    """What one tabular holds besides the header and the names."""

    columns: Sequence[int]
    rows: range  # from 0, below the header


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
        text = row[0].text
        return self.layout.narrowed([text]) if self.layout.is_small else [text]

    def _is_marked(self, column: int) -> bool:
        return any(row[column].mark for row in self.block.rows)

    def _numbers_width(self, column: int) -> float:
        mark = "+" if self._is_marked(column) else ""
        return max(self.layout.width(replace(row[column], mark=mark)) for row in self.block.rows[1:])

    def _column_width(self, column: int) -> float:
        return (
            max(self._numbers_width(column), *map(self.layout.points, self.heading(column))) + 2 * self.layout.padding
        )

    @cached_property
    def _column_widths(self) -> dict[int, float]:
        return {column: self._column_width(column) for column in range(1, len(self.block.rows[0]))}

    @cached_property
    def _room(self) -> float:
        """The width that the names leave for the other columns."""
        return _line_points(self.block) - max(
            self.layout.points(line) for row in self.block.rows for line in self.name(row)
        )

    def fits_whole(self) -> bool:
        return sum(self._column_widths.values()) <= self._room and len(self.floats()) == 1

    def bands(self) -> list[list[int]]:
        """The columns after the first, in as few runs as fit the width."""
        bands: list[list[int]] = [[]]
        room, used = self._room, 0.0
        for column, width in self._column_widths.items():
            if bands[-1] and used + width > room:
                bands.append([])
                used = 0
            bands[-1].append(column)
            used += width
        return bands

    def _height(self, part: Part) -> float:
        header, *rows = self.block.rows
        lines: float = max(len(self.name(header)), *(len(self.heading(column)) for column in part.columns))
        lines += sum(len(self.name(rows[position])) for position in part.rows)
        lines += sum(len(self._group_heading(position, part)) * GROUP_LINES for position in part.rows)
        below = sum(len(self._lines_below(rows[position], part.columns)) for position in part.rows)
        return RULES_POINTS + (lines + below) * self.layout.line_height - 2 * below

    def _lines_below(self, row: Sequence[Cell], columns: Sequence[int]) -> list[tuple[str, ...]]:
        return list(zip_longest(*(self.layout.below(row[column]) for column in columns), fillvalue=""))

    def _group_heading(self, position: int, part: Part) -> list[str]:
        """The lines above that row, which are no wider than the part."""
        text = self.block.heading_above(position, part.rows.start)
        if not text:
            return []
        room = _line_points(self.block) - self._room + sum(self._column_widths[column] for column in part.columns)
        tries = (textwrap.wrap(text, most) for most in range(len(text), 0, -1))
        return next(lines for lines in tries if max(self.layout.points(line, is_bold=True) for line in lines) <= room)

    def _parts(self, columns: Sequence[int], room: float) -> list[Part]:
        """A band, cut into the fewest parts of about equal length that fit the height. The footer stays whole."""
        total = len(self.block.rows) - 1
        body = total - self.block.footer_rows
        parts = [Part(columns, range(total))]
        for count in range(2, body + 1):
            if all(self._height(part) <= room for part in parts):
                break
            cuts = (min(total * index // count, body - 1) for index in range(count))
            starts = sorted({self._group_start(cut, total // count // 2) for cut in cuts})
            parts = [Part(columns, range(*ends)) for ends in pairwise([*starts, total])]
        return parts

    def _group_start(self, position: int, reach: int) -> int:
        """The first row of that row's group, if it is within reach. So a cut leaves small groups whole."""
        near = range(position, max(position - reach, 0) - 1, -1)
        return next((start for start in near if self.block.heading_above(start)), position)

    def floats(self) -> list[list[Part]]:
        """The parts of all bands, in as few runs as fit a page's height."""
        room = HEIGHT_POINTS - _caption_height(self.block)
        floats: list[list[Part]] = [[]]
        for part in (part for columns in self.bands() for part in self._parts(columns, room)):
            if floats[-1] and sum(map(self._height, [*floats[-1], part])) > room:
                floats.append([])
            floats[-1].append(part)
        return floats

    def tabular(self, part: Part) -> list[str]:
        (header, *rows), layout, columns = self.block.rows, self.layout, part.columns
        headings = [_stack(self.name(header), "l"), *(_stack(self.heading(column), "r") for column in columns)]
        lines = [rf"\begin{{tabular}}{{@{{}}l{'r' * len(columns)}@{{}}}}", r"\hline", _row(headings), r"\hline"]
        for position in part.rows:
            row = rows[position]
            if position != part.rows.start and position == len(rows) - self.block.footer_rows:
                lines.append(r"\hline")
            if heading := self._group_heading(position, part):
                lines += [r"\noalign{\vskip2pt}"]
                spans = (
                    rf"\multicolumn{{{len(columns) + 1}}}{{@{{}}l@{{}}}}{{\itshape {for_latex(h)}}}" for h in heading
                )
                lines += [_row([span]) for span in spans]
            numbers = [layout.number(row[column], leaves_room_for_mark=self._is_marked(column)) for column in columns]
            lines.append(_row([_stack(self.name(row), "l"), *numbers]))
            for below in self._lines_below(row, columns):
                spaces = [layout.number(Cell(""), leaves_room_for_mark=self._is_marked(column)) for column in columns]
                lines[-1] += "[-2pt]"
                lines.append(_row(["", *(text + space for text, space in zip(below, spaces, strict=True))]))
        return [*lines, r"\hline", r"\end{tabular}"]


def _row(cells: Sequence[str]) -> str:
    return " & ".join(cells) + r" \\"


def _arranged(block: TableBlock) -> Arrangement:
    plain = Arrangement(block, TableLayout(is_small=False))
    if plain.fits_whole():
        return plain
    inline, stacked = (Arrangement(block, TableLayout(is_small=True, is_stacked=choice)) for choice in (False, True))
    if block.may_widen and not block.is_page_wide and len(inline.bands()) > 1:
        return _arranged(replace(block, is_page_wide=True))
    return inline if len(inline.bands()) < 2 * len(stacked.bands()) else stacked


def _floats(block: TableBlock) -> Iterator[str]:
    chosen = _arranged(block)
    environment = "table*" if chosen.block.is_page_wide else "table"
    for number, parts in enumerate(chosen.floats()):
        lines = [rf"\begin{{{environment}}}", r"\centering"]
        if number:
            # A second \caption would take a number of its own, and a second line in the list of tables.
            lines.append(r"{\small\tablename~\thetable{} (continued)\par}")
        else:
            lines += [rf"\caption{{{paragraph(block.caption)}}}", rf"\label{{{block.label}}}"]
        lines.append(r"\smallskip")
        if chosen.layout.is_small:
            lines.append(rf"\footnotesize\setlength{{\tabcolsep}}{{{chosen.layout.padding}pt}}")
        for position, part in enumerate(parts):
            lines += [*([r"\par\medskip"] if position else []), *chosen.tabular(part)]
        yield "\n".join([*lines, rf"\end{{{environment}}}", ""])


def as_latex(blocks: Sequence[TableBlock]) -> str:
    floats = [text for block in blocks for text in _floats(block)]
    runs = (floats[start : start + MOST_WAITING_FLOATS] for start in range(0, len(floats), MOST_WAITING_FLOATS))
    text = "\\clearpage\n".join("\n".join(run) for run in runs)
    return "".join(f"% {line}\n" for line in textwrap.wrap(engine_note(text), 100)) + text
