"""Scoring a labelled file, as a whole and by subgroup."""

from collections.abc import Mapping, Sequence
from dataclasses import replace

import numpy as np

from rebalance.core.anonymity import FEWEST_PEOPLE, People, person_ids
from rebalance.core.arrays import Indices, Mask
from rebalance.core.errors import RebalanceError, listed
from rebalance.core.scored_labels import ScoredLabels
from rebalance.data.columns.ids import is_unused_id
from rebalance.data.columns.labels import Labels
from rebalance.data.columns.roles import later_groups, repeated_ids
from rebalance.data.dataset import row_lengths
from rebalance.data.readers.table import Table
from rebalance.data.source import DATE_ORDERS, Task
from rebalance.data.subgroups import subgroups
from rebalance.model.assessment import Assessment, assess
from rebalance.model.bounds import Check
from rebalance.model.new_rows import NewRows
from rebalance.model.sketch import content_hashes
from rebalance.model.subgroups import by_subgroup
from rebalance.model.trained_model import LabelRecord, TrainedModel
from rebalance.stats.amounts import AmountCurves


def evaluate(rows: NewRows, target: str | None, positive: Sequence[str], by: Sequence[str] = ()) -> Assessment:
    """`target` and `positive` replace what the model remembers of its labels. `by` names columns of subgroups."""
    model, known = rows.model, rows.model.record.labels
    if target and target != known.target:
        known = replace(known, target=target, columns=())
    if positive:
        columns = tuple(positive) if known.columns else ()
        known = LabelRecord(known.target, columns, tuple(positive), classes=())
    scores, amounts, flagged, hashes, lengths, label_parts, by_parts = [], [], [], [], [], [], []
    for piece in rows:
        scores.append(piece.scores)
        amounts.append(piece.amounts)
        flagged.append(piece.flagged)
        lengths.append(row_lengths(piece.x, model.layout.fields))
        hashes.append(content_hashes(piece.x))
        label_parts.append(_kept_columns(piece.table, model, known))
        by_names = [piece.table.require(asked, "by") for asked in by]
        with_ids = [*by_names, *_id_candidates(piece.table, model)] if by else []
        by_parts.append(_only(piece.table, {name: name for name in with_ids}))
    table, by_table = _joined(label_parts), _joined(by_parts)
    target = None if known.columns else table.names[0]
    options = replace(rows.options, target=target, named_labels=(*known.positive, *known.classes))
    labels, kept, warnings = Labels(table, target, known.columns, options, needs_two_classes=False).of_labelled_rows()
    is_positive = _positives(labels, known, is_as_trained=known.positive == model.record.labels.positive)
    if not (is_positive.any() or known.classes or known.columns):
        warnings.append(_lacks_label(labels, known))
    rows.file_warnings += warnings
    groups = later_groups(labels.table, replace(options, group=model.options.group))
    score, amount = np.concatenate(scores)[kept], np.concatenate(amounts)[kept]
    is_flagged, length = np.concatenate(flagged)[kept], np.concatenate(lengths)[kept]
    scored = ScoredLabels(score, is_positive, is_flagged, groups=groups, lengths=length)
    sketch, all_hashes = model.record.sketch, np.concatenate(hashes)
    seen = sketch.seen(all_hashes)
    # A few old positives among many new rows are enough to flatter every measure.
    seen_positives = sketch.seen(all_hashes[kept][is_positive]) if seen else None
    by_table = by_table.where(kept)
    people = _people(by_table, groups, rows)
    by_column = {name: by_subgroup(scored, *_subgroups(by_table, name, rows), people) for name in by_names}
    return replace(
        assess(scored, model.calibration(scored.scores)),
        seen=seen,
        seen_positives=seen_positives,
        is_on_training_rows=sketch.is_material(seen) or sketch.is_material(seen_positives),
        subgroups=by_column,
        amounts=AmountCurves.of(scored, amount, model.priorities(score, amount)) if model.amount else None,
        cut=rows.cut,
    )


