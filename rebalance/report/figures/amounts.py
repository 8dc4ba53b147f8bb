"""The amount that a model finds, against the share of rows reviewed."""

from matplotlib.figure import Figure
from matplotlib.ticker import PercentFormatter

from rebalance.report.figures import style
from rebalance.report.figures.printing import Printing
from rebalance.stats.amounts import REVIEWED, AmountCurves


@style.printable
def draw(printing: Printing, title: str, curves: AmountCurves, flagged: float) -> Figure:
    figure, (ax,) = style.panels_in_a_row(printing, 1, title, (10.5, 4.0))
    found, colour = curves.at_threshold, style.COLOURS[0]
    ax.plot(REVIEWED, curves.by_expected_loss, color=colour, label="by expected loss")
    ax.plot(REVIEWED, curves.by_probability, "--", color=style.COLOURS[1], label="by probability alone")
    ax.plot([0, 1], [0, 1], label="at random", **style.REFERENCE_LINE)
    ax.plot([flagged] * 2, found.share_interval, color=colour, linewidth=2.5)
    ax.plot(flagged, found.share, "o", color=colour, label="the flagged rows, with the 95% interval")
    ax.set(title="Amount found", xlabel="share of rows reviewed", ylabel="share of the positives' amounts")
    ax.set(xlim=(0, min(1, max(0.3, 2 * flagged))), ylim=(0, 1.01))
    for axis in (ax.xaxis, ax.yaxis):
        axis.set_major_formatter(PercentFormatter(1, 0))
    ax.legend(loc="best", fontsize=8, frameon=False)
    return figure
