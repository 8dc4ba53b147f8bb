"""The commands for built-in data sets."""

from pathlib import Path

import click

from rebalance.cli.console import printed_notes, show

EXISTING = click.Path(exists=True, path_type=Path)
EXISTING_FILE = click.Path(exists=True, dir_okay=False, path_type=Path)


@click.group(invoke_without_command=True)
@click.pass_context
def data(context: click.Context) -> None:
    """List, download and import the built-in data sets.

    \b
    Examples:
      rebalance data list
      rebalance data download reuters
      rebalance data import ahr --matrix ahr.svm
    """
    if context.invoked_subcommand is None:
        context.invoke(list_sets)


@data.command("list")
def list_sets() -> None:
    """Show each built-in set and where it comes from.

    \b
    Example:
      REBALANCE_DATA=~/datasets rebalance data list
    """
    from rebalance.commands import built_in_data

    show(built_in_data.list_sets())


@data.command()
@click.argument("names", metavar="NAME...", nargs=-1, required=True)
def download(names: tuple[str, ...]) -> None:
    """Fetch, check and prepare data sets ahead of a run.

    \b
    Example:
      rebalance data download reuters yeast imblearn
    """
    from rebalance.commands import built_in_data

    for name in names:
        show(built_in_data.download(name))


@data.command("import")
@click.argument("name", type=click.Choice(["ahr"]), expose_value=False)
@click.option("--labels", multiple=True, type=EXISTING_FILE, help="Lines of gene and class; repeat for train and test.")
@click.option("--links", type=EXISTING_FILE, help="Lines of gene and abstract id.")
@click.option("--abstracts", type=EXISTING, help="A folder of ID.txt files, or lines of id and text.")
@click.option("--function", type=EXISTING_FILE, help="Lines of gene and `level | level | ...`.")
@click.option("--localization", type=EXISTING_FILE, help="Likewise.")
@click.option("--protein-class", type=EXISTING_FILE, help="Likewise.")
@click.option("--interactions", type=EXISTING_FILE, help="Lines of two genes.")
@click.option("--aliases", type=EXISTING_FILE, help="Lines of a gene and its other names, which any file may then use.")
@click.option(
    "--most-frequent",
    type=click.FloatRange(0, 1),
    default=0.5,
    show_default=True,
    help="Drop stems found in more than this share of genes.",
)
@click.option(
    "--encoding", type=click.Choice(["utf-8", "latin-1", "cp1252", "utf-16"]), default="utf-8", show_default=True
)
@click.option(
    "--matrix", type=EXISTING_FILE, help="Instead, a LIBSVM file labelled 0 (nc), 1 (control) and 2 (change)."
)
@click.option("--overwrite", is_flag=True, help="Replace an earlier import.")
def import_set(
    labels: tuple[Path, ...],
    links: Path | None,
    abstracts: Path | None,
    interactions: Path | None,
    aliases: Path | None,
    most_frequent: float,
    encoding: str,
    matrix: Path | None,
    overwrite: bool,
    **hierarchies: Path | None,
) -> None:
    """Import the real AHR data (KDD Cup 2002, task 2).

    \b
    Examples:
      rebalance data import ahr --labels train.txt --labels test.txt \\
        --links gene-abstracts.txt --abstracts abstracts/ --function function.txt \\
        --localization localization.txt --protein-class pc.txt --interactions interactions.txt
      rebalance data import ahr --matrix ahr.svm
    """
    from rebalance.commands.built_in_data import import_ahr
    from rebalance.data.builtin.ahr_import import AhrFiles

    roles = {role: path for role, path in hierarchies.items() if path}
    if bool(matrix) == bool(labels) or (matrix and (links or roles or interactions or aliases)):
        raise click.UsageError("Give either --matrix alone, or --labels with the feature files.")
    if bool(links) != bool(abstracts):
        raise click.UsageError("--links and --abstracts go together.")
    source = matrix or AhrFiles(labels, links, abstracts, roles, interactions, encoding, aliases)
    show(import_ahr(source, most_frequent, printed_notes(has_spec=True), overwrite=overwrite))
