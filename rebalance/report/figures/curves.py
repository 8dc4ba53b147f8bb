"""ROC and precision-recall curves, averaged over splits."""

from collections.abc import Mapping
from typing import Any

from matplotlib.figure import Figure

from rebalance.core.scored_labels import FALSE_POSITIVE_RATES, RECALLS
from rebalance.report.figures import style
from rebalance.report.figures.printing import Printing
from rebalance.results.columns import CURVE_POINTS, Cells


@style.printable
def draw(
    printing: Printing, title: str, curves: Mapping[str, tuple[Cells, Cells]], looks: Mapping[str, dict[str, Any]]
) -> Figure:
    """`curves` gives each setting's two rows of the curve table."""
    figure, (roc, precision) = style.panels_in_a_row(printing, 2, f"{title}; mean over splits", (8.4, 4.2))
    handles = {}
    for index, (name, rows) in enumerate(curves.items()):
        for ax, x, row in zip((roc, precision), (FALSE_POSITIVE_RATES, RECALLS), rows, strict=True):
            y = [float(row[point]) for point in CURVE_POINTS]
            (handles[name],) = ax.plot(x, y, **looks[name], markevery=(index, 6))
    roc.plot([0, 1], [0, 1], **style.REFERENCE_LINE)
    roc.set(title="ROC", xlabel="false-positive rate", ylabel="true-positive rate")
    precision.set(title="Precision-recall", xlabel="recall", ylabel="precision", ylim=(0, None))
    style.add_legend(figure, printing, handles)
    return figure
