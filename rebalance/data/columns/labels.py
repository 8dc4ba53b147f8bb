"""From a file's label columns to the rows that are positive."""

import re
from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from rebalance.core.arrays import Mask
from rebalance.core.errors import RebalanceError, counted, did_you_mean, listed
from rebalance.data.cells import numbers
from rebalance.data.cells.missing import NEVER_VALUES, USUAL, is_missing
from rebalance.data.readers.table import Table, clean
from rebalance.data.source import ReadOptions, Task

YES, NO = ("1", "true", "yes", "y", "t"), ("0", "-1", "false", "no", "n", "f")
INFINITE = re.compile(r"[-+]?inf(inity)?", re.IGNORECASE)
NEGATIVE_WORDS = re.compile(r"neg(ative)?s?|normal|benign|healthy|control|none|absent|ham|(no|non|not)([\W_].*)?")
TO_RANK = "To order unlabelled rows by their likeness to a few known positives, use `rebalance rank`."


def sounds_negative(label: str) -> bool:
    key = label_key(label)
    return key in NO or bool(NEGATIVE_WORDS.fullmatch(key))


def label_key(label: str) -> str:
    """One spelling for Yes and yes, and for 1, +1 and 1.0."""
    if re.fullmatch(r"[-+]?\d+([.,]\d*)?([eE][-+]?\d+)?", label, re.ASCII):
        return repr(float(label.replace(",", ".")) + 0.0).removesuffix(".0")
    return label.casefold()


