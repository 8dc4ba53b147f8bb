"""Scoring a labelled file, and holding the result against the user's limits."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np

from rebalance.core.arrays import Indices, Mask
from rebalance.core.errors import RebalanceError, listed
from rebalance.core.measures import MEASURES, UnknownMeasureError, find_measure
from rebalance.core.scored_labels import ScoredLabels
from rebalance.data.columns.conventions import Conventions
from rebalance.data.columns.labels import Labels
from rebalance.data.columns.roles import later_groups
from rebalance.data.dataset import row_lengths
from rebalance.data.readers.table import Table
from rebalance.data.source import DATE_ORDERS, Task
from rebalance.data.subgroups import subgroups
from rebalance.model.assessment import Assessment, assess
from rebalance.model.drift.sketch import content_hashes
from rebalance.model.new_rows import NewRows
from rebalance.model.promise import percent
from rebalance.model.subgroups import by_subgroup
from rebalance.model.trained_model import LabelRecord, TrainedModel

NOT_MEASURES = ("flagged", "seen")  # figures of an assessment that a limit can name too
NOTABLE_SEEN = 0.01


@dataclass(frozen=True)
class Limit:
    name: str
    bound: float
    is_floor: bool

    @classmethod
    def parse(cls, text: str, *, is_floor: bool) -> "Limit":
        option = "--fail-under" if is_floor else "--fail-over"
        name, _, written = (part.strip() for part in text.lower().rpartition("="))
        try:
            bound = float(written.removesuffix("%")) / (100 if written.endswith("%") else 1)
        except ValueError:
            bound = np.nan
        is_unbounded = name in MEASURES and not MEASURES[name].is_share and MEASURES[name].needs_probability
        if not name or not (-1 <= bound <= 1 or (is_unbounded and np.isfinite(bound))):
            raise RebalanceError(f"{option} {text}: write a measure and a value up to 1, as in ap=0.3 or recall=80%.")
        if name in MEASURES and not MEASURES[name].higher_is_better and is_floor:
            raise RebalanceError(f"{option} {text}: a lower {MEASURES[name].title} is better. Use --fail-over.")
        if name == "seen" and is_floor:
            raise RebalanceError(f"{option} {text}: fewer training rows are better. Use --fail-over.")
        try:
            return cls(name if name in NOT_MEASURES else find_measure(name).name, bound, is_floor)
        except UnknownMeasureError as error:
            raise RebalanceError(f"{option}: {error.cause}") from error
        except ValueError as error:
            raise RebalanceError(f"{option}: {str(error).rstrip('.')}.") from error

    def value(self, found: Assessment) -> float:
        if self.name == "seen" and found.seen is None:
            raise RebalanceError("This model is too old to recognise its training rows. Fit it again to limit `seen`.")
        return float(getattr(found, self.name) if self.name in NOT_MEASURES else find_measure(self.name)(found.ranking))

    def miss(self, found: Assessment) -> str:
        value = self.value(found)
        if value >= self.bound if self.is_floor else value <= self.bound:
            return ""
        return f"{self.name} is {value:.6g}, {'under' if self.is_floor else 'over'} the limit of {self.bound:g}."


def evaluate(rows: NewRows, target: str | None, positive: Sequence[str], by: Sequence[str] = ()) -> Assessment:
    """`target` and `positive` replace what the model remembers of its labels. `by` names columns of subgroups."""
    model, known = rows.model, _known_labels(rows.model)
    if target and target != known.target:
        known = replace(known, target=target, columns=())
    if positive:
        known = replace(
            known,
            positive=tuple(positive),
            classes=(),
            is_negated=False,
            columns=tuple(positive) if known.columns else (),
        )
    scores, hashes, lengths, label_parts, by_parts = [], [], [], [], []
    for piece in rows:
        scores.append(piece.scores)
        lengths.append(row_lengths(piece.x, model.layout.fields))
        hashes.append(content_hashes(piece.x))
        label_parts.append(_kept_columns(piece.table, model, known))
        by_parts.append(_only(piece.table, {name: name for name in (piece.table.require(asked, "by") for asked in by)}))
    table, by_table = _joined(label_parts), _joined(by_parts)
    target = None if known.columns else table.names[0]
    options = replace(rows.options, target=target, named_labels=(*known.positive, *known.classes))
    labels, kept, notices = Labels(table, target, known.columns, options).of_labelled_rows()
    rows.notices += notices
    groups = later_groups(labels.table, replace(options, group=model.options.group))
    ranking = ScoredLabels(
        np.concatenate(scores)[kept], _positives(labels, known), groups=groups, lengths=np.concatenate(lengths)[kept]
    ).at(model.threshold)
    sketch = model.record.sketch if model.record else None
    seen = sketch.seen(np.concatenate(hashes)) if sketch else None
    if seen and seen >= NOTABLE_SEEN:
        rows.notices.append(
            f"About {percent(seen)} of these rows are training rows, which the model has already seen, so the figures "
            "are too good. Evaluate it on other rows. `--fail-over seen=1%` makes that a limit."
        )
    by_table, by_column = by_table.where(kept), {}
    for name in by_table.names:
        by_column[name] = by_subgroup(ranking, *_subgroups(by_table, name, rows))
    return replace(assess(ranking, model.calibration(ranking.scores)), seen=seen, subgroups=by_column)


def _subgroups(table: Table, name: str, rows: NewRows) -> tuple[list[str], Indices]:
    """A column is read as in training, if the model knows it."""
    layout, trained_with = rows.model.layout, rows.model.options
    known = next((field for field in layout.fields if table.find(field.name) == name), None)
    order = rows.options.dates or (known and known.date_order) or trained_with.dates
    options = replace(rows.options, dates=order if order in DATE_ORDERS else None)
    return subgroups(table, name, options, Conventions(options, (layout.delimiter, layout.decimal)), known)


def _only(table: Table, columns: Mapping[str, str]) -> Table:
    """A table of just some columns, renamed. `columns` leads from each new name to the table's own."""
    table.require_readable(columns.values(), can_ignore=False)
    cells = {name: table.column(column) for name, column in columns.items()}
    return replace(table, names=tuple(cells), cells=cells, matrix=None)


