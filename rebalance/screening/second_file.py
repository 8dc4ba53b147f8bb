"""The file of known positives that `like` names, beside the pool's own file."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np

from rebalance.core.arrays import Indices
from rebalance.data.columns.labels import NO, Labels, label_key
from rebalance.data.columns.references import reference_columns, reference_fields
from rebalance.data.layout import Layout
from rebalance.data.readers.reference_fields import named_fields
from rebalance.data.readers.table import Table
from rebalance.data.source import Source
from rebalance.data.user_file import UserFile
from rebalance.screening.duplicates import copies_in
from rebalance.screening.known import NEGATIVE, POSITIVE, UNKNOWN, Vocabulary, row_states
from rebalance.screening.log import LABEL, ORDER, RECORD, ROW, SPELLINGS, START, STATES

TELLING_FIELDS = ("title", "abstract", "doi", "pmid")


def with_headers_of(table: Table, like: Table, *, fills_gaps: bool) -> Table:
    """References from another vendor, with their text also under the headers that `table` has.

    With `fills_gaps`, a text that they lack is blank. A review goes on learning, so it must not lose that column.
    """
    theirs, added = named_fields(like.cells), {}
    if not like.has_header or not theirs.keys() & TELLING_FIELDS:
        return like
    for field, names in reference_fields(table).items():
        spare = [name for name in theirs.get(field, ()) if not table.find(name)]
        for name in names:
            if name in reference_columns(table) and not like.find(name) and (spare or fills_gaps):
                added[name] = like.cells[spare.pop(0)] if spare else np.full(len(like.lines), "", object)
    return replace(like, names=(*like.names, *added), cells={**like.cells, **added}) if added else like


def moved_to_copies(like: Table, of_like: Indices, file: UserFile, of_file: Indices) -> tuple[Indices, Indices]:
    """The states of both files, once each known positive that the pool's file holds too is known there instead.

    The loop would otherwise offer it first, and count it as evidence for stopping.
    """
    texts = [field.name for field in file.layout.fields if field.terms]
    copies = copies_in(file.table, like, texts, file.labels.target)
    is_moved = (of_like == POSITIVE) & (copies >= 0) & (of_file[copies] != NEGATIVE)
    is_copy = np.isin(np.arange(len(of_file)), copies[is_moved])
    return np.where(is_moved, UNKNOWN, of_like), np.where(is_copy, POSITIVE, of_file)


def lacking_columns(like: Table, layout: Layout) -> list[str]:
    """The pool's columns that the second file lacks. Without a header, columns go by position and none can lack."""
    if not (layout.has_header and like.has_header) or like.nameless:
        return []
    return [field.name for field in layout.fields if not like.find(field.name)]


def like_states(like: Table, source: Source, pool_labels: Sequence[str], say: Vocabulary) -> Indices:
    """The state of each row of the --like file. All are positive, unless it is a log or has the label column too."""
    if (of_log := _states_of_log(like)) is not None:
        return of_log
    target = like.find(source.options.target or "")
    if target is None:
        return np.full(len(like.lines), POSITIVE)
    states, _ = row_states(Labels(like, target, (), source.options), source.task, pool_labels, say, has_like=True)
    return np.where(states == NEGATIVE, NEGATIVE, POSITIVE) if (states == UNKNOWN).all() else states


def _states_of_log(like: Table) -> Indices | None:
    """None unless the file is a review's log, or its decisions. There, only a yes is a positive."""
    if not (column := like.find(LABEL)) or not (like.find(ROW) or like.find(RECORD)):
        return None
    cells, codes = like.distinct(column)
    labels = [SPELLINGS.get(label_key(cell)) for cell in cells]
    if None in labels and not any(map(like.find, (ORDER, START, "duplicate_of"))):
        return None
    return np.array([STATES[label or ""] for label in labels])[codes]


def label_warnings(like: Table, file: UserFile, say: Vocabulary) -> Iterator[str]:
    for name in like.cells if _states_of_log(like) is None else ():
        is_further = like.has_header and not like.nameless and not file.table.find(name)
        keys = set(map(label_key, like.distinct(name)[0])) - {""} if is_further else set()
        if len(keys) == 2 and keys & set(NO):
            yield (
                f"{like.path.name}: every {say.row} counts as {say.positive}, though column '{name}' looks like a "
                f"label. Keep only the {say.positive} {say.row}s in that file."
            )
