"""An assessment in sentences and tables."""

from dataclasses import replace
from typing import Any

import numpy as np

from rebalance.core.quoting import Quoting
from rebalance.model.amounts import amount_text
from rebalance.model.assessment import SHOWN_SHARES, Assessment
from rebalance.model.promise import SMALLEST_SHOWN, percent
from rebalance.model.subgroups import Subgroup
from rebalance.report.blocks import TableBlock
from rebalance.stats.amounts import REVIEWED, AmountCurves

FEW_POSITIVES = 20
SHOWN_RISKS = (1, 4, 9, 19, 39)  # positions on the decision curve
SUBGROUP_HEADER = ["value", "rows", "positives", "AROC (95%)", "recall (95%)", "precision (95%)", "flagged (95%)", ""]
LONGEST_VALUE = 60


def off_level(found: Assessment) -> str:
    """The sentence for probabilities that are wrong on the whole, or nothing."""
    if not found.is_off_level:
        return ""
    mean, share = found.mean_probability, float(found.scored.positive.mean())
    value = percent(share) if SMALLEST_SHOWN <= share < 0.999 else "and the share of positives that you expect"
    return (
        f"The probabilities are too {'high' if mean > share else 'low'} for these rows: their mean is {percent(mean)}, "
        f"but {percent(share)} of the rows are positive. If the model is for rows like these, "
        f"train it again with fit --prevalence {value}."
    )


def summary(found: Assessment) -> list[str]:
    figures = found.figures()
    share, unit = figures["positives"] / figures["rows"], "whole groups" if found.by_group else "rows"
    finds = "" if figures["recall"] is None else f", and finds {percent(figures['recall'])} of the positives"
    lines = [
        f"{figures['rows']:,} rows, {figures['positives']:,} positive ({percent(share)}). The model flags "
        f"{percent(figures['flagged'])} of rows{finds}.",
        f"Its mean probability is {percent(found.mean_probability)}. Intervals treat the {unit} as a random sample.",
    ]
    if found.amounts and (amount := found.amounts.at_threshold).total:
        ends = " to ".join(amount_text(amount.total * end) for end in amount.share_interval)
        lines.insert(
            1,
            f"It finds an amount of {amount_text(amount.found)} (95% interval {ends}), which is "
            f"{percent(amount.share)} of the positives' {amount_text(amount.total)}.",
        )
    if found.cut:
        lines.insert(1, found.cut.words)
    if not found.reliability:
        lines.append(f"With no {'negative' if share else 'positive'} row, the measures that need one are left empty.")
    elif figures["positives"] < FEW_POSITIVES:
        lines.append(f"With under {FEW_POSITIVES} positives, the intervals can be too narrow.")
    return lines


def tables(found: Assessment) -> list[TableBlock]:
    figures = found.figures()
    share = figures["positives"] / figures["rows"]

    def measure(title: str, name: str, guessing: float | None = None) -> list[str]:
        if figures[name] is None:
            return [title, "", "", ""]
        interval = " to ".join(f"{end:z.3f}" for end in figures.get(f"{name}_interval") or ())
        digits = 4 if name == "brier" else 3
        return [title, f"{figures[name]:z.{digits}f}", interval, "" if guessing is None else f"{guessing:.{digits}f}"]

    def count(*names: str) -> list[str]:
        return [f"{figures[name]:,}" for name in names]

    measures = [
        measure("AROC", "aroc", 0.5),
        measure("average precision", "ap", share),
        measure("precision", "precision", share),
        measure("recall", "recall", figures["flagged"]),
        measure("specificity", "specificity", 1 - figures["flagged"]),
        measure("negative predictive value", "npv", 1 - share),
        measure("Brier score (lower is better)", "brier", share * (1 - share)),
        measure("calibration slope (1 is best)", "calibration_slope"),
        measure("calibration intercept (0 is best)", "calibration_intercept"),
    ]
    confusion = [
        ["positive", *count("true_positives", "false_negatives")],
        ["negative", *count("false_positives", "true_negatives")],
    ]
    rule = f"At a budget of {found.cut.budget}" if found.cut else "At the model's threshold"
    return [
        TableBlock.of(["measure", "value", "95% interval", "by guessing"], measures, "Measures"),
        TableBlock.of(["label", "flagged", "not flagged"], confusion, rule),
        *([_amount_table(found.amounts)] if found.amounts and found.reliability else []),
        *(_curve_tables(figures) if found.reliability else ()),
        *(
            replace(TableBlock.of(SUBGROUP_HEADER, map(_subgroup_row, groups), f"By {column}"), is_page_wide=True)
            for column, groups in found.subgroups.items()
        ),
    ]