def _joined(parts: Sequence[Table]) -> Table:
    cells = {name: np.concatenate([part.cells[name] for part in parts]) for name in parts[0].names}
    lines, records = np.concatenate([part.lines for part in parts]), np.concatenate([part.records for part in parts])
    return replace(parts[0], lines=lines, records=records, cells=cells)


@dataclass(frozen=True)
class TargetCheck:
    """The target that `fit` set the threshold for, against what a file shows."""

    name: str
    target: float
    value: float
    met: bool
    within_chance: bool  # the value's 95% interval reaches the target

    def __str__(self) -> str:
        what, side = ("the share flagged", "most") if self.name == "flagged" else (self.name, "least")
        fact = f"{what} is {percent(self.value)}, and its threshold was set for at {side} {100 * self.target:g}%"
        if self.met:
            return f"The model met its own target: {fact}."
        extent = "That may be chance in these rows." if self.within_chance else "That is more than chance."
        return f"The model missed its own target: {fact}. {extent}"


def check_target(model: TrainedModel, found: Assessment) -> TargetCheck | None:
    target = model.record.target if model.record else None
    if target is None:
        return None
    limit, (low, high) = (
        Limit(target.name, target.share, is_floor=target.name != "flagged"),
        found.intervals[target.name],
    )
    return TargetCheck(
        target.name, target.share, limit.value(found), not limit.miss(found), low <= target.share <= high
    )


def _known_labels(model: TrainedModel) -> LabelRecord:
    """An old model has only its setting's task, and the spec's `target` if that was given."""
    if model.record and model.record.labels:
        return model.record.labels
    names, task = model.layout.names, model.setting.get("task", "")
    if task in names:
        return LabelRecord(None, (task,), (task,), ())
    target = model.options.target or ""
    if target.isdecimal() and target not in names and int(target) <= len(names):
        target = names[int(target) - 1]
    return LabelRecord(target or (names[-1] if names else None), (), tuple(task.split("+")), ())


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


def _positives(labels: Labels, known: LabelRecord) -> Mask:
    table = labels.table
    if len(known.classes) == 2 and not known.is_negated and (unknown := sorted(labels.classes() - set(known.classes))):
        raise RebalanceError(
            f"{table.path} has labels that training lacked: {listed(unknown)}. Spell them as in training "
            f"({listed(known.classes)}), or name the positive one with `positive`."
        )
    # A union of classes is still the same task when this file lacks one of them.
    members = tuple(member for member in known.positive if labels.has(member))
    if not members:
        raise RebalanceError(
            f"{table.path} has no row labelled {listed(known.positive)}. "
            "If its labels are written in another way, name the positive one with `positive`."
        )
    positive = labels.positives(Task("", members, known.is_negated))
    if positive.all() or not positive.any():
        raise RebalanceError(f"{table.path} holds one class only, and both are needed.")
    return positive
