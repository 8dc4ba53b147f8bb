"""`evaluate`: testing a model on new labelled rows, and holding the result against the user's limits."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from rebalance.commands import assessment_blocks
from rebalance.core.anonymity import SMALLEST_GROUP
from rebalance.data.readers.table import Table
from rebalance.model import evaluate as evaluation
from rebalance.model.assessment import Assessment
from rebalance.model.bounds import Bound
from rebalance.model.new_rows import with_rows
from rebalance.model.promise import percent
from rebalance.model.trained_model import TrainedModel
from rebalance.report import glossary
from rebalance.report.blocks import Block, Paragraph, Picture, Section, Statement
from rebalance.report.notes import Note, Notes
from rebalance.report.report import Report
from rebalance.verdict.curves import ProbabilityCurves
from rebalance.verdict.reliability import Reliability

NOTABLE_SEEN = 0.01  # the share of training rows that is worth a warning


def evaluate(
    model: TrainedModel,
    data: Path | Table,
    reading: Mapping[str, Any],
    notes: Notes,
    *,
    title: str,
    fail_under: Sequence[str],
    fail_over: Sequence[str],
    by: Sequence[str],
    target: str | None,
    positive: Sequence[str],
) -> Report:
    limits = [Bound.parse(text, is_floor=True) for text in fail_under]
    limits += [Bound.parse(text, is_floor=False) for text in fail_over]
    found, warnings = with_rows(model, data, reading, lambda rows: evaluation.evaluate(rows, target, positive, by))
    misses = [miss for limit in limits if (miss := found.check(limit).miss)]
    if found.is_on_training_rows and limits and not any(limit.name == "seen" for limit in limits):
        misses.append(f"no limit can be judged here. {_on_training_rows(found)}")
    elif found.is_on_training_rows or (found.seen or 0) >= NOTABLE_SEEN:
        notes.add("warning", _on_training_rows(found))
    sentences = assessment_blocks.summary(found)
    if checked := evaluation.check_target(model, found):
        if checked.met or checked.within_chance:
            sentences.append(str(checked))
        else:
            notes.add("warning", str(checked))
    notes.add("warning", *warnings, *assessment_blocks.worse_subgroups(found))
    title += " (trained on simulated data)" * model.simulated
    tables, gate = assessment_blocks.tables(found), _gate(found, misses) if limits else []

    def page() -> list[Block]:
        has_tiny = any(group.rows < SMALLEST_GROUP for groups in found.subgroups.values() for group in groups)
        hidden = [f"Subgroups of under {SMALLEST_GROUP} rows are not shown."] * has_tiny
        return [
            Paragraph(model.description, is_small_print=True),
            Statement(sentences[0], sentences[1:] + hidden),
            *gate,
            *notes,
            *([_picture(found.reliability, found.curves, title)] if found.reliability else []),
            Section("", tables, "grid"),
            Section("Terms", glossary.OF_EVALUATION),
        ]

    outcome = {
        "threshold": model.threshold,
        "passed": not misses,
        "misses": misses,
        "target": checked and checked.figures(),
    }
    blocks: list[Block] = [*map(Paragraph, [title, *sentences]), *tables, *gate]
    return Report(blocks, found.figures() | outcome, notes, status=int(bool(misses)), title=title, page=page)


def _on_training_rows(found: Assessment) -> str:
    shares = f"{percent(found.seen or 0)} of these rows"
    if (found.seen_positives or 0) > 2 * (found.seen or 0):
        shares += f", and {percent(found.seen_positives or 0)} of the positives,"
    return f"About {shares} are training rows, so the figures are too good. Evaluate the model on other rows."


def _gate(found: Assessment, misses: Sequence[str]) -> list[Note]:
    if misses:
        return [Note("failure", miss) for miss in misses]
    if found.is_on_training_rows:
        return [Note("remark", "Every limit is met, but on training rows, which proves little.")]
    return [Note("remark", "Passed: every limit is met.")]


def _picture(reliability: Reliability, curves: ProbabilityCurves, title: str) -> Picture:
    from rebalance.report.figures import candidates, style  # these import matplotlib, which is slow
    from rebalance.report.figures.printing import Printing

    with style.applied():
        png = style.screen_png(candidates.draw_reliability(Printing(), title, reliability, curves))
    return Picture(png, "Lift, calibration and the decision curve. The tables below hold their numbers.")
