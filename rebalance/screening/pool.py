"""Reading the pool and the known rows, from one file or two, into one matrix."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np
from scipy import sparse

from rebalance.core.arrays import Indices, canonical_csr, column_counts, row_hashes
from rebalance.core.errors import RebalanceError, counted, listed
from rebalance.data.cells.text import CHARACTERS, COUNTS, WORDS
from rebalance.data.checks.outliers import outlier_warning
from rebalance.data.columns.roles import group_names
from rebalance.data.dataset import Dataset
from rebalance.data.layout import Layout, options_like, whole_like
from rebalance.data.loading import Loader
from rebalance.data.readers.table import Table
from rebalance.data.source import ReadOptions, Source
from rebalance.data.user_file import UserFile
from rebalance.screening import second_file
from rebalance.screening.known import (
    NEGATIVE,
    OF_RANKING,
    OF_REVIEW,
    POSITIVE,
    UNKNOWN,
    Vocabulary,
    label_notes,
    row_states,
)
from rebalance.screening.sources import SourceFile, joined, source_files
from rebalance.screening.word_counts import WordCounts
from rebalance.spec.open_file import open_file


@dataclass(frozen=True)
class PoolRequest:
    file: Path
    like: Path | None
    reading: Mapping[str, Any]  # a spec's `dataset` keys
    pool_labels: Sequence[str] = ()
    terms: str | None = None
    is_screening: bool = False  # labels come only from a named `target`, and there need be no positive yet
    is_simulated: bool = False  # every row has a label, which only `file_states` keeps, and all rows are the pool
    more_files: Sequence[Path] = ()  # whose rows follow those of `file`

    @property
    def files(self) -> list[Path]:
        return [self.file, *self.more_files]

    @property
    def vocabulary(self) -> Vocabulary:
        return OF_REVIEW if self.is_screening or self.is_simulated else OF_RANKING


@dataclass(frozen=True)
class Pool:
    """`x` holds the known positives, then the known negatives, then the pool's rows in their file's order."""

    x: sparse.csr_matrix
    states: Indices
    groups: list[str] | None  # of the known positives
    layout: Layout
    options: ReadOptions
    table: Table  # the pool's rows alone
    file_table: Table  # all rows of the pool's file
    file_states: Indices  # of those rows
    sources: list[SourceFile]  # the files that those rows come from
    text_length: int
    facts: list[str]
    warnings: list[str]
    words: WordCounts | None = None  # if there is free text
    terms: str | None = None  # as the user asked

    def count(self, state: int) -> int:
        return int(np.count_nonzero(self.states == state))

    @cached_property
    def dataset(self) -> Dataset:
        return Dataset(self.table.path.name, "", self.x, self.states == POSITIVE, self.layout.fields)


def read_pool(request: PoolRequest, terms: str, loader: Loader) -> Pool:
    pool = _with_ngrams(request, loader) if terms == CHARACTERS else _of_words(request, loader)
    return replace(pool, warnings=[*pool.warnings, *_pool_warnings(pool, request)], terms=request.terms)


def _of_words(request: PoolRequest, loader: Loader) -> Pool:
    """The text is cut into words once, which gives both their counts and their presence."""
    pool = _read(request, COUNTS, loader)
    counts, is_term = pool.x, pool.dataset.is_term
    fields = tuple(field.without_counts() for field in pool.layout.fields)
    pool = replace(pool, layout=replace(pool.layout, fields=fields), options=replace(pool.options, terms=WORDS))
    if not is_term.any():
        return pool
    values = np.where(is_term[counts.indices], 1, counts.data)
    x = sparse.csr_matrix((values, counts.indices, counts.indptr), counts.shape)
    return replace(pool, x=x, words=WordCounts.of(counts, fields))


def _with_ngrams(request: PoolRequest, loader: Loader) -> Pool:
    """Words are counted only if they may be chosen. For a search, their presence is enough."""
    pool = _read(request, CHARACTERS, loader)
    if not pool.dataset.is_term.any():
        return pool
    counts = pool.x
    if request.terms is None:
        of_words = _read(request, COUNTS, loader).x
        columns = np.flatnonzero(~pool.dataset.is_ngram)[of_words.indices]
        counts = sparse.csr_matrix((of_words.data, columns, of_words.indptr), pool.x.shape)
    return replace(pool, words=WordCounts.of(counts, pool.layout.fields))


def _read(request: PoolRequest, terms: str, loader: Loader) -> Pool:
    if unusable := sorted(request.reading.keys() & {"unlabelled", "labels"}):
        raise RebalanceError(
            f"`{unusable[0]}` does not apply to `rank`, which ranks the unlabelled rows of one column."
        )
    source = open_file(request.file, request.reading, loader=loader).source.with_terms(terms)
    options, has_like, say = source.options, request.like is not None, request.vocabulary
    has_labels = options.target is not None or not (has_like or request.is_screening)
    if not has_labels and (source.task or request.pool_labels):
        raise RebalanceError(f"{request.file} has labels only if `target` names their column. Name it.")
    file, sources = _opened(request, source, loader, has_labels=has_labels)
    if has_labels and file.labels.target is None:
        raise RebalanceError(f"{request.file} has several label columns. Name one with `target`.")
    states, positive_labels = row_states(file.labels, source.task, request.pool_labels, say, has_like=has_like)
    file_states = states
    if request.is_simulated:
        _require_all_labels(file, states)
        states = np.full_like(states, UNKNOWN)
    else:
        _require_pool_and_positives(file, states, request)
    name = file.table.path.name if request.more_files else request.file.name
    facts, warnings = [*file.facts], [*file.table.warnings, *file.warnings, *outlier_warning(file)]
    if positive_labels and not source.task:
        place = f"{name}: in column '{file.labels.target}'"
        facts.append(f"{place}, these labels count as {say.positive}: {listed(positive_labels)}.")
    facts += label_notes(file.labels, file_states, request.pool_labels, say)
    like = loader.table(request.like, options_like(options, file.layout)) if request.like else None
    if like:
        of_like = second_file.like_states(like, source, request.pool_labels, say)
        if request.is_screening:
            of_like, states = second_file.moved_to_copies(like, of_like, file, states)
            file_states = states
        like = second_file.with_headers_of(file.table, like, fills_gaps=request.is_screening)
    is_pool = states == UNKNOWN
    lacking = second_file.lacking_columns(like, file.layout) if like else []
    if like and lacking:
        warnings.append(f"{like.path.name} lacks these columns, so they are left out: {listed(lacking)}.")
    layout, x = _without(file.layout, file.x, lacking, request)

    tables, blocks, all_states = [file.table], [x], [states]
    if like:
        like, like_x = whole_like(like, options, layout)
        warnings += [*like.warnings, *second_file.label_warnings(like, file, say)]
        tables.insert(0, like)
        blocks.insert(0, like_x)
        all_states.insert(0, of_like)
    x, states = sparse.vstack(blocks, format="csr"), np.concatenate(all_states)
    # A row of the second file without a label is no part of the pool.
    is_ranked = np.append(np.zeros(len(states) - len(is_pool), bool), is_pool)
    order = np.concatenate([np.flatnonzero(rows) for rows in (states == POSITIVE, states == NEGATIVE, is_ranked)])
    if like and not (states == POSITIVE).any():
        raise RebalanceError(f"Neither {name} nor {request.like} has a {say.row} that is labelled as {say.positive}.")
    return Pool(
        _within_pool_columns(x[order], is_ranked[order]),
        states[order],
        _groups(tables, options, states),
        layout,
        replace(options, ids=file.ids),
        file.table.where(is_pool),
        file.table,
        file_states,
        sources,
        file.text_length(),
        facts,
        warnings,
    )


def _opened(
    request: PoolRequest, source: Source, loader: Loader, *, has_labels: bool
) -> tuple[UserFile, list[SourceFile]]:
    if not request.more_files:
        file = loader.user_file(source, has_labels=has_labels)
        return file, source_files([file.table])
    paths = [open_file(path, request.reading, loader=loader).source.path or path for path in request.files]
    sources = source_files([loader.table(path, source.options) for path in paths])
    table = joined(sources)
    return UserFile(table.path, None, source.options, lambda *_: table, has_labels=has_labels), sources


def _require_all_labels(file: UserFile, states: Indices) -> None:
    if file.labels.target is None:
        raise RebalanceError(f"A simulation needs the labels of {file.table.path}. Name their column with `target`.")
    if len(blank := np.flatnonzero(states == UNKNOWN)):
        raise RebalanceError(
            f"{file.table.path}: column '{file.labels.target}' has no label in {counted(len(blank), 'record')}, first "
            f"in {file.table.unit} {file.table.lines[blank[0]]}. A simulation needs every label. Label or remove them."
        )


def _require_pool_and_positives(file: UserFile, states: Indices, request: PoolRequest) -> None:
    place, row = f"{file.table.path}: column '{file.labels.target}'", request.vocabulary.row
    if not (states == UNKNOWN).any():
        instead = "replay them with `simulate` and no `log`" if request.is_screening else "use `rebalance advise`"
        raise RebalanceError(
            f"{place} has a label in every {row}, which leaves none to put in order. Leave the labels blank that you "
            "do not know; or, if a label such as 0 means that, name it with `pool`. If that is the wrong column, set "
            f"`target`. If all labels are known, {instead}."
        )
    if not (request.like or request.is_screening or (states == POSITIVE).any()):
        raise RebalanceError(
            f"{place} has no positive row. Label at least one, name their label with `positive`, "
            "or give a file of them with `like`."
        )


def _without(
    layout: Layout, x: sparse.csr_matrix, names: Sequence[str], request: PoolRequest
) -> tuple[Layout, sparse.csr_matrix]:
    if not names:
        return layout, x
    is_kept = np.repeat([f.name not in names for f in layout.fields], [f.width for f in layout.fields])
    if not is_kept.any():
        raise RebalanceError(
            f"{request.file} has no column to rank by: {listed(names)} are not in {request.like}. Check its header."
        )
    return replace(layout, fields=tuple(f for f in layout.fields if f.name not in names)), x[:, is_kept]


def _groups(tables: Sequence[Table], options: ReadOptions, states: Indices) -> list[str] | None:
    if options.group is None:
        return None
    names = [name for table in tables for name in group_names(table, table.require(options.group, "group"))]
    return [names[row].casefold() for row in np.flatnonzero(states == POSITIVE)]


def _within_pool_columns(x: sparse.csr_matrix, is_pool: np.ndarray) -> sparse.csr_matrix:
    """Without the words and categories that only known rows have.

    Those can move no row of the pool, and a second file's are never read. So one file and two give the same order.
    """
    x.data[(column_counts(x[is_pool]) == 0)[x.indices]] = 0
    return canonical_csr(x)


def _pool_warnings(pool: Pool, request: PoolRequest) -> Iterator[str]:
    positives, is_pool = pool.x[pool.states == POSITIVE], pool.states == UNKNOWN
    known, rest = f"known {request.vocabulary.positive} {request.vocabulary.row}s", request.vocabulary.pool
    is_text = [bool(field.terms) for field in pool.layout.fields]
    if all(is_text) and (empty := int(np.count_nonzero(np.diff(positives.indptr) == 0))):
        if empty == positives.shape[0]:
            raise RebalanceError(
                f"The {known} have no word or feature in common with {rest}, so nothing can be ranked. "
                "Check that their cells are filled in; for short texts, try `terms: characters`."
            )
        yield f"{empty:,} of the {known} have no word or feature in common with {rest}, and are of no help."
    if any(is_text) and not request.is_screening:  # a review sets duplicates aside itself
        hashes = row_hashes(pool.x)
        of_positives = hashes[pool.states == POSITIVE][np.diff(positives.indptr) > 0]
        if copies := int(np.isin(hashes[is_pool], of_positives).sum()):
            yield f"The pool holds {counted(copies, 'row')} with the same words as a known positive."
