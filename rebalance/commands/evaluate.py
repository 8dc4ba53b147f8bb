"""`evaluate`: testing a model on new labelled rows, and holding the result against the user's limits."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from rebalance.commands import assessment_blocks, comparison_blocks
from rebalance.core.anonymity import FEWEST_PEOPLE
from rebalance.core.errors import RebalanceError
from rebalance.core.quoting import Quoting, without_cells
from rebalance.data.readers.table import Table
from rebalance.model import evaluate as evaluation
from rebalance.model.assessment import Assessment
from rebalance.model.bounds import Bound
from rebalance.model.budget import Budget
from rebalance.model.comparison import Comparison, compare, require_same_labels, score_alike
from rebalance.model.gate import Gate, parse_margin
from rebalance.model.new_rows import with_rows
from rebalance.model.promise import percent
from rebalance.model.trained_model import TrainedModel
from rebalance.report import glossary
from rebalance.report.blocks import Block, Paragraph, Picture, Section, Statement
from rebalance.report.notes import Note, Notes
from rebalance.report.report import Report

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
    against: TrainedModel | None = None,
    fail_if_worse: bool = False,
    margin: str | float | None = None,
    top: str | float | None = None,
) -> Report:
    with notes.spelling_errors():
        if fail_if_worse and not against:
            raise RebalanceError("`fail_if_worse` needs an old model. Name it with `against`.")
        if margin is not None and not fail_if_worse:
            raise RebalanceError("`margin` applies only to `fail_if_worse`. Add that, or leave `margin` out.")
        largest_loss = parse_margin(margin)
        budget = None if top is None else Budget.parse(top)
    if against:
        require_same_labels(model, against)
    limits = [Bound.parse(text, is_floor=True) for text in fail_under]
    limits += [Bound.parse(text, is_floor=False) for text in fail_over]
    found, warnings = with_rows(
        model, data, reading, lambda rows: evaluation.evaluate(rows, target, positive, by), budget
    )
    comparison, of_old = None, list[str]()
    if against:
        try:
            old, of_old = with_rows(
                against, data, reading, lambda rows: evaluation.evaluate(rows, target, positive), budget
            )
        except RebalanceError as error:
            raise RebalanceError(f"The old model: {error}") from error
        comparison = compare(found, old, are_alike=score_alike(model, against))
    gate = Gate(comparison, largest_loss) if comparison and fail_if_worse else None
    off_level = assessment_blocks.off_level(found)
    notes.add("warning", off_level)
    misses = [miss for limit in limits if (miss := found.check(limit).miss)]
    if found.is_on_training_rows and limits and not any(limit.name == "seen" for limit in limits):
        misses.append(f"no limit can be judged here. {_on_training_rows(found)}")
    elif found.is_on_training_rows or (found.seen or 0) >= NOTABLE_SEEN:
        notes.add("warning", _on_training_rows(found))
    sentences = [off_level] if off_level else []
    tables = assessment_blocks.tables(found)
    if comparison:
        sentences.append(comparison_blocks.verdict(comparison))
        tables[:0] = [comparison_blocks.table(comparison)] if comparison.differences else []
        if gate and (miss := comparison_blocks.miss(gate)):
            misses.append(miss)
        elif not comparison.is_fair or comparison_blocks.is_blind(comparison):
            notes.add("warning", sentences[-1])
        warnings += _of_old_model(comparison, [warning for warning in of_old if warning not in warnings])
    sentences += assessment_blocks.summary(found)
    checked = evaluation.check_target(model, found)
    if checked and not checked.is_hairline_miss:
        if checked.met or checked.within_chance:
            sentences.append(str(checked))
        else:
            notes.add("warning", str(checked))
    notes.add("warning", *warnings, *assessment_blocks.worse_subgroups(found))
    title += " (trained on simulated data)" * model.simulated
    ruling = _ruling(found, misses, gate, has_limits=bool(limits))

    def page() -> list[Block]:
        has_tiny = any(group.too_few_people for groups in found.subgroups.values() for group in groups)
        hidden = [f"Subgroups of under {FEWEST_PEOPLE} people or groups are not named."] * has_tiny
        return [
            Paragraph(model.origin if budget else model.description, is_small_print=True),
            Statement(sentences[0], sentences[1:] + hidden),
            *ruling,
            *(note for note in notes if note.text not in sentences),
            *_pictures(found, comparison, title),
            Section("", tables, "grid"),
            Section("Terms", glossary.OF_EVALUATION),
        ]

    outcome = {
        "threshold": None if budget else model.threshold,
        "threshold_probability": None if budget else model.threshold_probability,
        "against": comparison and comparison.figures(),
        "gate": gate and gate.figures(),
        "passed": not misses,
        "misses": misses,
        "target": checked and checked.figures(),
    }
    lines = [off_level, title, *sentences[1:]] if off_level else [title, *sentences]
    blocks: list[Block] = [*map(Paragraph, lines), *tables, *ruling]
    return Report(blocks, found.figures() | outcome, notes, status=int(bool(misses)), title=title, page=page)


def _on_training_rows(found: Assessment) -> str:
    shares = f"{percent(found.seen or 0)} of these rows"
    if (found.seen_positives or 0) > 2 * (found.seen or 0):
        shares += f", and {percent(found.seen_positives or 0)} of the positives,"
    return f"About {shares} are training rows, so the figures are too good. Evaluate the model on other rows."


def _of_old_model(comparison: Comparison, warnings: Sequence[str]) -> list[str]:
    old, own = comparison.old, list[str]()
    if old.seen is None:
        own.append("It cannot recognise its training rows. The comparison is fair only if these are other rows.")
    elif old.is_on_training_rows or old.seen >= NOTABLE_SEEN:
        own.append(_on_training_rows(old))
    return [Quoting(f"The old model: {text}", f"The old model: {without_cells(text)}") for text in (*own, *warnings)]


def _ruling(found: Assessment, misses: Sequence[str], gate: Gate | None, *, has_limits: bool) -> list[Note]:
    if misses or not (has_limits or gate):
        return [Note("failure", miss) for miss in misses]
    if found.is_on_training_rows:
        return [Note("remark", "Every limit is met, but on training rows, which proves little.")]
    passed = ["every limit is met"] * has_limits
    if gate:
        passed.append(f"a loss of over {gate.margin:g} in AROC is ruled out, and no measure is clearly worse")
    return [Note("remark", f"Passed: {', and '.join(passed)}.")]


def _pictures(found: Assessment, comparison: Comparison | None, title: str) -> list[Picture]:
    from rebalance.report.figures import amounts, candidates, roc, style  # these import matplotlib, which is slow
    from rebalance.report.figures.printing import Printing

    if not found.reliability:
        return []
    models = {"the model": found.scored}
    if comparison:
        models = {"the new model": found.scored, "the old model": comparison.old.scored}
    with style.applied():
        reliability = style.screen_png(candidates.draw_reliability(Printing(), title, found.reliability, found.curves))
        curves = style.screen_png(roc.draw(Printing(), title, models))
        of_amounts = found.amounts and style.screen_png(amounts.draw(Printing(), title, found.amounts, found.flagged))
    return [
        *([Picture(of_amounts, "The amount found against the share reviewed.")] if of_amounts else []),
        Picture(reliability, "Lift, calibration and the decision curve. The tables below hold their numbers."),
        Picture(curves, "The ROC curve. AROC is the area under it."),
    ]
