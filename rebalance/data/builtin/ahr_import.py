"""Building the AHR matrix from a user's KDD Cup 2002 files, given by role."""

import re
from collections import Counter
from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from scipy import sparse

from rebalance.core.errors import RebalanceError, counted, listed
from rebalance.data.builtin.ahr_simulated import CLASS_SIZES
from rebalance.data.cells.text import presence_matrix, stem_sets
from rebalance.data.corpus import Corpus
from rebalance.data.readers import read_table
from rebalance.data.readers.text_file import read_text
from rebalance.data.source import ReadOptions

PAIR = re.compile(r"""["']?([^\s,;"']+)["']?[\s,;]+(.*?)[\s,;]*""")
NUMBERED_CLASSES = {"-1": "nc", "0": "nc", "1": "control", "2": "change"}


@dataclass(frozen=True)
class AhrFiles:
    labels: Sequence[Path]
    links: Path | None
    abstracts: Path | None
    hierarchies: Mapping[str, Path]
    interactions: Path | None
    encoding: str = "utf-8"
    aliases: Path | None = None


def from_files(files: AhrFiles, most_frequent: float) -> tuple[Corpus, list[str]]:
    """A row per labelled gene, and a report of what each file gave."""
    classes = _gene_classes(files)
    features: dict[str, set[str]] = {gene: set() for gene in sorted(classes)}
    gene_of, report = _alias_table(files, classes)

    def named(name: str) -> str:
        return gene_of.get(name.upper(), name.upper())

    def add(path: Path, pairs: Sequence[tuple[str, Collection[str]]]) -> None:
        known = [(named(gene), terms) for gene, terms in pairs if named(gene) in features]
        if not known:
            raise RebalanceError(
                f"No line of {path} starts with a labelled gene. Check the file's role, or add --aliases."
            )
        for gene, terms in known:
            features[gene].update(terms)
        distinct = len(set().union(*(terms for _, terms in known)))
        report.append(
            f"{path.name}: {counted(distinct, 'feature')}, {len(pairs) - len(known):,} entries of unlabelled genes"
        )

    if files.links and files.abstracts:
        stems, unmatched = _gene_stems(files.links, files.abstracts, files.encoding, classes, named, most_frequent)
        add(files.links, list(stems.items()))
        report.append(f"{files.abstracts.name}: {counted(unmatched, 'linked abstract')} not found")
    for role, path in files.hierarchies.items():
        add(path, [(gene, _levels(role, entry)) for _, gene, entry in _pairs(path, files.encoding)])
    if files.interactions:
        pairs = [(a, re.split(r"[\s,;]+", b)[0]) for _, a, b in _pairs(files.interactions, files.encoding)]
        add(files.interactions, [(a, [f"partner:{named(b)}"]) for a, b in pairs + [p[::-1] for p in pairs]])
    if not any(features.values()):
        raise RebalanceError("The files give no feature. Add abstracts, a hierarchy or interactions.")
    return _corpus(presence_matrix(list(features.values()))[0], [classes[gene] for gene in features]), report


def from_matrix(path: Path) -> Corpus:
    """A LIBSVM file labelled nc, control and change, or 0, 1 and 2. Labels -1 and 1 give only `either`."""
    table = read_table(path, ReadOptions(format="libsvm"))
    labels = [re.sub(r"^\+|\.0+$", "", label).lower() for label in table.column(table.names[-1])]
    numbered = NUMBERED_CLASSES | {"1": "either"} if set(labels) <= {"-1", "0", "1"} else NUMBERED_CLASSES
    unknown = set(labels) - {*numbered, *CLASS_SIZES}
    if unknown:
        raise RebalanceError(
            f"{path} has the labels {listed(sorted(unknown))}. Use 0 (nc), 1 (control) and 2 (change)."
        )
    x = table.matrix if table.matrix[:, 0].nnz else table.matrix[:, 1:]
    return _corpus(x, [numbered.get(label, label) for label in labels])


def _corpus(x: sparse.csr_matrix, labels: Sequence[str]) -> Corpus:
    if "nc" not in labels or set(labels) == {"nc"}:
        raise RebalanceError("The labels hold one class. The data needs nc genes, and control or change genes.")
    rows = {name: np.array(labels) == name for name in CLASS_SIZES if name in labels}
    rows["either"] = ~rows["nc"]
    return Corpus(x, tuple(rows), np.column_stack(list(rows.values())))


