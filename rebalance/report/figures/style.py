"""One look for every figure: colours safe for colour-blind readers, with markers and dashes for grey print."""

import io
import math
import re
import textwrap
import warnings
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from functools import wraps
from typing import Any, BinaryIO, Concatenate, ParamSpec, TypeVar

import matplotlib
from matplotlib.axes import Axes
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.figure import Figure
from matplotlib.layout_engine import LayoutEngine
from matplotlib.text import Text

from rebalance.report.figures.fonts import provide_fonts
from rebalance.report.figures.printing import INCHES, MOST_INCHES_HIGH, Printing

P = ParamSpec("P")
Drawn = TypeVar("Drawn")

COLOURS = (
    "#0072B2",
    "#D55E00",
    "#009E73",
    "#000000",
    "#CC79A7",
    "#E69F00",
    "#56B4E9",
    "#777777",
    "#882255",
    "#999933",
    "#332288",
)
MARKERS = ("o", "s", "^", "D", "v", "P", "X", "<", ">")
DASHES = ("-", "--", "-.", ":", (0, (5, 1, 1, 1, 1, 1)))
SETTINGS: dict[Any, Any] = {
    "text.parse_math": False,  # a user's $ is text
    "text.usetex": False,
    "font.size": 9,
    "axes.titlesize": 9.5,
    "figure.titlesize": 10,
    "figure.autolayout": False,  # with these two, a figure whose layout is done would get a new one
    "figure.constrained_layout.use": False,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.grid": True,
    "axes.axisbelow": True,
    "grid.color": "#e6e6e6",
    "grid.linewidth": 0.6,
    "legend.frameon": False,
    "lines.linewidth": 1.4,
    "lines.markersize": 4,
    "pdf.fonttype": 42,
    "svg.hashsalt": "rebalance",
}
# Narrow journals shrink a figure by up to a fifteenth, which still leaves type of 7 points.
PRINT_SETTINGS: dict[Any, Any] = {
    "font.size": 7.5,
    "axes.titlesize": 8,
    "figure.titlesize": 8,
    "lines.linewidth": 1.1,
    "lines.markersize": 3,
}
LEAST_PIXELS = 990  # across a PNG file, which is 300 for each inch of a column
NOTE_COLOUR = "#444444"
REFERENCE_LINE: dict[str, Any] = {"color": "#555555", "linewidth": 0.8, "linestyle": (0, (1, 2))}
SLANTED: dict[str, Any] = {"rotation": 40, "ha": "right", "rotation_mode": "anchor"}  # for long names on ticks
CHARACTER_EMS = 0.57  # the mean width of a character in the usual font, rounded up
MOST_HEADING_LINES = 5  # for each line of its text
NO_TIMESTAMP: dict[str, dict[str, Any]] = {"png": {}, "pdf": {"CreationDate": None}, "svg": {"Date": None}}


@contextmanager
def applied() -> Iterator[None]:
    with matplotlib.rc_context(SETTINGS), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing|constrained_layout not applied")
        yield


def line_style(index: int, **changes: Any) -> dict[str, Any]:
    return {
        "color": COLOURS[index % len(COLOURS)],
        "marker": MARKERS[index % len(MARKERS)],
        "linestyle": DASHES[index % len(DASHES)],
        **changes,
    }


def printable(draw: Callable[Concatenate[Printing, P], Drawn]) -> Callable[Concatenate[Printing, P], Drawn]:
    """Make a function that draws use the smaller type of print, if its first argument has a width."""

    @wraps(draw)
    def with_print_settings(printing: Printing, /, *arguments: P.args, **keywords: P.kwargs) -> Drawn:
        with matplotlib.rc_context(PRINT_SETTINGS if printing.width else {}):
            return draw(printing, *arguments, **keywords)

    return with_print_settings


def characters_per_inch(size: str = "font.size") -> float:
    settings: Any = matplotlib.rcParams
    return 72 / (CHARACTER_EMS * settings[size])


def characters(inches: float, size: str = "font.size") -> int:
    """How many fit on a line of that length."""
    return max(8, int(inches * characters_per_inch(size)))


def line_inches() -> float:
    return 1.25 * matplotlib.rcParams["font.size"] / 72


def new_figure(
    printing: Printing,
    grid: tuple[int, int],
    title: str,
    size: tuple[float, float],
    printed_height: float,
    **shared: Any,
) -> tuple[Figure, list[Axes]]:
    """A figure with that many rows and columns of panels.

    `size` is for a screen. In print, the panels get `printed_height`, and the heading and the legend add theirs.
    """
    figure = Figure(figsize=(INCHES[printing.width], printed_height) if printing.width else size, layout="constrained")
    if heading := add_heading(figure, printing, title):
        _make_room(figure, printing, len(heading.get_text().splitlines()))
    axes = list(figure.subplots(*grid, squeeze=False, **shared).ravel())
    for ax in axes:
        ax.tick_params(labelsize=matplotlib.rcParams["font.size"])  # ticks are made late, under other settings
    _make_room(figure, printing, 0)
    return figure, axes


