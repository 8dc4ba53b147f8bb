"""The critical-difference diagram: settings along their mean ranks, with bars over those that are alike."""

import math
import textwrap
from collections.abc import Sequence

from matplotlib.figure import Figure

from rebalance.core.errors import counted
from rebalance.report.figures import style
from rebalance.report.figures.printing import INCHES, MOST_INCHES_HIGH, Printing
from rebalance.results.measures import MeasureColumn
from rebalance.verdict.across_datasets import MOST_FOR_ALL_PAIRS, RankSummary

# All lengths are in inches, and so is the vertical axis.
BAR_STEP, NAME_GAP, EDGE, SCREEN_AXIS, TICKS, SCALE = 0.09, 0.07, 0.06, 4.6, 0.24, 0.3
MOST_NAME_SHARE = 0.32  # of a printed figure's width, on each side
LONGEST_NAME = 60


@style.printable
def draw(printing: Printing, ranking: RankSummary, column: MeasureColumn) -> Figure:
    """Past MOST_FOR_ALL_PAIRS settings, it shows that many of the best, and has no pairwise tests to draw."""
    total, shown = len(ranking.ranks), list(ranking.ranks.items())[:MOST_FOR_ALL_PAIRS]
    is_whole = total == len(shown)
    cliques, critical = (ranking.cliques(), ranking.critical_difference) if is_whole else ([], None)
    low, high = (1, total) if is_whole else (math.floor(shown[0][1]), math.ceil(shown[-1][1] + 0.01))
    left, line = math.ceil(len(shown) / 2), style.line_inches()
    longest = min(max(len(name) for name, _ in shown), LONGEST_NAME) + len(" (10.00)")
    margin = longest / style.characters_per_inch() + 0.15
    width = INCHES[printing.width] if printing.width else SCREEN_AXIS + 2 * margin
    margin = min(margin, MOST_NAME_SHARE * width) if printing.width else margin
    across = width - 2 * margin

    figure = Figure(figsize=(width, 1))
    heading = style.add_heading(figure, printing, f"Mean ranks by {column.title} over {ranking.n_datasets} data sets")
    bars = f"A bar joins settings that {ranking.test_name} cannot tell apart, at 5%."
    caption = f"Rank 1 is best. {bars if is_whole else f'These are the best {len(shown)} of {total}.'}"
    if left_out := ranking.table.left_out:
        caption += f" Left out, since some data set has no score for them: {counted(left_out, 'setting')}."
    caption = textwrap.fill(caption, style.characters(width))
    above = (
        2 * EDGE
        + TICKS
        + (SCALE if critical else 0)
        + (1.15 * line * len(heading.get_text().splitlines()) if heading else 0)
    )
    below, top = 2 * EDGE + line * len(caption.splitlines()), BAR_STEP * (len(cliques) + 1)
    most_lines = max(1, int(((MOST_INCHES_HIGH - above - below - top) / left - NAME_GAP) / line))
    names = _names(shown, style.characters(margin - 0.1) if printing.width else longest, most_lines)
    step = NAME_GAP + line * max(len(name.splitlines()) for name in names)
    depth = top + left * step
    height = above + depth + below
    figure.set_figheight(height)
    if heading:
        heading.set_y(1 - EDGE / height)
    figure.text(0.5, EDGE / height, caption, ha="center", va="bottom", color=style.NOTE_COLOUR)

    ax = figure.add_axes((margin / width, below / height, across / width, depth / height))
    ax.set(xlim=(low, high), ylim=(depth, 0), yticks=[])
    ax.set_xticks(range(low, high + 1, math.ceil((high - low) / (4 * across))))
    ax.grid(False)
    ax.xaxis.tick_top()
    ax.spines[["left", "bottom"]].set_visible(False)
    ax.spines["top"].set_visible(True)
    overhang = 0.05 * (high - low) / across
    for position, (name, (_, rank)) in enumerate(zip(names, shown, strict=True)):
        is_left = position < left
        y = top + step * (0.5 + (position if is_left else len(shown) - 1 - position))
        end, outward = (low, -overhang) if is_left else (high, overhang)
        ax.plot([rank, rank, end + outward], [0, y, y], color="#444444", linewidth=0.8, clip_on=False)
        ax.text(end + 1.6 * outward, y, name, ha="right" if is_left else "left", va="center")
    for number, (first, last) in enumerate(cliques, 1):
        ends = [shown[first][1] - overhang / 2, shown[last][1] + overhang / 2]
        ax.plot(ends, [BAR_STEP * number] * 2, color="black", linewidth=3, solid_capstyle="round", clip_on=False)
    if critical:
        if critical <= high - low:
            ax.plot([low, low + critical], [-TICKS - EDGE] * 2, "|-", color="#777777", linewidth=1, clip_on=False)
        ax.text(low, -TICKS - 2.2 * EDGE, f"critical difference: {critical:.2f}", color=style.NOTE_COLOUR)
    return figure


def _names(shown: Sequence[tuple[str, float]], characters: int, most_lines: int) -> list[str]:
    """Each name with its rank. A name that would take too many lines is shortened, and its rank never is."""

    def fitted(name: str, rank: float) -> str:
        tries = (f"{style.shortened(name, most)} ({rank:.2f})" for most in range(LONGEST_NAME, 0, -1))
        return next("\n".join(lines) for text in tries if len(lines := textwrap.wrap(text, characters)) <= most_lines)

    return [fitted(name, rank) for name, rank in shown]
