"""Tables as CSV, Markdown or LaTeX."""

import io
from collections.abc import Callable, Sequence, Set
from dataclasses import dataclass

from rebalance.render.escaping import for_latex, for_markdown
from rebalance.results.columns import CsvWriter

WIDEST_UNSCALED = 5  # columns of a LaTeX table that fit a page as they are


@dataclass(frozen=True)
class Block:
    """One table: a header row, and then the others."""

    title: str
    rows: list[list[str]]
    best: Set[tuple[int, int]] = frozenset()  # the row and column of each cell in bold
    has_footer: bool = False

    def cells(self, escaped: Callable[[str], str], bold: str) -> list[list[str]]:
        return [
            [bold % escaped(text) if (line, column) in self.best else escaped(text) for column, text in enumerate(row)]
            for line, row in enumerate(self.rows)
        ]


def as_csv(blocks: Sequence[Block]) -> str:
    """CSV has no bold, so a table that marks its best cells names them in a last column."""
    text = io.StringIO()
    names = list(dict.fromkeys(name for block in blocks for name in block.rows[0][1:]))
    marks_best = any(block.best for block in blocks)
    writer = CsvWriter(text, ["dataset", *names, "best", "table"] if marks_best else ["table", "setting", *names])
    for block in blocks:
        header = block.rows[0]
        for line, (name, *cells) in enumerate(block.rows[1:], 1):
            best = "; ".join(header[column] for column in range(len(header)) if (line, column) in block.best)
            first = {"dataset": name, "best": best} if marks_best else {"setting": name}
            writer.write({"table": block.title, **first, **dict(zip(header[1:], cells, strict=True))})
    return text.getvalue()


def as_markdown(blocks: Sequence[Block]) -> str:
    parts = []
    for block in blocks:
        lines = [" | ".join(row) for row in block.cells(for_markdown, "**%s**")]
        lines.insert(1, " | ".join(["---", *["---:"] * (len(block.rows[0]) - 1)]))
        parts.append(f"**{for_markdown(block.title)}**\n\n" + "".join(f"| {line} |\n" for line in lines))
    return "\n".join(parts)


def as_latex(blocks: Sequence[Block]) -> str:
    parts = []
    for block in blocks:
        header, *body = (" & ".join(row) + r" \\" for row in block.cells(for_latex, r"\textbf{%s}"))
        if block.has_footer:
            body.insert(-1, r"\hline")
        columns = len(block.rows[0]) - 1
        lines = [
            rf"\begin{{tabular}}{{l{'r' * columns}}}",
            r"\hline",
            header,
            r"\hline",
            *body,
            r"\hline",
            r"\end{tabular}",
        ]
        if block.has_footer and columns > WIDEST_UNSCALED:
            lines = [r"\resizebox{\linewidth}{!}{% needs \usepackage{graphicx}", *lines, "}"]
        opening = [r"\begin{table}", r"\centering", rf"\caption{{{for_latex(block.title)}}}"]
        parts.append("\n".join([*opening, *lines, "\\end{table}\n"]))
    return "\n".join(parts)


FORMATS: dict[str, Callable[[Sequence[Block]], str]] = {"csv": as_csv, "md": as_markdown, "tex": as_latex}
