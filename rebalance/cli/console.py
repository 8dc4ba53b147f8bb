"""Printing: results to stdout, and notes to stderr."""

import re
import shutil
import sys
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any, BinaryIO, NoReturn

import click

from rebalance.cli import process
from rebalance.cli.headings import WithHeadings
from rebalance.core.errors import listed
from rebalance.core.outputs import Output
from rebalance.core.staging import joined_staging
from rebalance.report.notes import Note, Notes
from rebalance.report.report import Report
from rebalance.report.text import as_text

CONTROL_CHARACTERS = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f]")


class WithoutSpec(WithHeadings):
    """A command that takes as options what a spec has as keys. Its messages name the options."""

    def invoke(self, ctx: click.Context) -> Any:
        with printed_notes().spelling_errors():
            return super().invoke(ctx)


def plain(text: str) -> str:
    """The text without control characters, by which a user's data could steer the terminal."""
    return CONTROL_CHARACTERS.sub("?", text)


def say(message: str | Note) -> None:
    click.echo(plain(str(message)), err=True)


def say_once_written(message: str) -> None:
    """For a message that is true only if the command's files take their places."""
    with joined_staging() as staging:
        staging.announce(lambda: say(message))


def printed_notes(*, has_spec: bool = False) -> Notes:
    """A collector that prints each note at once. Unless the user has a spec, its keys are spelt as options."""
    options = {option for parameter in click.get_current_context().command.params for option in parameter.opts}
    return Notes(say, () if has_spec else options)


def show(report: Report, *, as_json: bool = False) -> int:
    """Print the report, and return its exit status. The files that it speaks of are put in place first."""
    process.stop_if_interrupted()
    with joined_staging() as staging:
        discarded = staging.settle(report.status)
    if as_json:
        click.echo(report.json())
    for block in report.blocks:
        if isinstance(block, Note):
            say(block)
        elif not as_json:
            click.echo(plain(as_text(block)))
    if discarded:
        say(f"The command failed, so it did not write {listed(path.name for path in discarded)}.")
    return report.status


def finish(report: Report, *, as_json: bool = False) -> NoReturn:
    sys.exit(show(report, as_json=as_json))


@contextmanager
def rows_output(output: Output | None) -> Iterator[BinaryIO]:
    """Standard output waits in a file too, so that a bad line late in the input leaves no output."""
    with output.open() if output else tempfile.TemporaryFile() as stream:
        yield stream
        if not output:
            stream.seek(0)
            shutil.copyfileobj(stream, sys.stdout.buffer)
            sys.stdout.buffer.flush()
