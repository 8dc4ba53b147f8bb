"""From a user's file, and perhaps a fixed test file, to a data set."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np
from scipy import sparse

from rebalance.core.anonymity import FEWEST_PEOPLE, People, person_ids
from rebalance.core.arrays import Indices, row_hashes, stack_rows
from rebalance.core.errors import RebalanceError, counted, listed
from rebalance.core.quoting import Quoting
from rebalance.data import keel_partitions
from rebalance.data.cells.text import WHAT_WORDS_ARE
from rebalance.data.columns import roles
from rebalance.data.columns.column import columns_of
from rebalance.data.columns.encoding import encode
from rebalance.data.columns.ids import id_columns, is_coded_id, is_unused_id
from rebalance.data.columns.inference import learn_fields
from rebalance.data.columns.labels import Labels, sounds_negative
from rebalance.data.columns.reading_warnings import reading_notes
from rebalance.data.columns.references import TO_SCREEN, reference_columns
from rebalance.data.dataset import Dataset
from rebalance.data.layout import Layout, encode_like, matrix_layout, options_like, whole_like
from rebalance.data.readers.arff_header import mulan_labels
from rebalance.data.readers.svmlight import QUERY
from rebalance.data.readers.table import Table
from rebalance.data.readers.titles import require_no_total
from rebalance.data.remarks import Remarks
from rebalance.data.source import ReadOptions, Source, Task

KIND_KEYS = ("numeric", "nominal", "text", "date")  # a later one overrules an earlier
UNUSED = "not used"
ReadTable = Callable[[Path, ReadOptions], Table]


class UserFile:
    """A file read and encoded once, for all of its tasks."""

    def __init__(
        self, path: Path, test_path: Path | None, options: ReadOptions, read: ReadTable, *, has_labels: bool
    ) -> None:
        table = read(path, options)
        labels = _labels(table, options) if has_labels else Labels(table, None, (), options)
        self.labels, _, self.warnings = labels.of_labelled_rows()
        self.table, self.options = (table := self.labels.table), options
        self.facts = list(table.facts)
        require_no_total(table, options)
        self.groups, self.times = roles.read_groups(table, options), roles.read_times(table, options)
        if self.times is not None:
            self.facts.append(roles.time_span(table, options, self.times))
            self.times = roles.placed(self.times)
        self.partitions = roles.read_partitions(table, options)
        self._roles, self.ids = self._stated_roles(), tuple[str, ...]()
        self.kept = {table.require(name, "keep") for name in options.keep if not table.nameless}
        if clash := sorted(self.kept & self._roles.keys() - table.set_aside.keys()):
            raise RebalanceError(f"`keep` names '{clash[0]}', whose role is '{self._roles[clash[0]]}'. Choose one.")
        self._roles = {name: role for name, role in self._roles.items() if name not in self.kept}
        self._reference_text = [] if options.takes_all_text else reference_columns(table)
        self._used = self._stated_use()
        self._roles |= dict.fromkeys(self._unused(), UNUSED)
        self.repeated_ids: Indices | None = None
        self.layout, self.x = self._learn_layout()
        self.test_labels = None
        if test_path is not None:
            test = read(test_path, options_like(options, self.layout))
            test, test_x = whole_like(test, options, self.layout)
            label_options = replace(options, target=self.labels.target, labels=self.labels.label_columns)
            self.test_labels, kept, warnings = _labels(test, label_options).of_labelled_rows()
            self.test_x = test_x if kept.all() else test_x[kept]
            self.warnings += warnings

    def role_of(self, name: str) -> str:
        return "id" if name in self.ids else self._roles.get(name, "feature")

    def text_length(self) -> int:
        """The number of characters in all cells of free text."""
        names = [field.name for field in self.layout.fields if field.terms]
        return sum(len(cell) * count for name in names for cell, count in self.table.counts(name).items())

    def _stated_roles(self) -> dict[str, str]:
        """The role of each column that is not a feature.

        A column that the file sets aside is a feature if the user gives it a type.
        """
        table, options = self.table, self.options
        for name in options.verbatim:
            table.require(name, "verbatim")
        found = {name: role for name, role in table.set_aside.items() if name not in self._stated_kinds()}
        found |= dict.fromkeys(self.labels.label_columns, "label")
        found |= {table.require(name, "ignore"): "ignored" for name in options.ignore if not table.nameless}
        for key in ("time", "group", "fold"):
            if name := getattr(options, key):
                column = table.require(name, key)
                is_feature_too = key == "time" and self._stated_kinds().get(column) == "date" and column not in found
                found |= {} if is_feature_too else {column: key}
        return found | ({self.labels.target: "target"} if self.labels.target else {})

    def _stated_use(self) -> set[str]:
        used = {self.table.require(name, "use") for name in self.options.use if not self.table.nameless}
        for name in sorted(used & self._roles.keys()):
            if self._roles[name] != self.table.set_aside.get(name):
                other_fix = "Name the label with `target`." if name == self.labels.target else "Choose one."
                raise RebalanceError(f"`use` names '{name}', whose role is '{self._roles[name]}'. {other_fix}")
            del self._roles[name]
        return used

    def _unused(self) -> list[str]:
        """The columns that `use` leaves out, or else those beside the text of a list of references."""
        table = self.table
        free = [name for name in table.names if name not in self._roles]
        if self._used:
            return [name for name in free if name not in self._used | self.kept]
        text = [name for name in self._reference_text if name in free]
        if not (filled := [name for name in text if not roles.gaps(table, name, self.options).all()]):
            return []
        chosen = {*filled, *self.kept, *self._stated_kinds()}
        unused = [name for name in free if name not in chosen]
        others = f" Left out: {listed(unused)}. `keep` adds a column, and `use` names them all." if unused else ""
        learnt = listed([*filled, *(name for name in free if name in chosen and name not in filled)])
        self.facts.append(f"{table.path.name} is a list of references, so it is judged by {learnt}.{others}")
        return unused

    def _stated_kinds(self) -> dict[str, str]:
        keys = () if self.table.nameless else KIND_KEYS
        return {self.table.require(name, key): key for key in keys for name in getattr(self.options, key)}

    def dataset(self, source: Source) -> Dataset:
        task = source.task or self.labels.default_task()
        positive = self.labels.positives(task)
        if positive.all() or (task.is_negated and not positive.any()):
            side = "positive" if positive.all() else "negative"
            raise RebalanceError(f"{self.table.path}: every row is {side}, which is one class only. Narrow `{side}`.")
        dataset = Dataset(
            source.name,
            task.name,
            self.x,
            positive,
            self.layout.fields,
            self.groups,
            times=self.times,
            partitions=self.partitions,
            row_numbers=self.table.records,
            is_users_table=not self.table.nameless,
            is_sparse_file=self.table.matrix is not None,
            target=None if self.table.nameless else self.labels.target,
            ids=self.ids,
            repeated_ids=self.repeated_ids,
        )
        if self.options.keel_partitions:
            dataset = keel_partitions.partitioned(dataset, [size for _, size in self.table.parts])
        if self.test_labels is None:
            return dataset
        # Sorting by content makes every sample, and so every result, blind to the file's row order.
        # Words come first, so that adding n-grams leaves the matrix of words as it was.
        by_words = row_hashes(dataset.without_ngrams().x)
        order = np.lexsort((row_hashes(self.x), positive if self.groups is None else self.groups, positive, by_words))
        test_rows, ids = self.test_x.shape[0], self.repeated_ids
        return replace(
            dataset,
            x=stack_rows([self.x[order], self.test_x]),
            positive=np.concatenate([positive[order], self.test_labels.positives(task)]),
            groups=None if self.groups is None else np.append(self.groups[order], np.full(test_rows, -1)),
            repeated_ids=None if ids is None else np.pad(ids[order], ((0, test_rows), (0, 0))),
            n_train=len(order),
            test_groups=roles.later_groups(self.test_labels.table, self.options),
            row_numbers=np.append(self.table.records[order], self.test_labels.table.records),
        )

    def remarks(self, source: Source, dataset: Dataset) -> Remarks:
        """On reading the file, and on the labels of the source's data set."""
        task = source.task or self.labels.default_task()
        remarks = Remarks(tuple(self.facts), (*self.table.warnings, *self.warnings, *self._label_warnings(task)))
        is_default = source.task is None and not self.labels.label_columns
        return remarks + _default_explained(dataset, self.labels.target) if is_default else remarks

    def _learn_layout(self) -> tuple[Layout, sparse.csr_matrix]:
        table, options = self.table, self.options
        if table.nameless:
            for key in ("use", "ignore", "keep", *KIND_KEYS):
                if getattr(options, key):
                    raise RebalanceError(f"{table.path} has no named columns, so `{key}` does not apply. Remove it.")
            layout = matrix_layout(table)
            return layout, encode_like(table, options, layout)
        names = [name for name in table.names if name not in self._roles]
        if not names:
            raise RebalanceError(
                f"{table.path} has no feature column beside its label. Check `delimiter` and `ignore`."
            )
        kinds = dict.fromkeys(self._reference_text, "text") | self._stated_kinds()
        unstated = set(names) - self.kept - self._used - kinds.keys()
        ids = {name for name in unstated if is_coded_id(table, name, options)}
        stated = ((name, kinds.get(name)) for name in names if name not in ids)
        columns = columns_of(table, stated, options, declared=table.kinds)
        learnt = list(zip(columns, learn_fields(columns), strict=True))
        ids.update(id_columns(table, (pair for pair in learnt if pair[0].name in unstated)))
        self.ids = tuple(name for name in names if name in ids)
        self.repeated_ids = self._repeated_ids()
        people = People(FEWEST_PEOPLE, person_ids(self.groups, self.repeated_ids))
        columns = [column for column in columns if column.name not in ids]
        fields = tuple(field.for_people(column, people) for column, field in learnt if column.name not in ids)
        if not fields:
            raise RebalanceError(
                f"{table.path} has no feature column, since these only name rows: {listed(self.ids)}. "
                "Name free text with `text`, or a column to learn from with `keep`."
            )
        if self.ids:
            self.facts.append(
                f"{table.path.name}: left out these id columns, which name rows and do not describe them: "
                f"{listed(self.ids)}. To learn from one, name it with `keep`."
            )
        if not any(field.width for field in fields):
            raise RebalanceError(
                f"{table.path} has no feature values, since its text gives no word. {WHAT_WORDS_ARE} "
                "If it holds codes, list it under `nominal`."
            )
        facts, warnings = reading_notes(columns, fields)
        self.facts += facts
        self.warnings += warnings
        layout = Layout(fields, table.names, table.has_header, table.delimiter, columns[0].decimal)
        return layout, encode(columns, fields)

    def _repeated_ids(self) -> Indices | None:
        """Each row's number in the id columns in which some rows agree, whether or not the user has left them out."""
        table, options = self.table, self.options
        left_out = (name for name, role in self._roles.items() if role in ("ignored", UNUSED))
        names = [*self.ids, *(name for name in left_out if is_unused_id(table, name, options))]
        return roles.repeated_ids(table, names, options)

    def _label_warnings(self, task: Task) -> list[str]:
        name, warnings = self.table.path.name, []
        others = self.labels.other_classes(task)
        if len(others) > 1 and not (self.labels.label_columns or task.is_one_of_each):
            start = f"{name}: for task {task.name}, these labels are all {_side_of_others(task)}: "
            warnings.append(start + Quoting(listed(others), f"the other {len(others):,}") + ".")
        if self.test_labels is not None:
            warnings += [*self.test_labels.table.warnings, *self._test_warnings(self.test_labels, task)]
        if merged := self.labels.merged_codes():
            warnings.append(
                f"{name}: these labels are the same number, and are merged: "
                + Quoting(listed(merged), counted(len(merged), "set"))
                + f". To keep them apart, set `verbatim: [{self.labels.target}]`."
            )
        if self.table.nameless and QUERY in self.table.names and self.role_of(QUERY) == "not an input":
            warnings.append(f"{name} has query ids. To keep each query's rows together, set `group: {QUERY}`.")
        return warnings

    def _test_warnings(self, test_labels: Labels, task: Task) -> Iterator[str]:
        test, known = test_labels.table, self.labels.classes()
        if unknown := sorted(test_labels.classes() - known):
            labels = Quoting(listed(unknown), f"{len(unknown):,} in all")
            problem = f"{test.path.name} has labels that {self.table.path.name} lacks: " + labels + "."
            if len(known) == 2:
                raise RebalanceError(f"{problem} Spell them as in training: {listed(sorted(known))}.")
            yield problem + f" They count as {_side_of_others(task)}."
        group = self.options.group and self.table.require(self.options.group, "group")
        if group and (column := test.find(group)):
            shared = set(roles.group_names(test, column)) & set(roles.group_names(self.table, group))
            if shared:
                yield (
                    f"{test.path.name} shares {counted(len(shared), 'group')} with the training file, "
                    "so its scores are optimistic."
                )