@dataclass(frozen=True)
class Labels:
    """One target column, or the label columns of a multi-label file when `target` is None."""

    table: Table
    target: str | None
    label_columns: tuple[str, ...]
    options: ReadOptions
    needs_two_classes: bool = True

    def default_task(self) -> Task:
        """The rarer of two classes."""
        name = self.table.path.name
        if self.target is None:
            sizes = self.sizes()
            raise RebalanceError(f"{name} has {len(sizes)} labels: {_by_size(sizes)}. Name one with `positive`.")
        sizes = self._sizes
        if len(sizes) > 2:
            raise RebalanceError(
                f"{name}: column '{self.target}' has {len(sizes):,} classes: {_by_size(sizes)}. "
                f"Name the positive one with `positive`, or the negative one with `negative`.{self._target_hint}"
            )
        if self.target in self.label_columns:
            return Task(self.target, (self.target,))
        # Between classes of equal size, 1 and yes sort after 0 and no.
        rarer = min(sorted(sizes, key=label_key, reverse=True), key=sizes.__getitem__)
        return Task(rarer, (rarer,))

    def sizes(self) -> dict[str, int]:
        """The number of rows of each label column, or else of each class."""
        if self.target is None or (self.target in self.label_columns and self.options.target is None):
            return {label: int(self._marked(label).sum()) for label in self.label_columns}
        return self._sizes

    @property
    def _target_hint(self) -> str:
        return " If that is the wrong column, set `target`." if self.options.target is None else ""

    def positives(self, task: Task) -> Mask:
        named = np.any([self._rows_of(member) for member in task.members], axis=0)
        return ~named if task.is_negated else named

    def classes(self) -> set[str]:
        return set() if self.target is None else set(map(self._key, self._sizes))

    def has(self, label: str) -> bool:
        return self.table.find(label) in self.label_columns or self._key(clean(label)) in self.classes()

    def other_classes(self, task: Task) -> dict[str, int]:
        """The classes that the task does not name, with their numbers of rows."""
        keys = set(map(self._key, task.members))
        return {} if self.target is None else {k: n for k, n in self._sizes.items() if self._key(k) not in keys}

    def _rows_of(self, label: str) -> Mask:
        if self.table.find(label) in self.label_columns:
            return self._marked(self.table.require(label, "positive"))
        if self.target is None:
            raise RebalanceError(f"{self.table.path} has no label '{label}'. {did_you_mean(label, self.label_columns)}")
        wanted, keys = self._key(clean(label)), {self._key(known) for known in self._sizes}
        if wanted not in keys:
            hint = did_you_mean(label, self._sizes)
            raise RebalanceError(f"{self.table.path}: no row of column '{self.target}' has the label '{label}'. {hint}")
        distinct, codes = self.table.distinct(self.target)
        return np.array([wanted in map(self._key, self._parts[cell]) for cell in distinct], bool)[codes]

    @cached_property
    def gaps(self) -> frozenset[str]:
        return self.table.gap_words(self.target or "", self.options, self.options.named_labels)

    def of_labelled_rows(self) -> tuple["Labels", Mask, list[str]]:
        """The labels of the rows that have one, which rows those are, and a warning if some were left out."""
        columns = [self.target] if self.target else self.label_columns
        self.table.require_readable(columns, can_ignore=not self.options.is_later_file)
        kept = np.ones(len(self.table.lines), bool)
        if self.options.unlabelled == "drop" and columns:
            kept = ~np.any([self.unlabelled(column) for column in columns], axis=0)
        if kept.all():
            return self, kept, []
        if not kept.any():
            raise RebalanceError(f"{self.table.path}: no row has a label in {listed(columns)}.{self._target_hint}")
        places = f"{self.table.unit}{'s' if (~kept).sum() > 1 else ''} {listed(self.table.lines[~kept])}"
        warning = f"{self.table.path.name}: left out {counted((~kept).sum(), 'row')} without a label: {places}."
        return replace(self, table=self.table.where(kept)), kept, [warning]

    def unlabelled(self, column: str) -> Mask:
        distinct, codes = self.table.distinct(column)
        is_gap = [is_missing(cell, self.gaps) or bool(INFINITE.fullmatch(cell)) for cell in distinct]
        return np.array(is_gap, bool)[codes] & (not self._is_list)

    def _require_labelled(self, column: str) -> None:
        if (rows := np.flatnonzero(self.unlabelled(column))).size:
            distinct, codes = self.table.distinct(column)
            cell = distinct[codes[rows[0]]]
            is_word = (
                cell.casefold() not in NEVER_VALUES and cell.casefold() in USUAL and not self.options.is_later_file
            )
            shown = f" ({cell})" if cell else ""
            raise RebalanceError(
                f"{self.table.place(rows[0])}: the label in column '{column}' is missing{shown}. "
                f"That is so in {counted(len(rows), 'row')}. Fill them in, or set `unlabelled: drop`."
                + ("" if self.options.is_later_file else f" {TO_RANK}")
                + (f" If {cell} is a label, set `not_missing: [{cell}]`." if is_word else "")
                + self._target_hint
            )

    @cached_property
    def _is_list(self) -> bool:
        """LIBSVM's multi-label form is 1,4,7, and may be empty."""
        return self.table.nameless and any("," in cell for cell in self.table.distinct(self.target or "")[0])

    @cached_property
    def _parts(self) -> dict[str, list[str]]:
        """The labels in each distinct cell."""
        self._require_labelled(self.target or "")
        distinct = self.table.distinct(self.target or "")[0]
        return {cell: list(filter(None, cell.split(","))) if self._is_list else [cell] for cell in distinct}

    @cached_property
    def _key(self) -> Callable[[str], str]:
        """What makes two labels the same. Declared levels that would merge are kept as they are written."""
        target, declared = self.target or "", self.table.levels.get(self.target or "")
        if declared:
            return label_key if len(set(map(label_key, declared))) == len(set(declared)) else str
        return str if target and self.table.is_verbatim(target, self.options) else label_key

    def merged_codes(self) -> list[str]:
        """Labels that are one number, but may be two codes: they differ in more than a sign or a .0."""
        forms: dict[str, set[str]] = {}
        for part in {part for parts in self._parts.values() for part in parts} if self.target else ():
            if numbers.looks_numeric(part):
                forms.setdefault(self._key(part), set()).add(re.sub(r"^\+|[.,]0*$", "", part))
        return [" and ".join(sorted(spellings)) for _, spellings in sorted(forms.items()) if len(spellings) > 1]

    @cached_property
    def _sizes(self) -> dict[str, int]:
        spelling: dict[str, str] = {}
        sizes: Counter[str] = Counter()
        for cell, count in sorted(self.table.counts(self.target or "").items()):
            for part in self._parts[cell]:
                key = self._key(part)
                sizes[spelling.setdefault(key, key if numbers.looks_numeric(part) else part)] += count
        if len(sizes) == 1 and self.needs_two_classes:
            raise RebalanceError(
                f"{self.table.path}: column '{self.target}' holds one class only, '{next(iter(sizes))}'. "
                f"Both classes are needed, even to evaluate a one-class machine.{self._target_hint}"
                + ("" if self.options.is_later_file else f" {TO_RANK}")
            )
        return dict(sizes)

    def _marked(self, column: str) -> Mask:
        self._require_labelled(column)
        distinct, codes = self.table.distinct(column)
        for cell in distinct:
            if label_key(cell) not in YES + NO:
                raise RebalanceError(f"{self.table.locate(column, cell)} is a label, and not 0 or 1.")
        return np.isin(list(map(label_key, distinct)), YES)[codes]


def _by_size(sizes: dict[str, int]) -> str:
    return listed(f"'{label}' ({count:,})" for label, count in Counter(sizes).most_common())
