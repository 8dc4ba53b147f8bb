"""Options in `--help` under headings: a command's own first, and last those that describe the data."""

from collections.abc import Callable
from functools import partial
from typing import Any

import click

OWN, COLUMNS, READING = "Options", "Columns and labels", "Reading the file"


class HeadedOption(click.Option):
    def __init__(self, *arguments: Any, heading: str, **settings: Any) -> None:
        super().__init__(*arguments, **settings)
        self.heading = heading


def under(heading: str) -> Callable[..., Callable[[Any], Any]]:
    """`click.option`, for options that stand under that heading."""
    return partial(click.option, cls=HeadedOption, heading=heading)


class WithHeadings(click.Command):
    def format_options(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        sections: dict[str, list[tuple[str, str]]] = {OWN: []}
        for option in self.get_params(ctx):
            if isinstance(option, click.Option) and (record := option.get_help_record(ctx)):
                sections.setdefault(option.heading if isinstance(option, HeadedOption) else OWN, []).append(record)
        for heading in sorted(sections, key=lambda heading: (heading == READING, heading == COLUMNS)):
            with formatter.section(heading):
                formatter.write_dl(sections[heading])
