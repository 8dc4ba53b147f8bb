"""Which part of a review's reading the stopping test may rest on.

The test takes the last records read as draws from all that are unread. So it needs their order, and every unread record
must have been among those that they were chosen from.
"""

from collections.abc import Sequence

from rebalance.core.arrays import Mask
from rebalance.screening.log import Entry
from rebalance.screening.records import Records


def first_in_known_order(entries: Sequence[Entry]) -> int:
    """The least `order` from which on no offered record can be missing. `entries` are all of the log's."""
    if not any(entry.has_lost_order for entry in entries):
        return 0
    orders = {entry.order for entry in entries if entry.order is not None}
    last = max(orders, default=0)
    first = last + 1
    # With too few numbers, the last record read may be one that lost its own.
    if last >= sum(entry.was_offered for entry in entries):
        while first - 1 in orders:
            first -= 1
    return first


def first_chosen_among(drawn: Sequence[Entry], is_unread: Mask, records: Records) -> int:
    """The index in `drawn` from which on each was chosen from files that held every record that is still unread."""
    checked: list[object] = []
    for index in range(len(drawn), 0, -1):
        if (files := drawn[index - 1].start.get("files")) not in checked:
            if (is_unread & ~records.held_by(files if isinstance(files, list) else [])).any():
                return index
            checked.append(files)
    return 0
