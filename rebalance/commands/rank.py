"""`rank`: ordering unlabelled rows from a few known positives."""

from collections.abc import Sequence

from rebalance.commands.predict import WriteRows
from rebalance.report.notes import Notes
from rebalance.report.report import Report
from rebalance.screening.pool import PoolRequest
from rebalance.screening.ranked import rank_pool


def rank(request: PoolRequest, write: WriteRows, notes: Notes, *, ids: Sequence[str], reasons: int) -> Report:
    ranked = rank_pool(request)
    count = write(iter([ranked.columns(ids, reasons)]))
    notes.of_data(ranked.pool.facts, ranked.warnings)
    notes.add("remark", *ranked.account())
    return Report((), {"rows": count, "chosen": ranked.chosen, "found_in_top": ranked.found_in_top()}, notes)
