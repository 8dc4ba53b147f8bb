"""`screen`: reading a pool from its most promising record on, until enough of the positives are found."""

import io
import math
import os
from collections.abc import Callable, Mapping
from dataclasses import asdict, dataclass, replace
from pathlib import Path
from typing import Any

from rebalance.commands.outputs import checked_output
from rebalance.core.errors import RebalanceError, counted
from rebalance.core.outputs import Output
from rebalance.data.cells.text import WORDS
from rebalance.data.loading import Loader
from rebalance.model.bounds import parse_share
from rebalance.report.blocks import Block, Paragraph, Statement
from rebalance.report.notes import Notes
from rebalance.report.report import Report
from rebalance.screening import export, wording
from rebalance.screening.known import POSITIVE
from rebalance.screening.log import Log, opened_log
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
    if request.log.resolve() in (path.resolve() for path in (request.pool.file, request.pool.like) if path):
        raise RebalanceError(f"{request.log} is the input. Give `log` a name of its own, such as log.csv.")
    output, closing = _records_output(request), list[Block]()
    with opened_log(request.log) as log, single_threaded():
        if request.count != 0:
            log.require_writable()
        request = _resumed(request, log)
        pool = read_pool(replace(request.pool, is_screening=True), WORDS, Loader())
        notes.of_data([] if log.entries else pool.facts, pool.warnings)
        review = Review(pool, log, _start_of(request), Target(**request.shares))
        if output:
            _included_records(review, output)  # so that a refusal comes before the log is begun or added to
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
    return _report(review, notes, closing)


def _records_output(request: ScreenRequest) -> Output | None:
    if request.out is None:
        return None
    if request.out.suffix.lower() not in export.SUFFIXES:
        raise RebalanceError(
            f"`out` writes RIS or CSV. Name the file {request.out.stem}.ris or {request.out.stem}.csv."
        )
    inputs = [request.pool.file, request.pool.like, request.log]
    return checked_output(request.out, "records", inputs, overwrite=request.overwrite)


def _included_records(review: Review, output: Output) -> bytes:
    """The output's content, unless an empty review would replace the records of an earlier one."""
    stream, pool, log = io.BytesIO(), review.pool, review.log
    export.write_records(stream, output.path.suffix.lower(), pool.file_table, pool.options, review.included())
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


def _report(review: Review, notes: Notes, closing: list[Block]) -> Report:
    progress, target = review.progress(), review.target
    sentences = [wording.advice(progress, target), *wording.loose_ends(progress)]
    methods = wording.methods_sentence(progress, target) if progress.can_stop else None
    blocks = [
        Statement(wording.status(progress, target), sentences + [ASSUMPTION] * bool(progress.unread)),
        *([Statement("For your methods section:", [methods, *[REFERENCE] * bool(progress.unread)])] if methods else []),
        *closing,
    ]
    return Report(blocks, asdict(progress) | asdict(target) | {"methods": methods}, notes)
