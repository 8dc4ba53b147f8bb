"""The commands for built-in data sets."""

import textwrap
from pathlib import Path

import click

from rebalance.cli.console import say, show, show_table, warn
from rebalance.core.errors import RebalanceError, did_you_mean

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
    from rebalance.data.builtin import BUILT_IN
    from rebalance.data.builtin.ahr import imported_path
    from rebalance.data.builtin.benchmarks import EVERY_SET, NAMES, PREFIX
    from rebalance.data.downloads import find_local

    def whereabouts(name: str) -> str:
        if name == "ahr":
            return str(imported_path()) if imported_path().exists() else "not imported: a simulated stand-in is used"
        found = [str(path) for path in map(find_local, BUILT_IN[name].files) if path]
        return found[0] if found else "downloaded on first use" if BUILT_IN[name].files else "generated"

    rows = (
        [EVERY_SET if name.startswith(PREFIX) else name, entry.summary, whereabouts(name)]
        for name, entry in BUILT_IN.items()
    )
    show_table(["name", "content", "source"], dict.fromkeys(map(tuple, rows)))
    show("\n" + textwrap.fill(f"{PREFIX}NAME is one of: {', '.join(NAMES)}.", 100))


@data.command()
@click.argument("names", metavar="NAME...", nargs=-1, required=True)
def download(names: tuple[str, ...]) -> None:
    """Fetch, check and prepare data sets ahead of a run.

    \b
    Example:
      rebalance data download reuters yeast imblearn
    """
    from rebalance.data.builtin import BUILT_IN
    from rebalance.data.source import Source, Task

    available = [name for name, entry in BUILT_IN.items() if entry.files]
    for given in names:
        chosen = [name for name in available if given in (name, name.partition("/")[0], name.partition("/")[0] + "/*")]
        if not chosen:
            raise RebalanceError(f"'{given}' has no download. {did_you_mean(given, available)}")
        for name in chosen:
            tasks = tuple(BUILT_IN[name].default_tasks()) or ("earn",)  # Reuters needs a topic, and any will do
            rows, columns = BUILT_IN[name].load(Source(name, Task("all", tasks))).x.shape
            show(f"{name} is ready: {rows:,} rows, {columns:,} columns")


@data.command("import")
@click.argument("name", type=click.Choice(["ahr"]))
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
    name: str,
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
    from rebalance.data.builtin import ahr_import
    from rebalance.data.builtin.ahr import imported_path
    from rebalance.data.builtin.ahr_simulated import CLASS_SIZES, FEATURES

    roles = {role: path for role, path in hierarchies.items() if path}
    if bool(matrix) == bool(labels) or (matrix and (links or roles or interactions or aliases)):
        raise click.UsageError("Give either --matrix alone, or --labels with the feature files.")
    if bool(links) != bool(abstracts):
        raise click.UsageError("--links and --abstracts go together.")
    if imported_path().exists() and not overwrite:
        raise RebalanceError(f"{imported_path()} holds an earlier import. Use --overwrite to replace it.")
    if matrix:
        corpus = ahr_import.from_matrix(matrix)
    else:
        files = ahr_import.AhrFiles(labels, links, abstracts, roles, interactions, encoding, aliases)
        corpus, report = ahr_import.from_files(files, most_frequent)
        say("\n".join(report))
    corpus.save(imported_path())
    counts = dict(zip(corpus.classes, corpus.membership.sum(axis=0).tolist(), strict=True))
    rows = [[label, str(counts.get(label, 0)), str(size)] for label, size in CLASS_SIZES.items()]
    show_table(["", "imported", "published"], [*rows, ["features", str(corpus.x.shape[1]), str(FEATURES)]])
    if any(imported != published for _, imported, published in rows):
        warn(["The class counts differ from the published ones. Check that both label files are included."])
    show(f"Saved as {imported_path()}. Specs that name `{name}` now use it.")