def _amount_table(curves: AmountCurves) -> TableBlock:
    columns = (np.interp(SHOWN_SHARES, REVIEWED, curve) for curve in (curves.by_expected_loss, curves.by_probability))
    rows = (
        [f"{top:.0%}", percent(ours), percent(plain)] for top, ours, plain in zip(SHOWN_SHARES, *columns, strict=True)
    )
    return TableBlock.of(["top rows", "by expected loss", "by probability alone"], rows, "Amount found")


def _curve_tables(figures: dict[str, Any]) -> list[TableBlock]:
    lift = [
        [f"{r['top']:.0%}", percent(r["precision"]), percent(r["recall"]), f"{r['lift']:.1f}"] for r in figures["lift"]
    ]
    bins = [[percent(r["predicted"]), percent(r["observed"]), f"{r['rows']:,}"] for r in figures["calibration"]]
    benefits = [
        [percent(r["risk"]), f"{100 * r['net_benefit']:z.2f}", f"{100 * r['acting_on_all']:z.2f}"]
        for r in (figures["decision_curve"][position] for position in SHOWN_RISKS)
    ]
    return [
        TableBlock.of(["top rows", "precision", "recall", "times chance"], lift, "Lift"),
        TableBlock.of(["predicted", "observed", "rows"], bins, "Calibration"),
        TableBlock.of(
            ["acting from a risk of", "by the model", "on every row"],
            benefits,
            "Decision curve: net positives found per 100 rows",
        ),
    ]


def _subgroup_row(group: Subgroup) -> list[str]:
    def cell(name: str, form: str) -> str:
        value, interval = getattr(group, name), getattr(group, f"{name}_interval")
        ends = " ({} to {})".format(*(format(end, form) for end in interval)) if interval else ""
        return "" if value is None else format(value, form) + ends

    note = "clearly worse" if group.worse else "too few positives to judge" if group.too_few_positives else ""
    shares = [cell("recall", ".0%"), cell("precision", ".0%"), cell("flagged", ".1%")]
    # The name of a tiny subgroup, beside its number of positives, would tell one person's label on a page.
    name = group.value[:LONGEST_VALUE]
    return [
        Quoting(name) if group.too_few_people else name,
        f"{group.rows:,}",
        f"{group.positives:,}",
        cell("aroc", ".2f"),
        *shares,
        note,
    ]


def worse_subgroups(found: Assessment) -> list[str]:
    sentences = []
    for column, groups in found.subgroups.items():
        for group in (group for group in groups if group.worse):
            facts = []
            if "recall" in group.worse:
                facts.append(f"recall is {group.recall:.0%}, against {group.worse['recall']:.0%} in the other rows")
            if "aroc" in group.worse:
                facts.append(f"AROC is {group.aroc:.3f}, against {group.worse['aroc']:.3f} within the others")
            value = f"is '{group.value[:LONGEST_VALUE]}'"
            where = f"'{column}' " + (Quoting(value, "has one value") if group.too_few_people else value)
            sentences.append("The model is clearly worse where " + where + f": {'; '.join(facts)}.")
    return sentences
