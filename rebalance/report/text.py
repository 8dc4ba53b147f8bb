"""Blocks as text for a terminal."""

import textwrap

from rebalance.report.blocks import Block, Paragraph, Section, Statement, TableBlock, Term, Verbatim


def as_text(block: Block) -> str:
    match block:
        case Paragraph(text) | Verbatim(text):
            return text
        case Term(name, meaning):
            return f"{name}: {meaning}"
        case Statement(headline, sentences, subject):
            below = (sentence if isinstance(sentence, str) else as_text(sentence) for sentence in sentences)
            return "\n  ".join([f"{subject}: {headline}" if subject else headline, *filter(None, below)])
        case TableBlock(title):
            return f"\n{title}\n{_indented(_table(block))}" if title else _table(block)
        case Section(title, blocks):
            body = "\n".join(map(as_text, blocks))
            return f"{title}\n{_indented(body)}".rstrip() if title else body
    return ""


def _indented(text: str) -> str:
    return textwrap.indent(text, "  ")


def _table(table: TableBlock) -> str:
    """Aligned columns that are never wrapped or cut, so that the output can be piped."""
    rows = [list(map(str, row)) for row in table.rows]
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    return "\n".join("  ".join(map(str.ljust, row, widths)).rstrip() for row in rows)
