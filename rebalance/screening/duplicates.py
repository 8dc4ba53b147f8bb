"""Records that stand for the same publication. A hidden paper is lost, so only a certain duplicate is hidden:

1. it has the same title;
2. it has the same DOI, or PMID, or abstract, or first author, volume and first page;
3. and nothing differs in DOI, PMID, first author, year, volume, first page, or much in the abstract.
"""

import re
import unicodedata
from collections import defaultdict
from collections.abc import Collection, Iterator
from typing import NamedTuple

import numpy as np
import pyarrow.compute as pc

from rebalance.core.arrays import Indices, row_hashes
from rebalance.data.cells.missing import is_missing
from rebalance.data.cells.text import word_count, words
from rebalance.data.columns.references import reference_fields
from rebalance.data.readers.authors import authors_in
from rebalance.data.readers.reference_fields import doi_in, named_fields, pmid_in, year_in
from rebalance.data.readers.table import Table, as_text

FEWEST_TITLE_WORDS, FEWEST_ABSTRACT_WORDS = 4, 12  # fewer may be "Book review" or "No abstract is available"
SHARED_WORDS = 0.8  # of the shorter abstract, since vendors add headings and notices of copyright
MOST_COMPARED = 20  # bounds the work where hundreds of records share a title
# Signs such as those of HER2+ and C# stay, since they can be all that tells two titles apart.
TITLE_WORD = re.compile(r"[^\s!-\"$-*,-/:-@\[-`{-~\u2010-\u2027\u3001\u3002]+")
MARKUP = re.compile(r"</?(?:i|b|em|sub|sup|inf)>|[\u0300-\u036f]")


class _Reference(NamedTuple):
    title: str
    abstract: str
    doi: str
    pmid: str
    authors: str  # the first one's surname
    year: str
    volume: str
    pages: str  # the first one


def originals(table: Table) -> Indices:
    """For each row, the position of the row that is shown for it. That is its own, unless it is a duplicate."""
    if not reference_fields(table):
        return _first_equal_rows(table)
    references, shown = _references(table), np.arange(len(table.lines))
    filled = np.sum([_is_filled(table, name) for name in table.cells], axis=0)
    for members in _sets(references):
        shown[members] = max(members, key=lambda row: (bool(references[row].abstract), filled[row]))
    return shown


def likely_twins(table: Table, shown: Indices) -> dict[int, list[list[int]]]:
    """For each shown row that may have a duplicate, the groups of shown rows that have a telling field in common."""
    sharing = defaultdict[tuple[str, ...], set[int]](set)
    for row, it in enumerate(_references(table) if reference_fields(table) else ()):
        long_title = it.title if word_count(it.title) >= FEWEST_TITLE_WORDS else ""
        for key in ((long_title,), (it.title, it.authors), (it.doi, it.authors), (it.pmid,), (it.abstract,)):
            if all(key):
                sharing[key].add(int(shown[row]))
    twins = defaultdict(list)
    for group in (sorted(rows) for rows in sharing.values() if len(rows) > 1):
        for row in group:
            twins[row].append(group)
    return dict(twins)


def copies_in(table: Table, other: Table, text_columns: Collection[str], target: str | None) -> Indices:
    """For each row of `other`, the position of a row of `table` that is the same record, or else -1."""
    if reference_fields(table):
        return np.fromiter(_named_rows(_references(table), _references(other)), np.intp)
    found = np.full(len(other.lines), -1)
    names = [name for name in table.cells if name != target and not table.nameless]
    shared = [name for name in names if other.find(name)]
    # Different records can agree in a few numbers or categories.
    is_whole = shared == names and list(table.matrix_positions) == list(other.matrix_positions)
    if is_whole or set(shared) & set(text_columns):
        position_of = {key: row for row, key in enumerate(_keys(table, shared, with_matrix=is_whole)) if any(key)}
        for row, key in enumerate(_keys(other, shared, with_matrix=is_whole)):
            found[row] = position_of.get(key, -1)
    return found


