"""What a trained model's threshold will do on new rows, in sentences and a table."""

from collections.abc import Iterator
from typing import Any

import numpy as np

from rebalance.model.amounts import amount_text
from rebalance.model.promise import OperatingPoint, percent, percent_range
from rebalance.model.training.choice import ChosenSetting
from rebalance.model.training.thresholds import operating_points
from rebalance.model.training.train import Trained
from rebalance.report.blocks import Block, Paragraph, Section, TableBlock
from rebalance.stats.amounts import AmountFound
from rebalance.verdict.reliability import HEADLINE, SHARES, found_in_top

NOTABLY_LOWER = 0.9  # times a figure. A smaller gap would change nobody's plans


def threshold_figures(trained: Trained) -> dict[str, Any]:
    point, model = trained.promise, trained.model
    of_amount = _amount_found(trained, point).figures() if model.amount else {}
    return {**point.figures(), "threshold_probability": model.threshold_probability, **of_amount}


def threshold_blocks(trained: Trained) -> Iterator[Block]:
    goal, chosen, scored, amount = trained.goal, trained.promise, trained.held_out, trained.model.amount
    reached = f", which is {goal.measure(scored.at(chosen.threshold)):.3f}" if goal.is_a_measure else ""
    if amount:
        found, least = _amount_found(trained, chosen), amount_text(chosen.threshold)
        yield Paragraph(f"Flags rows whose probability times '{amount.field.name}' is above {least}, for {goal}.")
        yield Paragraph(
            f"That finds {_with_interval(found)} of the positives' amounts: {amount_text(found.found)} of "
            f"{amount_text(found.total)} in the held-out rows."
        )
    else:
        yield Paragraph(f"Threshold {chosen.threshold:.4g}, set on held-out rows for {goal}{reached}.")
    yield Paragraph(
        f"It flags {percent(chosen.flagged)} of rows, with precision {percent(chosen.precision)} "
        f"and recall {percent(chosen.recall)}."
    )
    if not amount:
        yield Paragraph(f"Those are the rows with a probability above {percent(_probability(trained, chosen))}.")
    spans = (f"{name} {percent_range(*ends)}" for name, ends in chosen.intervals.items())
    scope = ", by group" * (scored.groups is not None) + ", for a later period" * (scored.periods is not None)
    yield Paragraph(f"95% intervals{scope}: {', '.join(spans)}.")
    if goal.target and goal.target.is_floor and not goal.confidence and not trained.shortfall:
        yield Paragraph("On new rows, such a target is met about half the time. To be surer, add --confidence 90%.")
    yield Section("For another share, use --top:", [_table(trained)])


def _table(trained: Trained) -> TableBlock:
    has_amount = trained.model.amount is not None

    def cells(point: OperatingPoint) -> list[str]:
        last = [f"{point.threshold:.4g}", percent(_probability(trained, point))]
        if has_amount:
            last = [_with_interval(_amount_found(trained, point)), amount_text(point.threshold)]
        return [
            *map(percent, (point.flagged, point.precision, point.recall)),
            *last,
            "chosen" * (point == trained.promise),
        ]

    last = ["amount found", "expected loss above"] if has_amount else ["threshold", "as a probability"]
    rows = map(cells, operating_points(trained.held_out, trained.promise))
    return TableBlock.of(["flagged", "precision", "recall", *last, ""], rows)


def _probability(trained: Trained, point: OperatingPoint) -> float:
    return float(trained.model.calibration(np.array([point.threshold]))[0])


def _amount_found(trained: Trained, point: OperatingPoint) -> AmountFound:
    return AmountFound.of(trained.held_out.at(point.threshold), trained.amounts)


def _with_interval(found: AmountFound) -> str:
    return f"{percent(found.share)} ({percent_range(*found.share_interval)})"


def against_report(choice: ChosenSetting, trained: Trained) -> Iterator[Block]:
    """The figures above come from the rows that chose the setting. The report's do not, so a lower one there counts."""
    if choice.reported and not (trained.goal.amount or trained.goal.prevalence):
        here, there = (found[HEADLINE] for found in (found_in_top(trained.held_out), choice.reported.found))
        if round(there, 2) < NOTABLY_LOWER * round(here, 2):
            yield Paragraph(
                f"Plan on the top {SHARES[HEADLINE]:.0%} finding {there:.0%} of the positives, as in the report, "
                f"and not {here:.0%}: the rows behind this table also chose the model."
            )
