"""Blocks as one self-contained HTML page, in which every value is escaped."""

import base64
import re
from collections.abc import Sequence

import jinja2
from markupsafe import Markup, escape

from rebalance.core.quoting import without_cells
from rebalance.report.blocks import Block, TableBlock

FIGURE = re.compile(r"$|[-+<\s]*\d[^a-z]*(to [^a-z]*)?$", re.IGNORECASE)  # a number, perhaps with an interval


def as_html(title: str, blocks: Sequence[Block]) -> str:
    environment = jinja2.Environment(
        loader=jinja2.PackageLoader("rebalance.report", "."),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters |= {
        "kind": lambda block: type(block).__name__,
        "prose": _prose,
        "shared": without_cells,
        "base64": lambda content: base64.b64encode(content).decode(),
        "column_classes": _column_classes,
    }
    return environment.get_template("page.html.jinja").render(title=title, blocks=blocks)


def _prose(sentence: str) -> Markup:
    """Messages mark commands and keys with backticks. The text is escaped first, so only those tags are markup."""
    escaped = str(escape(without_cells(sentence)))  # as Markup, it would escape the tags that are joined to it
    return Markup(re.sub("`([^`]+)`", r"<code>\1</code>", escaped))


def _column_classes(table: TableBlock) -> list[str]:
    """Figures stand to the right of their columns, and words to the left."""
    _, *columns = zip(*table.rows, strict=True)
    return ["text", *("figure" if all(FIGURE.match(c.text) for c in cells[1:]) else "text" for cells in columns)]
