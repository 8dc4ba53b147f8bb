"""Tables as CSV, Markdown or LaTeX."""

import io
import re
from collections.abc import Callable, Sequence

from rebalance.report.blocks import Cell, TableBlock
from rebalance.report.latex import as_latex
from rebalance.results.columns import CsvWriter


def as_csv(blocks: Sequence[TableBlock]) -> str:
    """CSV has no bold, so a table that marks its best cells names them in a last column."""
    text = io.StringIO()
    names = list(dict.fromkeys(cell.text for block in blocks for cell in block.rows[0][1:]))
    marks_best = any(cell.is_best for block in blocks for row in block.rows for cell in row)
    writer = CsvWriter(text, ["dataset", *names, "best", "table"] if marks_best else ["table", "setting", *names])
    for block in blocks:
        for name, *cells in block.rows[1:]:
            by_heading = {heading.text: cell for heading, cell in zip(block.rows[0][1:], cells, strict=True)}
            best = "; ".join(heading for heading, cell in by_heading.items() if cell.is_best)
            first = {"dataset": name.text, "best": best} if marks_best else {"setting": name.text}
            writer.write({"table": block.title, **first} | {heading: str(cell) for heading, cell in by_heading.items()})
    return text.getvalue()


def for_markdown(text: str) -> str:
    """A user's text as plain text in Markdown."""
    return re.sub(r"([\\`*_\[\]<>|$&~])", r"\\\1", " ".join(text.split()))


def as_markdown(blocks: Sequence[TableBlock]) -> str:
    def text(cell: Cell) -> str:
        return f"**{for_markdown(str(cell))}**" if cell.is_best else for_markdown(str(cell))

    parts = []
    for block in blocks:
        lines = [" | ".join(map(text, row)) for row in block.rows]
        lines.insert(1, " | ".join(["---", *["---:"] * (len(block.rows[0]) - 1)]))
        parts.append(f"**{for_markdown(block.title)}**\n\n" + "".join(f"| {line} |\n" for line in lines))
    return "\n".join(parts)


FORMATS: dict[str, Callable[[Sequence[TableBlock]], str]] = {"csv": as_csv, "md": as_markdown, "tex": as_latex}
