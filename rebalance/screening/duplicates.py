"""Records that stand for the same publication.

A false merge hides a record from the reviewer, while a missed one only costs a key. So every doubt keeps two apart.
"""

import re
import unicodedata
from collections import defaultdict
from collections.abc import Collection, Iterator
from dataclasses import dataclass
from functools import cached_property
from math import ceil

import numpy as np
import pyarrow.compute as pc

from rebalance.core.arrays import Indices, row_hashes
from rebalance.data.cells.missing import is_missing
from rebalance.data.cells.text import word_count, words
from rebalance.data.columns.references import reference_fields
from rebalance.data.readers.reference_fields import doi_in, named_fields, year_in
from rebalance.data.readers.table import Table, as_text

FEWEST_TITLE_WORDS, FEWEST_ABSTRACT_WORDS = 4, 10
SAME_ABSTRACT, RELATED_TITLE = 0.8, 0.8  # the share of the shorter one's words that both have
SHORT_ABSTRACT = 120  # characters
SPACED = {code: " " for code in range(128) if not chr(code).isalnum()}
MOST_COMPARED = 10  # bounds the work where hundreds of records share a DOI or a title
GENERIC_TITLE = re.compile(
    r"(?:(?:an?|the|to|from|of|for|in|on|and|this|our|by|no|not|s|\d+|authors?|editors?|editorials?|guest|chief|letters?"
    r"|reply|replies|responses?|respond|comments?|commentary|correspondence|erratum|errata|corrigendum|corrections?"
    r"|introduction|preface|foreword|special|issue|section|book|reviews?|reviewers?|news|notes?|message|president"
    r"|chairs?|general|program|table|contents|front|back|matter|index|title|available|untitled|abstracts?|poster|oral"
    r"|presentations?|sessions?|annual|meeting|proceedings|conference|report|case|highlights|month|week|brief)\b ?)*"
)
NO_ABSTRACT = re.compile(
    r"\b(no|without|missing) abstract|not? (\w+ ){0,2}(available|provided)|unavailable", re.IGNORECASE
)
# Signs such as those of HER2+ and C# stay, since they can be all that tells two titles apart.
TITLE_WORD = re.compile(r"[^\s!-\"$-*,-/:-@\[-`{-~\u2010-\u2027\u3001\u3002]+")
MARKUP = re.compile(r"</?(?:i|b|em|sub|sup|inf)>|[\u0300-\u036f]")
COMPARED = ("title", "abstract", "doi", "pmid", "year", "authors", "volume", "pages")


@dataclass
class _Reference:
    cells: dict[str, str]
    title: str
    doi: str
    pmid: str

    @cached_property
    def abstract(self) -> str:
        text = self.cells["abstract"].strip()
        return "" if len(text) < SHORT_ABSTRACT and (is_missing(text) or NO_ABSTRACT.search(text)) else text

    @cached_property
    def abstract_words(self) -> frozenset[str]:
        plain = self.abstract.casefold().translate(SPACED) if self.abstract.isascii() else _plain(self.abstract)
        return frozenset(words(plain) if word_count(plain) > len(parts := plain.split()) else parts)

    @cached_property
    def authors(self) -> frozenset[str]:
        text = _plain(self.cells["authors"])
        return frozenset(() if is_missing(self.cells["authors"]) else words(text)) - {"and", "et", "al"}

    @property
    def has_telling_title(self) -> bool:
        return word_count(self.title) >= FEWEST_TITLE_WORDS and not GENERIC_TITLE.fullmatch(self.title)

    def number(self, field: str) -> int | None:
        found = self.cells[field] and re.search(
            r"\d{1,9}", year_in(self.cells[field]) if field == "year" else self.cells[field]
        )
        return int(found[0]) if found else None


def originals(table: Table) -> Indices:
    """For each row, the position of the row that is shown for it. That is its own, unless it is a duplicate."""
    if not reference_fields(table):
        return _first_equal_rows(table)
    references = _references(table)
    shown, sets = np.arange(len(references)), _sets(references)
    filled = np.sum([_is_filled(table, name) for name in table.cells], axis=0)
    for members in sets:
        fullness = {row: (ceil(len(references[row].abstract) / SHORT_ABSTRACT), filled[row]) for row in sorted(members)}
        shown[members] = max(fullness, key=fullness.__getitem__)
    return shown