def _id_candidates(table: Table, model: TrainedModel) -> list[str]:
    found = (table.find(name) for name in (*model.options.ids, *model.options.ignore))
    return [name for name in found if name and name not in table.unreadable]


def _people(table: Table, groups: Indices | None, rows: NewRows) -> People:
    """By the training file's groups and ids, and by any other of these columns that looks like an id."""
    known = {table.find(name) for name in rows.model.options.ids}
    features = {table.find(field.name) for field in rows.model.layout.fields}
    ids = [n for n in table.names if n in known or (n not in features and is_unused_id(table, n, rows.options))]
    return People(FEWEST_PEOPLE, person_ids(groups, repeated_ids(table, ids, rows.options)))


def _subgroups(table: Table, name: str, rows: NewRows) -> tuple[list[str], Indices]:
    """A column is read as in training, if the model knows it."""
    layout, trained_with = rows.model.layout, rows.model.options
    known = next((field for field in layout.fields if table.find(field.name) == name), None)
    order = rows.options.dates or trained_with.dates
    options = replace(rows.options, dates=order if order in DATE_ORDERS else None)
    return subgroups(table, name, options, layout.conventions(options), known)


def _only(table: Table, columns: Mapping[str, str]) -> Table:
    """A table of just some columns, renamed. `columns` leads from each new name to the table's own."""
    table.require_readable(columns.values(), can_ignore=False)
    cells = {name: table.column(column) for name, column in columns.items()}
    return replace(table, names=tuple(cells), cells=cells, matrix=None)


def _joined(parts: Sequence[Table]) -> Table:
    cells = {name: np.concatenate([part.cells[name] for part in parts]) for name in parts[0].names}
    lines, records = np.concatenate([part.lines for part in parts]), np.concatenate([part.records for part in parts])
    return replace(parts[0], lines=lines, records=records, cells=cells)


def check_target(model: TrainedModel, found: Assessment) -> Check | None:
    """The target that `fit` set the threshold for, if any, against what a file shows. A budget sets it aside."""
    target = None if found.cut else model.record.target
    return found.check(target) if target and found.value(target.name) is not None else None


def _kept_columns(table: Table, model: TrainedModel, known: LabelRecord) -> Table:
    """The label and group columns alone, under the training file's names."""

    def find(name: str) -> str | None:
        if table.nameless:
            return table.find(name) if name == model.options.group else next(iter(table.names), None)
        if table.has_header and model.layout.has_header:
            return table.find(name)
        is_whole = len(table.names) == len(model.layout.names) and name in model.layout.names
        return table.names[model.layout.names.index(name)] if is_whole else None

    wanted = known.columns or (known.target or "label",)
    if absent := [name for name in wanted if not find(name)]:
        raise RebalanceError(
            f"{table.path} lacks the label column {listed(absent)}. Name another with `target`; "
            "or, for rows without labels, use `rebalance predict`."
        )
    return _only(table, {name: column for name in (*wanted, model.options.group) if name and (column := find(name))})


def _positives(labels: Labels, known: LabelRecord, *, is_as_trained: bool) -> Mask:
    table = labels.table
    if len(known.classes) == 2 and not known.is_negated and (unknown := sorted(labels.classes() - set(known.classes))):
        raise RebalanceError(
            f"{table.path} has labels that training lacked: {listed(unknown)}. Spell them as in training "
            f"({listed(known.classes)}), or name the positive one with `positive`."
        )
    # A union of classes is still the same task when this file lacks one of them.
    members = tuple(member for member in known.positive if labels.has(member))
    if members:
        return labels.positives(Task("", members, known.is_negated))
    # A quiet month has no positive. But a label that the user has just named, and that no row has, is a slip.
    if known.is_negated or not is_as_trained:
        raise RebalanceError(_lacks_label(labels, known))
    return np.zeros(len(table.lines), bool)


def _lacks_label(labels: Labels, known: LabelRecord) -> str:
    return (
        f"{labels.table.path.name} has no row labelled {listed(known.positive)}. "
        "If its labels are written in another way, name the positive one with `positive`."
    )
