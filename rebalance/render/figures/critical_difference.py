"""The critical-difference diagram: settings along their mean ranks, with bars over those that are alike."""

import math

from matplotlib.figure import Figure

from rebalance.analysis.ranking import MOST_FOR_ALL_PAIRS, RankSummary
from rebalance.analysis.statistics import critical_difference
from rebalance.render.figures import style

BAR_STEP, NAME_STEP = 0.55, 1.0  # in lines of text
INCHES_PER_LINE, INCHES_PER_CHARACTER = 0.24, 0.072


def draw(ranking: RankSummary, title: str) -> Figure:
    """Past MOST_FOR_ALL_PAIRS settings, it shows that many of the best, and has no pairwise tests to draw."""
    total, shown = len(ranking.ranks), list(ranking.ranks.items())[:MOST_FOR_ALL_PAIRS]
    cliques = ranking.cliques() if total == len(shown) else []
    low, high = (1, total) if total == len(shown) else (math.floor(shown[0][1]), math.ceil(shown[-1][1] + 0.01))
    left, top = math.ceil(len(shown) / 2), 1 + BAR_STEP * len(cliques)
    names = [f"{style.shortened(name, 60)} ({rank:.2f})" for name, rank in shown]
    margins = [0.3 + INCHES_PER_CHARACTER * max(map(len, side)) for side in (names[:left], names[left:])]
    width, height = 4.6 + sum(margins), 1.5 + INCHES_PER_LINE * (top + left * NAME_STEP)

    figure = Figure(figsize=(width, height))
    ax = figure.add_axes((margins[0] / width, 0.35 / height, 4.6 / width, 1 - 1.5 / height))
    ax.set(xlim=(low, high), ylim=(top + left * NAME_STEP - 0.5, 0), yticks=[])
    ax.set_xticks(range(low, high + 1, math.ceil((high - low) / 14)))
    ax.grid(False)
    ax.xaxis.tick_top()
    ax.spines[["left", "bottom"]].set_visible(False)
    ax.spines["top"].set_visible(True)
    overhang = 0.015 * (high - low)
    for position, (name, (_, rank)) in enumerate(zip(names, shown, strict=True)):
        is_left = position < left
        line = top + NAME_STEP * (position if is_left else len(shown) - 1 - position)
        end = low - overhang if is_left else high + overhang
        ax.plot([rank, rank, end], [0, line, line], color="#444444", linewidth=0.8, clip_on=False)
        ax.text(end, line, f" {name} ", ha="right" if is_left else "left", va="center")
    for number, (first, last) in enumerate(cliques, 1):
        ends = [shown[first][1] - overhang / 2, shown[last][1] + overhang / 2]
        ax.plot(ends, [BAR_STEP * number] * 2, color="black", linewidth=3.5, solid_capstyle="round", clip_on=False)

    reach = critical_difference(total, ranking.n_datasets)
    if reach <= high - low:
        ax.plot([low, low + reach], [-1.5, -1.5], "|-", color="#777777", linewidth=1, clip_on=False)
        ax.text(low, -1.8, f"Nemenyi's critical difference: {reach:.2f}", color="#555555", fontsize=8)
    figure.suptitle(style.wrapped(title, int(width * 13)), fontsize=10, y=1 - 0.08 / height)
    bars = "A bar joins settings that Wilcoxon's test with Holm's correction cannot tell apart, at 5%."
    caption = f"Rank 1 is best. {bars if total == len(shown) else f'These are the best {len(shown)} of {total}.'}"
    figure.text(0.5, 0.1 / height, caption, ha="center", fontsize=8, color="#555555")
    return figure
