"""The figures of a race: each kind of machine's score, and how far the winner's probabilities can be trusted."""

from matplotlib.figure import Figure
from matplotlib.ticker import NullFormatter, PercentFormatter

from rebalance.report.figures import style
from rebalance.report.figures.printing import Printing
from rebalance.report.figures.probabilities import error_bars, frame_calibration, frame_decisions
from rebalance.results.measures import MeasureColumn
from rebalance.verdict.curves import ProbabilityCurves
from rebalance.verdict.evidence import Context
from rebalance.verdict.reliability import SHARES, Reliability
from rebalance.verdict.rivals import has_skill, other_kinds
from rebalance.verdict.selection import Recommendation

CHOSEN, OTHER = style.COLOURS[0], "#777777"


@style.printable
def draw_ranked(printing: Printing, context: Context, advice: Recommendation, column: MeasureColumn) -> Figure:
    """The first line is the estimate of the verdict. The others are what each other kind alone would give."""
    best = advice.recommended
    role = "Recommended" if has_skill(context, advice, column) else "Chosen, but no better than guessing"
    lines = [(f"{role}: {context.settings[best.favourite].kind}", best), *other_kinds(context, advice, column).items()]
    title = f"{context.name}\n{column.compared_title} on rows that took no part in choosing, with 95% intervals"
    figure, (ax,) = style.new_figure(printing, (1, 1), title, (7.6, 1.5 + 0.36 * len(lines)), 0.7 + 0.4 * len(lines))
    is_narrow = printing.width == "column"
    for position, (_, side) in enumerate(lines):
        colour = OTHER if position else CHOSEN
        ax.plot(side.interval or [], [position] * len(side.interval or []), color=colour, linewidth=2)
        ax.plot(side.estimate, position, "o", color=colour, markersize=7)
        style.write_value(ax, f"{side.estimate:z.{column.digits}f}", (side.estimate, position), 5)
    ax.set_yticks(range(len(lines)), [style.wrapped(name, 22 if is_narrow else 34) for name, _ in lines])
    ax.get_yticklabels()[0].set(color=CHOSEN, fontweight="bold")
    x_title = f"{column.compared_title} ({'higher' if column.sign > 0 else 'lower'} is better)"
    ax.set(ylim=(len(lines) - 0.5, -0.8), xlabel=style.wrapped(x_title, 28 if is_narrow else 80))
    ax.grid(False, axis="y")
    return figure


@style.printable
def draw_reliability(
    printing: Printing, title: str, found: Reliability, curves: ProbabilityCurves | None = None
) -> Figure:
    """Lift and calibration, and with `curves` the decision curve."""
    figure, (lift, calibration, *rest) = style.panels_in_a_row(
        printing, 3 if curves else 2, title, (10.5 if curves else 8.4, 4.0)
    )
    if curves:
        (by_model,) = rest[0].plot(curves.risks, 100 * curves.net_benefits, color=CHOSEN)
        handles = {"the model": by_model} | frame_decisions(rest[0], curves)
        rest[0].legend(handles.values(), handles.keys(), fontsize=8, frameon=False)
    lift.semilogx(SHARES, found.lift, "o-", color=CHOSEN)
    lift.axhline(1, **style.REFERENCE_LINE)
    lift.set(
        title="Lift",
        xlabel="share of rows reviewed, highest scores first",
        ylabel="times as many positives\nas by chance",
        ylim=(0, None),
    )
    lift.set_xticks([0.01, 0.05, 0.2, 1])
    lift.xaxis.set_major_formatter(PercentFormatter(1, 0))
    lift.xaxis.set_minor_formatter(NullFormatter())
    errors = error_bars(found.observed, found.sizes)
    top = min(1.02, 1.1 * max(found.predicted.max(), (found.observed + errors[1]).max()))
    calibration.plot([0, top], [0, top], **style.REFERENCE_LINE)
    calibration.errorbar(found.predicted, found.observed, errors, fmt="o-", color=CHOSEN, capsize=2)
    frame_calibration(calibration, top)
    return figure
