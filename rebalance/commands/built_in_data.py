"""`data list`, `data download` and `data import`."""

import textwrap
from pathlib import Path

from rebalance.core.errors import RebalanceError, did_you_mean
from rebalance.core.outputs import Output
from rebalance.data.builtin import BUILT_IN, ahr_import
from rebalance.data.builtin.ahr import imported_path
from rebalance.data.builtin.ahr_simulated import CLASS_SIZES, FEATURES
from rebalance.data.builtin.benchmarks import EVERY_SET, NAMES, PREFIX
from rebalance.data.downloads import find_local
from rebalance.data.source import Source, Task
from rebalance.report.blocks import Paragraph, TableBlock
from rebalance.report.notes import Notes
from rebalance.report.report import Report


def list_sets() -> Report:
    def whereabouts(name: str) -> str:
        if name == "ahr":
            return str(imported_path()) if imported_path().exists() else "not imported: a simulated stand-in is used"
        found = [str(path) for path in map(find_local, BUILT_IN[name].files) if path]
        return found[0] if found else "downloaded on first use" if BUILT_IN[name].files else "generated"

    rows = (
        [EVERY_SET if name.startswith(PREFIX) else name, entry.summary, whereabouts(name)]
        for name, entry in BUILT_IN.items()
    )
    table = TableBlock.of(["name", "content", "source"], dict.fromkeys(map(tuple, rows)))
    return Report([table, Paragraph("\n" + textwrap.fill(f"{PREFIX}NAME is one of: {', '.join(NAMES)}.", 100))])


def download(given: str) -> Report:
    """`given` names a set, or a family of them."""
    available = [name for name, entry in BUILT_IN.items() if entry.files]
    chosen = [name for name in available if given in (name, name.partition("/")[0], name.partition("/")[0] + "/*")]
    if not chosen:
        raise RebalanceError(f"'{given}' has no download. {did_you_mean(given, available)}")
    blocks = []
    for name in chosen:
        tasks = tuple(BUILT_IN[name].default_tasks()) or ("earn",)  # Reuters needs a topic, and any will do
        rows, columns = BUILT_IN[name].load(Source(name, Task("all", tasks))).x.shape
        blocks.append(Paragraph(f"{name} is ready: {rows:,} rows, {columns:,} columns"))
    return Report(blocks)


def import_ahr(source: Path | ahr_import.AhrFiles, most_frequent: float, notes: Notes, *, overwrite: bool) -> Report:
    """`source` is a finished matrix, or the files to build one from."""
    if imported_path().exists() and not overwrite:
        raise RebalanceError(f"{imported_path()} holds an earlier import. Use --overwrite to replace it.")
    corpus, steps = (
        (ahr_import.from_matrix(source), [])
        if isinstance(source, Path)
        else ahr_import.from_files(source, most_frequent)
    )
    notes.add("remark", *steps)
    with Output(imported_path(), "data", overwrite).open() as stream:
        corpus.write(stream)
    counts = dict(zip(corpus.classes, corpus.membership.sum(axis=0).tolist(), strict=True))
    rows = [[label, str(counts.get(label, 0)), str(size)] for label, size in CLASS_SIZES.items()]
    if any(imported != published for _, imported, published in rows):
        notes.add(
            "warning", "The class counts differ from the published ones. Check that both label files are included."
        )
    table = TableBlock.of(["", "imported", "published"], [*rows, ["features", str(corpus.x.shape[1]), str(FEATURES)]])
    return Report([table, Paragraph(f"Saved as {imported_path()}. Specs that name `ahr` now use it.")], {}, notes)
