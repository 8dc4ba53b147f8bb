"""`explain`: what drives a model's scores."""

from collections.abc import Iterator, Mapping
from dataclasses import asdict
from pathlib import Path
from typing import Any

from rebalance.core.errors import listed
from rebalance.data.readers.table import Table
from rebalance.model.new_rows import with_rows
from rebalance.model.reasons.coefficients import Coefficient, Coefficients, coefficients
from rebalance.model.reasons.equation import Equation, equation
from rebalance.model.reasons.explain import as_trained, on_rows
from rebalance.model.trained_model import TrainedModel
from rebalance.report.blocks import Block, Paragraph, TableBlock
from rebalance.report.notes import Note, Notes
from rebalance.report.report import Report

MOST_TERMS = 8
LONGEST_EQUATION = 300  # terms that are printed without being asked for


def explain(
    model: TrainedModel, data: Path | Table | None, reading: Mapping[str, Any], notes: Notes, *, top: int
) -> Report:
    """On those rows, or without any on the training rows."""
    found, warnings = (as_trained(model), model.warnings) if data is None else with_rows(model, data, reading, on_rows)
    notes.add("warning", *warnings)
    shown, linear = found.drivers[:top], coefficients(model)
    values: dict[str, Any] = {"setting": model.setting, "members": list(model.record.members)}
    values |= {"method": found.method, "importance": found.importance}
    blocks: list[Block] = [
        Paragraph(
            f"{model.description}\nA column's contribution is how far it moves a row's score.\n"
            f"Importance is {found.importance}.\n"
        ),
        TableBlock.of(["column", "importance", "effect"], ([d.name, f"{d.importance:.3g}", d.effect] for d in shown)),
    ]
    if linear:
        values |= {"coefficients": list(map(asdict, linear.terms)), "intercept": linear.intercept}
        blocks += _coefficient_blocks(linear, [driver.name for driver in shown])
    if linear and linear.intercept is not None:
        whole = equation(model, linear.intercept)
        values["equation"] = asdict(whole)
        is_logistic = model.setting.get("machine") == "logistic"
        if is_logistic and len(whole.terms) <= max(top, LONGEST_EQUATION):
            blocks += _equation_blocks(whole)
        elif is_logistic:
            count = len(whole.terms)
            blocks.append(notes.spelt("remark", f"The equation has {count:,} terms. To see it, use `top: {count}`."))
    if len(found.drivers) > top:
        blocks.append(notes.spelt("remark", f"There are more columns. To see them, use `top: {len(found.drivers)}`."))
    return Report(blocks, values | {"columns": list(map(asdict, shown))}, notes, title="What drives the scores")


def _coefficient_blocks(linear: Coefficients, columns: list[str]) -> Iterator[Block]:
    by_column: dict[str, list[Coefficient]] = {name: [] for name in columns}
    for term in linear.terms:
        by_column.get(term.column, []).append(term)
    terms = [term for of_column in by_column.values() for term in of_column[:MOST_TERMS]]
    if terms:
        has_odds = terms[0].odds_ratio is not None
        yield Paragraph(
            f"\nThe change in the {'log odds' if has_odds else 'score'}, in each column's own units. "
            "Training shrinks these towards 0.\n"
        )
        rows = ([t.column, t.term, f"{t.coefficient:+.4g}", f"{t.odds_ratio:.5g}" if has_odds else ""] for t in terms)
        yield TableBlock.of(["column", "term", "coefficient", "odds ratio" if has_odds else ""], rows)
    if len(terms) < sum(map(len, by_column.values())):
        yield Note("remark", f"A column shows its {MOST_TERMS} largest terms. --json gives all, and the intercept.")
    if linear.nonlinear_columns:
        yield Note(
            "remark",
            f"No one coefficient holds for {listed(linear.nonlinear_columns)}, since the model rescales their "
            "values unevenly. For coefficients and an equation, fit with --setting machine=logistic.",
        )


def _equation_blocks(whole: Equation) -> Iterator[Block]:
    rows = [["intercept", "1", f"{whole.intercept:+.8g}", ""]]
    for term in whole.terms:
        held = ", held within {:.8g} and {:.8g}".format(*term.held_within) if term.held_within else ""
        median = "" if term.if_missing is None else f"{term.if_missing:.8g}"
        rows.append([term.column, term.value + held, f"{term.coefficient:+z.8g}", median])
    yield Paragraph(
        "\nThe whole equation. The score is the sum of each value times its coefficient.\n"
        "A condition has the value 1 where it holds, and otherwise 0.\n"
    )
    yield TableBlock.of(["column", "value", "coefficient", "value if missing"], rows)
    sigmoid = whole.calibration
    lines = [f"\nprobability = 1 / (1 + exp(-({sigmoid.slope:.8g} * score {sigmoid.offset:+.8g})))"]
    if sigmoid.limits:
        low, high = sigmoid.limits
        lines += [
            f"A score under {low:.8g} or over {high:.8g} is first drawn in:",
            f"its distance e beyond that limit becomes e * r / (e + r), where r = {(high - low) / 4:.8g}.",
        ]
    yield Paragraph("\n".join(lines))