def panels_in_a_row(
    printing: Printing, count: int, title: str, size: tuple[float, float], rows: int = 1
) -> tuple[Figure, list[Axes]]:
    """Panels side by side, or one below another in a paper's column. `size` is that of a figure with one row."""
    size = size[0], size[1] * (1 + 0.7 * (rows - 1))
    if printing.width == "column":
        return new_figure(printing, (count * rows, 1), title, size, 2.1 * count * rows)
    return new_figure(printing, (rows, count), title, size, 0.7 + 2 * rows)


def _make_room(figure: Figure, printing: Printing, lines: int) -> None:
    if printing.width:
        figure.set_figheight(min(MOST_INCHES_HIGH, figure.get_figheight() + lines * 1.15 * line_inches()))


def add_heading(figure: Figure, printing: Printing, title: str) -> Text | None:
    """The heading, if one is wanted. Simulated data and omissions are named with or without it."""
    most = characters(figure.get_figwidth() - 0.1, "figure.titlesize")
    omissions = [wrapped(sentence, most, MOST_HEADING_LINES) for sentence in printing.omissions]
    if not printing.has_title:
        look: dict[str, Any] = {"ha": "right", "color": NOTE_COLOUR, "fontsize": "medium"}
        notes = "\n".join(filter(None, [printing.data_note, *omissions]))
        return figure.suptitle(notes, x=0.99, **look) if notes else None
    lines = [wrapped(line, most, MOST_HEADING_LINES) for line in title.split("\n")]
    if printing.data_note and not re.search(r"\(simulated\)|[Ss]imulated\sdata", " ".join(lines)):
        lines.append(printing.data_note)
    return figure.suptitle("\n".join([*lines, *omissions]))


def add_legend(figure: Figure, printing: Printing, handles: dict[str, Any], notes: Sequence[str] = ()) -> None:
    """Put a legend below the panels, in as many columns as fit. Notes stand above it, where they cover no data."""
    room = characters(figure.get_figwidth() - 0.2)
    names = [wrapped(name, min(room - 9, 70)) for name in handles]
    longest = max(len(line) for name in names for line in name.splitlines())
    columns = max(1, min((room + 3) // (longest + 10), len(names)))
    note = "\n".join(wrapped(note, room, MOST_HEADING_LINES) for note in notes)
    legend = figure.legend(
        list(handles.values()),
        ["."] * len(names),
        loc="outside lower center",
        ncols=columns,
        handlelength=3,
        title=note or None,
    )
    legend.get_title().set(color=NOTE_COLOUR, multialignment="center")
    for text, name in zip(legend.get_texts(), names, strict=True):
        text.set_text(name)  # matplotlib would hide a label that starts with an underscore
    lines = sum(len(name.splitlines()) for name in names)
    _make_room(figure, printing, math.ceil(lines / columns) + len(note.splitlines()) + 1)


def write_value(ax: Axes, text: str, at: tuple[float, float], points_above: float) -> None:
    ax.annotate(text, at, (0, points_above), textcoords="offset points", ha="center")


def shortened(text: str, most: int) -> str:
    return text if len(text) <= most else text[: most - 1] + "…"


def wrapped(text: str, width: int, lines: int = 3) -> str:
    return textwrap.fill(shortened(text, lines * width), width)


def save(figure: Figure, stream: BinaryIO, kind: str, dpi: int | None = None) -> None:
    dpi = dpi or max(150, round(LEAST_PIXELS / figure.get_figwidth()))
    provide_fonts(figure)
    if kind == "png" and (engine := figure.get_layout_engine()):
        _lay_out(figure, engine, dpi)
    figure.savefig(stream, format=kind, dpi=dpi, metadata=NO_TIMESTAMP[kind])
    figure.set_layout_engine(None)  # the layout is slow, and holds for the next format


def _lay_out(figure: Figure, engine: LayoutEngine, dpi: int) -> None:
    """Place the panels and remove the engine. While a figure has any, even "none", matplotlib draws it twice."""
    usual, figure.dpi = figure.dpi, dpi
    FigureCanvasAgg(figure)  # which keeps one renderer, and so its measurements of texts
    engine.execute(figure)
    figure.dpi = usual
    figure.set_layout_engine(None)


def screen_png(figure: Figure) -> bytes:
    stream = io.BytesIO()
    save(figure, stream, "png", dpi=120)
    return stream.getvalue()