def _side_of_others(task: Task) -> str:
    return "positive" if task.is_negated else "negative"


def _default_explained(dataset: Dataset, target: str | None) -> Remarks:
    """The rarer label is positive by default. That is a warning only where its name suggests the opposite."""
    positive = dataset.positive[: dataset.n_train or dataset.own_rows]
    fact = (
        f"{dataset.name}: the rarer label of column '{target}', '{dataset.task}', is positive "
        f"({positive.sum():,} of {len(positive):,} rows)."
    )
    if not sounds_negative(dataset.task):
        return Remarks(facts=(fact,))
    warning = f"{fact} Its name suggests the other class. Set `positive` to say which you mean."
    return Remarks(warnings=(warning,))


def _labels(table: Table, options: ReadOptions) -> Labels:
    if not table.names:
        raise RebalanceError(f"{table.path} has no labels. Save them in the archive as `y`.")
    columns = tuple(table.require(name, "labels") for name in _listed_labels(options.labels) or table.labels)
    target = options.target or table.target
    if table.nameless and (target or "").lower() == "y":
        target = None
    if target is not None:
        return Labels(table, table.require(target, "target"), columns, options)
    if table.tagged and not columns:
        raise RebalanceError(
            f"{table.path} is a list of references, and has no label column. {TO_SCREEN} "
            "If one of its fields holds labels, name it with `target`."
        )
    placing = {
        table.find(name) for name in (options.time, options.fold, options.group) if name
    } | table.set_aside.keys()
    last = next((name for name in reversed(table.names) if name not in placing), table.names[-1])
    return Labels(table, None if columns else last, columns, options)


def _listed_labels(labels: Sequence[str]) -> Sequence[str]:
    if len(labels) == 1 and labels[0].lower().endswith(".xml"):
        return mulan_labels(Path(labels[0]))
    return labels
