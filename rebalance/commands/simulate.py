"""`screen --simulate`: how much reading the order and the stopping rule would have saved on a labelled file."""

from collections.abc import Mapping
from dataclasses import astuple

from rebalance.core.errors import counted
from rebalance.model.promise import percent
from rebalance.report.blocks import Block, Paragraph, Picture, Statement
from rebalance.report.notes import Notes
from rebalance.report.report import Report
from rebalance.screening.pool import PoolRequest
from rebalance.screening.review import Target
from rebalance.screening.simulation import USUAL_RECALL, LabelledPool, Replay
from rebalance.screening.stopping import ASSUMPTION
from rebalance.screening.wording import WHY_UNREADABLE


def simulate(request: PoolRequest, notes: Notes, shares: Mapping[str, float], *, seed: int, search: str = "") -> Report:
    recall, confidence = astuple(Target(**shares))
    labelled = LabelledPool.read(request)
    notes.of_data(labelled.pool.facts, labelled.pool.warnings)
    records, positives = len(labelled.records), len(labelled.positives)
    if duplicates := len(labelled.shown_for) - records:
        notes.add("fact", f"Left out {counted(duplicates, 'duplicate')}. A record is included if any copy of it is.")
    stopped = labelled.screened(seed, search).stopped(recall, confidence)
    replay, stop, total = stopped.replay, stopped.read, len(stopped.replay.hits)
    if stopped.unreadable:
        unreadable = counted(stopped.unreadable, "record")
        notes.add("fact", f"Read before the stop: {unreadable} that the ranking cannot judge ({WHY_UNREADABLE}).")
    values = {
        "records": records,
        "positives": positives,
        "wss95": replay.wss95,
        "recall_at_10": replay.recall_at_10,
        "stopped_at": stopped.share_read,
        "recall_at_stop": stopped.recall,
    }
    start = "one random included record, which the figures leave out. Another seed gives another start"
    blocks: list[Block] = [
        Statement(
            f"95% of the included records were found after reading {percent(USUAL_RECALL - replay.wss95)} of all.",
            [
                f"The work saved over a random order (WSS@95) is {replay.wss95:.1%}.",
                f"The first 10% of the records held {percent(replay.recall_at_10)} of the included ones.",
                f"The rule for {100 * recall:g}% recall at {100 * confidence:g}% confidence stopped after {stop:,} of "
                f"{total:,} records ({percent(stop / total)}), with {replay.hits[:stop].sum():,} of "
                f"{counted(int(replay.hits.sum()), 'included record')} found ({percent(replay.recalls[stop])}).",
            ],
        ),
        Paragraph(
            f"This replays the labels of {records:,} records, {positives:,} of them included. "
            f"It started from {'the search' if search.strip() else start}."
        ),
    ]
    return Report(
        blocks,
        values,
        notes,
        title=f"Simulated screening of {request.file.name}",
        page=lambda: [blocks[0], _picture(replay, stop, recall), blocks[1], Paragraph(ASSUMPTION, is_small_print=True)],
    )


def _picture(replay: Replay, stop: int, target: float) -> Picture:
    from rebalance.report.figures import recall_curve, style  # these import matplotlib, which is slow
    from rebalance.report.figures.printing import Printing

    with style.applied():
        png = style.screen_png(recall_curve.draw(Printing(), replay.recalls, stop, target))
    return Picture(png, "The share of the included records found against the share of the records read, with the stop.")
