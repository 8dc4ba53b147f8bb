"""A new model against an old one, on the same labelled rows."""

from dataclasses import dataclass, fields, is_dataclass
from typing import Any

import numpy as np
from scipy import sparse
from scipy.sparse.csgraph import connected_components

from rebalance.core.arrays import Indices
from rebalance.core.errors import RebalanceError, listed
from rebalance.core.measures import AROC, AVERAGE_PRECISION, MEASURES, Measure
from rebalance.model.assessment import Assessment
from rebalance.model.trained_model import LabelRecord, TrainedModel
from rebalance.stats.differences import Difference, amount_difference, paired_difference
from rebalance.stats.shares import effective_rows

COMPARED: tuple[Measure, ...] = (AROC, AVERAGE_PRECISION)
AMOUNT, RECALL = "amount_share", MEASURES["recall"]
TITLES = {measure.name: measure.title for measure in COMPARED} | {
    AMOUNT: "the amount found",
    RECALL.name: "recall within the budget",
}


@dataclass(frozen=True)
class Comparison:
    new: Assessment
    old: Assessment
    differences: dict[str, Difference]  # by the names in TITLES. It is empty if the rows lack a class
    groups: Indices | None  # of either model
    reviewed: float  # the share of rows in which both models' amounts are counted

    @property
    def by_group(self) -> bool:
        return self.groups is not None

    @property
    def lacks_negatives(self) -> bool:
        """Whether the negatives are the class with fewer independent rows."""
        positive = self.new.scored.positive
        if positive.all() or not positive.any():
            return bool(positive.any())
        negatives, positives = (effective_rows(rows.astype(float), self.groups) for rows in (~positive, positive))
        return negatives < positives

    @property
    def is_fair(self) -> bool:
        return not (self.new.is_on_training_rows or self.old.is_on_training_rows)

    def clearly(self, sign: int) -> list[str]:
        """The titles of the measures in which the new model is clearly better, for 1, or worse, for -1."""
        return [TITLES[name] for name, difference in self.differences.items() if difference.sign == sign]

    def figures(self) -> dict[str, Any]:
        values: dict[str, Any] = {m.name: dict.fromkeys(("difference", "interval", "old")) for m in COMPARED}
        for name, found in self.differences.items():
            values[name] = {"difference": found.value, "interval": list(found.interval), "old": found.old}
        return values | {"fair": self.is_fair, "seen": self.old.seen}


def require_same_labels(new: TrainedModel, old: TrainedModel) -> None:
    """A label column without a name of its own can match any other."""
    ours, theirs = new.record.labels, old.record.labels
    are_named = all(model.layout.has_header and model.record.labels.target for model in (new, old))

    def task(labels: LabelRecord) -> tuple[object, ...]:
        column = (labels.target or "").casefold() if are_named else ""
        return column, {label.casefold() for label in labels.positive}, labels.is_negated

    def words(labels: LabelRecord) -> str:
        return "all but " * labels.is_negated + listed(labels.positive) + f" in '{labels.target}'" * are_named

    if task(ours) != task(theirs):
        raise RebalanceError(
            f"The models are for different labels: the new one finds {words(ours)}, and the old one "
            f"{words(theirs)}. Evaluate each by itself."
        )


def score_alike(new: TrainedModel, old: TrainedModel) -> bool:
    """Whether they read and rank every possible row alike. Equal scores on one file do not show that."""
    parts = ("options", "layout", "preprocessor", "machine", "calibration", "amount")
    return all(_are_equal(getattr(new, part), getattr(old, part)) for part in parts)


def _are_equal(first: Any, second: Any) -> bool:
    if type(first) is not type(second):
        return False
    if is_dataclass(first):
        return all(_are_equal(getattr(first, field.name), getattr(second, field.name)) for field in fields(first))
    if isinstance(first, tuple | list):
        return len(first) == len(second) and all(map(_are_equal, first, second))
    if sparse.issparse(first):
        return bool(first.shape == second.shape and (first != second).nnz == 0)
    return np.array_equal(first, second)


def compare(new: Assessment, old: Assessment, *, are_alike: bool = False) -> Comparison:
    """`are_alike` says that the models `score_alike`, so that their difference is 0 on any rows."""
    if not np.array_equal(new.scored.positive, old.scored.positive):
        raise RebalanceError(
            "The models read different rows or labels from this file, so they cannot be compared on it. "
            "Evaluate each by itself to see how they differ."
        )
    groups = _joint_groups(new.scored.groups, old.scored.groups)
    measures = COMPARED if new.reliability else ()
    # AROC and average precision are blind to amounts. The model in use says what is at stake, and how much is reviewed.
    judge = old if old.amounts else new
    # Under a budget both flag as many rows, so what they find in them can be compared: the amount, or else the recall.
    if measures and new.cut and not judge.amounts:
        measures = (*measures, RECALL)
    count = len(measures) + bool(judge.amounts)
    differences = {m.name: paired_difference(m, new.scored, old.scored, groups, count) for m in measures}
    if measures and judge.amounts:
        orders = [side.amounts.expected_losses if side.amounts else side.scored.scores for side in (new, old)]
        differences[AMOUNT] = amount_difference(orders[0], orders[1], judge.amounts.lost, judge.flagged, groups, count)
    if are_alike:
        differences = {name: Difference(d.new, d.old, (d.value, d.value)) for name, d in differences.items()}
    return Comparison(new, old, differences, groups, judge.flagged)


def _joint_groups(first: Indices | None, second: Indices | None) -> Indices | None:
    """Rows that share a group of either model stay together."""
    if first is None or second is None:
        return second if first is None else first
    start = first.max() + 1
    size = start + second.max() + 1
    links = sparse.csr_matrix((np.ones(len(first)), (first, start + second)), (size, size))
    return connected_components(links, directed=False)[1][first]
