"""A two-class data set as the rest of the program sees it."""

import hashlib
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
from scipy import sparse

from rebalance.core.anonymity import person_ids
from rebalance.core.arrays import Floats, Indices, Mask, Matrix, row_hashes
from rebalance.core.seeds import digest
from rebalance.data.cells.text import CHARACTERS
from rebalance.data.columns.kinds import Field
from rebalance.data.columns.roles import Partition


def row_lengths(x: Matrix, fields: Sequence[Field]) -> Indices:
    """Each row's number of non-zeros. Free text counts by its words, and not by its n-grams."""
    if any(field.terms == CHARACTERS for field in fields):
        x = x[:, ~np.concatenate([field.is_ngram for field in fields])]
    return np.diff(x.indptr).astype(np.intp) if sparse.issparse(x) else np.count_nonzero(x, axis=1)


@dataclass(frozen=True)
class Dataset:
    name: str
    task: str
    x: sparse.csr_matrix  # NaN marks a missing value
    positive: Mask
    fields: tuple[Field, ...] = ()  # empty when columns have no names
    groups: Indices | None = None
    n_train: int | None = None  # when set, the first n_train rows train and the rest test
    redraw: Callable[[int], "Dataset"] | None = None  # fresh rows for a split's seed
    simulated: bool = False
    times: Floats | None = None
    partitions: tuple[Partition, ...] = ()
    own_rows: int | None = None  # when set, the rows after these serve only in the given partitions
    row_numbers: Indices | None = None  # each row's position among the records of a user's file, from 1
    weights: Floats | None = None  # each row's, which only the estimators set
    test_groups: Indices | None = None  # of the rows after n_train, which all have the number -1 in `groups`
    truth: Floats | None = None  # each row's true probability of being positive, where a generator knows it
    is_users_table: bool = False  # a user's file with named columns, whose rows may be people
    is_sparse_file: bool = False  # its file holds a sparse matrix, whose zeros must stay zeros
    target: str | None = None  # the label column of a table
    ids: tuple[str, ...] = ()  # the file's columns that only name rows, and so are no fields
    repeated_ids: Indices | None = None  # each row's number in every id column in which some rows agree
    copies: int = 0  # the rows that repeat another, where `groups` holds the sets of such copies
    recipe: str = ""  # all that decides a generator's other draws, which these rows alone do not show

    @cached_property
    def fingerprint(self) -> str:
        """A hash of the values, labels, groups, times and given splits. Manifests of every version hold this one.

        Character n-grams stay out of it, so that a study that adds them keeps its fits on words.
        """
        if self.is_ngram.any():
            return self.without_ngrams().fingerprint
        content = hashlib.sha256(repr((self.x.shape, self.n_train)).encode())
        integers = (self.x.indptr, self.x.indices, np.empty(0) if self.groups is None else self.groups)
        for part in (*(np.asarray(part, "<i8") for part in integers), self.x.data, self.positive):
            content.update(np.ascontiguousarray(part).data)
        content.update(self.is_level.tobytes())
        if self.times is not None:
            content.update(self.times.tobytes())
        for partition in self.partitions:
            content.update(
                b"train%stest%s" % tuple(np.asarray(s, "<i8").tobytes() for s in (partition.train, partition.test))
            )
        return content.hexdigest()

    @cached_property
    def identity(self) -> str:
        """A hash of all that can change a fit. One word per row gives the same matrix as a category and as text."""
        kinds = [("trend" if field.has_trend else field.kind, field.without_ngrams().width) for field in self.fields]
        parts = [repr(kinds), None if self.test_groups is None else repr(self.test_groups.tolist())]
        if self.is_users_table and self.person_ids is not None:
            parts.append(hashlib.sha256(self.person_ids.tobytes()).hexdigest())
        return digest(self.fingerprint, *parts, *filter(None, [self.recipe]))

    @cached_property
    def person_ids(self) -> Indices | None:
        """Each row's group and ids, side by side. Rows that agree in any of them may be one person's."""
        return person_ids(self.groups, self.repeated_ids)

    @cached_property
    def ngram_identity(self) -> str:
        """What a fit on character n-grams depends on, besides `identity`."""
        return hashlib.sha256(row_hashes(self.x[:, self.is_ngram]).tobytes()).hexdigest()

    @cached_property
    def is_ngram(self) -> Mask:
        return np.concatenate([field.is_ngram for field in self.fields] or [np.zeros(self.x.shape[1], bool)])

    def without_ngrams(self) -> "Dataset":
        if not self.is_ngram.any():
            return self
        return replace(self, x=self.x[:, ~self.is_ngram], fields=tuple(field.without_ngrams() for field in self.fields))

    def columns_for(self, terms: str | None) -> Mask:
        """The matrix columns that a setting can use. Of free text, those are its words or else its n-grams."""
        if terms == CHARACTERS and self.is_ngram.any():
            return self.is_ngram | ~self._of_fields([field.terms == CHARACTERS for field in self.fields])
        return ~self.is_ngram

    @cached_property
    def lengths(self) -> Indices:
        return row_lengths(self.x, self.fields)

    @property
    def is_split_at_random(self) -> bool:
        """Whether nothing places its rows in the splits: no group, time, given fold or test file."""
        return self.groups is None and not self.has_fixed_splits

    @property
    def has_fixed_splits(self) -> bool:
        """Whether a time, a given fold or a test file places each row, so that neither rows nor groups are dealt."""
        return self.times is not None or self.n_train is not None or bool(self.partitions)

    def groups_of(self, rows: Indices) -> Indices | None:
        """The group of each of those rows, which must all be training rows or all test rows."""
        if self.test_groups is not None and self.n_train is not None and len(rows) and rows[0] >= self.n_train:
            return self.test_groups[rows - self.n_train]
        return None if self.groups is None else self.groups[rows]

    @cached_property
    def rows_hash(self) -> str:
        """Equal for two data sets with the same labelled rows, in any order and however they are split."""
        hashes = (row_hashes(self.x) + self.positive)[: self.own_rows]
        return hashlib.sha256(np.sort(hashes).tobytes()).hexdigest()[:24]

    @cached_property
    def has_gaps(self) -> bool:
        return bool(self.fields) and bool(np.isnan(self.x.data).any())

    @cached_property
    def is_level(self) -> Mask:
        """For each matrix column, whether it stands for a level or a stem."""
        return ~self._leading([field.measurements for field in self.fields]) & bool(self.fields)

    @cached_property
    def is_trend(self) -> Mask:
        """For each matrix column, whether it is a date's trend."""
        return self._leading([field.has_trend for field in self.fields])

    @cached_property
    def is_category(self) -> Mask:
        return self._of_fields([bool(field.categories) for field in self.fields])

    @cached_property
    def is_term(self) -> Mask:
        """For each matrix column, whether it stands for a word or an n-gram of free text."""
        return self._of_fields([bool(field.vocabulary) for field in self.fields])

    @cached_property
    def is_word(self) -> Mask:
        """The terms of free text. Without free text, every column counts as a word."""
        return self.is_term if self.is_term.any() else ~self.is_term

    def _leading(self, counts: Sequence[int]) -> Mask:
        """For each matrix column, whether it is among the first `counts` of its field."""
        if not self.fields:
            return np.zeros(self.x.shape[1], bool)
        widths = [field.width for field in self.fields]
        return np.arange(sum(widths)) < np.repeat(np.cumsum(widths) - widths + counts, widths)

    def _of_fields(self, is_chosen: Sequence[bool]) -> Mask:
        """For each matrix column, whether its field is chosen. Nameless columns have no field, so none of them is."""
        return np.repeat(is_chosen or [False], [field.width for field in self.fields] or [self.x.shape[1]])
