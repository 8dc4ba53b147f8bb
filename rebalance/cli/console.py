"""Printing: results to stdout, everything else to stderr."""

import re
import sys
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager

import click

CONTROL_CHARACTERS = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f]")


def _plain(text: str) -> str:
    """A user's text must not steer the terminal."""
    return CONTROL_CHARACTERS.sub("?", text)


def show(text: str = "") -> None:
    click.echo(_plain(text))


def say(text: str) -> None:
    click.echo(_plain(text), err=True)


def inform(facts: Iterable[str]) -> None:
    for fact in facts:
        say(f"Note: {fact}")


def warn(warnings: Iterable[str]) -> None:
    for warning in warnings:
        say(f"Warning: {warning}")


def show_table(header: Sequence[str], rows: Iterable[Sequence[str]]) -> None:
    """Aligned columns that are never wrapped or cut, so the output can be piped."""
    lines = [header, *rows]
    widths = [max(map(len, column)) for column in zip(*lines, strict=True)]
    for line in lines:
        show("  ".join(cell.ljust(width) for cell, width in zip(line, widths, strict=True)).rstrip())


@contextmanager
def progress_bar(name: str) -> Iterator[Callable[[int, int], None]]:
    if not sys.stderr.isatty():
        yield lambda done, total: None
        return
    from rich import progress
    from rich.console import Console

    columns = (
        progress.TextColumn("{task.description}", markup=False),
        progress.BarColumn(),
        progress.MofNCompleteColumn(),
        progress.TextColumn("fits"),
        progress.TimeRemainingColumn(),
    )
    # Without a refresh thread, workers can be forked.
    with progress.Progress(*columns, console=Console(stderr=True), transient=True, auto_refresh=False) as bar:
        task = bar.add_task(_plain(name), total=None)
        yield lambda done, total: bar.update(task, completed=done, total=total, refresh=True)
