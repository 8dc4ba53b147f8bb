"""The command that shows what was understood of a spec or a data file, before any fit."""

from pathlib import Path
from typing import Any

import click

from rebalance.cli import options
from rebalance.cli.console import finish, printed_notes
from rebalance.cli.headings import WithHeadings
from rebalance.core.errors import RebalanceError

SHOWN_COLUMNS = 60


@click.command(cls=WithHeadings)
@click.argument("path", metavar="SPEC|FILE", type=options.DATA)
@click.option("--all-columns", is_flag=True, help=f"Show every column, and not just {SHOWN_COLUMNS}.")
@options.plugins
@options.columns
@options.file_format
def check(path: Path, all_columns: bool, plugins: tuple[str, ...], **keys: Any) -> None:
    """Show how a data file is read; or validate a spec and its data, and count its fits.

    \b
    Examples:
      rebalance check loans.csv --target defaulted
      rebalance check configs/synthetic_s1.yaml
    """
    from rebalance.commands.check import check_file, check_spec, is_spec
    from rebalance.core.plugins import load_plugins
    from rebalance.spec.load import load_spec

    reading, most = options.dataset_keys(keys), None if all_columns else SHOWN_COLUMNS
    if not is_spec(path):
        notes = printed_notes()
        with notes.spelling_errors():
            finish(check_file(path, reading, most, notes))
    if reading:
        key = next(iter(reading))
        raise RebalanceError(f"--{key.replace('_', '-')} is for a data file. In a spec, put `{key}` under `dataset`.")
    finish(check_spec(load_spec(path, load_plugins(plugins)), most, printed_notes(has_spec=True)))
