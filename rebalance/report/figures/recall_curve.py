"""The recall curve of a simulated screening."""

import numpy as np
from matplotlib.figure import Figure
from matplotlib.ticker import PercentFormatter

from rebalance.core.arrays import Floats
from rebalance.report.figures import style
from rebalance.report.figures.printing import Printing


@style.printable
def draw(printing: Printing, recalls: Floats, stop: int, target: float) -> Figure:
    """`recalls` holds the recall after 0, 1, 2, ... records, and the rule stopped after `stop` of them."""
    figure, (ax,) = style.panels_in_a_row(printing, 1, "Recall in a simulated screening", (7.2, 4.8))
    read = np.linspace(0, 1, len(recalls))
    (curve,) = ax.step(read, recalls, where="post", color=style.COLOURS[0])
    (diagonal,) = ax.plot([0, 1], [0, 1], **style.REFERENCE_LINE)
    aim = ax.axhline(target, color="#999999", linewidth=0.9, linestyle="--")
    look = style.line_style(1, linestyle="none", markersize=7, clip_on=False, zorder=3)
    (mark,) = ax.plot(read[stop], recalls[stop], **look)
    ax.vlines(read[stop], 0, recalls[stop], color=look["color"], linewidth=0.8)
    ax.set(xlabel="records read", ylabel="included records found (recall)", xlim=(0, 1), ylim=(0, 1.03))
    for axis in (ax.xaxis, ax.yaxis):
        axis.set_major_formatter(PercentFormatter(1, 0))
    handles = {
        "ranked order": curve,
        "random order": diagonal,
        f"stop, at {read[stop]:.0%} read": mark,
        f"target, {100 * target:g}%": aim,
    }
    style.add_legend(figure, printing, handles)
    return figure
