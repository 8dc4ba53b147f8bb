"""`screen`: reading a pool from its most promising record on, until enough of the positives are found."""

import io
import math
import os
from collections.abc import Callable, Mapping
from dataclasses import asdict, dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np

from rebalance.commands.outputs import checked_output
from rebalance.core.errors import RebalanceError, counted, listed
from rebalance.core.outputs import Output
from rebalance.data.cells.text import WORDS
from rebalance.data.loading import Loader
from rebalance.model.bounds import parse_share
from rebalance.report.blocks import Block, Paragraph, Statement
from rebalance.report.notes import Notes
from rebalance.report.report import Report
from rebalance.screening import export, reporting, wording
from rebalance.screening.agreement import agreement
from rebalance.screening.decisions import decisions_csv
from rebalance.screening.known import POSITIVE
from rebalance.screening.log import YES, Log, opened_log
from rebalance.screening.matching import match
from rebalance.screening.pool import PoolRequest, read_pool
from rebalance.screening.ranker import Ranker
from rebalance.screening.review import Review, Target
from rebalance.screening.stopping import ASSUMPTION, REFERENCE
from rebalance.solvers.threads import single_threaded
from rebalance.spec.dataset_section import ReadingSection

Dialogue = Callable[[Review, Ranker], None]  # takes labels from the reviewer until they quit
# A later round needs only the file and the log, which remembers these.
REMEMBERED_KEYS = ("target", "positive", "negative", *ReadingSection.model_fields)


@dataclass(frozen=True)
class ScreenRequest:
    pool: PoolRequest
    log: Path
    search: str
    shares: Mapping[str, float]  # the recall and the confidence, if they were given
    count: int | None  # of the records to add to the log. None asks for a dialogue
    out: Path | None = None
    overwrite: bool = False
    decisions: Path | None = None
    against: Path | None = None  # a second reviewer's log

    @property
    def inputs(self) -> list[Path]:
        return [path for path in (*self.pool.files, self.pool.like, self.against) if path]


def given_shares(recall: str | float | None, confidence: str | float | None) -> dict[str, float]:
    given = {"recall": recall, "confidence": confidence}
    shares = {name: parse_share(str(value)) for name, value in given.items() if value is not None}
    for name, share in shares.items():
        if math.isnan(share) or share == 0 or (name == "confidence" and not 0.5 <= share < 1):
            limits = "above 0" if name == "recall" else "from 50% to below 100%"
            raise RebalanceError(f"`{name}` takes a share {limits}, such as 95%.")
    return shares


def require_one_way(of_review: Mapping[str, Any], of_simulation: Mapping[str, Any], *, simulate: bool) -> None:
    """Each mapping holds the options that only that way of screening takes."""
    for name, value in (of_review if simulate else of_simulation).items():
        if value is not None:
            raise RebalanceError(f"`{name}` {'does not go' if simulate else 'goes only'} with `simulate`. Remove it.")
    if not simulate and of_review["log"] is None:
        raise RebalanceError("Name the file that holds your labels, as in `log: log.csv`. It is made if it is new.")


def screen(request: ScreenRequest, notes: Notes, dialogue: Dialogue | None = None) -> Report:
    if request.log.resolve() in (path.resolve() for path in request.inputs):
        fix = "Name the other reviewer's log with `against`." if request.against == request.log else ""
        raise RebalanceError(f"{request.log} is the input. {fix or 'Give `log` a name of its own, such as log.csv.'}")
    output, closing = _records_output(request), list[Block]()
    table = _decisions_output(request)
    with opened_log(request.log, lambda text: notes.add("warning", text)) as log, single_threaded():
        if request.count != 0:
            log.require_writable()
        request = _resumed(request, log)
        pool = read_pool(replace(request.pool, is_screening=True), WORDS, Loader())
        notes.of_data([] if log.entries else pool.facts, pool.warnings)
        review = Review(pool, log, _start_of(request), Target(**request.shares))
        notes.add("warning", *review.match.warnings)
        other = _other_log(request.against, review, notes) if request.against else None
        if table and not log.entries and not table.overwrite and table.holds_other_than(decisions_csv(review)):
            raise RebalanceError(
                f"{log.path} has no label, so {table.path} is kept. Check the name in `log`. "
                f"If it is right, delete {table.path} or give `decisions` another name."
            )
        if output:
            _included_records(review, output)  # so that a refusal comes before the log is begun or added to
        if review.match.is_checked:
            log.save_cells()
        if request.count != 0 and review.progress().unread:
            ranker = _ranker(review, request.search)
            if request.count:
                review.offer(added := review.best_unread(ranker.order(review.training_states()).scores, request.count))
                closing.append(Paragraph(_next_round(len(added), log)))
            elif dialogue:
                dialogue(review, ranker)
    if output:
        with output.open() as stream:
            stream.write(_included_records(review, output))
        closing.append(Paragraph(f"Wrote {counted(len(review.included()), 'included record')} to {output.path}."))
    if table:
        with table.open() as stream:
            stream.write(decisions_csv(review))
        closing.append(Paragraph(f"Wrote what became of {counted(len(review.records), 'record')} to {table.path}."))
    return _report(review, other, notes, closing)


def _other_log(path: Path, review: Review, notes: Notes) -> Log:
    """It is only read, so its reviewer may be at work on it."""
    if not path.is_file():
        raise RebalanceError(f"There is no file {path}. Name the other reviewer's log with `against`.")
    notes.add("warning", *match(other := Log(path), review.records).warnings)
    return other


