"""An assessment as tables of text, and as one HTML page."""

from dataclasses import dataclass
from typing import Any

from rebalance.analysis.assessment import Assessment

FEW_POSITIVES = 20


@dataclass(frozen=True)
class Section:
    title: str
    header: list[str]
    rows: list[list[str]]


def summary(found: Assessment) -> list[str]:
    figures = found.figures()
    share, unit = figures["positives"] / figures["rows"], "whole groups" if found.by_group else "rows"
    lines = [
        f"{figures['rows']:,} rows, {figures['positives']:,} positive ({share:.2%}). The model flags "
        f"{figures['flagged']:.1%} of rows, and finds {figures['recall']:.1%} of the positives.",
        f"Its mean probability is {found.mean_probability:.2%}. Intervals treat the {unit} as a random sample.",
    ]
    few = f"With under {FEW_POSITIVES} positives, the intervals can be too narrow."
    return lines + [few] * (figures["positives"] < FEW_POSITIVES)


def sections(found: Assessment) -> list[Section]:
    figures = found.figures()
    share = figures["positives"] / figures["rows"]

    def measure(title: str, name: str, guessing: float) -> list[str]:
        interval = " to ".join(f"{end:.3f}" for end in figures.get(f"{name}_interval", ()))
        digits = 4 if name == "brier" else 3
        return [title, f"{figures[name]:.{digits}f}", interval, f"{guessing:.{digits}f}"]

    def count(*names: str) -> list[str]:
        return [f"{figures[name]:,}" for name in names]

    measures = [
        measure("AROC", "aroc", 0.5),
        measure("average precision", "ap", share),
        measure("precision", "precision", share),
        measure("recall", "recall", figures["flagged"]),
        measure("Brier score (lower is better)", "brier", share * (1 - share)),
    ]
    confusion = [
        ["positive", *count("true_positives", "false_negatives")],
        ["negative", *count("false_positives", "true_negatives")],
    ]
    lift = [
        [f"{r['top']:.0%}", f"{r['precision']:.1%}", f"{r['recall']:.1%}", f"{r['lift']:.1f}"] for r in figures["lift"]
    ]
    bins = [[f"{r['predicted']:.2%}", f"{r['observed']:.2%}", f"{r['rows']:,}"] for r in figures["calibration"]]
    return [
        Section("Measures", ["measure", "value", "95% interval", "by guessing"], measures),
        Section("At the model's threshold", ["label", "flagged", "not flagged"], confusion),
        Section("Lift", ["top rows", "precision", "recall", "times chance"], lift),
        Section("Calibration", ["predicted", "observed", "rows"], bins),
    ]


def page(found: Assessment, title: str, **texts: Any) -> str:
    from rebalance.render.figures import candidates, style
    from rebalance.render.pages import data_address, render

    with style.applied():
        figure = data_address(candidates.draw_reliability(title, found.reliability))
    return render("assessment", title=title, summary=summary(found), sections=sections(found), figure=figure, **texts)