def _keys(table: Table, names: list[str], *, with_matrix: bool) -> Iterator[tuple[object, ...]]:
    hashes = [row_hashes(table.matrix).tolist()] if with_matrix and table.matrix is not None else []
    return zip(*hashes, *(as_text(table.column(table.require(name, "like"))) for name in names), strict=True)


def _first_equal_rows(table: Table) -> Indices:
    codes = [row_hashes(table.matrix).astype(np.int64)] if table.matrix is not None else []
    codes += [table.distinct(name)[1] for name in table.cells]
    _, first, which = np.unique(np.column_stack(codes), axis=0, return_index=True, return_inverse=True)
    return first[which.ravel()]


def _is_filled(table: Table, name: str) -> np.ndarray:
    if table.is_text(name):
        return np.asarray(pc.binary_length(table.text(name)).fill_null(0)) > 0
    return ~np.isnan(table.column(name))


def _plain(text: str) -> str:
    if not text.isascii() or "<" in text:
        text = MARKUP.sub("", unicodedata.normalize("NFKD", text))
    return " ".join(TITLE_WORD.findall(text.casefold()))


def _references(table: Table) -> list[_Reference]:
    fields, blank = named_fields(table.names), [""] * len(table.lines)
    columns = [table.as_written(fields[key][0]) if key in fields else blank for key in _Reference._fields]
    return [
        _Reference(
            _plain(title),
            " ".join(abstract.casefold().split()) if word_count(abstract[:200]) >= FEWEST_ABSTRACT_WORDS else "",
            doi_in(doi).casefold(),
            pmid_in(pmid),
            "" if is_missing(authors) else _plain("".join(authors_in(authors)[:1]).partition(",")[0]),
            year_in(year),
            *("".join(re.findall(r"\d+", cell)[:1]) for cell in numbers),
        )
        for title, abstract, doi, pmid, authors, year, *numbers in zip(*columns, strict=True)
    ]


def _sets(references: list[_Reference]) -> list[list[int]]:
    """Each member of a set is a certain duplicate of every other, so no chain of matches can join two papers."""
    of_title = defaultdict[str, list[list[int]]](list)
    for row, reference in enumerate(references):
        sets = of_title[reference.title]
        for members in sets[-MOST_COMPARED:]:
            if all(_are_same(reference, other) for other in {references[member] for member in members}):
                members.append(row)
                break
        else:
            sets.append([row])
    return [members for title, sets in of_title.items() for members in sets if title and len(members) > 1]


def _named_rows(references: list[_Reference], known: list[_Reference]) -> Iterator[int]:
    """A user may name a known paper by its title or an identifier alone. That is enough if only one paper fits."""
    rows_of = defaultdict(list)
    for row, it in enumerate(references):
        for key in {it.title, it.doi, it.pmid} - {""}:
            rows_of[key].append(row)
    for it in known:
        rows = [row for row in rows_of[it.title or it.pmid or it.doi] if _agree(it, references[row])]
        is_telling = not it.title or word_count(it.title) >= FEWEST_TITLE_WORDS
        if not (is_telling and all(_are_same(references[rows[0]], references[row]) for row in rows[1:])):
            rows = [row for row in rows if it.title and _are_same(it, references[row])]
        yield rows[0] if rows else -1


def _are_same(one: _Reference, other: _Reference) -> bool:
    same = {field for field, a, b in zip(_Reference._fields, one, other, strict=True) if a and a == b}
    return bool(same & {"doi", "pmid", "abstract"} or same >= {"authors", "volume", "pages"}) and _agree(one, other)


def _agree(one: _Reference, other: _Reference) -> bool:
    if any(a and b and a != b for a, b in zip(one._replace(abstract=""), other, strict=True)):
        return False
    first, second = set(words(one.abstract)), set(words(other.abstract))
    return len(first & second) >= SHARED_WORDS * min(len(first), len(second))
