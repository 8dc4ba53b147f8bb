"""A review under way: what its files and its log say has been read, and what to read next."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from rebalance.core.arrays import Floats, Indices, Mask
from rebalance.core.errors import RebalanceError
from rebalance.screening import evidence
from rebalance.screening.known import NEGATIVE, POSITIVE, UNKNOWN
from rebalance.screening.log import LIKELY_DUPLICATE, MAYBE, NO, ORDER, STATES, YES, Entry, Log
from rebalance.screening.matching import match
from rebalance.screening.pool import Pool
from rebalance.screening.records import Records
from rebalance.screening.stopping import recall_at_least, with_further_misses
from rebalance.screening.unreadable import Unreadable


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
    absent: int  # labels whose record is in none of the files
    without_order: int  # labels whose place in the order of reading is lost
    before_update: int  # records that were offered before some unread ones were added

    @property
    def unread(self) -> int:
        return self.records - self.duplicates - self.read


class Review:
    def __init__(self, pool: Pool, log: Log, start: Mapping[str, Any], target: Target) -> None:
        self.pool, self.log, self.target, self.records = pool, log, target, Records(pool)
        self._start = {**start, "records": len(self.records), "files": [it for _, it in self.records.files]}
        # A label in the file holds for the record's duplicates too, and a yes outweighs a no.
        self._of_file = np.full(len(self.records), UNKNOWN)
        for state in (NEGATIVE, POSITIVE):
            self._of_file[self.records.originals[pool.file_states == state]] = state
        self._is_in_pool = pool.file_states == UNKNOWN
        self._unreadable = Unreadable(pool.words)
        self._progress: Progress | None = None  # until the log changes
        self._check_log()

    def _check_log(self) -> None:
        self.match = match(self.log, self.records)
        known_in = " or ".join(filter(None, (self.records.table.path.name, self._start.get("like"))))
        for entry, position in zip(self.log.placed, self._positions(self.log.placed), strict=True):
            if STATES[entry.label] * self._of_file[position] < 0:
                raise RebalanceError(
                    f"{self.log.path}, line {entry.line}: record {entry.row} is labelled {entry.label}, "
                    f"and the other way in {known_in}. Correct one of the two."
                )

    def _positions(self, entries: list[Entry]) -> Indices:
        return self.records.papers(entries)

    def _states(self) -> Indices:
        states, entries = self._of_file.copy(), self.log.placed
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

    def labels(self) -> dict[int, str]:
        """The label of each paper that has one, by the row that is shown for it. The files' own labels count too."""
        known = np.flatnonzero(self._of_file != UNKNOWN).tolist()
        of_files = {self.records.row(at): YES if self._of_file[at] == POSITIVE else NO for at in known}
        return self.labels_in(self.log) | of_files

    def labels_in(self, log: Log) -> dict[int, str]:
        """As `labels`, for one matched log alone. Among a paper's copies, a yes outweighs a no, and that a maybe."""
        entries = [entry for label in (MAYBE, NO, YES) for entry in log.placed if entry.label == label]
        rows = self.records.table.records[self._positions(entries)].tolist()
        return {row: entry.label for row, entry in zip(rows, entries, strict=True)}

    def absent(self) -> list[Entry]:
        return [entry for entry in self.log.entries if entry.position is None and entry.label]

    def waiting(self) -> list[int]:
        """The positions of the records that the log holds without a label, in its order."""
        return [self.records.position_of[entry.row] for entry in self.log.in_reading_order if not entry.label]

    def best_unread(self, scores: Floats, count: int) -> list[int]:
        """The positions of the most promising records that are not in the log yet. `scores` are the pool's."""
        is_open = self.records.is_original & (self._of_file == UNKNOWN)
        is_open[self._positions(self.log.placed)] = False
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
            keys, new = self.records.keys.of_records, []
            for at in positions:
                cells = self.records.cells(at)
                if twin := self.earlier_twin(at, positions):
                    cells[LIKELY_DUPLICATE] = twin
                new.append((Entry(self.records.row(at), keys[at], label, None, [], position=at), cells))
            self.log.add(new, self._start)
            self._progress = None

    def label(self, position: int, label: str) -> None:
        """The label is on disk when this returns. What a spreadsheet has saved meanwhile is kept."""
        self._progress = None
        if self.log.refresh():
            self._check_log()
        of_record = [entry for entry in self.log.in_reading_order if entry.position == position]
        # Two rows can come to speak of one record, so the one that waits is labelled and the last one is undone.
        fitting = [entry for entry in of_record if bool(entry.label) != bool(label)] or of_record
        entry = fitting[0 if label else -1] if fitting else None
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
        self._progress = self._progress or self._counted_progress()
        return self._progress

    def _counted_progress(self) -> Progress:
        entries, is_original = self.log.in_reading_order, self.records.is_original
        positions, labels = self._positions(entries), np.array([entry.label for entry in entries], "U5")
        is_read = self._of_file != UNKNOWN
        is_read[positions[labels != ""]] = True
        read, found = int((is_read & is_original).sum()), len(self.included())

        # Only the loop's own draws are evidence. A maybe, or a record that was skipped, may be a positive.
        is_drawn = np.array([entry.order is not None for entry in entries], bool)
        for at in np.flatnonzero(self._of_file[positions] != UNKNOWN):
            is_drawn[at] &= "records" in entries[at].start  # or else a known record was typed into the log
        is_drawn &= np.isin(np.arange(len(entries)), np.unique(positions, return_index=True)[1])
        is_drawn[max(np.flatnonzero(labels != ""), default=-1) + 1 :] = False
        # The test leaves out the records that the ranker cannot read, both the read and the unread.
        is_unreadable = self._is_unreadable()
        unreadable = int((is_unreadable & is_original & ~is_read).sum())
        drawn, unread = labels[is_drawn & ~is_unreadable[positions]], int(is_original.sum()) - read - unreadable
        by_loop, skipped = int(np.sum(labels[is_drawn] == YES)), int(np.sum(drawn == ""))
        tested = [entries[at] for at in np.flatnonzero(is_drawn & ~is_unreadable[positions])]
        hits, before_update = self._evidence(tested, is_original & ~is_read & ~is_unreadable)
        bound = recall_at_least(hits, by_loop, max(unread - skipped, 0), self.target.confidence)
        # The test speaks of the records not yet offered. At worst, every skipped one is a further miss.
        bound = with_further_misses(bound, by_loop, skipped)
        has_order = self.log.has(ORDER)
        unordered = [entry for entry in entries if entry.label and (entry.has_lost_order or not has_order)]
        if unordered and unread and not len(hits):
            bound = 0.0
        return Progress(
            records=len(self.records),
            duplicates=int((~is_original).sum()),
            read=read,
            found=found,
            known=max(found - by_loop - sum(entry.label == YES for entry in unordered), 0),
            maybe=int(np.sum(labels == MAYBE)),
            waiting=int(np.sum(labels == "")),
            recall_at_least=with_further_misses(bound, by_loop, unreadable),
            can_stop=bound >= self.target.recall and not unreadable,
            unreadable=unreadable,
            only_unreadable_left=bound >= self.target.recall and unreadable > 0,
            absent=len(self.absent()),
            without_order=len(unordered),
            before_update=before_update,
        )

    def _evidence(self, drawn: list[Entry], is_unread: Mask) -> tuple[Mask, int]:
        """The hits that the stopping test may use, and how many draws came before the last update of the search.

        A record that may be one to include is a hit even if it has left the files.
        """
        before_update = evidence.first_chosen_among(drawn, is_unread, self.records)
        first = evidence.first_in_known_order(self.log.entries)
        if before_update:
            first = max(first, (drawn[before_update - 1].order or 0) + 1)
        # A likely duplicate came for its twin's sake and not by its rank, so its exclusion is no evidence.
        ranked = (entry for entry in drawn if entry.label != NO or not self.log.cell(entry, LIKELY_DUPLICATE))
        draws = [(entry.order or 0, entry.label != NO) for entry in ranked]
        draws += [(entry.order, True) for entry in self.absent() if entry.order and entry.label != NO]
        return np.array([is_hit for order, is_hit in sorted(draws) if order >= first], bool), before_update
