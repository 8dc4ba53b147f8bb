"""Which rows of a file are known positives, which are known negatives, and which are the pool."""

from collections.abc import Sequence

import numpy as np

from rebalance.core.arrays import Indices
from rebalance.core.errors import RebalanceError, did_you_mean, listed
from rebalance.data.columns.labels import NO, YES, Labels, label_key, sounds_negative
from rebalance.data.readers.table import clean
from rebalance.data.source import Task

POSITIVE, NEGATIVE, UNKNOWN = 1, -1, 0


def row_states(
    labels: Labels, task: Task | None, pool_labels: Sequence[str], *, has_like: bool
) -> tuple[Indices, list[str]]:
    """Each row's state, and the labels that count as positive, as the file first writes them."""
    table, target = labels.table, labels.target
    if target is None:
        return np.full(len(table.lines), UNKNOWN), []
    cells, codes = table.distinct(target)
    keys = np.array(list(map(label_key, cells)), object)[codes]
    spellings = {label_key(cells[code]): cells[code] for code in np.unique(codes[~labels.unlabelled(target)])[::-1]}
    spellings.pop("", None)  # a LIBSVM row without a label

    def named(wanted: Sequence[str]) -> set[str]:
        for label in wanted:
            # The second file's rows may be the only positives so far.
            if label_key(clean(label)) not in spellings and not has_like:
                hint = did_you_mean(label, spellings.values()) if spellings else "It has no labels at all."
                raise RebalanceError(f"{table.path}: no row of column '{target}' has the label '{label}'. {hint}")
        return {label_key(clean(label)) for label in wanted}

    known = spellings.keys() - named(pool_labels)
    if task:
        positive = known - named(task.members) if task.is_negated else known & named(task.members)
    elif (by_meaning := _positive_by_meaning(known)) is not None:
        positive = by_meaning
    else:
        raise RebalanceError(
            f"{table.path}: column '{target}' has the labels {listed(sorted(spellings[key] for key in known))}. Name "
            "the positive one with `positive`, and any that means 'not known' with `pool`. "
            "If that is the wrong column, set `target`."
        )
    state_of = {key: POSITIVE if key in positive else NEGATIVE for key in known}
    return np.array([state_of.get(key, UNKNOWN) for key in keys]), sorted(spellings[key] for key in positive)


def _positive_by_meaning(known: set[str]) -> set[str] | None:
    """None where the labels do not say. Rarity cannot settle it: among the rows read, either class may be rarer."""
    others = {key for key in known if not sounds_negative(key)}
    if known <= {*YES, *NO} or (len(others) <= 1 and len(known) <= 2):
        return others
    return None
