"""Published screens of yeast deletion strains, with features of the kind that the AHR task had.

Screens and descriptions come from YeastPhenome (the descriptions are SGD's), and interactions from STRING v11.0.
"""

import csv
import hashlib
from collections import Counter
from contextlib import suppress
from dataclasses import dataclass
from functools import cache, lru_cache
from pathlib import Path

import numpy as np
from scipy import sparse

from rebalance.core.arrays import Mask
from rebalance.core.errors import RebalanceError, did_you_mean
from rebalance.core.files import cache_folder
from rebalance.data.cells.text import presence_matrix, stem_sets
from rebalance.data.corpus import Corpus
from rebalance.data.dataset import Dataset
from rebalance.data.downloads import Remote, fetch
from rebalance.data.readers.text_file import read_text
from rebalance.data.source import Source

FOLDER = "yeast"
PHENOME = "https://raw.githubusercontent.com/yeastphenome/yp-data/6f3294266bb932c01d64364bfec4e3d0e24c721d"
GENES = Remote(
    f"{PHENOME}/Utils/yp_consensus_tested_20200901.txt",
    "26c97d78d399f9bf33971c41987d015e81e04a3dcc179cae20005fc9efa6e3e7",
    FOLDER,
)
DESCRIPTIONS = Remote(
    f"{PHENOME}/Utils/yp_sgd_features.txt", "e81d49e4823574e4c8363f93c534a04690c1713b7267b7b95d82cd050ffa16da", FOLDER
)
INTERACTIONS = Remote(
    "https://stringdb-downloads.org/download/protein.actions.v11.0/4932.protein.actions.v11.0.txt.gz", None, FOLDER
)
LEAST_SCORE = 400  # STRING's medium confidence
COLUMNS, ENTRIES = 7907, 153_377  # the matrix's counts, which stand in for the hash that STRING's file lacks
RECIPE_VERSION = 1  # part of the cached matrix's name
WARNING = (
    "yeast: the genes' annotations are newer than the screens and may describe their findings, "
    "so absolute scores are optimistic."
)


@dataclass(frozen=True)
class Screen:
    file: Remote
    column: int  # from 1, the gene's column included


@cache
def screens() -> dict[str, Screen]:
    """From each paper up to 2006 that has a list of 1 to 3% hits, the first such list."""
    found = {}
    for row in csv.DictReader(Path(__file__).with_name("yeast_screens.csv").read_text("utf-8").splitlines()):
        address = f"{PHENOME}/Datasets/{row['pmid']}/{row['screen']}_value.txt"
        found[row["screen"]] = Screen(Remote(address, row["sha256"], f"{FOLDER}/screens"), int(row["column"]))
    return found


def load(source: Source) -> Dataset:
    assert source.task is not None
    for name in source.task.members:
        if name not in screens():
            raise RebalanceError(f"yeast has no screen '{name}'. {did_you_mean(name, screens())}")
    genes, x = _genes_and_features(fetch(GENES))
    positive = np.any(
        [hits(fetch(screens()[name].file), screens()[name].column, genes) for name in source.task.members], axis=0
    )
    return Dataset(source.name, source.task.name, x, positive)


def _rows(path: Path, delimiter: str) -> list[list[str]]:
    return [line.split(delimiter) for line in read_text(path, "utf-8").split("\n") if line]


def hits(screen: Path, column: int, genes: list[str]) -> Mask:
    """A gene is a hit if its value is not 0. One that was not tested is a negative."""
    found = {cells[0] for cells in _rows(screen, "\t")[1:] if float(cells[column - 1] or 0) != 0}
    return np.array([gene in found for gene in genes])


@lru_cache(maxsize=1)
def _genes_and_features(gene_list: Path) -> tuple[list[str], sparse.csr_matrix]:
    genes, interactions = [cells[1] for cells in _rows(gene_list, ",")], fetch(INTERACTIONS)
    cached = cache_folder() / f"yeast-{RECIPE_VERSION}-{hashlib.sha256(interactions.read_bytes()).hexdigest()[:16]}.npz"
    with suppress(RebalanceError):
        return genes, Corpus.load(cached).x
    x = features(genes, fetch(DESCRIPTIONS), interactions)
    if (x.shape[1], x.nnz) != (COLUMNS, ENTRIES):
        raise RebalanceError(
            f"{interactions} gives {x.shape[1]:,} features and {x.nnz:,} entries, not {COLUMNS:,} and {ENTRIES:,}. "
            f"Replace it with {INTERACTIONS.url}"
        )
    with suppress(RebalanceError):  # an unwritable cache only costs time
        Corpus(x, (), np.zeros((len(genes), 0), bool)).save(cached)
    return genes, x


def features(genes: list[str], descriptions: Path, interactions: Path) -> sparse.csr_matrix:
    """The stems of a gene's description, less those of one gene or of over half, and its binding partners."""
    header, *rows = _rows(descriptions, "\t")
    text_of = {cells[header.index("systematic_name")]: cells[header.index("description")] for cells in rows}
    stems = stem_sets(text_of.get(gene, "") for gene in genes)
    use = Counter(stem for of_gene in stems for stem in of_gene)
    terms = {
        gene: {stem for stem in of_gene if 1 < use[stem] <= len(genes) / 2}
        for gene, of_gene in zip(genes, stems, strict=True)
    }
    for cells in _rows(interactions, "\t")[1:]:
        if cells[2:3] == ["binding"] and cells[-1].isdecimal() and int(cells[-1]) >= LEAST_SCORE:
            first, second = (name.partition(".")[2] for name in cells[:2])  # after the species' number
            for gene, partner in ((first, second), (second, first)):
                terms.get(gene, set()).add(f"partner:{partner}")
    return presence_matrix(list(terms.values()))[0]
