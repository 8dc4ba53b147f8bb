"""Replaying a fully labelled file as if a reviewer read it in the ranker's order."""

import math
from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np

from rebalance.core.arrays import Floats, Indices, Mask
from rebalance.core.errors import RebalanceError, counted
from rebalance.data.cells.text import WORDS
from rebalance.data.loading import Loader
from rebalance.screening.duplicates import originals
from rebalance.screening.known import NEGATIVE, POSITIVE, UNKNOWN
from rebalance.screening.pool import Pool, PoolRequest, read_pool
from rebalance.screening.ranker import Ranker
from rebalance.screening.stopping import has_reached
from rebalance.screening.unreadable import Unreadable

BATCH_SHARE = 0.01  # of the records, that are read between two fits at most
USUAL_RECALL, FIRST_SHARE = 0.95, 0.1  # at which the field reports the work saved, and the recall


@dataclass(frozen=True)
class Replay:
    """The records in the order in which they were read. A positive that was given as the start is not among them."""

    hits: Mask
    unreadable: Callable[[Mask], Mask] = np.zeros_like  # which of the records are so, given which have been found

    @property
    def recalls(self) -> Floats:
        """The recall after 0, 1, 2, ... records."""
        return np.append(0, np.cumsum(self.hits)) / self.hits.sum()

    @property
    def wss95(self) -> float:
        """Work saved over sampling: 0.95 less the share of the records that it took to reach 95% recall."""
        return USUAL_RECALL - int(np.argmax(self.recalls >= USUAL_RECALL)) / len(self.hits)

    @property
    def recall_at_10(self) -> float:
        return float(self.recalls[math.floor(FIRST_SHARE * len(self.hits))])

    def stopped(self, recall: float, confidence: float) -> "Stop":
        """Where the rule first holds. Once the test is met for the readable records, the unreadable ones come next."""
        order, is_found = np.arange(len(self.hits)), np.zeros(len(self.hits), bool)
        for read in range(1, len(order) + 1):
            done, rest = order[:read], order[read:]
            is_found[done[-1]] = self.hits[done[-1]]
            is_unreadable = self.unreadable(is_found)
            evidence, is_left = self.hits[done[~is_unreadable[done]]], is_unreadable[rest]
            if has_reached(recall, evidence, int(is_found.sum()), int((~is_left).sum()), confidence):
                if not is_left.any():
                    break
                order[read:] = rest[np.argsort(~is_left, kind="stable")]
        return Stop(Replay(self.hits[order]), read, int(is_unreadable.sum()))


@dataclass(frozen=True)
class Stop:
    replay: Replay  # in the order that the rule made of it
    read: int
    unreadable: int  # of those read

    @property
    def share_read(self) -> float:
        return self.read / len(self.replay.hits)

    @property
    def recall(self) -> float:
        return float(self.replay.recalls[self.read])


@dataclass(frozen=True)
class LabelledPool:
    pool: Pool  # in which no row has a label
    shown_for: Indices  # for each row, the row that is read for it
    is_positive: Mask  # a record is positive if it or a duplicate of it is labelled so

    @classmethod
    def read(cls, request: PoolRequest) -> "LabelledPool":
        if request.like is not None:
            raise RebalanceError("A simulation takes all its labels from the one file, so leave out `like`.")
        pool = read_pool(replace(request, is_simulated=True), request.terms or WORDS, Loader())
        shown_for = originals(pool.table)
        labelled = cls(pool, shown_for, np.isin(shown_for, shown_for[pool.file_states == POSITIVE]))
        if (positives := len(labelled.positives)) < 2:
            raise RebalanceError(
                f"{request.file} has {counted(positives, 'included record')}. A simulation needs one to learn from and "
                "at least one more to find. Check `target` and `positive`."
            )
        if positives == len(labelled.records):
            raise RebalanceError(
                f"Every record of {request.file} is included, so no order saves work. Check `target` and `positive`."
            )
        return labelled

    @property
    def records(self) -> Indices:
        return np.unique(self.shown_for)

    @property
    def positives(self) -> Indices:
        return self.records[self.is_positive[self.records]]

    def random_start(self, seed: int) -> int:
        return int(np.random.default_rng(seed).choice(self.positives))

    def replay(self, score: Callable[[Indices], Floats], start: int | None) -> Replay:
        """Read the best records by `score`, which gets the labels so far, in batches that grow from one record."""
        states, labels = np.full(len(self.shown_for), UNKNOWN), np.where(self.is_positive, POSITIVE, NEGATIVE)
        if start is not None:
            states[start] = POSITIVE
        unread, read = self.records[states[self.records] == UNKNOWN], list[int]()
        largest = math.ceil(BATCH_SHARE * len(unread))
        # Once the last positive is found, the order of the rest makes no difference.
        while self.is_positive[unread].any():
            best = np.argsort(-score(states[self.shown_for])[unread], kind="stable")[: min(largest, len(read) or 1)]
            states[unread[best]] = labels[unread[best]]
            read += unread[best].tolist()
            unread = np.delete(unread, best)
        rows, unreadable = np.array([*read, *unread]), Unreadable(self.pool.words)

        def unreadable_given(is_found: Mask) -> Mask:
            is_included = np.zeros(len(states), bool)
            is_included[rows[is_found]] = True
            if start is not None:
                is_included[start] = True
            return unreadable.given(is_included[self.shown_for])[rows]

        return Replay(self.is_positive[rows], unreadable_given)

    def screened(self, seed: int, search: str = "") -> Replay:
        """From the search, or else from one random positive."""
        ranker = Ranker(self.pool, search)
        return self.replay(
            lambda states: ranker.order(states).scores, None if search.strip() else self.random_start(seed)
        )
