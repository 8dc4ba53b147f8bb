"""Options that several commands share."""

import shutil
import tempfile
from collections.abc import Callable
from pathlib import Path
from typing import Any

import click

from rebalance.core.files import is_stream

PATH = click.Path(path_type=Path)
MOST_REASONS = 1000
STANDARD = Path("-")  # for standard input or output


class DataFile(click.Path):
    """A file, a pipe, or `-`. Readers pass over their input more than once, so a pipe is first copied to a file."""

    def convert(self, value: Any, param: click.Parameter | None, ctx: click.Context | None) -> Any:
        path = Path(value)
        if ctx is None or not (path == STANDARD or is_stream(path)):
            return path
        folder = ctx.with_resource(tempfile.TemporaryDirectory(prefix="piped-"))
        copy = Path(folder, "stdin" if path == STANDARD else path.name)
        with click.open_file(str(path), "rb") as source, copy.open("wb") as target:
            shutil.copyfileobj(source, target)
        return copy


DATA = DataFile()


def _together(*options: Callable[[Any], Any]) -> Callable[[Any], Any]:
    def decorate(command: Any) -> Any:
        for option in reversed(options):
            command = option(command)
        return command

    return decorate


running = _together(
    click.option("--out", type=PATH, default="results", show_default=True, help="Each study gets a folder in here."),
    click.option("--jobs", "-j", type=click.IntRange(min=1), help="Worker processes.  [default: all cores]"),
    click.option("--scheduler", metavar="ADDRESS", help="Run the fits on this Dask cluster."),
    click.option("--overwrite", is_flag=True, help="Discard what the folder holds instead of resuming."),
)

overwrite = click.option(
    "--overwrite", is_flag=True, help="Replace a file even if rebalance did not write it, or it has changed since."
)

rows_out = _together(
    click.option(
        "--out",
        "-o",
        type=PATH,
        callback=lambda _context, _option, path: None if path == STANDARD else path,
        help="Write the CSV here.  [default: standard output]",
    ),
    click.option(
        "--id", "ids", multiple=True, metavar="COLUMN", help="Copy this column through.  [default: id-like columns]"
    ),
    click.option(
        "--reasons",
        type=click.IntRange(0, MOST_REASONS),
        default=0,
        metavar="N",
        help="Add each row's N largest contributions to its score.",
    ),
    overwrite,
)

plugins = click.option(
    "--plugin",
    "plugins",
    multiple=True,
    metavar="MODULE|FILE.py",
    help="Import your own classes or measures, so that the spec can name them. This runs their code.",
)


def measure(default: str) -> Callable[[Any], Any]:
    """The options that pick one of a finished study's measures."""
    return _together(
        click.option(
            "--metric", metavar="NAME", help=f"One of the study's measures, such as ap.  [default: {default}]"
        ),
        click.option(
            "--threshold",
            type=click.Choice(["own", "tuned"]),
            help="Each machine's own threshold or probabilities, or those that `nested` tuned.",
        ),
    )


def _columns(name: str, help_text: str) -> Callable[[Any], Any]:
    return click.option(name, multiple=True, metavar="COLUMN", help=help_text)


# The options below mirror the spec's `dataset` keys, which error messages name.
unlabelled = click.option("--unlabelled", type=click.Choice(["drop", "refuse"]), help="Rows without a label.")
negative = click.option(
    "--negative", multiple=True, metavar="VALUE", help="The negative label; all others are positive."
)
column_kinds = _together(
    _columns("--ignore", "Leave a column out."),
    _columns("--nominal", "Read a column as categories."),
    _columns("--numeric", "Read a column as numbers, even with leading zeros."),
    _columns("--date", "Read a column as dates."),
    _columns("--text", "Read a column as free text."),
    _columns("--verbatim", "Keep a column's spellings apart, such as Aa and AA."),
    click.option("--not-missing", multiple=True, metavar="TEXT", help="A real value that looks missing, such as NA."),
)
columns = _together(
    click.option("--target", metavar="COLUMN", help="The label column.  [default: the last]"),
    click.option(
        "--positive",
        multiple=True,
        metavar="VALUE",
        help="The positive label; repeat for a union.  [default: the rarer of two]",
    ),
    negative,
    click.option("--group", metavar="COLUMN", help="Keep rows with the same value on one side of every split."),
    column_kinds,
    _columns("--labels", "A label column of a multi-label file."),
    unlabelled,
)
file_format = _together(
    click.option("--format", help="csv, tsv, excel, parquet, arff, keel, libsvm or npz.  [default: from the file]"),
    click.option("--delimiter", help="A character, or tab, comma, semicolon or space."),
    click.option("--decimal", type=click.Choice([".", ","]), help="The decimal mark."),
    click.option("--dates", help="day-first, month-first or year-first, for dates such as 01/02/2024."),
    click.option("--header", type=bool, metavar="yes|no", help="Whether the first row holds names."),
    click.option("--quotes", type=bool, metavar="yes|no", help='Whether " encloses cells, or is plain text.'),
    click.option("--skip-rows", type=click.IntRange(min=0), help="Lines above the header."),
    click.option("--sheet", help="The Excel sheet."),
    click.option("--encoding", help="The text encoding.  [default: utf-8]"),
    click.option("--missing", multiple=True, metavar="TEXT", help="Another spelling of a missing value."),
    click.option("--max-megabytes", type=click.IntRange(min=1), help="The limit on a file's expanded size."),
    click.option("--max-columns", type=click.IntRange(min=1), help="The limit on its columns."),
)


def given(options: dict[str, Any]) -> dict[str, Any]:
    """The options that the user set, as spec values."""
    return {key: list(v) if isinstance(v, tuple) else v for key, v in options.items() if v not in (None, ())}


def dataset_keys(options: dict[str, Any]) -> dict[str, Any]:
    keys = given(options)
    return keys | ({"positive": {"any": keys["positive"]}} if "positive" in keys else {})
