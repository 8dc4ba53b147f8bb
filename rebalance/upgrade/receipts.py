"""Recognising our own files in a result folder that has no receipts.

Such a folder is from a release before receipts, or has lost its hidden files on the way, as in a git clone.
"""

import glob
import re
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from rebalance.core.errors import RebalanceError
from rebalance.core.outputs import Output
from rebalance.core.seeds import digest
from rebalance.results import files, manifest, store
from rebalance.results.measures import all_columns

STORE_SIGNATURE = b"CREATE TABLE fits (id TEXT PRIMARY KEY"
MANIFEST_SIGNATURE = re.compile(rb'\{\s*("format": "rebalance-results"|"format_version": \d)')
SPEC_STAMP = re.compile(r"# Written by `rebalance advise`\..* (\w{8})")


def is_result_folder(folder: Path) -> bool:
    def start_of(name: str) -> bytes:
        with suppress(OSError), (folder / name).open("rb") as stream:
            return stream.read(8192)
        return b""

    return (
        _marker(folder).has_receipt
        or STORE_SIGNATURE in start_of(store.FILE_NAME)
        or bool(MANIFEST_SIGNATURE.match(start_of(manifest.FILE_NAME)))
    )


def _marker(folder: Path) -> Output:
    """The manifest's receipt says that all our files in the folder have one."""
    return Output(folder / manifest.FILE_NAME, "results")


def adopt_files(folder: Path) -> None:
    """Give our files in the folder their receipts, once."""
    if _marker(folder).has_receipt:
        return
    if is_result_folder(folder):
        for output, deletable in _our_files(folder):
            if output.path.is_file() and not output.path.is_symlink():
                output.adopt(deletable=deletable)
    _marker(folder).adopt()


def _our_files(folder: Path) -> Iterator[tuple[Output, bool]]:
    """Each file that may be there, and whether it is so surely ours that it can be deleted."""
    yield from ((Output(path, "spec"), True) for path in folder.glob("*.yaml") if _is_unedited_spec(path))
    tables = [files.RUNS, files.SUMMARY, files.CURVES, files.SCORES_FILE, files.MAPS]
    reported = [files.REPORT, files.COMPARISONS, files.RANKS, files.RANK_TESTS]
    tables += reported
    try:
        described = manifest.read_manifest(folder)
    except RebalanceError:
        # Without the manifest the figures' names are unknown, so a figure is replaced only if it is drawn again.
        tables += ["table.csv", "table.md", "table.tex", *(path.name for path in folder.glob("figure-*.csv"))]
        tables += [path.name for path in folder.iterdir() if _is_drawn_like_ours(path)]
        yield from ((Output(folder / name, "results"), False) for name in tables)
        return
    tables += map(files.figure_table, described.spec.get("diagnostics", []))
    tables += ["table.csv", "table.md", "table.tex"] if "table" in described.spec else []
    yield from ((Output(folder / name, "results"), True) for name in tables)
    # A user may have renamed a report in just this way, to keep it from an earlier release, so none is deleted.
    by_measure = (files.for_measure(name, c.name) for name in reported for c in all_columns(described.measures))
    yield from ((Output(folder / name, "results"), False) for name in by_measure)
    for path in filter(_is_drawn_like_ours, _named_like_figures(folder, described)):
        # A PNG file from a user's own script looks like ours, but ours were drawn together with a PDF file.
        yield Output(path, "results"), path.suffix != ".png" or _is_drawn_like_ours(path.with_suffix(".pdf"))


def _named_like_figures(folder: Path, described: manifest.Manifest) -> Iterator[Path]:
    stems = {
        *(described.name, f"{described.name}-map", *described.spec.get("diagnostics", [])),
        *(files.CRITICAL_DIFFERENCE, files.ROC_FIGURE, files.LIFT_FIGURE),
        *(files.RATIOS_FIGURE, files.PROBABILITIES_FIGURE),
        *(plot["name"] for plot in described.spec.get("plot", []) if plot.get("name")),
    }
    stems |= {f"{stem}-{files.file_stem(column.name)}" for stem in stems for column in all_columns(described.measures)}
    for stem in stems:
        for page in ("", "-[2-9]", "-[1-9][0-9]"):
            yield from folder.glob(f"{glob.escape(Path(stem).name)}{page}.*")


def _is_drawn_like_ours(path: Path) -> bool:
    """Whether it is a figure by matplotlib without a date, which matplotlib adds to PDF and SVG unless told not to."""
    if path.suffix not in (".png", ".pdf", ".svg") or not path.is_file():
        return False
    content = path.read_bytes()
    return b"Matplotlib" in content and not any(
        sign in content for sign in (b"/CreationDate", b"<dc:date", b"inkscape")
    )


def _is_unedited_spec(path: Path) -> bool:
    """Before receipts, the first line of a spec from `advise` held a hash of the rest."""
    first_line, _, body = path.read_text("utf-8", errors="replace").partition("\n")
    stamp = SPEC_STAMP.fullmatch(first_line)
    return bool(stamp and stamp[1] == digest(body)[:8])
