"""The ROC curves of fixed models on one file."""

from collections.abc import Mapping

import numpy as np
from matplotlib.figure import Figure

from rebalance.core.scored_labels import ScoredLabels
from rebalance.report.figures import style
from rebalance.report.figures.printing import Printing


@style.printable
def draw(printing: Printing, title: str, models: Mapping[str, ScoredLabels]) -> Figure:
    """A dot marks the rows that each model flags."""
    figure, (ax,) = style.panels_in_a_row(printing, 1, title, (10.5, 4.0))
    ax.plot([0, 1], [0, 1], **style.REFERENCE_LINE)
    for index, (name, rows) in enumerate(models.items()):
        true, false, n_pos, n_neg = rows.cuts
        colour, line = style.COLOURS[index], "--" if index else "-"
        ax.plot(np.divide(false, n_neg), np.divide(true, n_pos), line, color=colour, label=name)
        ax.plot(rows.counts.false / n_neg, rows.counts.true / n_pos, "o", color=colour, label="the rows it flags")
    ax.set(title="ROC curve", xlabel="share of negatives flagged (1 - specificity)", ylabel="recall (sensitivity)")
    ax.set(xlim=(-0.01, 1), ylim=(0, 1.01), aspect="equal")
    ax.legend(loc="lower right", fontsize=8, frameon=False)
    return figure