def _pairs(path: Path, encoding: str) -> Iterator[tuple[int, str, str]]:
    """(line number, first word, the rest) of each line with both."""
    for number, line in enumerate(read_text(path, encoding).split("\n"), 1):
        match = PAIR.fullmatch(line.strip())
        if match and match[2] and not line.startswith("#"):
            yield number, match[1], match[2].strip("\"'")


def _gene_classes(files: AhrFiles) -> dict[str, str]:
    classes: dict[str, str] = {}
    for path in files.labels:
        for index, (number, gene, label) in enumerate(_pairs(path, files.encoding)):
            if label.lower() not in CLASS_SIZES:
                if index == 0 and not re.search(r"\d", gene):
                    continue  # a header, since gene names have digits
                raise RebalanceError(f"{path}, line {number}: '{label}' is not nc, control or change.")
            if classes.setdefault(gene.upper(), label.lower()) != label.lower():
                raise RebalanceError(f"{path}, line {number}: {gene} is already labelled {classes[gene.upper()]}.")
    if not classes:
        raise RebalanceError(f"{listed(files.labels)}: expected lines of a gene and its class.")
    return classes


def _alias_table(files: AhrFiles, labelled: Collection[str]) -> tuple[dict[str, str], list[str]]:
    """Each alias's gene, and a line for the report. An alias of several genes is left out, never guessed."""
    if files.aliases is None:
        return {}, []
    genes_of: dict[str, set[str]] = {}
    for _, first, rest in _pairs(files.aliases, files.encoding):
        names = [name.strip("\"'").upper() for name in (first, *re.split(r"[\s,;|]+", rest)) if name]
        gene = next((name for name in names if name in labelled), names[0])
        for name in names:
            genes_of.setdefault(name, set()).add(gene)
    table = {name: min(genes) for name, genes in genes_of.items() if len(genes) == 1 and name not in labelled}
    if set(table.values()).isdisjoint(labelled):
        raise RebalanceError(f"No line of {files.aliases} holds a labelled gene and an alias. Check the file's role.")
    shared = sum(len(genes) > 1 and name not in labelled for name, genes in genes_of.items())
    return table, [f"{files.aliases.name}: {len(table):,} names known, and {shared:,} left out that name several genes"]


def _levels(role: str, entry: str) -> list[str]:
    """A feature per level. Each keeps the levels before it, since one name can occur in two branches."""
    levels = [level.strip().lower() for level in entry.split("|") if level.strip()]
    return [f"{role}:{'|'.join(levels[:depth])}" for depth in range(1, len(levels) + 1)]


def _gene_stems(
    links: Path,
    abstracts: Path,
    encoding: str,
    genes: Collection[str],
    named: Callable[[str], str],
    most_frequent: float,
) -> tuple[dict[str, set[str]], int]:
    """Each gene's stems, less those of one gene only or of more than `most_frequent` of all genes."""
    if abstracts.is_dir():
        texts = {path.stem: read_text(path, encoding) for path in abstracts.rglob("[!.]*") if path.is_file()}
    else:
        texts = {key: text for _, key, text in _pairs(abstracts, encoding)}
    stems_of = dict(zip(texts, stem_sets(texts.values()), strict=True))
    stems: dict[str, set[str]] = {}
    wanted = set()
    for _, gene, keys in _pairs(links, encoding):
        for key in re.split(r"[\s,;]+", keys) if named(gene) in genes else []:
            wanted.add(Path(key).stem)
            stems.setdefault(named(gene), set()).update(stems_of.get(Path(key).stem, ()))
    if wanted and not wanted & stems_of.keys():
        raise RebalanceError(f"{abstracts} holds none of the abstracts that {links} names, such as {min(wanted)}.")
    use = Counter(stem for found in stems.values() for stem in found)
    kept = {stem for stem, count in use.items() if 1 < count <= most_frequent * len(genes)}
    return {gene: found & kept for gene, found in stems.items()}, len(wanted - stems_of.keys())
