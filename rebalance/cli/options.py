"""Options that several commands share."""

import shutil
import tempfile
from collections.abc import Callable
from pathlib import Path
from typing import Any, Literal, get_args, get_origin

import click

from rebalance.cli.headings import COLUMNS, READING, under
from rebalance.core.files import is_stream
from rebalance.data.source import FORM, OPTIONS, RULES, USER_KEYS, ReadOptions, keys_of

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
of_columns = under(COLUMNS)


def _together(*options: Callable[[Any], Any]) -> Callable[[Any], Any]:
    def decorate(command: Any) -> Any:
        for option in reversed(options):
            command = option(command)
        return command

    return decorate


_of_running = under("Running")
running = _together(
    _of_running("--out", type=PATH, default="results", show_default=True, help="Each study gets a folder in here."),
    _of_running("--jobs", "-j", type=click.IntRange(min=1), help="Worker processes.  [default: all cores]"),
    _of_running("--scheduler", metavar="ADDRESS", help="Run the fits on this Dask cluster."),
    _of_running("--overwrite", is_flag=True, help="Discard what the folder holds instead of resuming."),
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


def measure(default: str, *, several: bool = False) -> Callable[[Any], Any]:
    """The options that pick one of a finished study's measures."""
    return _together(
        click.option(
            "--metric",
            metavar="NAME",
            multiple=several,
            help=f"One of the study's measures, such as ap.{' Repeat it for more.' * several}  [default: {default}]",
        ),
        click.option(
            "--threshold",
            type=click.Choice(["own", "tuned"]),
            help="Each machine's own threshold or probabilities, or those that `nested` tuned.",
        ),
    )


def _reading(*keys: str) -> Callable[[Any], Any]:
    """Those reading options. Each has the name of its key in a spec, which is what error messages call it."""
    return _together(*map(_reading_option, keys))


def _reading_option(key: str) -> Callable[[Any], Any]:
    option, annotation = OPTIONS[key], ReadOptions.__annotations__[key]
    types = (annotation, *get_args(annotation))
    settings: dict[str, Any] = {"metavar": option.metavar, "multiple": get_origin(annotation) is tuple}
    if bool in types:
        settings |= {"type": bool, "metavar": "yes|no"}
    elif int in types:
        settings["type"] = click.IntRange(min=option.least)
    elif choices := [choice for kind in types if get_origin(kind) is Literal for choice in get_args(kind)]:
        settings["type"] = click.Choice(choices)
    default = f"  [default: {option.shown_default}]" if option.shown_default else ""
    heading = READING if key in keys_of(FORM, RULES) and key not in _OF_LABELLED_ROWS else COLUMNS
    return under(heading)(f"--{key.replace('_', '-')}", help=option.help + default, **settings)


# Not every command has labels or groups, so these keys stay out of the two sets that commands share.
_OF_LABELLED_ROWS = ("target", "group", "labels", "unlabelled", "unplaced")
_SHARED = [key for key in USER_KEYS if key not in _OF_LABELLED_ROWS]
file_format = _reading(*(key for key in _SHARED if key in keys_of(FORM, RULES)))
column_kinds = _reading(*(key for key in _SHARED if key not in keys_of(FORM, RULES)))
unlabelled = _reading("unlabelled")
negative = of_columns("--negative", multiple=True, metavar="VALUE", help="The negative label; all others are positive.")
columns = _together(
    _reading("target"),
    of_columns(
        "--positive",
        multiple=True,
        metavar="VALUE",
        help="The positive label; repeat for a union.  [default: the rarer of two]",
    ),
    negative,
    _reading("group"),
    column_kinds,
    _reading("labels", "unplaced"),
    unlabelled,
)


def given(options: dict[str, Any]) -> dict[str, Any]:
    """The options that the user set, as spec values."""
    return {key: list(v) if isinstance(v, tuple) else v for key, v in options.items() if v not in (None, ())}


def dataset_keys(options: dict[str, Any]) -> dict[str, Any]:
    keys = given(options)
    return keys | ({"positive": {"any": keys["positive"]}} if "positive" in keys else {})
