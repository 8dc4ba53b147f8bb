"""Giving receipts to our own files in a result folder that has none.

Such a folder is from a release before receipts, or has lost its hidden files on the way, as in a git clone.
"""

import glob
import re
from collections.abc import Collection, Iterator
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from rebalance.core.outputs import Output
from rebalance.core.seeds import digest

# How each file of these names begins, in every version of the format.
SIGNATURES = {
    "fits.sqlite": re.compile(rb"CREATE TABLE fits \(id TEXT PRIMARY KEY"),
    "manifest.json": re.compile(rb'^\{\s*("format": "rebalance-results"|"format_version": \d)'),
}
SPEC_STAMP = re.compile(r"# Written by `rebalance advise`\..* (\w{8})")


class OwnNames(NamedTuple):
    """The names under which a study may have written files."""

    certain: Collection[str]  # such a file may be deleted
    likely: Collection[str]  # such a file may only be written again
    figure_stems: Collection[str] | None  # None if they are unknown


def looks_like_results(folder: Path) -> bool:
    for name, signature in SIGNATURES.items():
        with suppress(OSError), (folder / name).open("rb") as stream:
            if signature.search(stream.read(8192)):
                return True
    return False


def give_receipts(folder: Path, names: OwnNames) -> None:
    specs = [(Output(path, "spec"), True) for path in folder.glob("*.yaml") if _is_unedited_spec(path)]
    results = [(Output(path, "results"), deletable) for path, deletable in _results(folder, names)]
    for output, deletable in (*specs, *results):
        if output.path.is_file() and not output.path.is_symlink():
            output.adopt(deletable=deletable)


def _results(folder: Path, names: OwnNames) -> Iterator[tuple[Path, bool]]:
    """Each file that may be there, and whether it is so surely ours that it can be deleted."""
    yield from ((folder / name, True) for name in names.certain)
    yield from ((folder / name, False) for name in names.likely)
    if names.figure_stems is None:
        yield from ((path, False) for path in folder.iterdir() if _is_drawn_like_ours(path))
        return
    pages = ("", "-[2-9]", "-[1-9][0-9]")
    for pattern in (f"{glob.escape(Path(stem).name)}{page}.*" for stem in names.figure_stems for page in pages):
        for path in filter(_is_drawn_like_ours, folder.glob(pattern)):
            # A PNG file from a user's own script looks like ours, but ours were drawn together with a PDF file.
            yield path, path.suffix != ".png" or _is_drawn_like_ours(path.with_suffix(".pdf"))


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