def copies_in(table: Table, other: Table, text_columns: Collection[str], target: str | None) -> Indices:
    """For each row of `other`, the position of a row of `table` that is the same record, or else -1."""
    rows, found = len(table.lines), np.full(len(other.lines), -1)
    if reference_fields(table):
        for members in _sets([*_references(table), *_references(other)]):
            if min(members) < rows:
                found[[row - rows for row in members if row >= rows]] = min(members)
        return found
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


def _references(table: Table) -> list[_Reference]:
    fields, blank = named_fields(table.names), [""] * len(table.lines)
    columns = [table.as_written(fields[key][0]) if key in fields else blank for key in COMPARED]
    return [_reference(dict(zip(COMPARED, cells, strict=True))) for cells in zip(*columns, strict=True)]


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


def _reference(cells: dict[str, str]) -> _Reference:
    pmid = cells["pmid"].strip().removesuffix(".0").lstrip("0")
    return _Reference(cells, _plain(cells["title"]), doi_in(cells["doi"]).casefold(), pmid if pmid.isdecimal() else "")


def _candidates(references: list[_Reference]) -> Iterator[list[int]]:
    """The rows that share a DOI, a PMID or a title. The surest come first."""
    for key in ("doi", "pmid", "title"):
        rows = defaultdict(list)
        for row, reference in enumerate(references):
            rows[getattr(reference, key)].append(row)
        yield from (sharing for value, sharing in rows.items() if value and len(sharing) > 1)


def _sets(references: list[_Reference]) -> list[list[int]]:
    """Two sets join only if no member contradicts another, so that a bare record can't link two different ones."""
    set_of: dict[int, list[int]] = {}
    for sharing in _candidates(references):
        seen: list[int] = []
        for row in sharing:
            own = set_of.setdefault(row, [row])
            for other in seen[-MOST_COMPARED:]:
                theirs = set_of[other]
                if theirs is own:
                    break
                pairs = ((references[a], references[b]) for a in own for b in theirs if (a, b) != (row, other))
                if _are_same(references[row], references[other]) and not any(_differ(*pair) for pair in pairs):
                    theirs += own
                    set_of |= dict.fromkeys(own, theirs)
                    break
            else:
                seen.append(row)
    return [members for row, members in set_of.items() if len(members) > 1 and row == members[0]]


def _overlap(one: frozenset[str], other: frozenset[str]) -> float:
    """The words that both have, as a share of those of the shorter. It is 1 if either has none."""
    return len(one & other) / min(len(one), len(other)) if one and other else 1


def _share_id(one: _Reference, other: _Reference) -> bool:
    return bool((one.doi and one.doi == other.doi) or (one.pmid and one.pmid == other.pmid))


def _abstracts_agree(one: _Reference, other: _Reference) -> bool:
    if one.abstract == other.abstract or not (one.abstract and other.abstract):
        return True
    return _overlap(one.abstract_words, other.abstract_words) >= SAME_ABSTRACT


def _share_abstract(one: _Reference, other: _Reference) -> bool:
    are_long = all(word_count(it.abstract[:SHORT_ABSTRACT]) >= FEWEST_ABSTRACT_WORDS for it in (one, other))
    return are_long and _abstracts_agree(one, other)


def _are_same(one: _Reference, other: _Reference) -> bool:
    is_known = _share_id(one, other) or one.has_telling_title or _share_abstract(one, other)
    return is_known and not _differ(one, other)


def _differ(one: _Reference, other: _Reference) -> bool:
    if (one.doi and other.doi and one.doi != other.doi) or (one.pmid and other.pmid and one.pmid != other.pmid):
        return True
    if _share_id(one, other):
        if (one.pmid and one.pmid == other.pmid) or (one.title == other.title and one.has_telling_title):
            return False
        # All abstracts of a conference supplement, and all letters on a page, can have one DOI.
        titles = _overlap(frozenset(one.title.split()), frozenset(other.title.split()))
        are_alike = titles >= RELATED_TITLE and _abstracts_agree(one, other)
        return not (_share_abstract(one, other) or (are_alike and _overlap(one.authors, other.authors) > 0))
    if not _abstracts_agree(one, other) or not _overlap(one.authors, other.authors):
        return True

    def distance(field: str) -> int:
        first, second = one.number(field), other.number(field)
        return 0 if first is None or second is None else abs(first - second)

    # A paper may be online in one year and in print in the next.
    years = distance("year")
    return years > 1 or (years == 1 and not _share_abstract(one, other)) or distance("volume") + distance("pages") > 0
