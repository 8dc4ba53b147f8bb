"""How far two reviewers agree on the records that both have read."""

from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass


@dataclass(frozen=True)
class Agreement:
    both: int
    kappa: float | None  # None if chance alone would give full agreement, or no record was read by both
    conflicts: list[int]  # rows


def agreement(ours: Mapping[int, str], theirs: Mapping[int, str]) -> Agreement:
    """Each mapping holds a reviewer's label by the record's row. Yes, no and maybe are three labels.

    Cohen's kappa is (p - e) / (1 - e). Here p is the share of equal labels, and e is the sum, over the labels, of the
    product of the two reviewers' shares of that label.
    """
    rows = sorted(ours.keys() & theirs.keys())
    conflicts, both = [row for row in rows if ours[row] != theirs[row]], len(rows)
    first, second = (Counter(labels[row] for row in rows) for labels in (ours, theirs))
    unequal_pairs = both**2 - sum(first[label] * second[label] for label in first)
    return Agreement(both, 1 - len(conflicts) * both / unequal_pairs if unequal_pairs else None, conflicts)
