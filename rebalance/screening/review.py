"""A review under way: what its file and its log say has been read, and what to read next."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from rebalance.core.arrays import Floats, Indices, Mask
from rebalance.core.errors import RebalanceError
from rebalance.screening.known import NEGATIVE, POSITIVE, UNKNOWN
from rebalance.screening.log import LIKELY_DUPLICATE, MAYBE, NO, START, YES, Entry, Log
from rebalance.screening.pool import Pool
from rebalance.screening.records import Records
from rebalance.screening.stopping import recall_at_least, with_further_misses
from rebalance.screening.unreadable import Unreadable

STATES = {YES: POSITIVE, NO: NEGATIVE, MAYBE: UNKNOWN, "": UNKNOWN}


@dataclass(frozen=True)
class Target:
    recall: float = 0.95
    confidence: float = 0.95


@dataclass(frozen=True)
class Progress:
    """Only `records` and `duplicates` count a duplicate."""

    records: int
    duplicates: int
    read: int
    found: int
    known: int  # of those found, the ones that the loop did not offer
    maybe: int
    waiting: int  # in the log, without a label
    recall_at_least: float
    can_stop: bool
    unreadable: int  # the unread records that the ranker cannot read
    only_unreadable_left: bool  # the test is met for the others, so these come next

    @property
    def unread(self) -> int:
        return self.records - self.duplicates - self.read


class Review:
    def __init__(self, pool: Pool, log: Log, start: Mapping[str, Any], target: Target) -> None:
        self.pool, self.log, self.target, self.records = pool, log, target, Records(pool)
        self._start = {**start, "records": len(self.records)}
        # A label in the file holds for the record's duplicates too, and a yes outweighs a no.
        self._of_file = np.full(len(self.records), UNKNOWN)
        for state in (NEGATIVE, POSITIVE):
            self._of_file[self.records.originals[pool.file_states == state]] = state
        self._is_in_pool = pool.file_states == UNKNOWN
        self._unreadable = Unreadable(pool.words)
        self._check_log()

    def _check_log(self) -> None:
        self.records.require_match(self.log)
        known_in = " or ".join(filter(None, (self.records.table.path.name, self._start.get("like"))))
        for entry, position in zip(self.log.entries, self._positions(self.log.entries), strict=True):
            if STATES[entry.label] * self._of_file[position] < 0:
                raise RebalanceError(
                    f"{self.log.path}, line {entry.line}: record {entry.row} is labelled {entry.label}, "
                    f"and the other way in {known_in}. Correct one of the two."
                )

    def _positions(self, entries: list[Entry]) -> Indices:
        return self.records.positions([entry.row for entry in entries])

    def _states(self) -> Indices:
        states, entries = self._of_file.copy(), self.log.entries
        positions, logged = self._positions(entries), np.array([STATES[entry.label] for entry in entries], int)
        for state in (NEGATIVE, POSITIVE):
            states[positions[logged == state]] = state
        return states[self.records.originals]

    def training_states(self) -> Indices:
        """A state for each row of the pool's matrix. A maybe teaches nothing."""
        states = self.pool.states.copy()
        states[states == UNKNOWN] = self._states()[self._is_in_pool]
        return states

    def _is_unreadable(self) -> Mask:
        of_pool = self._unreadable.given(self.training_states() == POSITIVE)
        of_records = np.zeros(len(self.records), bool)
        of_records[self._is_in_pool] = of_pool[self.pool.states == UNKNOWN]
        return of_records

    def included(self) -> Indices:
        return np.flatnonzero((self._states() == POSITIVE) & self.records.is_original)

    def waiting(self) -> list[int]:
        """The positions of the records that the log holds without a label, in its order."""
        return [self.records.position_of[entry.row] for entry in self.log.in_reading_order if not entry.label]

    def best_unread(self, scores: Floats, count: int) -> list[int]:
        """The positions of the most promising records that are not in the log yet. `scores` are the pool's."""
        is_open = self.records.is_original & (self._of_file == UNKNOWN)
        is_open[self._positions(self.log.entries)] = False
        of_records = np.zeros(len(self.records))
        of_records[self._is_in_pool] = scores[self.pool.states == UNKNOWN]
        if self.progress().only_unreadable_left:
            of_records[self._is_unreadable()] += np.ptp(of_records) + 1
        positions = np.flatnonzero(is_open)
        ranked = positions[np.argsort(-of_records[positions], kind="stable")[:count]].tolist()
        return self._with_twins(ranked, is_open, count)

    def _with_twins(self, ranked: list[int], is_open: np.ndarray, count: int) -> list[int]:
        """A likely duplicate comes straight after its twin, which may be in the log already."""
        logged = self._positions(self.log.in_reading_order).tolist()
        stack, chosen = [*ranked[::-1], *(twin for at in logged for twin in self.records.twins(at)[::-1])], list[int]()
        while stack and len(chosen) < count:
            if is_open[at := stack.pop()]:
                is_open[at] = False
                chosen.append(at)
                stack += self.records.twins(at)[::-1]
        return chosen

    def earlier_twin(self, position: int, batch: Sequence[int] = ()) -> str:
        """The row of a record that came before this one and may be the same publication, or else nothing."""
        if not (twins := set(self.records.twins(position))):
            return ""
        order = [*self._positions(self.log.in_reading_order).tolist(), *batch, position]
        return next((str(self.records.row(at)) for at in order[: order.index(position)] if at in twins), "")

    def offer(self, positions: list[int], label: str = "") -> None:
        if positions:
            cells = {self.records.row(at): self.records.cells(at) for at in positions}
            for at in positions:
                if twin := self.earlier_twin(at, positions):
                    cells[self.records.row(at)][LIKELY_DUPLICATE] = twin
            self.log.add(cells, label, self._start)

    def label(self, position: int, label: str) -> None:
        """The label is on disk when this returns. What a spreadsheet has saved meanwhile is kept."""
        if self.log.refresh():
            self._check_log()
        entry = next((entry for entry in self.log.entries if entry.row == self.records.row(position)), None)
        if entry is None:
            self.offer([position], label)
        else:
            self.log.relabel(entry, label)

    def undo(self) -> int | None:
        """Clear the last label, and return its record's position."""
        last = next((entry for entry in reversed(self.log.in_reading_order) if entry.label), None)
        if last is None:
            return None
        self.label(position := self.records.position_of[last.row], "")
        return position

    def progress(self) -> Progress:
        entries, is_original = self.log.in_reading_order, self.records.is_original
        positions, labels = self._positions(entries), np.array([entry.label for entry in entries], "U5")
        is_read = self._of_file != UNKNOWN
        is_read[positions[labels != ""]] = True
        read, found = int((is_read & is_original).sum()), len(self.included())

        # Only the loop's own draws are evidence. A maybe, or a record that was skipped, may be a positive.
        is_drawn = np.array([entry.order is not None for entry in entries], bool)
        for at in np.flatnonzero(self._of_file[positions] != UNKNOWN):
            is_drawn[at] &= bool(self.log.cell(entries[at], START))  # or else a known record was typed into the log
        is_drawn &= np.isin(np.arange(len(entries)), np.unique(positions, return_index=True)[1])
        is_drawn[max(np.flatnonzero(labels != ""), default=-1) + 1 :] = False
        # The test leaves out the records that the ranker cannot read, both the read and the unread.
        is_unreadable = self._is_unreadable()
        unreadable = int((is_unreadable & is_original & ~is_read).sum())
        drawn, unread = labels[is_drawn & ~is_unreadable[positions]], int(is_original.sum()) - read - unreadable
        by_loop, skipped = int(np.sum(labels[is_drawn] == YES)), int(np.sum(drawn == ""))
        bound = recall_at_least(drawn != NO, by_loop, max(unread - skipped, 0), self.target.confidence)
        # The test speaks of the records not yet offered. At worst, every skipped one is a further miss.
        bound = with_further_misses(bound, by_loop, skipped)
        return Progress(
            records=len(self.records),
            duplicates=int((~is_original).sum()),
            read=read,
            found=found,
            known=found - by_loop,
            maybe=int(np.sum(labels == MAYBE)),
            waiting=int(np.sum(labels == "")),
            recall_at_least=with_further_misses(bound, by_loop, unreadable),
            can_stop=bound >= self.target.recall and not unreadable,
            unreadable=unreadable,
            only_unreadable_left=bound >= self.target.recall and unreadable > 0,
        )
