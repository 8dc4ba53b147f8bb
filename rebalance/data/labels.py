"""From a file's label columns to the rows that are positive."""

import re
from collections import Counter
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from rebalance.core.arrays import Mask
from rebalance.core.errors import RebalanceError, did_you_mean, listed
from rebalance.data import numbers
from rebalance.data.readers.table import Table, as_text, clean
from rebalance.data.source import ReadOptions, Task

YES, NO = ("1", "true", "yes", "y", "t"), ("0", "-1", "false", "no", "n", "f")
NEGATIVE_WORDS = re.compile(r"neg(ative)?s?|normal|benign|healthy|control|none|absent|ham|(no|non|not)([\W_].*)?")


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

    def default_task(self) -> Task:
        """The rarer of two classes."""
        name = self.table.path.name
        if self.target is None:
            sizes = {label: int(self._marked(label).sum()) for label in self.label_columns}
            raise RebalanceError(f"{name} has {len(sizes)} labels: {_by_size(sizes)}. Name one with `positive`.")
        sizes = self._sizes
        if len(sizes) > 2:
            raise RebalanceError(
                f"{name}: column '{self.target}' has {len(sizes):,} classes: {_by_size(sizes)}. "
                f"Name the positive one with `positive`.{self._target_hint}"
            )
        if self.target in self.label_columns:
            return Task(self.target, (self.target,))
        # Between classes of equal size, 1 and yes sort after 0 and no.
        rarer = min(sorted(sizes, key=label_key, reverse=True), key=sizes.__getitem__)
        return Task(rarer, (rarer,))

    @property
    def _target_hint(self) -> str:
        return " If that is the wrong column, set `target`." * (self.options.target is None)

    def positives(self, task: Task) -> Mask:
        return np.any([self._rows_of(member) for member in task.members], axis=0)

    def classes(self) -> set[str]:
        return set() if self.target is None else set(map(label_key, self._sizes))

    def has(self, label: str) -> bool:
        return self.table.find(label) in self.label_columns or label_key(clean(label)) in self.classes()

    def negative_classes(self, task: Task) -> dict[str, int]:
        keys = set(map(label_key, task.members))
        return {} if self.target is None else {k: n for k, n in self._sizes.items() if label_key(k) not in keys}

    def _rows_of(self, label: str) -> Mask:
        if self.table.find(label) in self.label_columns:
            return self._marked(self.table.require(label, "positive"))
        if self.target is None:
            raise RebalanceError(f"{self.table.path} has no label '{label}'. {did_you_mean(label, self.label_columns)}")
        wanted, keys = label_key(clean(label)), {label_key(known) for known in self._sizes}
        if wanted not in keys:
            hint = did_you_mean(label, self._sizes)
            raise RebalanceError(f"{self.table.path}: no row of column '{self.target}' has the label '{label}'. {hint}")
        match = {cell: wanted in map(label_key, parts) for cell, parts in self._parts.items()}
        return np.array([match[cell] for cell in self._cells], bool)

    @cached_property
    def _cells(self) -> list[str]:
        return as_text(self.table.column(self.target or ""))

    @cached_property
    def _parts(self) -> dict[str, list[str]]:
        """The labels in each distinct cell. LIBSVM's multi-label form is 1,4,7, and may be empty."""
        distinct = dict.fromkeys(self._cells)
        if self.table.nameless and any("," in cell for cell in distinct):
            return {cell: [part for part in cell.split(",") if part] for cell in distinct}
        for cell in distinct:
            if numbers.is_missing(cell, self.options.missing) or numbers.NOT_FINITE.fullmatch(cell):
                raise RebalanceError(
                    f"{self.table.place(self._cells.index(cell))}: the label in column '{self.target}' is "
                    f"missing{f' ({cell})' * bool(cell)}. Fill it in or remove the row."
                )
        return {cell: [cell] for cell in distinct}

    @cached_property
    def _sizes(self) -> dict[str, int]:
        spelling: dict[str, str] = {}
        sizes: Counter[str] = Counter()
        for cell, count in sorted(Counter(self._cells).items()):
            for part in self._parts[cell]:
                key = label_key(part)
                sizes[spelling.setdefault(key, key if numbers.looks_numeric(part) else part)] += count
        if len(sizes) == 1:
            raise RebalanceError(
                f"{self.table.path}: column '{self.target}' holds one class only, '{next(iter(sizes))}'. "
                f"Both classes are needed, even to evaluate a one-class machine.{self._target_hint}"
            )
        return dict(sizes)

    def _marked(self, column: str) -> Mask:
        keys = [label_key(cell) for cell in as_text(self.table.column(column))]
        for row, key in enumerate(keys):
            if key not in YES + NO:
                raise RebalanceError(f"{self.table.place(row)}: label column '{column}' has '{key}', not 0 or 1.")
        return np.isin(keys, YES)


def _by_size(sizes: dict[str, int]) -> str:
    return listed(f"'{label}' ({count:,})" for label, count in Counter(sizes).most_common())
