"""Printing: results to stdout, everything else to stderr."""

import re
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from typing import Any

import click

from rebalance.core.errors import RebalanceError

CONTROL_CHARACTERS = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f]")
SPEC_KEY = re.compile(r"`(?:splits\.)?(?P<key>[a-z_]+)(?:: \[?(?P<value>[^`]*?)\]?)?`")


class WithoutSpec(click.Command):
    """A command that takes as options what a spec has as keys. Its messages name the options."""

    def invoke(self, ctx: click.Context) -> Any:
        with keys_as_options():
            return super().invoke(ctx)


@contextmanager
def keys_as_options() -> Iterator[None]:
    try:
        yield
    except RebalanceError as error:
        raise RebalanceError(as_options(str(error))) from error


def as_options(text: str) -> str:
    """The message with spec keys rewritten as this command's options, such as `header: no` as --header no."""
    flags = {flag for parameter in click.get_current_context().command.params for flag in parameter.opts}

    def option(match: re.Match[str]) -> str:
        flag = "--" + match["key"].replace("_", "-")
        return f"{flag} {match['value'] or ''}".rstrip() if flag in flags else match[0]

    return SPEC_KEY.sub(option, text)


def plain(text: str) -> str:
    """The text without control characters, by which a user's data could steer the terminal."""
    return CONTROL_CHARACTERS.sub("?", text)


def show(text: str = "") -> None:
    click.echo(plain(text))


def say(text: str) -> None:
    click.echo(plain(text), err=True)


def inform(facts: Iterable[str]) -> None:
    for fact in facts:
        say(f"Note: {fact}")


def warn(warnings: Iterable[str]) -> None:
    for warning in warnings:
        has_spec = not isinstance(click.get_current_context().command, WithoutSpec)
        say(f"Warning: {warning if has_spec else as_options(warning)}")


def show_table(header: Sequence[str], rows: Iterable[Sequence[str]], indent: str = "") -> None:
    """Aligned columns that are never wrapped or cut, so the output can be piped."""
    lines = [header, *rows]
    widths = [max(map(len, column)) for column in zip(*lines, strict=True)]
    for line in lines:
        show(indent + "  ".join(cell.ljust(width) for cell, width in zip(line, widths, strict=True)).rstrip())