def _decisions_output(request: ScreenRequest) -> Output | None:
    if (path := request.decisions) is None:
        return None
    if path.suffix.lower() != ".csv":
        raise RebalanceError(f"`decisions` writes CSV. Name the file {path.stem}.csv.")
    if request.out and request.out.resolve() == path.resolve():
        raise RebalanceError(f"`out` and `decisions` both name {path}. Give each a file of its own.")
    return checked_output(path, "decisions", [*request.inputs, request.log], overwrite=request.overwrite)


def _records_output(request: ScreenRequest) -> Output | None:
    if request.out is None:
        return None
    if request.out.suffix.lower() not in export.SUFFIXES:
        raise RebalanceError(
            f"`out` writes RIS or CSV. Name the file {request.out.stem}.ris or {request.out.stem}.csv."
        )
    inputs = [*request.inputs, request.log]
    return checked_output(request.out, "records", inputs, overwrite=request.overwrite)


def _included_records(review: Review, output: Output) -> bytes:
    """The output's content, unless an empty review would replace the records of an earlier one."""
    stream, pool, log = io.BytesIO(), review.pool, review.log
    if lost := [entry.line for entry in review.absent() if entry.label == YES]:
        raise RebalanceError(
            f"{output.path} would lack {counted(len(lost), 'included record')} that no file has: line {listed(lost)} "
            f"of {log.path}. Also name the earlier export; or, to leave such a record out, delete its line."
        )
    if (suffix := output.path.suffix.lower()) == ".csv":
        export.write_records(stream, suffix, pool.file_table, pool.options, review.included())
    else:
        # Each record is written from its own file, which has the vendor's tags.
        rows = pool.file_table.records[review.included()]
        for source in pool.sources:
            own = np.flatnonzero(np.isin(source.rows_before + source.table.records, rows))
            export.write_records(stream, suffix, source.table, pool.options, own)
    # Without a log, the records are only those that were known beforehand, and so none of the review's own.
    is_empty = not len(review.included()) or not (log.entries or output.overwrite)
    if is_empty and output.holds_other_than(stream.getvalue()):
        cause = "has no included record" if log.path.exists() else "does not exist"
        raise RebalanceError(
            f"{log.path} {cause}, so {output.path} is kept. Check the name in `log`. "
            f"If it is right, delete {output.path} or give `out` another name."
        )
    return stream.getvalue()


def _start_of(request: ScreenRequest) -> dict[str, Any]:
    pool = request.pool
    like = pool.like and Path(os.path.relpath(pool.like, request.log.parent)).as_posix()
    start = {"pool": list(pool.pool_labels), "like": like, "search": request.search, **request.shares}
    reading = {key: pool.reading[key] for key in REMEMBERED_KEYS if key in pool.reading}
    return reading | {key: value for key, value in start.items() if value}


def _resumed(request: ScreenRequest, log: Log) -> ScreenRequest:
    """The request with what the log remembers, wherever it says nothing itself."""
    start, pool = log.start, request.pool
    reading: Mapping[str, Any] = {key: start[key] for key in REMEMBERED_KEYS if key in start} | dict(pool.reading)
    like = pool.like or (log.path.parent / str(start["like"]) if "like" in start else None)
    pool_labels = pool.pool_labels or (list(map(str, start["pool"])) if isinstance(start.get("pool"), list) else ())
    pool = replace(pool, reading=reading, like=like, pool_labels=pool_labels)
    shares = given_shares(start.get("recall"), start.get("confidence")) | dict(request.shares)
    return replace(request, pool=pool, shares=shares, search=request.search or str(start.get("search", "")))


def _ranker(review: Review, search: str) -> Ranker:
    if not (search or (review.training_states() == POSITIVE).any()):
        raise RebalanceError(
            "No record is included yet, so none can be put in order. Give a few words that relevant ones would have "
            "with `search`, a column that marks known ones with `target`, or a file of them with `like`."
        )
    return Ranker(review.pool, search)


def _next_round(added: int, log: Log) -> str:
    return (
        f"Added {counted(added, 'record')} to {log.path}. Type yes, no or maybe in its label column, save it as CSV, "
        "and run this again."
    )


def _report(review: Review, other: Log | None, notes: Notes, closing: list[Block]) -> Report:
    progress, target = review.progress(), review.target
    sentences = [wording.advice(progress, target), *reporting.gaps(progress), *wording.loose_ends(progress)]
    methods = wording.methods_sentence(progress, target) if progress.can_stop else None
    sources = {source.name: len(source.table.lines) for source in review.pool.sources}
    blocks = [
        Statement(wording.status(progress, target), sentences + [ASSUMPTION] * bool(progress.unread)),
        *([Statement("For your methods section:", [methods, *[REFERENCE] * bool(progress.unread)])] if methods else []),
        Statement("For a PRISMA diagram:", reporting.prisma_counts(progress, sources, review.labels())),
    ]
    results = asdict(progress) | asdict(target) | {"methods": methods, "sources": sources}
    if other:
        ours, theirs = review.labels_in(review.log), review.labels_in(other)
        results["agreement"] = asdict(found := agreement(ours, theirs))
        conflicts = [reporting.conflict(review.records, row, ours[row], theirs[row]) for row in found.conflicts]
        blocks.append(Statement(reporting.agreement_with(other.path, found), conflicts))
    return Report([*blocks, *closing], results, notes)
