"""Tables as CSV, Markdown or LaTeX."""

import io
import re
from collections.abc import Callable, Sequence
from itertools import repeat

from rebalance.report.blocks import NO_VALUE, Cell, RowGroup, TableBlock
from rebalance.report.latex import as_latex
from rebalance.results.columns import CsvWriter


def as_csv(blocks: Sequence[TableBlock]) -> str:
    """CSV has no bold, so a table that marks its best cells names them in a last column."""
    text = io.StringIO()
    names = list(dict.fromkeys(cell.text for block in blocks for cell in block.rows[0][1:]))
    groups = [group for block in blocks for group in block.groups]
    leading = [key for key in ("scenario", "measure") if any(getattr(group, key) for group in groups)]
    leading += dict.fromkeys(block.rows_are for block in blocks)
    best = ["best"] if any(cell.is_best for block in blocks for row in block.rows for cell in row) else []
    writer = CsvWriter(
        text, ["table", *leading, *names, *best] if leading == ["setting"] else [*leading, *names, *best, "table"]
    )
    for block in blocks:
        for (name, *cells), group in zip(block.rows[1:], block.groups or repeat(RowGroup()), strict=False):
            by_heading = {heading.text: cell for heading, cell in zip(block.rows[0][1:], cells, strict=True)}
            bold = "; ".join(heading for heading, cell in by_heading.items() if cell.is_best)
            values = {heading: str(cell) for heading, cell in by_heading.items() if cell.text != NO_VALUE}
            writer.write({"table": block.title, block.rows_are: name.text, "best": bold, **vars(group), **values})
    return text.getvalue()


def for_markdown(text: str) -> str:
    """A user's text as plain text in Markdown."""
    return re.sub(r"([\\`*_\[\]<>|$&~])", r"\\\1", " ".join(text.split()))


def as_markdown(blocks: Sequence[TableBlock]) -> str:
    def text(cell: Cell) -> str:
        return f"**{for_markdown(str(cell))}**" if cell.is_best else for_markdown(str(cell))

    parts = []
    for block in blocks:
        header, *rows = block.rows
        lines = [" | ".join(map(text, header)), " | ".join(["---", *["---:"] * (len(header) - 1)])]
        for position, row in enumerate(rows):
            if heading := block.heading_above(position):
                lines.append(" | ".join([f"*{for_markdown(heading)}*", *[""] * (len(header) - 1)]))
            lines.append(" | ".join(map(text, row)))
        parts.append(f"**{for_markdown(block.title)}**\n\n" + "".join(f"| {line} |\n" for line in lines))
    return "\n".join(parts)


FORMATS: dict[str, Callable[[Sequence[TableBlock]], str]] = {"csv": as_csv, "md": as_markdown, "tex": as_latex}
