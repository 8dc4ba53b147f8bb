"""ROC and precision-recall curves, averaged over splits."""

from collections.abc import Sequence

from matplotlib.figure import Figure

from rebalance.core.scored_labels import FALSE_POSITIVE_RATES, RECALLS
from rebalance.report.figures import style
from rebalance.report.figures.by_machine import CurvePanel
from rebalance.report.figures.printing import Printing
from rebalance.results.columns import CURVE_POINTS, Cells


@style.printable
def draw(printing: Printing, title: str, panels: Sequence[CurvePanel[tuple[Cells, Cells]]]) -> Figure:
    """A curve's points are its setting's two rows of the curve table."""
    figure, axes = style.panels_in_a_row(printing, 2, title, (8.4, 4.2), len(panels))
    handles = {}
    for panel, roc, precision in zip(panels, axes[::2], axes[1::2], strict=True):
        for index, curve in enumerate(panel.curves):
            for ax, x, row in zip((roc, precision), (FALSE_POSITIVE_RATES, RECALLS), curve.points, strict=True):
                y = [float(row[point]) for point in CURVE_POINTS]
                (handles[curve.name],) = ax.plot(x, y, **curve.look, markevery=(index, 6))
        roc.plot([0, 1], [0, 1], **style.REFERENCE_LINE)
        roc.set(xlabel="false-positive rate", ylabel="true-positive rate")
        precision.set(xlabel="recall", ylabel="precision", ylim=(0, None))
        for ax, plot in ((roc, "ROC"), (precision, "Precision-recall")):
            ax.set_title(style.wrapped(panel.title(plot), 40))
    style.add_legend(figure, printing, handles)
    return figure
