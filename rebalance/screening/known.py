"""Which rows of a file are known positives, which are known negatives, and which are the pool."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from rebalance.core.arrays import Indices
from rebalance.core.errors import RebalanceError, did_you_mean, listed
from rebalance.data.columns.labels import NO, YES, Labels, label_key, sounds_negative
from rebalance.data.readers.table import clean
from rebalance.data.source import Task

POSITIVE, NEGATIVE, UNKNOWN = 1, -1, 0


@dataclass(frozen=True)
class Vocabulary:
    """What a command's messages call the rows and their states."""

    row: str
    positive: str
    negative: str
    pool: str


OF_RANKING = Vocabulary("row", "positive", "negative", "the pool")
OF_REVIEW = Vocabulary("record", "included", "excluded", "the reading list")

UNDECIDED = re.compile(
    r"maybe|perhaps|un(sure|certain|clear|decided|known|screened|labell?ed|reviewed)|tbd|\?+|(do not|don.?t) know"
    r"|(asreview.)?not.(sure|seen|(yet.)?(screened|reviewed|decided))"
)
ACCEPTS = re.compile(r"(asreview.)?(includ|relevant|accept|eligible).*")
REJECTS = re.compile(r"(asreview.)?(exclu|irrelevant|reject|ineligible|wrong|duplicate).*")


def row_states(
    labels: Labels, task: Task | None, pool_labels: Sequence[str], say: Vocabulary, *, has_like: bool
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
                raise RebalanceError(f"{table.path}: no {say.row} of column '{target}' has the label '{label}'. {hint}")
        return {label_key(clean(label)) for label in wanted}

    known = spellings.keys() - named(pool_labels)
    known -= _undecided(known, named(task.members) if task else set())
    if task:
        positive = known - named(task.members) if task.is_negated else known & named(task.members)
    elif (by_meaning := _positive_by_meaning(known)) is not None:
        positive = by_meaning
    else:
        raise RebalanceError(
            f"{table.path}: column '{target}' has the labels {listed(sorted(spellings[key] for key in known))}. Name "
            f"the one for {say.positive} {say.row}s with `positive`, and any that means 'not known' with `pool`. "
            "If that is the wrong column, set `target`."
        )
    state_of = {key: POSITIVE if key in positive else NEGATIVE for key in known}
    return np.array([state_of.get(key, UNKNOWN) for key in keys]), sorted(spellings[key] for key in positive)


def label_notes(labels: Labels, states: Indices, pool_labels: Sequence[str], say: Vocabulary) -> Iterator[str]:
    """What became of the labels that the user did not name, where there is more than a plain no."""
    if labels.target is None:
        return
    cells, codes = labels.table.distinct(labels.target)
    has_label, start = ~labels.unlabelled(labels.target), f"{labels.table.path.name}: in column '{labels.target}', "

    def of_state(state: int) -> dict[str, str]:
        return {label_key(cells[code]): cells[code] for code in np.unique(codes[has_label & (states == state)])}

    stated = {"", *(label_key(clean(label)) for label in pool_labels)}
    if undecided := [label for key, label in of_state(UNKNOWN).items() if key not in stated]:
        yield f"{start}these labels decide nothing, so their {say.row}s stay in {say.pool}: {listed(undecided)}."
    if len(negative := of_state(NEGATIVE)) > 1:
        yield (
            f"{start}these all count as {say.negative}: {listed(negative.values())}. "
            "If one means 'not known', set `pool`."
        )


def _undecided(known: set[str], named: set[str]) -> set[str]:
    """The labels that say so, and any third answer to a question of yes or no. Other classes are no such answers."""
    accepting = {key for key in known if (key in YES and not key.isdecimal()) or ACCEPTS.fullmatch(key)}
    rejecting = {key for key in known if sounds_negative(key) or REJECTS.fullmatch(key)}
    third = known - accepting - rejecting if named & accepting and rejecting else set()
    return (third | set(filter(UNDECIDED.fullmatch, known))) - named


def _positive_by_meaning(known: set[str]) -> set[str] | None:
    """None where the labels do not say. Rarity cannot settle it: among the rows read, either class may be rarer."""
    others = {key for key in known if not sounds_negative(key)}
    if known <= {*YES, *NO} or (len(others) <= 1 and len(known) <= 2):
        return others
    return None
