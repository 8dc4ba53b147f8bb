"""The first paper's figure for a race: one machine's score, from positives alone to all negatives."""

from matplotlib.figure import Figure

from rebalance.report.figures import style
from rebalance.report.figures.printing import Printing
from rebalance.results.measures import MeasureColumn
from rebalance.results.naming import number
from rebalance.results.traits import SettingRow
from rebalance.verdict.evidence import Context
from rebalance.verdict.selection import Recommendation, Side, side_of

LINE, CHOSEN = style.COLOURS[0], style.COLOURS[1]


@style.printable
def draw(printing: Printing, context: Context, advice: Recommendation, column: MeasureColumn) -> Figure | None:
    """The score against the ratio, for the best kind of machine that was tested at three ratios or more.

    Returns None if there is no such kind. The points carry no figures, which would read as further estimates of the
    same machine beside the verdict's.
    """
    by_kind = {kind: _sides(context, column, kind) for kind in advice.by_kind}
    kind = next((kind for kind, (on_axis, _) in by_kind.items() if len(on_axis) >= 3), None)
    if kind is None:
        return None
    (on_axis, beside), best_of_kind = by_kind[kind], advice.by_kind[kind]
    title = f"{context.name}\n{kind}: scores on test rows, with 95% intervals"
    figure, (ax,) = style.new_figure(printing, (1, 1), title, (7.6, 4.8), 3.0)
    sides, handles = [*on_axis, *beside], {}
    ends = [side.interval or (side.estimate, side.estimate) for side in sides]
    lows, highs = zip(*ends[: len(on_axis)], strict=True)
    ax.fill_between(range(len(on_axis)), lows, highs, color=LINE, alpha=0.15, linewidth=0)
    (handles[kind],) = ax.plot([side.estimate for side in on_axis], "o-", color=LINE)
    for position, side in enumerate(sides):
        if position >= len(on_axis):
            ax.plot([position] * 2, ends[position], color=LINE, alpha=0.15, linewidth=12, solid_capstyle="butt")
            ax.plot(position, side.estimate, "o", color=LINE)
        if side.favourite == best_of_kind.favourite:
            (handles["its best on the training rows"],) = ax.plot(
                position, side.estimate, "o", color="black", markersize=13, markerfacecolor="none"
            )
    chosen = context.settings[advice.recommended.favourite].kind
    if chosen != kind:
        handles[f"the chosen model: {chosen}"] = ax.axhline(advice.recommended.estimate, color=CHOSEN, linestyle="--")
    ticks = [_tick(context.settings[side.favourite]) for side in sides]
    if printing.width == "column":
        ax.set_xticks(range(len(sides)), [" ".join(tick.split()) for tick in ticks], **style.SLANTED)
    else:
        ax.set_xticks(range(len(sides)), ticks)
    ax.set(xlabel="negatives per positive in training", ylabel=column.compared_title, xlim=(-0.5, len(sides) - 0.5))
    ax.margins(y=0.12)
    style.add_legend(figure, printing, handles)
    return figure


def _sides(context: Context, column: MeasureColumn, kind: str) -> tuple[list[Side], list[Side]]:
    """That kind of machine's best setting at each mixture ratio, in order; and its best under each other balancing."""
    by_ratio: dict[float, list[int]] = {}
    others: dict[tuple[str, str], list[int]] = {}
    for index, row in enumerate(context.settings):
        if row.kind == kind and (row.is_plain or row.get("mixture")):
            by_ratio.setdefault(number(row.get("mixture") or "inf"), []).append(index)
        elif row.kind == kind:
            others.setdefault((row["mode"], row["ratio"]), []).append(index)
    on_axis = (side_of(context, column, by_ratio[ratio]) for ratio in sorted(by_ratio))
    beside = (side_of(context, column, among) for among in others.values())
    return list(filter(None, on_axis)), list(filter(None, beside))


def _tick(row: SettingRow) -> str:
    if row.is_plain:
        return "all\n(no re-balancing)"
    if row.get("mixture"):
        return "0\n(positives alone)" if number(row["mixture"]) == 0 else row["ratio"]
    return style.wrapped("negatives alone" if number(row.get("pos_share", "")) == 0 else row.balancing_words, 16)
